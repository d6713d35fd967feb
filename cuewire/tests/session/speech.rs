//! Synthetic speech over bad links, judged by STOI and by libopus.

use std::path::Path;
use std::process::Command;

use cuewire::internal::net::transport::EnetTransport;
use cuewire::internal::net::wire::{Capabilities, Down, Hello, Optional, Up, VoiceDown, VoiceFrame, VoiceUp};
use cuewire::simulate::PeerReport;
use cuewire::transport::{Delivery, HostTime};
use cuewire::{Audience, Engine, HostOptions, LiveFormat, PeerId, Scene};
use tempfile::TempDir;

use crate::rig;
use crate::rogue::Rogue;

const RATE: u32 = 16_000;
const BANK: &str = "events.chat.play = '@live'";
const WORDS: &str = "Two of them are coming up the east stairs, and one more is waiting behind the blue truck. \
    Hold the door until I have reloaded. Then we go left together, over the bridge, and take the flag from the back.";
/// Of UDP over IPv4.
const HEADER_BYTES: u64 = 28;

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Twelve seconds of speech, so many times over.
struct Speech(TempDir);

impl Speech {
    fn new(times: u32) -> Self {
        let speech = Self(tempfile::tempdir().unwrap());
        speech.run("espeak-ng", &["-w", "first.wav", WORDS]);
        let effects =
            format!("-R first.wav -r {RATE} speech.wav gain -6 pad 0 2 trim 0 12 repeat {}", times - 1);
        speech.run("sox", &effects.split(' ').collect::<Vec<_>>());
        speech.run("sox", &["speech.wav", "speech.f32"]);
        speech
    }

    fn run(&self, program: &str, arguments: &[&str]) -> String {
        run(Command::new(program).args(arguments).current_dir(self.0.path()))
    }

    fn measure(&self, arguments: &[&str]) -> String {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/session/speech.py");
        let python = std::env::var("CUEWIRE_PYTHON").unwrap_or("python3".into());
        self.run(&python, &[&[script.to_str().unwrap()], arguments].concat())
    }

    fn samples(&self, file: &str) -> Vec<f32> {
        let bytes = std::fs::read(self.0.path().join(file)).unwrap();
        bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
    }

    /// The STOI, and the least and the greatest delay.
    fn judge(&self, heard: &[f32]) -> [f64; 3] {
        let bytes: Vec<u8> = heard.iter().flat_map(|sample| sample.to_le_bytes()).collect();
        std::fs::write(self.0.path().join("heard.f32"), bytes).unwrap();
        let figures = self.measure(&["stoi", "speech.f32", "heard.f32", &RATE.to_string()]);
        figures
            .split_whitespace()
            .map(|figure| figure.parse().unwrap())
            .collect::<Vec<_>>()
            .try_into()
            .unwrap()
    }

    /// Ana says it from 2 s on, and each is behind this link. Gives what Bo hears, in step with what she says, and her
    /// report.
    fn send(&self, link: &str, seconds: u32, drift_ppm: f64) -> (Vec<f32>, PeerReport) {
        let text = format!(
            "bank = 'bank.toml'\nchannels = 1\nseconds = {}
            peers = [{{ name = 'ana', link = '{link}', drift_ppm = {drift_ppm}, rate = 8000, block_frames = 32 }}, {{ name = 'bo', link = '{link}' }}]
            cues = [{{ host = '', key = 'k' }}, {{ by = 'ana', join = '', key = 'k' }}, {{ by = 'bo', join = '', key = 'k' }},
                {{ at = 2, by = 'ana', post_live = 'chat', to = 'all', file = 'speech.wav' }}]",
            seconds + 3
        );
        let scene = Scene::from_toml(self.0.path().join("scene.toml"), &text, rig::bank(BANK)).unwrap();
        let outcome = scene.simulate().unwrap();
        // Bo's samples at the instants at which Ana's device had hers.
        let (heard, step) = (outcome.samples("bo").unwrap(), 3.0 / (1.0 + drift_ppm / 1e6));
        let heard = (0..).map_while(|frame| heard.get(96_000 + (f64::from(frame) * step) as usize).copied());
        (heard.collect(), outcome.report().peers["ana"].clone())
    }
}

#[test]
fn across_the_internet_speech_is_clear_within_180_ms_and_7_kb_a_second() {
    let speech = Speech::new(1);
    let ((heard, whole), (_, start)) = (speech.send("wan", 12, 0.0), speech.send("wan", 1, 0.0));
    let [stoi, _, delay] = speech.judge(&heard);
    // The eleven seconds that one run has over the other, with the headers of both directions' datagrams.
    let bytes = |ana: &PeerReport| ana.wire_bytes_up + HEADER_BYTES * ana.datagrams;
    let bytes_per_second = (bytes(&whole) - bytes(&start)) / 11;
    println!("STOI {stoi:.3}, {delay:.3} s, {bytes_per_second} B/s");
    assert!(stoi > 0.9 && delay <= 0.18 && bytes_per_second <= 7000);
}

