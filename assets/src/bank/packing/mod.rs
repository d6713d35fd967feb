//! Writing a pack.

mod sounds;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;

use cuewire_model::bank::{Bank, Clip, Event, NodeKind};
use rustc_hash::FxHashMap;
use serde::Serialize;
pub use sounds::Encode;
use sounds::Sounds;
use xxhash_rust::xxh3::xxh3_64;

use super::clips::Loading;
use super::compile::{Compiled, Origin};
use super::files::File;
use super::format::Quality;
use super::pack::index::{Index, MAGIC, Span, Text, VERSION};
use super::pack::{Packs, Precompiled};
use super::{BankInputs, Built, Progress, build_from_text};
use crate::{Problem, Problems};

/// A sound file in a pack.
pub struct PackedFile {
    /// Where it came from.
    pub path: PathBuf,
    /// Its size there.
    pub source_bytes: u64,
    /// Its size in the pack.
    pub bytes: u64,
}

/// What a pack holds.
#[derive(Default)]
pub struct PackReport {
    /// The size of the whole.
    pub bytes: u64,
    /// Its bank files.
    pub texts: Vec<PathBuf>,
    /// Its sound files. Of several with one content, the first.
    pub files: Vec<PackedFile>,
    /// Each event that it defines, with the bytes of the sounds that it can play, in all languages.
    pub events: Vec<(String, u64)>,
    /// Those of its sources, in all languages.
    pub warnings: Vec<Problem>,
}

struct Output<'a> {
    to: &'a mut dyn Write,
    written: u64,
}

impl Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<Span> {
        self.to.write_all(bytes)?;
        let span = Span { offset: self.written, len: bytes.len() as u64, hash: xxh3_64(bytes) };
        self.written += span.len;
        Ok(span)
    }

    fn serialize(&mut self, value: &impl Serialize) -> io::Result<Span> {
        self.write(&postcard::to_stdvec(value).map_err(io::Error::other)?)
    }
}

/// What compiling the sources shows, beside the bank.
#[derive(Default)]
struct Sources {
    /// Each bank file that is in no pack, whether its quality is `fast`, and the clip of each path that it names.
    texts: Vec<(PathBuf, bool, BTreeMap<String, u32>)>,
    /// By clip; none for one that is not from a loose file.
    loadings: Vec<Option<Loading>>,
    /// The hashes of the sounds that any clip loops.
    looped: rustc_hash::FxHashSet<u64>,
    mentions: Vec<u32>,
    /// See [`Index::markers`].
    markers: Vec<(u32, f64, String)>,
    /// By event: it is defined in those texts.
    is_own: Vec<bool>,
    /// It needs nothing but itself.
    stands_alone: bool,
}

impl Sources {
    fn of(files: &[File], compiled: &Compiled<'_>, loadings: &[Loading]) -> Self {
        let origins = compiled.clips.iter().map(|request| &request.origin);
        let clips: FxHashMap<_, u32> = origins.clone().zip(0..).collect();
        let mut paths = FxHashMap::<_, BTreeMap<_, _>>::default();
        for (file, written, path) in &compiled.spellings {
            let clip = clips.get(&Origin::File(path.clone()));
            paths.entry(*file).or_default().extend(clip.map(|&clip| (written.to_string(), clip)));
        }
        let loose = files.iter().filter(|file| !file.is_packed).map(|file| {
            let path = file.document.path();
            (path.to_owned(), matches!(file.quality, Quality::Fast), paths.remove(path).unwrap_or_default())
        });
        let texts: Vec<_> = loose.collect();
        let own_paths: BTreeSet<_> = texts.iter().map(|text| &*text.0).collect();
        let needs_game = origins
            .clone()
            .zip(&compiled.bank.clips)
            .any(|(origin, clip)| *origin == Origin::Game && clip.name != Clip::LIVE);
        let own = |(origin, loading): (&Origin, &Loading)| {
            matches!(origin, Origin::File(_)).then(|| loading.clone())
        };
        Self {
            loadings: origins.zip(loadings).map(own).collect(),
            looped: compiled
                .clips
                .iter()
                .zip(loadings)
                .filter(|it| it.0.usage.looped)
                .map(|it| it.1.hash)
                .collect(),
            mentions: compiled.mentions.clone(),
            markers: (compiled.markers.iter().zip(0..))
                .flat_map(|(markers, clip)| {
                    markers.iter().flatten().map(move |it| (clip, it.0, it.1.clone()))
                })
                .collect(),
            is_own: compiled.event_places.iter().map(|place| own_paths.contains(place.path())).collect(),
            stands_alone: texts.len() == files.len() && !needs_game,
            texts,
        }
    }
}

