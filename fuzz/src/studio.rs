//! A bank file, a zero byte, and then requests to a studio that has opened it, one on each line.
//!
//! It stands apart from the other targets, since the studio's own tests run it on its seeds.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use cuewire::{Bank, Layout, WavFormat, WavWriter};
use cuewire_studio::Studio;
use serde_json::Value as Json;

const MOST_REQUESTS: usize = 16;
const BANK: &str = r#"parameters.p.range = [0, 1]
switches.s = { values = ["a", "b"] }

[[buses.sfx.effects]] # the first
type = "filter"
cutoff_hz = 900

[events.hum]
random = ["a.wav", { play = "a.wav", vary_db = 2 }]
curves = [
    { by = "p", volume_db = [[0, -9], [1, 0]] }, # louder
]
"#;
const SCENE: &str = "bank = 'bank.toml'\nseconds = 0.1\npeers = [{ name = 'ana' }]\n";
const REQUESTS: [&str; 4] = [
    r#"{"schema":{}}
{"bank":{}}
{"folder":{}}
{"waveform":{"sound":"a.wav"}}
{"reset_loudness":{}}"#,
    r#"{"control":{"play":{"event":"hum","age":0.5}}}
{"control":{"place":{"position":[1,0,2]}}}
{"control":{"parameter":{"name":"p","value":1}}}
{"control":{"switch":{"name":"s","value":"b"}}}
{"control":{"solo":{"name":"sfx","on":true}}}
{"control":{"stop_event":{"event":"hum"}}}
{"live":{"cursor":{"run":1,"time":0,"post":0}}}"#,
    r#"{"edit":{"revision":2,"gesture":"g","changes":[{"file":"bank.toml","path":["events","hum","random",1],"value":null}]}}
{"edit":{"revision":3,"changes":[{"file":"bank.toml","path":["buses","sfx","effects",1],"value":{"type":"reverb"}}]}}
{"undo":{}}
{"redo":{}}
{"merge":{"file":"bank.toml"}}
{"save":{}}
{"discard":{"file":"bank.toml"}}"#,
    r#"{"simulate":{"scene":"scene.toml","link":"bad","seed":3}}
{"listen":{"peer":"ana"}}
{"cancel_simulation":{}}"#,
];

/// Inputs to start from.
pub fn seeds() -> Vec<Vec<u8>> {
    let banks = [BANK.into(), format!("\u{feff}{}", BANK.replace('\n', "\r\n"))];
    banks.iter().flat_map(|bank| REQUESTS.map(|requests| format!("{bank}\0{requests}").into())).collect()
}

/// Panics on a fault, and says whether every request was taken.
pub fn run(input: &[u8]) -> bool {
    let Some(zero) = input.iter().rposition(|&byte| byte == 0) else { return false };
    // A saved bank may name any file, and an input must not.
    if input[..zero].iter().any(|byte| b"/\\".contains(byte)) {
        return false;
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("bank.toml");
    fs::write(&file, &input[..zero]).unwrap();
    fs::write(folder.path().join("scene.toml"), SCENE).unwrap();
    let mut sound =
        WavWriter::create(folder.path().join("a.wav"), 48_000, Layout::Mono, WavFormat::default()).unwrap();
    sound.write(&[0.25; 500]).and_then(|()| sound.finish()).unwrap();

    let mut renderer = None;
    let start = |builder: cuewire::EngineBuilder| {
        builder.build().map(|(engine, own)| {
            renderer = Some(own);
            engine
        })
    };
    let Ok((studio, _)) = Studio::open(&file, Bank::builder(), start) else { return false };
    let (mut renderer, mut is_taken) = (renderer.unwrap(), true);
    for request in input[zero + 1..].split(|&byte| byte == b'\n').take(MOST_REQUESTS) {
        is_taken &= ask(studio.url(), request);
        let mut samples = [0.0; 512];
        renderer.render(&mut samples);
        assert!(samples.iter().all(|sample| sample.is_finite()));
    }
    Bank::open(&file).expect("a broken bank was saved");
    is_taken
}

fn ask(url: &str, request: &[u8]) -> bool {
    let (address, query) = url["http://".len()..].split_once('/').unwrap();
    let head =
        format!("POST /api{query} HTTP/1.0\r\nHost: {address}\r\nContent-Length: {}\r\n\r\n", request.len());
    let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), Vec::new());
    stream
        .write_all(&[head.as_bytes(), request].concat())
        .and_then(|()| stream.read_to_end(&mut reply))
        .unwrap();
    let reply = String::from_utf8_lossy(&reply);
    let (head, body) = reply.split_once("\r\n\r\n").unwrap();
    let is_taken = head.starts_with("HTTP/1.0 200");
    assert!(
        is_taken || serde_json::from_str::<Json>(body).is_ok_and(|body| body["error"].is_string()),
        "{reply}"
    );
    is_taken
}
