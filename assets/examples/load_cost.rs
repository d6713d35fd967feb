//! Measures what loading a bank of N events costs. Each has a shuffle, and a file of its own.

use std::error::Error;
use std::time::Instant;

use cuewire_assets::bank::{Recipe, build};

const FRAMES: u32 = 2400;

/// A mono 16-bit WAV of a constant.
fn wav(level: u16) -> Vec<u8> {
    let format = [16, 0x1_0001, 48_000, 96_000, 0x10_0002].map(u32::to_le_bytes).concat();
    let (size, samples) = (2 * FRAMES, level.to_le_bytes().repeat(FRAMES as usize));
    [b"RIFF", &(36 + size).to_le_bytes()[..], b"WAVEfmt ", &format, b"data", &size.to_le_bytes(), &samples].concat()
}

/// The most memory that this process has had, on Linux.
fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

fn main() -> Result<(), Box<dyn Error>> {
    let events: u16 = std::env::args().nth(1).ok_or("give the number of events")?.parse()?;
    let (folder, mut text) = (tempfile::tempdir()?, String::from("[buses.sfx]\n"));
    for index in 0..events {
        std::fs::write(folder.path().join(format!("{index}.wav")), wav(index))?;
        text += &format!("[sounds.s{index}]\nshuffle = ['{index}.wav', '{}.wav']\n", (index + 1) % events);
        text += &format!("[events.e{index}]\nplay = 's{index}'\nbus = 'sfx'\nrange = [1, 40]\n");
    }
    let recipe = Recipe { roots: vec![(folder.path().join("bank.toml"), Some(text.as_bytes().into()))], ..Recipe::default() };
    let (before, mut fastest) = (peak_megabytes(), f64::INFINITY);
    let mut grown = None;
    for _ in 0..5 {
        let begun = Instant::now();
        let _built = build(&recipe, None, false, &|_, _| {})?;
        fastest = fastest.min(begun.elapsed().as_secs_f64());
        grown = grown.or(peak_megabytes().zip(before).map(|(after, before)| after - before));
    }
    let memory = grown.map(|megabytes| format!(", {megabytes:.1} MB at the peak")).unwrap_or_default();
    println!("{events} events: {fastest:.3} s at best of 5{memory}");
    Ok(())
}
