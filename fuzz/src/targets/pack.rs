//! A pack, opened in each of its ways and then played. The input holds its index and its parts bare, and they are
//! given their places and checksums here.

use std::sync::Arc;

use cuewire::{Bank, MemoryFiles};
use cuewire_assets::bank::{BankInputs, write_pack};
use xxhash_rust::xxh3::xxh3_64;

use super::game::{self, BANK_TEXT};
use super::{Target, bank, packets};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "pack", run, seeds };

// The bits of the first byte.
/// The rest is the file as it is.
const IS_WHOLE: u8 = 1;
/// It is opened with another file, so that its text is compiled.
const IS_A_MOD: u8 = 2;
const WITHOUT_AUDIO: u8 = 4;
const CHANGES_LANGUAGE: u8 = 8;

// Pack format 1, which never changes.
const MAGIC: &[u8] = b"\x89CWPACK\n";
/// An offset, a length and a hash. In a bare index the offset is the number of a part.
type Span = (u64, u64, u64);
type Text = (String, bool, Span, Span);
type Sound = (Span, u32, u32, u32, u64, Option<(u64, u64)>, Vec<(u64, String)>, u64);
type Index = (Vec<Text>, Vec<String>, Vec<Vec<u32>>, Vec<Sound>, bool, Option<(u64, Span)>);

/// A pack taken apart. Its compiled bank, if it has one, is the last part.
#[derive(Clone)]
pub(super) struct Bare {
    index: Index,
    markers: Vec<u8>,
    pub parts: Vec<Vec<u8>>,
}

/// All but the compiled bank's.
fn spans(index: &mut Index) -> impl Iterator<Item = &mut Span> {
    let texts = index.0.iter_mut().flat_map(|text| [&mut text.2, &mut text.3]);
    texts.chain(index.3.iter_mut().map(|sound| &mut sound.0))
}

impl Bare {
    pub fn of(file: &[u8]) -> Self {
        let offset = u64::from_le_bytes(*file[file.len() - 32..].first_chunk().unwrap());
        let (mut index, markers) =
            postcard::take_from_bytes::<Index>(&file[offset as usize..file.len() - 32]).unwrap();
        let mut parts = Vec::new();
        let mut take = |span: &mut Span| {
            parts.push(file[span.0 as usize..][..span.1 as usize].to_vec());
            (span.0, span.1) = (parts.len() as u64 - 1, 0);
        };
        spans(&mut index).for_each(&mut take);
        index.5.iter_mut().for_each(|compiled| take(&mut compiled.1));
        Self { index, markers: markers.into(), parts }
    }

    /// Unless it is `forged`, a compiled bank keeps its old checksum: what lies behind that is another target's.
    pub fn sealed(mut self, forged: bool) -> Vec<u8> {
        let (mut file, mut places) = ([MAGIC, &[1, 0, 0, 0]].concat(), Vec::new());
        for part in &self.parts {
            places.push((file.len() as u64, part.len() as u64, xxh3_64(part)));
            file.extend(part);
        }
        let place = |span: Span| places.get(span.0 as usize).copied().unwrap_or(span);
        spans(&mut self.index).for_each(|span| *span = place(*span));
        if let Some((_, span)) = &mut self.index.5 {
            let (offset, length, hash) = place(*span);
            *span = (offset, length, if forged { hash } else { span.2 });
        }
        let index = [postcard::to_stdvec(&self.index).unwrap(), self.markers].concat();
        let tail = [file.len() as u64, index.len() as u64, xxh3_64(&index)].map(u64::to_le_bytes);
        [&file, &index, tail.as_flattened(), MAGIC].concat()
    }

    fn read(input: &[u8]) -> Option<Self> {
        let mut parts = packets::split(input).map(|(_, part)| part);
        let (index, markers) = postcard::take_from_bytes(parts.next()?).ok()?;
        Some(Self { index, markers: markers.into(), parts: parts.map(Vec::from).collect() })
    }

    fn input(&self, flags: u8) -> Vec<u8> {
        let index = [&postcard::to_stdvec(&self.index).unwrap()[..], &self.markers].concat();
        packets::join(flags, [index].into_iter().chain(self.parts.clone()).map(|part| (0, part)))
    }
}

fn run(input: &[u8]) -> bool {
    let Some((&flags, input)) = input.split_first() else { return false };
    let file = if flags & IS_WHOLE == 0 {
        Bare::read(input).map(|bare| bare.sealed(false))
    } else {
        Some(input.into())
    };
    file.is_some_and(|file| open(file, flags))
}

fn open(file: Vec<u8>, flags: u8) -> bool {
    let mut builder = Bank::builder().source(MemoryFiles::new().with("game.cwb", file)).file("game.cwb");
    if flags & IS_A_MOD != 0 {
        builder = builder.text("base.toml", "buses.base = {}");
    }
    if flags & WITHOUT_AUDIO != 0 {
        builder = builder.without_audio();
    }
    let Ok(mut bank) = builder.build().map_err(game::assert_printable) else { return false };
    if let Some(language) = bank.languages().last().filter(|_| flags & CHANGES_LANGUAGE != 0) {
        let Ok(other) = bank.to_builder().language(language).build().map_err(game::assert_printable) else {
            return false;
        };
        bank = other;
    }
    bank::play(&bank);
    true
}

pub(super) fn packed(text: &str, with_audio: bool) -> Bare {
    let (source, roots) = (Arc::new(bank::Files::of(text.as_bytes())), vec![("bank.toml".into(), None)]);
    let (inputs, mut file) = (BankInputs { source, roots, with_audio, ..BankInputs::default() }, Vec::new());
    let written = write_pack(&inputs, None, &mut file, &|_, _| {}).unwrap();
    written.unwrap_or_else(|problems| panic!("{:?}", problems.into_sorted()));
    Bare::of(&file)
}

pub(super) const EVERY_STORAGE: &str = r#"
languages = ["a", "marked"]
include = ["more.toml"]
events.line.play = "{language}.wav"
events.streamed = { play = "long.flac", stream = true, loop = true, offset = 3.9 }
#more
events.loaded = { play = "marked.wav", loop = true }
"#;

fn seeds() -> Vec<Vec<u8>> {
    let compressed = "events.a = { play = 'long.flac', memory = 'compressed', loop = true }";
    let release_1 = include_bytes!("../../../cli/tests/program/pack_1/game.cwb");
    let mut seeds = vec![
        [&[IS_WHOLE], &release_1[..]].concat(),
        Bare::of(release_1).input(0),
        packed(bank::PLAYLIST, false).input(WITHOUT_AUDIO | IS_A_MOD),
        packed(EVERY_STORAGE, true).input(CHANGES_LANGUAGE),
    ];
    for text in [EVERY_STORAGE, compressed, "events.a.play = 'long.flac'", BANK_TEXT, bank::KIT] {
        let bare = packed(text, true);
        seeds.extend([0, IS_A_MOD].map(|flags| bare.input(flags)));
    }
    seeds
}
