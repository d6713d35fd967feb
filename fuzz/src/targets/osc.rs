//! A connection to a real OSC server, on a socket in a temporary folder: framing, bundles, arguments and calls.

use std::cell::RefCell;
use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use cuewire::{Engine, JoinOptions, OscListener, OscServer, Renderer};
use cuewire_net_bridge::Bridge;
use rosc::{OscArray, OscMessage, OscPacket, OscType};
use tempfile::TempDir;

use super::game::{self, BANK};
use super::{Target, packets};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "osc", run, seeds };

// The first byte says what the rest is.
const STREAM: u8 = 0;
const PACKETS: u8 = 1;
/// A message on each line, as a shell would spell it. Mutations of it are far more often valid.
const LINES: u8 = 2;

/// Starting a server costs as much as many inputs, so one takes this many.
const INPUTS_PER_SERVER: u32 = 200;

struct Daemon {
    server: OscServer,
    engine: Engine,
    renderer: Renderer,
    inputs: u32,
    _bridge: Bridge,
    _folder: TempDir,
}

impl Daemon {
    fn start() -> Self {
        let (engine, renderer) = game::builder(&BANK).offline().unwrap();
        // An engine without its bridge refuses `/host` and `/join` before it looks at their address.
        let _bridge = engine.take_bridge().unwrap();
        let refusal = engine.join(JoinOptions::connect("")).unwrap_err();
        assert!(refusal.to_string().contains("cannot open a socket"), "{refusal}");
        let _folder = tempfile::tempdir().unwrap();
        let server = OscListener::new().socket(_folder.path().join("osc")).unwrap().serve(&engine).unwrap();
        Self { server, engine, renderer, inputs: 0, _bridge, _folder }
    }

    /// The server hangs up when it has dealt with everything.
    fn converse(&self, stream: &[u8]) -> Vec<u8> {
        let (mut socket, mut answers) =
            (UnixStream::connect(self.server.socket().unwrap()).unwrap(), Vec::new());
        // After a bad length it hangs up early.
        let _ = socket.write_all(stream).and_then(|()| socket.shutdown(Shutdown::Write));
        let _ = socket.read_to_end(&mut answers);
        answers
    }
}

thread_local! {
    static DAEMON: RefCell<Option<Daemon>> = const { RefCell::new(None) };
}

fn framed(packet: &[u8]) -> Vec<u8> {
    [&(packet.len() as u32).to_be_bytes(), packet].concat()
}

fn encoded(addr: &str, args: Vec<OscType>) -> Vec<u8> {
    rosc::encoder::encode(&OscPacket::Message(OscMessage { addr: addr.into(), args })).unwrap()
}

fn spelt(line: &str) -> Vec<u8> {
    let mut words = line.split(' ');
    let arg = |word: &str| {
        word.parse().map(OscType::Long).or(word.parse().map(OscType::Double)).unwrap_or(word.into())
    };
    encoded(words.next().unwrap_or_default(), words.map(arg).collect())
}

fn run(input: &[u8]) -> bool {
    let Some((&form, input)) = input.split_first() else { return false };
    let stream: Vec<u8> = match form % 3 {
        STREAM => input.to_vec(),
        PACKETS => packets::split(input).flat_map(|(_, packet)| framed(packet)).collect(),
        _ => String::from_utf8_lossy(input).lines().flat_map(|line| framed(&spelt(line))).collect(),
    };
    let mut daemon =
        DAEMON.take().filter(|daemon| daemon.inputs < INPUTS_PER_SERVER).unwrap_or_else(Daemon::start);
    daemon.inputs += 1;
    let answers = daemon.converse(&stream);
    game::mix(&mut daemon.renderer, 3);
    daemon.engine.stop(cuewire::Plays::All).unwrap();
    game::mix(&mut daemon.renderer, 1);
    while daemon.engine.next_notice().is_some() {}
    DAEMON.set(Some(daemon));

    let (mut rest, mut has_reply) = (&answers[..], false);
    while let Some((length, after)) = rest.split_first_chunk() {
        let (answer, after) = after.split_at(u32::from_be_bytes(*length) as usize);
        let Ok((_, OscPacket::Message(message))) = rosc::decoder::decode_udp(answer) else {
            panic!("an answer is not an OSC message: {answer:?}");
        };
        (rest, has_reply) = (after, has_reply || message.addr == "/reply");
    }
    has_reply
}

fn seeds() -> Vec<Vec<u8>> {
    let own =
        ["subscribe meters 50", "unsubscribe notices", "keep true", "timeout 9", "meters", "bank", "sync 4"];
    let others =
        ["net/post door 1 2 3 key.tick 5 namespace n", "host x max_peers 2", "join x ana retry never"];
    let lines: Vec<_> = game::cue_lines().chain(own).chain(others).map(|line| format!("/{line}")).collect();
    let named = "/post hum name a\n/post hum name b emitter car reply_id 1";
    let mut seeds: Vec<_> = lines
        .chunks(5)
        .map(|lines| [&[LINES], format!("{named}\n{}", lines.join("\n")).as_bytes()].concat())
        .collect();

    let point = OscType::Array(OscArray { content: vec![1.into(), 2.5_f32.into(), "3".into()] });
    let post = encoded("/post", vec!["door".into(), point, "lasting".into(), false.into()]);
    let odd = encoded("/stop", vec![vec![1_u8, 2].into(), OscType::Nil, OscType::Inf, 'c'.into()]);
    let bundle = |tag: u64, elements: &[&[u8]]| {
        [
            b"#bundle\0".to_vec(),
            tag.to_be_bytes().into(),
            elements.iter().flat_map(|element| framed(element)).collect(),
        ]
        .concat()
    };
    // Times on either side of the present, whenever that is.
    let timed = [1 << 62, 3 << 62].map(|tag| bundle(tag, &[&post, &spelt("/status")]));
    let nested = bundle(1, &[&post, &timed[0], &timed[1], &odd]);
    seeds.push([&[STREAM][..], &framed(&post), &framed(&nested)].concat());
    seeds
        .push(packets::join(PACKETS, [post, odd, nested, b"/time\0\0\0".to_vec()].map(|packet| (0, packet))));
    seeds
}
