//! Output files that can be read while they are written: recordings, and the WAV of an engine in real time.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Draft;

/// It must be under its own name from the start, to be found after a crash. So a file that had that name is set
/// aside, and removed only when this one has ended well.
#[derive(Debug)]
pub struct GrowingFile {
    /// Where to write.
    pub file: File,
    path: PathBuf,
    /// Where the file that it replaces has been put.
    pub earlier: Option<PathBuf>,
    is_regular: bool,
}

impl GrowingFile {
    /// Nothing is replaced unless `start` could be written.
    pub fn create(path: &Path, start: &[u8]) -> io::Result<Self> {
        let mut draft = Draft::beside(path)?;
        draft.file.write_all(start)?;
        let (file, is_regular) = (draft.file.try_clone()?, !draft.is_in_place());
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let earlier = (is_regular && path.exists()).then(|| free_name_beside(&path));
        if let Some(earlier) = &earlier {
            fs::rename(&path, earlier)?;
        }
        let growing = Self { file, path, earlier, is_regular };
        match draft.publish() {
            Ok(()) => Ok(growing),
            Err(cause) => growing.give_way().and(Err(cause)),
        }
    }

    /// Appends.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)
    }

    /// Makes sure that all is on the disk, and only then lets the earlier file go.
    pub fn complete(&mut self) -> io::Result<()> {
        if self.is_regular {
            self.file.sync_data()?;
        }
        self.earlier.take().map_or(Ok(()), fs::remove_file)
    }

    /// Adds to a failure where the earlier file has gone.
    pub fn explain(&self, cause: io::Error) -> io::Error {
        let Some(earlier) = &self.earlier else { return cause };
        io::Error::new(
            cause.kind(),
            format!("{cause}, and the file that it replaced is now {}", earlier.display()),
        )
    }

    /// Puts the earlier file back, if there was one.
    pub fn give_way(self) -> io::Result<()> {
        drop(self.file);
        self.earlier.map_or(Ok(()), |earlier| fs::rename(earlier, self.path))
    }
}

fn free_name_beside(path: &Path) -> PathBuf {
    let mut name = path.with_added_extension("earlier");
    for count in 2.. {
        if !name.exists() {
            break;
        }
        name = path.with_added_extension(format!("earlier{count}"));
    }
    name
}
