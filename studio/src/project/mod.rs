//! A bank's files with their unsaved edits, and the bank that those make.

mod confined;
pub mod describe;
mod file;
mod folder;
mod history;
mod includes;
mod loader;
mod patterns;
mod waveform;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use confined::Confined;
use cuewire::internal::assets::source::without_dots;
use cuewire::{Bank, BankBuilder};
pub use folder::listing;
pub use history::Direction;
pub use loader::resolved;
use serde::Deserialize;
use serde_json::Value as Json;
pub use waveform::waveform;

use self::file::{BankFile, Bytes};
use self::history::{Delta, History};
use self::loader::Loader;
use crate::edit::{self, Step};
use crate::error::{Error, Result};
use crate::link::{Link, Loaded};

const RETRY: Duration = Duration::from_secs(1);

/// A new value for one place in one file; `null` removes it.
#[derive(Deserialize)]
pub struct Change {
    file: String,
    path: Vec<Step>,
    value: Json,
}

/// By name from the folder.
type Files = BTreeMap<String, BankFile>;

pub struct Project {
    loader: Loader,
    files: Files,
    /// Why no bank can be made now.
    fault: Option<Error>,
    next_try: Instant,
    /// Why the engine does not play it.
    unheard: Option<String>,
    history: History,
    /// Goes up whenever what the files say may differ.
    revision: u64,
}

impl Project {
    /// `roots` are [`resolved`]. The folder is that of the first.
    pub fn open(roots: Vec<PathBuf>, builder: BankBuilder) -> Self {
        let (loader, fault) = Loader::open(roots, builder);
        let (files, history, next_try) = (Files::new(), History::default(), Instant::now());
        let mut project = Self { loader, files, fault: None, next_try, unheard: None, history, revision: 1 };
        project.adopt(project.bank().clone(), Files::new());
        Self { fault, ..project }
    }

    pub fn take_fault(&mut self) -> Option<Error> {
        self.fault.take()
    }

    pub fn bank(&self) -> &Bank {
        self.loader.bank()
    }

    pub fn source(&self) -> &Confined {
        self.loader.source()
    }

    /// For a scene: it has the unsaved edits, and no bank file yet.
    pub fn builder_without_files(&self) -> BankBuilder {
        self.loader.builder_without_files(self.files.values())
    }

    /// A file that is no longer included stays for as long as it has edits to save.
    fn adopt(&mut self, bank: Bank, mut files: Files) {
        let mut kept: Files = files.extract_if(.., |_, file| file.is_unsaved()).collect();
        for (path, bytes) in bank.built().texts() {
            let name = self.source().name_of(path);
            let file =
                files.remove(&name).unwrap_or_else(|| BankFile::new(without_dots(path), Arc::clone(bytes)));
            kept.entry(name).or_insert(file);
        }
        // A file that is included again later is read afresh, so earlier steps may not fit it.
        if !files.is_empty() {
            self.history = History::default();
        }
        self.loader.adopt(bank);
        (self.files, self.fault) = (kept, None);
        self.revision += 1;
    }

    /// Makes these the files, if they make a bank that the engine takes.
    fn commit(&mut self, files: Files, rereads: bool, link: &dyn Link) -> Result<()> {
        let bank = self.loader.build(files.values(), rereads)?;
        self.publish(bank, files, link)
    }

    fn publish(&mut self, bank: Bank, files: Files, link: &dyn Link) -> Result<()> {
        let unsaved = files.iter().filter(|(_, file)| file.is_unsaved());
        let drafts: Vec<_> = unsaved.map(|(name, file)| (name.as_str(), &**file.current())).collect();
        self.unheard = match link.load(&bank, self.source().folder(), &drafts)? {
            Loaded::Heard => None,
            Loaded::Unheard(cause) => Some(cause),
        };
        self.adopt(bank, files);
        Ok(())
    }

    /// Reads again what has changed on the disk, or with `is_forced` in any case.
    pub fn refresh(&mut self, is_forced: bool, link: &dyn Link) {
        let has_changed = self.follow_disk();
        // What mends a broken bank may be a file that it does not have yet, so it is tried whole, now and then.
        let is_due =
            || if self.fault.is_some() { Instant::now() >= self.next_try } else { self.bank().is_stale() };
        if !(is_forced || has_changed || is_due()) {
            return;
        }
        let (began, source) = (Instant::now(), self.source().clone());
        let done = if self.has_unsaved() {
            self.loader.learn_saved_files();
            self.commit(self.files.clone(), true, link)
        } else {
            source.learning(|| self.commit(self.files.clone(), true, link))
        };
        (self.fault, self.next_try) = (done.err(), Instant::now() + RETRY.max(4 * began.elapsed()));
    }

    fn follow_disk(&mut self) -> bool {
        let changed =
            self.files.values_mut().map(BankFile::follow_disk).filter(|&has_changed| has_changed).count();
        if changed > 0 {
            (self.history, self.revision) = (History::default(), self.revision + 1);
        }
        changed > 0
    }

    /// Follows a game that loads and unloads bank files. Unsaved edits keep it in their own folder.
    pub fn set_roots(&mut self, roots: Vec<PathBuf>, link: &dyn Link) {
        if roots == self.loader.roots() {
            return;
        }
        if roots.first().and_then(|root| root.parent()) == Some(self.source().folder()) {
            self.loader.set_roots(roots);
            self.refresh(true, link);
        } else if !self.has_unsaved() {
            *self = Self { revision: self.revision + 2, ..Self::open(roots, Bank::builder()) };
        }
    }

    pub fn has_unsaved(&self) -> bool {
        self.files.values().any(BankFile::is_unsaved)
    }

