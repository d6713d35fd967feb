//! Banks: everything that an engine can play, checked and loaded.

mod builder;
mod interruptible;
mod lookup;

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use builder::BankBuilder;
use cuewire_assets::bank::{BankInputs, Built};
use cuewire_assets::{Problem, audio};
use cuewire_error::BankError;

/// Events, sounds and buses from one or more bank files, with their audio.
///
/// A bank never changes: adding, removing or reloading a file makes a new one that shares the unchanged audio.
/// It is cheap to clone and safe on any thread. Making one reads files, so it is not real-time safe.
///
/// ```no_run
/// let common = cuewire::Bank::open("sounds/common.toml")?;
/// let in_the_cave = common.with_file("sounds/cave.toml")?;
/// # Ok::<(), cuewire::BankError>(())
/// ```
#[derive(Clone)]
pub struct Bank {
    recipe: Arc<BankInputs>,
    built: Arc<Built>,
}

impl Bank {
    /// Loads a pack, or a bank file with the files that it includes and their sounds, on all cores.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, BankError> {
        Self::builder().file(path).build()
    }

    /// Loads a bank from its text. Paths in it are relative to the working directory.
    pub fn from_toml(text: &str) -> Result<Self, BankError> {
        Self::builder().text("bank.toml", text).build()
    }

    /// A bank with no events and only the master bus, for an engine that loads its banks later.
    pub fn empty() -> Self {
        Self { recipe: Arc::default(), built: Arc::default() }
    }

    /// For several files, a source other than the disk, the game's own samples, progress, or no audio.
    pub fn builder() -> BankBuilder {
        BankBuilder::new(BankInputs::default(), None)
    }

    /// A builder that starts with everything in this bank, and does not read those files again.
    pub fn to_builder(&self) -> BankBuilder {
        BankBuilder::new(BankInputs::clone(&self.recipe), Some(Arc::clone(&self.built)))
    }

    /// This bank and another bank file, which may use its buses, parameters and sounds.
    pub fn with_file(&self, path: impl AsRef<Path>) -> Result<Self, BankError> {
        self.to_builder().file(path).build()
    }

    /// This bank without one of its bank files. It is an error if the others still need it.
    pub fn without_file(&self, path: impl AsRef<Path>) -> Result<Self, BankError> {
        self.to_builder().without_file(path).build()
    }

    /// This bank as its files are now. Sound files that have not changed are not decoded again.
    pub fn reloaded(&self) -> Result<Self, BankError> {
        self.to_builder().reload().build()
    }

    pub(crate) fn source(&self) -> &Arc<dyn cuewire_assets::source::FileSource> {
        &self.recipe.source
    }

    /// Whether any of its bank or sound files has changed since it was read, as far as its source can tell.
    /// It asks about every file.
    pub fn is_stale(&self) -> bool {
        self.built.files().any(|(path, version)| self.recipe.source.version(path) != version)
    }

    /// The bytes of audio that it holds, with what several sounds share counted once.
    pub fn memory_bytes(&self) -> usize {
        let mut seen = HashSet::new();
        let clips = self.built.bank.clips.iter().filter_map(|clip| clip.pcm.as_ref());
        clips.filter(|pcm| seen.insert(Arc::as_ptr(pcm))).map(|pcm| audio::memory_bytes(pcm)).sum()
    }

    /// What is probably not as its author meant it, by file and line.
    pub fn warnings(&self) -> &[Problem] {
        &self.built.warnings
    }

    /// Its bank files as they were added, without those that they include.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.recipe.roots.iter().map(|root| root.0.as_path())
    }

    /// The names of its events.
    pub fn events(&self) -> impl ExactSizeIterator<Item = &str> {
        self.built.bank.events.iter().map(|event| event.name.as_str())
    }

    /// The languages that it declares. The first is the default.
    pub fn languages(&self) -> impl ExactSizeIterator<Item = &str> {
        self.built.bank.languages.iter().map(String::as_str)
    }

    /// A hash of its definitions, which peers compare on joining. Audio and file names are not in it.
    pub fn fingerprint(&self) -> u64 {
        self.built.bank.fingerprint
    }

    /// One that was loaded elsewhere, and so has no files.
    #[doc(hidden)]
    pub fn from_built(built: Built) -> Self {
        Self { recipe: Arc::default(), built: Arc::new(built) }
    }

    #[doc(hidden)]
    pub fn built(&self) -> &Built {
        &self.built
    }

    #[doc(hidden)]
    pub fn compiled(&self) -> &Arc<cuewire_model::bank::Bank> {
        &self.built.bank
    }
}

impl fmt::Debug for Bank {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files: Vec<_> = self.files().collect();
        out.debug_struct("Bank")
            .field("files", &files)
            .field("events", &self.events().len())
            .finish_non_exhaustive()
    }
}
