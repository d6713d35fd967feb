//! Bank files to a [`Bank`]: read them with their includes, compile them as one, and load their sounds.

mod clips;
mod compile;
mod decode;
mod files;
mod format;
mod hash;
mod impulses;
mod likes;
mod lock;
mod music;
mod pack;
mod packing;
mod starter;
#[cfg(feature = "transfer")]
pub mod transfer;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use compile::keeps_the_rules;
use cuewire_model::bank::Bank;
pub use packing::{Encode, PackReport, PackedFile, write_pack};
use starter::key;
pub use starter::{Starter, starter};

use crate::source::{DiskFiles, FileSource};
use crate::{Problem, Problems, Schema, audio};

/// The keys of a bank file.
pub fn schema() -> Schema {
    Schema::of::<format::BankFile>()
}

/// What a bank is made from.
#[derive(Clone)]
pub struct BankInputs {
    /// Where its files are.
    pub source: Arc<dyn FileSource>,
    /// The bank files, each with its text if that is not to be read from the source.
    pub roots: Vec<(PathBuf, Option<Arc<[u8]>>)>,
    /// Unsaved text that stands in for bank files, wherever they are named.
    pub drafts: Vec<(PathBuf, Arc<[u8]>)>,
    /// The game's own clips, or what is wrong with them, by the name that stands for a file.
    pub own_clips: BTreeMap<String, Result<audio::Loaded, String>>,
    /// Whether sound files are opened at all.
    pub with_audio: bool,
    /// In place of the first of the bank's languages.
    pub language: Option<String>,
    /// Whether to note how each bank file names each sound file, as a pack must.
    pub notes_spellings: bool,
}

impl Default for BankInputs {
    fn default() -> Self {
        Self {
            source: Arc::new(DiskFiles),
            roots: Vec::new(),
            drafts: Vec::new(),
            own_clips: BTreeMap::new(),
            with_audio: true,
            language: None,
            notes_spellings: false,
        }
    }
}

/// A compiled bank, with what it takes to make the next one cheaply.
pub struct Built {
    /// The bank.
    pub bank: Arc<Bank>,
    /// By file and line.
    pub warnings: Vec<Problem>,
    texts: files::Texts,
    packs: pack::Packs,
    audio: decode::Cache,
}

impl Default for Built {
    fn default() -> Self {
        let mut bank = Bank::default();
        let master = compile::plain_master();
        bank.buses.push(master.id, master);
        let perspective = compile::perspective();
        bank.switches.push(perspective.id, perspective);
        bank.fingerprint = hash::Digest::default().finish();
        bank.content_hash = hash::content(&bank, &[], &[]);
        Self {
            bank: Arc::new(bank),
            warnings: Vec::new(),
            texts: Default::default(),
            packs: Default::default(),
            audio: Default::default(),
        }
    }
}

impl Built {
    /// The bank files that were read from its source, with their bytes.
    pub fn texts(&self) -> impl Iterator<Item = (&Path, &Arc<[u8]>)> {
        self.texts.iter().map(|(path, text)| (path.as_path(), &text.bytes))
    }

    /// Its sound files, with their audio.
    pub fn sounds(&self) -> impl Iterator<Item = (&Path, &audio::Loaded)> {
        self.audio.iter().map(|(path, entry)| (path.as_path(), &entry.loaded))
    }

    /// Every file that was read, with the version that it had then.
    pub fn files(&self) -> impl Iterator<Item = (&Path, Option<u64>)> {
        let texts = self.texts.iter().map(|(path, text)| (path.as_path(), text.version));
        let packs = self.packs.iter().map(|pack| (pack.path.as_path(), pack.version));
        let is_loose = |entry: &&decode::Entry| self.packs.at(&entry.path).is_none();
        let audio = self.audio.values().filter(is_loose).map(|entry| (entry.path.as_path(), entry.version));
        texts.chain(packs).chain(audio)
    }
}