    /// Makes all the changes, or none. Those of one `gesture` are undone together.
    pub fn edit(
        &mut self,
        revision: u64,
        changes: Vec<Change>,
        gesture: Option<String>,
        link: &dyn Link,
    ) -> Result<()> {
        self.refresh_if_changed(link);
        if revision != self.revision {
            return Err(Error::new("the bank was changed elsewhere just now; look at it again"));
        }
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        changes
            .into_iter()
            .for_each(|change| by_file.entry(change.file).or_default().push((change.path, change.value)));
        let mut texts = BTreeMap::new();
        for (name, changes) in by_file {
            let file = self.editable(&name)?;
            let change = |says: &mut Json| {
                patterns::check(self.source(), &file.path, says, changes.iter().map(|change| &change.1))?;
                changes.into_iter().try_for_each(|(path, value)| edit::set(says, &path, value))
            };
            let text = edit::rewrite(file.current(), change)?;
            texts.insert(name, Bytes::from(text));
        }
        let mut before = self.replace(texts, link)?;
        for (name, delta) in self.history.reopen(gesture.as_deref()) {
            let Some(text) = before.get(&name).or(self.files.get(&name).map(BankFile::current)) else {
                continue;
            };
            before.insert(name, delta.applied(text));
        }
        let back = self.deltas_to(before);
        self.history.record(back, gesture);
        Ok(())
    }

    pub fn travel(&mut self, direction: Direction, link: &dyn Link) -> Result<()> {
        self.refresh_if_changed(link);
        let Some(deltas) = self.history.next(direction) else { return Ok(()) };
        let texts = deltas
            .iter()
            .map(|(name, delta)| Ok((name.clone(), delta.applied(self.editable(name)?.current()))));
        let before = self.replace(texts.collect::<Result<_>>()?, link)?;
        let back = self.deltas_to(before);
        self.history.moved(direction, back);
        Ok(())
    }

    fn refresh_if_changed(&mut self, link: &dyn Link) {
        if self.follow_disk() {
            self.refresh(true, link);
        }
    }

    fn editable(&self, name: &str) -> Result<&BankFile> {
        let file =
            self.files.get(name).ok_or_else(|| Error::new(format_args!("the bank has no file `{name}`")))?;
        let outside =
            || Error::new(format_args!("`{name}` is outside the bank's folder; change it in an editor"));
        self.source().holds(&file.path).then_some(file).ok_or_else(outside)
    }

    /// Gives the texts that those files had.
    fn replace(
        &mut self,
        mut texts: BTreeMap<String, Bytes>,
        link: &dyn Link,
    ) -> Result<BTreeMap<String, Bytes>> {
        let mut files = self.files.clone();
        for (name, text) in &mut texts {
            if let Some(file) = files.get_mut(name) {
                file.set(std::mem::replace(text, Arc::clone(file.current())));
            }
        }
        let bank = self.loader.build(files.values(), self.fault.is_some())?;
        // Nothing has checked a file that the bank leaves out, so it could be made to name anything.
        let is_left_out = |name: &&String| {
            let read = bank.built().texts().map(|(path, text)| (path, &**text));
            let all = read.chain(files.values().map(|file| (file.path.as_path(), &**file.current())));
            !files.get(*name).is_some_and(|file| includes::reach(self.loader.roots(), all, &file.path))
        };
        if let Some(name) = texts.keys().find(is_left_out) {
            return Err(Error::new(format_args!(
                "the bank does not include `{name}`; change it in an editor"
            )));
        }
        self.publish(bank, files, link)?;
        Ok(texts)
    }

    fn deltas_to(&self, texts: BTreeMap<String, Bytes>) -> history::Deltas {
        let delta = |(name, text): (String, Bytes)| {
            let delta = Delta::between(self.files.get(&name)?.current(), &text);
            Some((name, delta))
        };
        texts.into_iter().filter_map(delta).collect()
    }

    /// No file is replaced until all have been written. Whatever fails stays as unsaved edits.
    pub fn save(&mut self, link: &dyn Link) -> Result<()> {
        let failure = |name: &str, cause| Error::new(format_args!("`{name}` was not saved: {cause}"));
        for (name, _) in self.files.iter().filter(|(_, file)| file.is_unsaved()) {
            self.editable(name)?;
        }
        let mut prepared = Vec::new();
        for (name, file) in self.files.iter_mut().filter(|(_, file)| file.is_unsaved()) {
            prepared.push((file.prepare_save().map_err(|cause| failure(name, cause))?, name, file));
        }
        for (draft, name, file) in prepared {
            file.finish_save(draft).map_err(|cause| failure(name, cause))?;
        }
        self.refresh(true, link);
        Ok(())
    }

    /// Starts a file again from what the disk has, with or without its unsaved edits.
    pub fn rebase(&mut self, name: &str, keeps_edits: bool, link: &dyn Link) -> Result<()> {
        let mut files = self.files.clone();
        files.insert(name.into(), self.editable(name)?.rebased(keeps_edits)?);
        if keeps_edits {
            self.loader.learn_saved_files();
            self.commit(files, true, link)?;
        } else {
            (self.files, self.revision) = (files, self.revision + 1);
            self.refresh(true, link);
        }
        self.history = History::default();
        Ok(())
    }

    /// Writes each unsaved text beside its file.
    pub fn rescue(&self) -> Vec<Result<PathBuf>> {
        let rescue = |(name, file): (&String, &BankFile)| {
            file.rescue().map_err(|cause| {
                Error::new(format_args!("the unsaved changes to `{name}` are lost: {cause}"))
            })
        };
        self.files.iter().filter(|(_, file)| file.is_unsaved()).map(rescue).collect()
    }
}
