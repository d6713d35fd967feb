//! Bank files to a [`Bank`]: read them with their includes, compile them as one, and load their sounds.

mod clips;
mod compile;
mod decode;
mod files;
mod format;
mod hash;
mod lock;
mod starter;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuewire_model::bank::Bank;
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
    /// The game's own clips, or what is wrong with them, by the name that stands for a file.
    pub own_clips: BTreeMap<String, Result<audio::Loaded, String>>,
    /// Whether sound files are opened at all.
    pub with_audio: bool,
}

impl Default for BankInputs {
    fn default() -> Self {
        Self { source: Arc::new(DiskFiles), roots: Vec::new(), own_clips: BTreeMap::new(), with_audio: true }
    }
}

/// A compiled bank, with what it takes to make the next one cheaply.
pub struct Built {
    /// The bank.
    pub bank: Arc<Bank>,
    /// By file and line.
    pub warnings: Vec<Problem>,
    texts: files::Texts,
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
            audio: Default::default(),
        }
    }
}

impl Built {
    /// Every file that was read, with the version that it had then.
    pub fn files(&self) -> impl Iterator<Item = (&Path, Option<u64>)> {
        let texts = self.texts.iter().map(|(path, text)| (path.as_path(), text.version));
        texts.chain(self.audio.values().map(|entry| (entry.path.as_path(), entry.version)))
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
    let mut problems = Problems::default();
    let known_texts = earlier.filter(|_| !reread).map(|earlier| &earlier.texts);
    // With a file unread, every name that it defines would be reported as missing.
    let Some((files, texts)) = files::read(recipe, known_texts, &mut problems) else { return Err(problems) };

    let mut compiled = compile::compile(&files, recipe, &mut problems);
    let known_audio = earlier.map(|earlier| decode::PreviousLoad { cache: &earlier.audio, reread });
    let (hashes, audio) = clips::load(&mut compiled, recipe, known_audio, progress, &mut problems);
    lock::warn(&compiled, &mut problems);
    if problems.has_errors() {
        return Err(problems);
    }
    let mut bank = compiled.bank;
    bank.content_hash = hash::content(&bank, &compiled.mentions, &hashes);
    Ok(Built { bank: Arc::new(bank), warnings: problems.into_sorted(), texts, audio })
}