/// A STOI of 0.75 is where nearly all sentences are understood.
#[test]
fn on_a_bad_link_speech_stays_intelligible() {
    let speech = Speech::new(1);
    let [stoi, ..] = speech.judge(&speech.send("bad", 12, 0.0).0);
    assert!(stoi > 0.75, "{stoi}");
}

/// Left alone, this drift would add or take 72 ms: an hour's worth at 20 ppm.
#[test]
fn the_delay_does_not_grow_with_drift() {
    let speech = Speech::new(3);
    for drift_ppm in [2000.0, -2000.0] {
        let [stoi, least, most] = speech.judge(&speech.send("wan", 36, drift_ppm).0);
        println!("{drift_ppm} ppm: STOI {stoi:.3}, delay from {least:.3} to {most:.3} s");
        assert!(stoi > 0.85 && most - least < 0.03);
    }
}

/// A server that speaks, and two clients that show what they are sent.
struct Wiretap {
    server: Engine,
    bridge: cuewire::internal::net::Bridge,
    rogues: [Rogue; 2],
    now: HostTime,
}

impl Wiretap {
    fn start() -> Self {
        let (server, now) = (Engine::builder(rig::bank(BANK)).inert().unwrap(), HostTime::default());
        let (bridge, listener) = (
            server.take_bridge().unwrap(),
            EnetTransport::listen("127.0.0.1:0".parse().unwrap(), 4).unwrap(),
        );
        let address = listener.local_address();
        server.host(HostOptions::over(Box::new(listener))).unwrap();
        let mut tap = Self { server, bridge, rogues: [0, 1].map(|_| Rogue::call(address, None, now)), now };
        for rogue in 0..2 {
            (0..5).for_each(|_| tap.step());
            let hello = Hello { capabilities: Some(Capabilities::VOICE), ..Hello::default() };
            tap.rogues[rogue].say(Delivery::Reliable, &[Up::Hello(hello)]);
        }
        tap.step();
        tap
    }

    fn step(&mut self) {
        self.now = self.now.plus_seconds(0.02);
        self.bridge.step(&|| self.now);
        self.rogues.iter_mut().for_each(|rogue| rogue.step(self.now));
    }

    fn frames(&self) -> Vec<VoiceFrame> {
        let frame = |message: &Down| match message {
            Down::Optional(Optional::Voice(VoiceDown::Frame(frame))) => Some(frame.clone()),
            _ => None,
        };
        self.rogues[1].messages.iter().filter_map(frame).collect()
    }
}

#[test]
fn libopus_decodes_the_packets_and_the_copies_in_them() {
    let (speech, mut tap) = (Speech::new(1), Wiretap::start());
    let mut voice = tap.server.event("chat").to(Audience::All).post_live(LiveFormat::new(RATE, 1)).unwrap();
    tap.step();
    for frame in speech.samples("speech.f32").chunks(320) {
        voice.push(frame).unwrap();
        tap.step();
    }
    let frames = tap.frames();
    let hex = |frame: &VoiceFrame| frame.opus.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    // Every other packet is left out the second time, which concealment alone could not make up for.
    for (loses, least) in [(false, 0.95), (true, 0.85)] {
        let line = |(place, frame): (usize, &VoiceFrame)| match frames.get(place + 1) {
            Some(next) if loses && place % 2 == 1 && !next.is_first => format!("fec {}\n", hex(next)),
            _ => hex(frame) + "\n",
        };
        std::fs::write(
            speech.0.path().join("packets"),
            frames.iter().enumerate().map(line).collect::<String>(),
        )
        .unwrap();
        speech.measure(&["libopus", "packets", "decoded.f32"]);
        let mut heard = vec![0.0; 14 * RATE as usize];
        for (frame, samples) in frames.iter().zip(speech.samples("decoded.f32").chunks(320)) {
            heard[usize::from(frame.sequence) * 320..][..320].copy_from_slice(samples);
        }
        let [stoi, ..] = speech.judge(&heard);
        assert!(stoi > least, "{stoi}");
    }
}

#[test]
fn a_peer_cannot_speak_as_another_or_beyond_its_rate() {
    use cuewire::internal::net::wire::{self, SoundId, WirePost};
    let mut tap = Wiretap::start();
    let id = SoundId { poster: PeerId::SERVER, number: 1 };
    let post = Box::new(WirePost::new(id, cuewire::internal::Id::of("chat"), Default::default()));
    tap.rogues[0].say(Delivery::Reliable, &[Up::Voice(VoiceUp::Open(wire::Audience::All, post))]);
    // Ten times as many as it should, for two seconds. The relay passes on what is no Opus at all.
    for sequence in 0..100 {
        let frame = VoiceFrame {
            id,
            sequence,
            is_first: false,
            is_last: false,
            quietness: 0,
            position: None,
            opus: vec![0xff; 9],
        };
        tap.rogues[0].say(Delivery::Unreliable, &vec![Up::Voice(VoiceUp::Frame(frame)); 10]);
        tap.step();
    }
    let frames = tap.frames();
    assert!(frames.iter().all(|frame| frame.id.poster == PeerId(1) && frame.opus == [0xff; 9]));
    // Half a second's worth at once, and 110 a second.
    assert!((270..=275).contains(&frames.len()), "{}", frames.len());
}
