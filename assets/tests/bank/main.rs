//! Bank files, from their text to what the engine gets.

mod audit;
mod compiling;
mod files;
mod mistakes;
mod reference;

use std::io::{self, Cursor};
use std::path::Path;
use std::sync::Arc;

use cuewire_assets::bank::{self, BankInputs, Built};
use cuewire_assets::source::{FileSource, OpenFile};
use cuewire_assets::{Problem, Problems};

/// A mono 16-bit WAV at 1,000 frames in 0.125 s.
fn wav(samples: &[i16]) -> Vec<u8> {
    let data = 2 * samples.len() as u32;
    let format = [16, 0x1_0001, 8000, 16_000, 0x10_0002].map(u32::to_le_bytes).concat();
    let head = [b"RIFF", &(36 + data).to_le_bytes()[..], b"WAVEfmt ", &format, b"data", &data.to_le_bytes()];
    head.concat().into_iter().chain(samples.iter().flat_map(|sample| sample.to_le_bytes())).collect()
}

/// Has every file: one second of sound, or half of that if its name begins with `short`.
struct AnySound;

impl FileSource for AnySound {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        let frames = if path.to_string_lossy().starts_with("short") { 4000 } else { 8000 };
        Ok(Box::new(Cursor::new(wav(&vec![100; frames]))))
    }
}

fn recipe(text: impl AsRef<[u8]>, source: impl FileSource) -> BankInputs {
    let roots = vec![("bank.toml".into(), Some(text.as_ref().into()))];
    BankInputs { source: Arc::new(source), roots, ..BankInputs::default() }
}

fn build(recipe: &BankInputs) -> Result<Built, Problems> {
    bank::build(recipe, None, false, &|_, _| {})
}

#[track_caller]
fn built(text: &str) -> Built {
    build(&recipe(text, AnySound)).unwrap_or_else(|problems| panic!("{problems}"))
}

/// The errors and warnings, by line.
fn problems_of(recipe: &BankInputs) -> Vec<Problem> {
    build(recipe).map_or_else(Problems::into_sorted, |built| built.warnings)
}