/// Is told how many of how many sound files have been loaded.
pub type Progress = dyn Fn(usize, usize) + Send + Sync;

/// Makes a bank. What `earlier` read is used again: as it is, or with `reread` only if it has not changed.
pub fn build(
    recipe: &BankInputs,
    earlier: Option<&Built>,
    reread: bool,
    progress: &Progress,
) -> Result<Built, Problems> {
    let packs = pack::Packs::open(recipe, earlier.filter(|_| !reread))?;
    match precompiled(recipe, &packs, earlier.is_none(), progress)? {
        Some(built) => Ok(built),
        None => build_from_text(recipe, packs, earlier, reread, progress, &mut |_, _, _| {}),
    }
}

/// One that the compiler could not have made is passed over, since anyone can give a pack its checksums.
fn precompiled(
    recipe: &BankInputs,
    packs: &pack::Packs,
    is_first: bool,
    progress: &Progress,
) -> Result<Option<Built>, Problems> {
    let opened = pack::precompiled(recipe, packs, is_first, progress)?;
    Ok(opened.filter(|(bank, _)| keeps_the_rules(bank) && impulses::are_fit(bank)).map(|(bank, audio)| {
        Built {
            bank: Arc::new(bank),
            warnings: Vec::new(),
            texts: Default::default(),
            packs: packs.clone(),
            audio,
        }
    }))
}

/// The bank, if it needs no compiling. A program that calls only this has no compiler in it.
pub fn open_precompiled(recipe: &BankInputs) -> Result<Option<Built>, Problems> {
    precompiled(recipe, &pack::Packs::open(recipe, None)?, true, &|_, _| {})
}

/// Is shown a bank's files, what they compiled to, and how its clips were loaded.
type Witness<'a> = dyn FnMut(&[files::File], &compile::Compiled<'_>, &[clips::Loading]) + 'a;

fn build_from_text(
    recipe: &BankInputs,
    packs: pack::Packs,
    earlier: Option<&Built>,
    reread: bool,
    progress: &Progress,
    witness: &mut Witness<'_>,
) -> Result<Built, Problems> {
    let mut problems = Problems::default();
    let known_texts = earlier.filter(|_| !reread).map(|earlier| &earlier.texts);
    // With a file unread, every name that it defines would be reported as missing.
    let Some((files, texts)) = files::read(recipe, &packs, known_texts, &mut problems) else {
        return Err(problems);
    };
    let mut compiled = compile::compile(&files, recipe, &packs, &mut problems);
    let languages = &compiled.bank.languages;
    if let Some(language) =
        recipe.language.as_ref().filter(|it| !languages.is_empty() && !languages.contains(it))
    {
        let problem = Problem::in_file(&recipe.roots[0].0, format!("there is no language `{language}`"));
        problems.push(
            problem.suggest(language, languages.iter().map(String::as_str)).help("add it to `languages`"),
        );
    }
    let known = earlier.map(|earlier| decode::PreviousLoad { cache: &earlier.audio, reread });
    let sources = clips::Sources { recipe, packs: &packs, known };
    let (loadings, audio) = clips::load(&mut compiled, sources, progress, &mut problems);
    music::finish(&mut compiled, sources, &mut problems);
    impulses::check(&compiled, &mut problems);
    if problems.has_errors() {
        return Err(problems);
    }
    lock::warn(&compiled, &mut problems);
    witness(&files, &compiled, &loadings);
    let (mut bank, hashes) = (compiled.bank, Vec::from_iter(loadings.iter().map(|loading| loading.hash)));
    bank.content_hash = hash::content(&bank, &compiled.mentions, &hashes);
    // Whoever made a pack has seen its warnings, and nobody else can act on them.
    let mut warnings = problems.into_sorted();
    warnings.retain(|warning| packs.clip_named(warning.file(), "").is_none());
    Ok(Built { bank: Arc::new(bank), warnings, texts, packs, audio })
}
