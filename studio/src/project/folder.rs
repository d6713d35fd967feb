//! The sounds and scenes that lie in the bank's folder.

use std::path::Path;

use cuewire::FileSource;
use cuewire::internal::assets::read_text;
use serde_json::{Value as Json, json};
use walkdir::WalkDir;

use super::Confined;
use crate::edit;

const MOST_ENTRIES: usize = 200_000;
const DEEPEST: usize = 32;
/// A TOML file is read to see whether it is a scene, so only this many are.
const MOST_TEXTS: usize = 1000;
const SOUND_ENDINGS: [&str; 10] = ["wav", "aif", "aiff", "flac", "ogg", "oga", "opus", "mp3", "m4a", "aac"];

/// Hidden entries and symbolic links are left out.
pub fn listing(source: &Confined) -> Json {
    let walk = WalkDir::new(source.folder()).min_depth(1).max_depth(DEEPEST).into_iter();
    let shown = walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let entries: Vec<_> = shown.filter_map(Result::ok).take(MOST_ENTRIES).collect();
    let files = |endings: &'static [&str]| {
        let has_ending = |path: &&Path| {
            path.extension().is_some_and(|own| endings.iter().any(|it| own.eq_ignore_ascii_case(it)))
        };
        entries
            .iter()
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| entry.path())
            .filter(has_ending)
    };
    let is_scene = |path: &&Path| {
        let says = source.open(path).and_then(read_text).ok().and_then(|bytes| edit::read(&bytes).ok());
        says.is_some_and(|says| says["bank"].is_string() && says["peers"].is_array())
    };
    json!({
        "sounds": files(&SOUND_ENDINGS).map(|path| source.name_of(path)).collect::<Json>(),
        "scenes": files(&["toml"]).take(MOST_TEXTS).filter(is_scene).map(|path| source.name_of(path)).collect::<Json>(),
        "complete": entries.len() < MOST_ENTRIES,
    })
}
