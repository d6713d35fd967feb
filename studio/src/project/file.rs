//! One bank file: what the disk has, and what has been made of it since.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::sync::Arc;

use cuewire::internal::Draft;
use cuewire::internal::assets::read_text;
use cuewire::{DiskFiles, FileSource};

use crate::edit;
use crate::error::{Error, Result};

pub type Bytes = Arc<[u8]>;

#[derive(Clone)]
pub struct BankFile {
    pub path: PathBuf,
    /// What the disk had when this was last the same.
    saved: Bytes,
    current: Bytes,
    version: Option<u64>,
    /// The disk has changed under unsaved edits.
    is_in_conflict: bool,
}

impl BankFile {
    pub fn new(path: PathBuf, saved: Bytes) -> Self {
        Self { path, current: Arc::clone(&saved), saved, version: None, is_in_conflict: false }
    }

    pub fn current(&self) -> &Bytes {
        &self.current
    }

    pub fn is_unsaved(&self) -> bool {
        self.current != self.saved
    }

    pub fn is_in_conflict(&self) -> bool {
        self.is_in_conflict && self.is_unsaved()
    }

    pub fn set(&mut self, bytes: Bytes) {
        (self.current, self.version) = (bytes, None);
    }

    fn read(&self) -> io::Result<Bytes> {
        Ok(read_text(DiskFiles.open(&self.path)?)?.into())
    }

    /// Takes on what the disk has, unless there are unsaved edits. Says whether its text changed.
    pub fn follow_disk(&mut self) -> bool {
        let version = DiskFiles.version(&self.path);
        if version == self.version {
            return false;
        }
        // An editor that saves by renaming leaves no file for a moment.
        let Ok(disk) = self.read() else { return false };
        let is_new = !self.is_unsaved() && disk != self.saved;
        if is_new || disk == self.current {
            (self.saved, self.current) = (Arc::clone(&disk), Arc::clone(&disk));
        }
        (self.version, self.is_in_conflict) = (version, disk != self.saved);
        is_new
    }

    /// The file as the disk has it, and with `keeps_edits`, the unsaved changes made again in it.
    pub fn rebased(&self, keeps_edits: bool) -> Result<Self> {
        let disk =
            self.read().map_err(|cause| Error::new(format_args!("the file cannot be read: {cause}")))?;
        let mut file = Self::new(self.path.clone(), disk);
        if keeps_edits {
            let (base, mine) = (edit::read(&self.saved)?, edit::read(&self.current)?);
            let merge = |theirs: &mut _| {
                *theirs = edit::merged(&base, &mine, theirs);
                Ok(())
            };
            file.current = edit::rewrite(&file.saved, merge)?.into();
        }
        Ok(file)
    }

    /// Writes it whole beside the file, and replaces nothing yet.
    pub fn prepare_save(&mut self) -> io::Result<Draft> {
        self.check_disk()?;
        let mut draft = Draft::beside(&self.path)?;
        draft.file.write_all(&self.current)?;
        draft.sync()?;
        Ok(draft)
    }

    pub fn finish_save(&mut self, draft: Draft) -> io::Result<()> {
        self.check_disk()?;
        draft.publish()?;
        (self.saved, self.version, self.is_in_conflict) = (Arc::clone(&self.current), None, false);
        Ok(())
    }

    fn check_disk(&mut self) -> io::Result<()> {
        match self.read() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
            Err(cause) => Err(cause),
            Ok(disk) if disk != self.saved => {
                self.is_in_conflict = true;
                Err(io::Error::other("it was changed elsewhere; merge your changes into it, or discard them"))
            }
            // Renaming would get past this, which is how version control locks a file.
            Ok(_) if fs::metadata(&self.path)?.permissions().readonly() => {
                Err(io::Error::other("it is read-only"))
            }
            Ok(_) => Ok(()),
        }
    }

    /// Writes the unsaved text beside the file, under a name that is free.
    pub fn rescue(&self) -> io::Result<PathBuf> {
        let name = |number: u32| self.path.with_added_extension(format!("unsaved-{number}"));
        let path = (1..).map(name).find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
        File::create_new(&path)?.write_all(&self.current)?;
        Ok(path)
    }
}
