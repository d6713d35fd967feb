//! The outputs that need no device.

use std::time::Instant;

use cuewire::{Decibels, Engine, Output};

use crate::support::{RATE, bank, ramp};
use crate::wait_for;

const BANK: &str = "events.ramp.play = 'ramp'";

#[test]
fn null_keeps_time_and_never_runs_ahead_of_the_clock() {
    let began = Instant::now();
    let engine = Engine::builder(bank(BANK)).output("null".parse().unwrap()).start().unwrap();
    wait_for("half a second of frames", || engine.frame().0 > 24_000);
    assert!(engine.frame().0 as f64 <= began.elapsed().as_secs_f64() * f64::from(RATE) + 512.0);
    let output = engine.output().unwrap();
    assert_eq!((output.playing, &*output.name, output.rate_hz, output.channels), (true, "null", RATE, 2));
    engine.close_output().unwrap();
    assert!(!engine.output().unwrap().playing);
}

#[test]
fn a_wav_has_every_frame_and_no_limiter() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.wav");
    let builder = Engine::builder(bank(BANK)).layout(cuewire::Layout::Mono).output(Output::wav(&path));
    let engine = builder.start().unwrap();
    engine.event("ramp").volume(Decibels(40.0)).post().unwrap();
    let posted = engine.frame().0;
    wait_for("the clip's end", || engine.frame().0 > posted + 50_000);
    engine.close_output().unwrap();

    let bytes = std::fs::read(path).unwrap();
    let data = bytes.windows(4).position(|tag| tag == b"data").unwrap() + 8;
    let samples: Vec<_> =
        bytes[data..].as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    assert_eq!(samples.len() as u64, engine.frame().0);
    let heard: Vec<_> =
        samples.iter().filter(|&&sample| sample != 0.0).map(|sample| sample / 100.0).collect();
    crate::support::assert_close(&heard, &ramp(RATE as usize), 1e-6);
}

#[test]
fn bad_settings_and_a_file_that_cannot_be_made_are_errors() {
    let folder = tempfile::tempdir().unwrap();
    for (output, cause) in [
        (Output::null().buffer_frames(0), "buffer_frames"),
        (Output::null().latency_offset_ms(f32::NAN), "latency_offset_ms"),
        (Output::null().rate_hz(1), "sample rate"),
        (Output::wav(folder.path().join("absent/out.wav")), "out.wav"),
    ] {
        let message = Engine::builder(bank(BANK)).output(output).start().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
