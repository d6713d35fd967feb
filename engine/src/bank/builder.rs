//! Gathers what a bank is made from.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use cuewire_assets::bank::{self, BankInputs, Built, Progress};
use cuewire_assets::source::{FileSource, without_dots};
use cuewire_assets::{Problem, Problems, audio, composed};

use super::interruptible::Interruptible;
use super::{Bank, BankError};

/// Makes a [`Bank`]. All its bank files share one set of names, whatever their order.
///
/// Safe on any thread; not real-time safe.
///
/// ```
/// let bank = cuewire::Bank::builder()
///     .text("bank.toml", "events.click = { play = 'click' }")
///     .clip("click", 48_000, 1, &[1.0, 0.5, 0.25])
///     .build()?;
/// # Ok::<(), cuewire::BankError>(())
/// ```
#[must_use]
pub struct BankBuilder {
    recipe: BankInputs,
    earlier: Option<Arc<Built>>,
    reread: bool,
    progress: Box<Progress>,
    mistakes: Problems,
}

impl BankBuilder {
    pub(super) fn new(recipe: BankInputs, earlier: Option<Arc<Built>>) -> Self {
        Self { recipe, earlier, reread: false, progress: Box::new(|_, _| {}), mistakes: Problems::default() }
    }

    /// Adds a bank file or a pack. Adding it again changes nothing.
    pub fn file(self, path: impl AsRef<Path>) -> Self {
        self.root(path.as_ref().to_owned(), None)
    }

    /// Adds or replaces a bank file by its text. `path` names it in messages, and paths in it are relative to that.
    pub fn text(self, path: impl AsRef<Path>, text: impl AsRef<[u8]>) -> Self {
        self.root(path.as_ref().to_owned(), Some(text.as_ref().into()))
    }

    /// Adds or replaces a pack by its bytes, which are copied. `path` names it in messages.
    pub fn bytes(self, path: impl AsRef<Path>, bytes: &[u8]) -> Self {
        self.text(path, bytes)
    }

    fn root(mut self, path: PathBuf, text: Option<Arc<[u8]>>) -> Self {
        match self.recipe.roots.iter_mut().find(|root| without_dots(&root.0) == without_dots(&path)) {
            Some(root) => root.1 = text,
            None => self.recipe.roots.push((path, text)),
        }
        self
    }

    /// Reads these texts in place of those bank files, until the next call.
    #[doc(hidden)]
    pub fn drafts(mut self, drafts: Vec<(PathBuf, Arc<[u8]>)>) -> Self {
        self.recipe.drafts = drafts;
        self
    }

    /// Removes a bank file, named as it was added, with whatever only it includes.
    pub fn without_file(mut self, path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let roots = &mut self.recipe.roots;
        match roots.iter().position(|root| without_dots(&root.0) == without_dots(path)) {
            Some(index) => drop(roots.remove(index)),
            None => {
                let loaded = roots.iter().filter_map(|root| root.0.to_str());
                let problem = Problem::in_file(path, "this bank file is not loaded");
                self.mistakes.push(problem.suggest(&path.to_string_lossy(), loaded));
            }
        }
        self
    }

    /// Reads every file from `source` instead of the disk.
    pub fn source(mut self, source: impl FileSource) -> Self {
        self.recipe.source = Arc::new(source);
        self.earlier = None;
        self
    }

    /// Adds or replaces a clip that banks play by `name`, as they would a file.
    /// `samples` are interleaved, with 1 to 8 channels in WAV order, and are copied.
    pub fn clip(mut self, name: &str, rate_hz: u32, channels: usize, samples: &[f32]) -> Self {
        let clip = audio::from_samples(rate_hz, channels, samples).map_err(|fault| fault.to_string());
        self.recipe.own_clips.insert(composed(name), clip);
        self
    }

    /// Opens no sound file, so none need exist. For a dedicated server: its clips end as they start, and it has
    /// the same fingerprint.
    pub fn without_audio(mut self) -> Self {
        self.recipe.with_audio = false;
        self
    }

    /// Loads the sound files of this one of the bank's `languages`, in place of the first.
    pub fn language(mut self, language: &str) -> Self {
        self.recipe.language = Some(composed(language));
        self
    }

    /// Reads again the files that came with [`Bank::to_builder`], if they have changed.
    pub fn reload(mut self) -> Self {
        self.reread = true;
        self
    }

    /// Calls `report(done, total)` as sound files are loaded, on the thread that builds.
    pub fn progress(mut self, report: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        self.progress = Box::new(report);
        self
    }

    /// Checks everything, and decodes the sounds on all cores.
    pub fn build(self) -> Result<Bank, BankError> {
        if self.mistakes.has_errors() {
            return Err(BankError::new(self.mistakes));
        }
        let built = bank::build(&self.recipe, self.earlier.as_deref(), self.reread, &*self.progress);
        Ok(Bank { built: Arc::new(built.map_err(BankError::new)?), recipe: Arc::new(self.recipe) })
    }

    /// As `build`, but every read fails once the flag is set, those of the bank's streams too.
    pub(crate) fn build_unless(mut self, is_given_up: Arc<AtomicBool>) -> Result<Bank, BankError> {
        let source = Arc::clone(&self.recipe.source);
        self.recipe.source = Arc::new(Interruptible { inner: Arc::clone(&source), is_given_up });
        let mut bank = self.build()?;
        Arc::make_mut(&mut bank.recipe).source = source;
        Ok(bank)
    }
}

impl fmt::Debug for BankBuilder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files: Vec<_> = self.recipe.roots.iter().map(|root| &root.0).collect();
        out.debug_struct("BankBuilder").field("files", &files).finish_non_exhaustive()
    }
}
