//! Which banks a recording used, and finding them again.

use std::path::{Component, Path, PathBuf, Prefix};

use super::format::{BankFile, RecordedBank};
use crate::{Bank, BankError, Error, Result};

/// Banks that stay loaded, for a recording that goes back and forth between levels.
const KEPT: usize = 8;

/// `folder` is the recording's, and absolute.
pub(super) fn describe(bank: &Bank, folder: &Path) -> RecordedBank {
    let resolved =
        |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default();
    let (folder, text) = (resolved(folder), |path: &Path| path.to_string_lossy().into_owned());
    let file = |named: &Path| {
        if !named.is_file() {
            return BankFile { named: text(named), relative: String::new(), absolute: String::new() };
        }
        // A bank's paths start from where it was named, also if it is a link to somewhere else.
        let absolute = std::path::absolute(named).unwrap_or_default();
        let absolute =
            resolved(absolute.parent().unwrap_or(&absolute)).join(named.file_name().unwrap_or_default());
        let shared = absolute.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
        let up = folder.components().skip(shared).map(|_| Component::ParentDir);
        let steps: Vec<_> =
            up.chain(absolute.components().skip(shared)).map(|step| text(step.as_ref())).collect();
        BankFile { named: text(named), relative: steps.join("/"), absolute: text(&absolute) }
    };
    RecordedBank { content_hash: bank.compiled().content_hash, files: bank.files().map(file).collect() }
}

/// Supplies a bank for each that the recording used.
pub(super) struct BankFinder {
    folder: PathBuf,
    /// The bank that the others are made from, and the recorded files that it stands for.
    base: Bank,
    base_files: Vec<BankFile>,
    kept: Vec<(Vec<BankFile>, Result<Bank, String>)>,
    /// By content: the bank in the language that has it, if one does.
    translated: Vec<(u64, Option<Bank>)>,
}

impl BankFinder {
    /// A `given` bank stands for the recorded one with its content, or else for the first.
    pub fn new<'a>(
        recording: &Path,
        mut recorded: impl Iterator<Item = &'a RecordedBank> + Clone,
        given: Option<Bank>,
    ) -> Result<Self> {
        let first = recorded.clone().next().cloned().unwrap_or_default();
        let folder = recording.parent().unwrap_or(recording).to_owned();
        let mut finder = Self {
            folder,
            base: Bank::empty(),
            base_files: Vec::new(),
            kept: Vec::new(),
            translated: Vec::new(),
        };
        (finder.base, finder.base_files) = match given {
            Some(bank) => {
                let same = recorded.find(|recorded| recorded.content_hash == bank.compiled().content_hash);
                (bank, same.unwrap_or(&first).files.clone())
            }
            None => {
                let unloadable =
                    |cause| format!("its bank cannot be loaded, so name one to use in its place:\n{cause}");
                (
                    finder
                        .load(&first.files)
                        .map_err(|cause| Error::recording(recording, unloadable(cause)))?,
                    first.files,
                )
            }
        };
        Ok(finder)
    }

    /// The nearest thing to a recorded bank, and how it differs if it does.
    pub fn find(&mut self, recorded: &RecordedBank) -> (Bank, Option<String>) {
        let matches = |bank: &Bank| bank.compiled().content_hash == recorded.content_hash;
        let found = if matches(&self.base) || recorded.files == self.base_files {
            Ok(self.base.clone())
        } else if let Some((_, kept)) = self.kept.iter().find(|kept| kept.0 == recorded.files) {
            kept.clone()
        } else {
            let loaded = self.load(&recorded.files).map_err(|cause| cause.to_string());
            self.kept.truncate(KEPT - 1);
            self.kept.insert(0, (recorded.files.clone(), loaded.clone()));
            loaded
        };
        let found = found.map(|bank| self.in_its_language(bank, recorded));
        let names = recorded.names();
        match found {
            Ok(bank) if matches(&bank) => (bank, None),
            Ok(bank) => (
                bank,
                Some(format!(
                    "the bank differs from the one that was recorded ({names}), so the sound may too"
                )),
            ),
            Err(cause) => (
                self.base.clone(),
                Some(format!("the bank differs, since {names} cannot be loaded: {cause}")),
            ),
        }
    }

    /// A recording does not name its language, which shows in the content.
    fn in_its_language(&mut self, bank: Bank, recorded: &RecordedBank) -> Bank {
        let hash = recorded.content_hash;
        if bank.compiled().content_hash == hash || bank.languages().len() < 2 {
            return bank;
        }
        if !self.translated.iter().any(|known| known.0 == hash) {
            let mut others = bank.languages().filter_map(|it| bank.to_builder().language(it).build().ok());
            self.translated.truncate(KEPT - 1);
            self.translated.insert(0, (hash, others.find(|other| other.compiled().content_hash == hash)));
        }
        self.translated.iter().find(|known| known.0 == hash).and_then(|known| known.1.clone()).unwrap_or(bank)
    }

    /// The base, less the files that `files` lacks and with those that it adds.
    fn load(&self, files: &[BankFile]) -> Result<Bank, BankError> {
        let mut builder = self.base.to_builder();
        for gone in self.base_files.iter().filter(|file| !files.contains(file)) {
            let (named, located) = (Path::new(&gone.named), self.locate(gone));
            let exact = self.base.files().find(|&own| own == named || own == located);
            if let Some(own) =
                exact.or_else(|| self.base.files().find(|own| own.file_name() == named.file_name()))
            {
                builder = builder.without_file(own);
            }
        }
        let added = files.iter().filter(|file| !self.base_files.contains(file));
        added.fold(builder, |builder, file| builder.file(self.locate(file))).build()
    }

    /// The name that the game used comes last: it is for a source other than the disk.
    fn locate(&self, file: &BankFile) -> PathBuf {
        let is_local = |path: &&String| !is_network_path(Path::new(path));
        let mut on_disk =
            [&file.relative, &file.absolute].into_iter().filter(is_local).map(|path| self.folder.join(path));
        on_disk
            .find(|path| path.is_file())
            .or(Some(&file.named).filter(is_local).map(PathBuf::from))
            .unwrap_or_default()
    }
}

/// A stranger's recording must not make Windows call on another machine.
fn is_network_path(path: &Path) -> bool {
    let Some(Component::Prefix(prefix)) = path.components().next() else { return false };
    !matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_))
}