/// Writes the loose files of a bank as a pack. The packs among them are those that it will be loaded after.
/// The inner error is the sources', and the outer one that of reading, encoding or writing.
pub fn write_pack(
    recipe: &BankInputs,
    encode: Option<&Encode<'_>>,
    to: &mut dyn Write,
    progress: &Progress,
) -> io::Result<Result<PackReport, Problems>> {
    let build = |language: Option<&String>, earlier: Option<&Built>| {
        let (recipe, mut sources) = (
            BankInputs { language: language.cloned(), notes_spellings: true, ..recipe.clone() },
            Sources::default(),
        );
        let mut witness = |files: &[File], compiled: &Compiled<'_>, loadings: &[Loading]| {
            sources = Sources::of(files, compiled, loadings)
        };
        let built =
            build_from_text(&recipe, Packs::open(&recipe, earlier)?, earlier, false, progress, &mut witness)?;
        Ok::<_, Problems>((built, sources))
    };
    let (first, sources) = match build(None, None) {
        Ok(first) => first,
        Err(problems) => return Ok(Err(problems)),
    };
    let mut out = Output { to, written: 0 };
    out.write(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
    let mut sounds = Sounds {
        source: &recipe.source,
        encode,
        all: Vec::new(),
        files: Vec::new(),
        places: Default::default(),
    };
    let (mut clips, mut warnings) = (vec![Vec::new(); sources.loadings.len()], Vec::new());
    let mut add = |built: &Built, sources: &Sources| {
        for (clip, loading) in clips.iter_mut().zip(&sources.loadings) {
            if let Some(entry) = loading.as_ref().and_then(|loading| built.audio.get(loading.key.as_ref()?)) {
                clip.push(sounds.add(entry, sources.looped.contains(&entry.loaded.hash), &mut out)?);
            }
        }
        warnings.extend(built.warnings.iter().filter(|new| !first.warnings.contains(new)).cloned());
        io::Result::Ok(())
    };
    add(&first, &sources)?;
    for language in first.bank.languages.iter().skip(1).filter(|_| recipe.with_audio) {
        match build(Some(language), Some(&first)) {
            Ok((built, sources)) => add(&built, &sources)?,
            Err(problems) => return Ok(Err(problems)),
        }
    }
    clips
        .iter_mut()
        .filter(|sounds| sounds.iter().all(|sound| *sound == sounds[0]))
        .for_each(|sounds| sounds.truncate(1));

    let own_events = first.bank.events.iter().zip(&sources.is_own).filter(|event| *event.1);
    let size = |event| {
        sounds_under(&first.bank, event, &clips)
            .into_iter()
            .map(|sound| sounds.files[sound as usize].bytes)
            .sum()
    };
    let events = own_events.map(|(event, _)| (event.name.clone(), size(event))).collect();
    let index = Index {
        texts: write_texts(&first, &sources, &mut out)?,
        languages: first.bank.languages.clone(),
        compiled: write_compiled(&first, &sources, &clips, &mut out)?,
        clips,
        sounds: sounds.all,
        has_audio: recipe.with_audio,
    };
    let markers = if recipe.with_audio { Vec::new() } else { sources.markers };
    let Span { offset, len, hash } = out.serialize(&(index, markers))?;
    out.write([offset.to_le_bytes(), len.to_le_bytes(), hash.to_le_bytes(), MAGIC].as_flattened())?;
    warnings.splice(..0, first.warnings);
    let texts = sources.texts.into_iter().map(|text| text.0).collect();
    Ok(Ok(PackReport { bytes: out.written, texts, files: sounds.files, events, warnings }))
}

fn write_texts(built: &Built, sources: &Sources, out: &mut Output<'_>) -> io::Result<Vec<Text>> {
    let mut texts: Vec<Text> = Vec::new();
    for (path, is_fast, clips) in &sources.texts {
        let mut name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if texts.iter().any(|text| text.name == name) {
            name = format!("{}/{name}", texts.len());
        }
        let bytes = out.write(&built.texts.get(path).ok_or(io::ErrorKind::NotFound)?.bytes)?;
        texts.push(Text { name, is_fast: *is_fast, bytes, paths: out.serialize(&Vec::from_iter(clips))? });
    }
    Ok(texts)
}

fn write_compiled(
    built: &Built,
    sources: &Sources,
    clips: &[Vec<u32>],
    out: &mut Output<'_>,
) -> io::Result<Option<(u64, Span)>> {
    if !sources.stands_alone {
        return Ok(None);
    }
    let plan = |(loading, sounds): (&Option<Loading>, &Vec<u32>)| {
        let loading = loading.as_ref()?;
        Some((*sounds.first()?, built.audio.get(loading.key.as_ref()?)?.storage, loading.starts.clone()))
    };
    let compiled = Precompiled {
        bank: Bank::clone(&built.bank),
        buses: serde_json::to_string(&built.bank.buses)?,
        mentions: sources.mentions.clone(),
        clips: sources.loadings.iter().zip(clips).map(plan).collect(),
    };
    Ok(Some((Bank::LAYOUT, out.serialize(&compiled)?)))
}

/// With its release sounds.
fn sounds_under(bank: &Bank, event: &Event, clips: &[Vec<u32>]) -> BTreeSet<u32> {
    let (mut waiting, mut seen) =
        (Vec::from_iter(event.played().chain(event.settings.release)), BTreeSet::new());
    let mut sounds = BTreeSet::new();
    while let Some(index) = waiting.pop() {
        let node = bank.node(index);
        if let NodeKind::Clip(clip) = node.kind {
            sounds.extend(&clips[clip.0 as usize]);
        }
        waiting.extend(
            node.kind
                .children()
                .into_iter()
                .chain(node.settings.release)
                .filter(|child| seen.insert(child.0)),
        );
    }
    sounds
}
