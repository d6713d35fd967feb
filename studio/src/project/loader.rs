//! Makes a bank from its files and their unsaved texts, each time from the last so that no sound is decoded twice.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuewire::{Bank, BankBuilder};

use super::Confined;
use super::file::BankFile;
use crate::error::{Error, Result};

pub struct Loader {
    roots: Vec<PathBuf>,
    source: Confined,
    /// The latest that could be made.
    bank: Bank,
}

/// With no symbolic link before its last part.
pub fn resolved(root: &Path) -> PathBuf {
    let path = std::path::absolute(root).unwrap_or_else(|_| root.into());
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(path.file_name()).map_or_else(|| path.clone(), |(folder, name)| folder.join(name))
}

impl Loader {
    /// If the files make no bank it has an empty one, and also gives the cause.
    pub fn open(roots: Vec<PathBuf>, builder: BankBuilder) -> (Self, Option<Error>) {
        let source = Confined::new(roots.first().and_then(|root| root.parent()).unwrap_or(Path::new("")));
        let builder = roots.iter().fold(builder.source(source.clone()), BankBuilder::file);
        match source.learning(|| builder.build()) {
            Ok(bank) => (Self { roots, source, bank }, None),
            Err(error) => (Self { roots, source, bank: Bank::empty() }, Some(error.into())),
        }
    }

    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    pub fn set_roots(&mut self, roots: Vec<PathBuf>) {
        self.roots = roots;
    }

    pub fn source(&self) -> &Confined {
        &self.source
    }

    pub fn bank(&self) -> &Bank {
        &self.bank
    }

    pub fn adopt(&mut self, bank: Bank) {
        self.bank = bank;
    }

    pub fn builder_without_files<'a>(&self, files: impl IntoIterator<Item = &'a BankFile>) -> BankBuilder {
        let builder = match self.bank.files().len() {
            0 => Bank::builder().source(self.source.clone()),
            _ => self.bank.files().fold(self.bank.to_builder(), BankBuilder::without_file),
        };
        let unsaved = files.into_iter().filter(|file| file.is_unsaved());
        builder.drafts(unsaved.map(|file| (file.path.clone(), Arc::clone(file.current()))).collect())
    }

    /// With `rereads` it looks for changes on the disk too.
    pub fn build<'a>(&self, files: impl IntoIterator<Item = &'a BankFile>, rereads: bool) -> Result<Bank> {
        let builder = self.roots.iter().fold(self.builder_without_files(files), BankBuilder::file);
        self.source.take_refused();
        let built = if rereads { builder.reload() } else { builder }.build();
        built.map_err(|error| match self.source.take_refused() {
            Some(path) => {
                Error::new(format_args!("`{}` is outside the bank's folder", self.source.name_of(&path)))
            }
            None => error.into(),
        })
    }

    /// What the saved files name may be read from now on, wherever it is.
    pub fn learn_saved_files(&self) {
        _ = self.source.learning(|| self.build([], true));
    }
}
