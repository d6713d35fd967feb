//! The small game that the targets attack: its bank, its engine, its cues, and what must hold of it.

use std::sync::LazyLock;

use cuewire::internal::Cue;
use cuewire::{Bank, Capacities, Engine, EngineBuilder, MemoryFiles, Renderer};
use cuewire_dsp::CELL;
use serde_json::Value as Json;

pub const BANK_TEXT: &str = include_str!("bank.toml");
/// The lowest that an engine takes, so that the time goes to parsers rather than the mixer.
pub const RATE_HZ: u32 = 8000;

/// All its files are in memory, so that no path in an input opens one on the disk.
pub static BANK: LazyLock<Bank> = LazyLock::new(|| {
    let files = MemoryFiles::new()
        .with("bank.toml", BANK_TEXT)
        .with("level.toml", "events.drip.play = 'a.wav'")
        .with("door.obj", include_str!("../../../examples/building/door.obj"))
        .with("a.wav", wav(300, &[]))
        .with("b.wav", wav(1000, &[]));
    Bank::builder().source(files).file("bank.toml").build().unwrap()
});

pub fn capacities() -> Capacities {
    let mut all = Capacities::for_voices(8);
    (all.plays, all.nodes, all.emitters, all.commands, all.scheduled, all.notices) = (12, 48, 4, 64, 8, 64);
    (all.buses, all.values, all.streams, all.live_sources, all.rooms) = (8, 4, 2, 2, 2);
    (all.history, all.position_sets) = (16, 1);
    all
}

pub fn builder(bank: &Bank) -> EngineBuilder {
    Engine::builder(bank.clone()).rate_hz(RATE_HZ).capacities(capacities())
}

/// A line for each kind of cue: its verb and value, and then pairs of a key and a value.
pub fn cue_lines() -> impl Iterator<Item = &'static str> {
    include_str!("cues.txt").lines()
}

pub fn keys_of(line: &str) -> Vec<(&str, Json)> {
    let words: Vec<&str> = line.split(' ').collect();
    let value = |word: &str| serde_json::from_str(word).unwrap_or_else(|_| word.into());
    words.as_chunks().0.iter().map(|&[key, word]| (key, value(word))).collect()
}

pub static CUES: LazyLock<Vec<Cue>> = LazyLock::new(|| {
    let cue = |line| {
        serde_json::from_value(Json::from_iter(keys_of(line)))
            .unwrap_or_else(|cause| panic!("{line}: {cause}"))
    };
    cue_lines().map(cue).collect()
});

/// The numbers of the first sixteen cues that have any of these words.
pub fn cues_with(words: &[&str]) -> Vec<u8> {
    let lines = (0..).zip(cue_lines()).filter(|(_, line)| line.split(' ').any(|word| words.contains(&word)));
    lines.map(|(number, _)| number).take(16).collect()
}

/// Says whether anything was heard.
pub fn mix(renderer: &mut Renderer, cells: usize) -> bool {
    let (mut samples, mut has_sounded) = ([0.0; 2 * CELL], false);
    for _ in 0..cells {
        renderer.render(&mut samples);
        assert_finite(&samples);
        has_sounded = has_sounded || samples[CELL] != 0.0;
    }
    has_sounded
}

#[track_caller]
pub fn assert_finite(samples: &[f32]) {
    // One comparison in all, since libFuzzer traces each. Only what is not finite gives NaN.
    assert!(samples.iter().map(|sample| sample * 0.0).sum::<f32>() == 0.0, "a sample is not finite");
}

/// A message may have several lines, and no other control character.
#[track_caller]
pub fn assert_printable(message: impl ToString) {
    let message = message.to_string();
    assert!(!message.contains(|letter: char| letter.is_control() && letter != '\n'), "{message:?}");
}

/// The TOML examples of a page of the manual.
pub fn examples_in(page: &str) -> impl Iterator<Item = &str> {
    page.split("```toml").skip(1).filter_map(|rest| rest.split("```").next())
}

pub fn chunk(id: &[u8; 4], content: &[u8]) -> Vec<u8> {
    [id, &(content.len() as u32).to_le_bytes(), content, &[0][..content.len() % 2]].concat()
}

pub fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// A 16-bit mono saw, with `more` after its data.
pub fn wav(frames: i16, more: &[u8]) -> Vec<u8> {
    let format = chunk(b"fmt ", &words(&[1 | 1 << 16, RATE_HZ, 2 * RATE_HZ, 2 | 16 << 16]));
    let samples: Vec<u8> = (0..frames).flat_map(|frame| (frame % 50 * 300).to_le_bytes()).collect();
    chunk(b"RIFF", &[b"WAVE", &format[..], &chunk(b"data", &samples), more].concat())
}

/// The chunks of a WAV file's marker `drop`, at its twelfth frame.
pub fn marker() -> Vec<u8> {
    let cues = chunk(b"cue ", &words(&[1, 9, 0, u32::from_le_bytes(*b"data"), 0, 0, 12]));
    [cues, chunk(b"LIST", &[&b"adtl"[..], &chunk(b"labl", b"\x09\0\0\0drop\0")].concat())].concat()
}
