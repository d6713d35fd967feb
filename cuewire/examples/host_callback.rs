//! A game that has an audio callback already, and pulls Cuewire's mix from inside it.
//!
//! `cargo run --example host_callback [OUT.wav]`. A thread stands in for the host's audio system.

use std::time::Duration;

use cuewire::{Bank, Cents, Engine, Layout, WavFormat, WavWriter};

const RATE_HZ: u32 = 44_100;
/// Any size will do, and it may change from call to call.
const CALLBACK_FRAMES: usize = 441;

fn main() -> cuewire::Result<()> {
    let path = std::env::args().nth(1).unwrap_or("host_callback.wav".into());
    let mut wav = WavWriter::create(&path, RATE_HZ, Layout::Stereo, WavFormat::Int16)?;
    wav.write(&run()?)?;
    println!("what the host played is in {path}");
    wav.finish()
}

fn run() -> cuewire::Result<Vec<f32>> {
    let chime: Vec<f32> =
        (0..22_050).map(|n| 0.2 * (n as f32 * 0.075).cos() * (n as f32 / -3000.0).exp()).collect();
    let bank =
        Bank::builder().text("bank.toml", "events.chime.play = 'chime'").clip("chime", RATE_HZ, 1, &chime);
    let (engine, mut renderer) =
        Engine::builder(bank.build()?).rate_hz(RATE_HZ).layout(Layout::Stereo).build()?;
    renderer.set_latency(0.02)?;

    // The game keeps the engine. Notes that name their frames are evenly spaced, however the callbacks fall.
    let first = engine.frame() + 4410;
    for (note, cents) in (0..).zip([0.0, 400.0, 700.0]) {
        engine.event("chime").pitch(Cents(cents)).at(first + note * 8820).post()?;
    }

    // The callback owns the renderer, whose `render` never allocates, locks or waits.
    Ok(run_host(move |out| renderer.render(out)))
}

/// Calls back for a second, as an audio system would, and returns what it played.
fn run_host(mut callback: impl FnMut(&mut [f32]) + Send + 'static) -> Vec<f32> {
    let audio_thread = std::thread::spawn(move || {
        let mut played = vec![0.0; 2 * RATE_HZ as usize];
        for out in played.chunks_mut(2 * CALLBACK_FRAMES) {
            callback(out);
            std::thread::sleep(Duration::from_millis(10));
        }
        played
    });
    audio_thread.join().expect("the callback panicked")
}

#[test]
fn the_first_note_is_on_its_frame() {
    assert_eq!(run().unwrap().iter().position(|&sample| sample != 0.0), Some(2 * 4410));
}
