//! Output files that take the place of earlier ones only when they are whole.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};

/// A file that is removed when this is dropped, if it is still there.
#[derive(Debug)]
struct TempPath(PathBuf);

impl Drop for TempPath {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// A file being written. Dropped before [`Draft::publish`], it leaves its destination as it was.
#[derive(Debug)]
pub struct Draft {
    /// Where to write.
    pub file: File,
    /// Absent when `file` is the destination itself.
    renaming: Option<(TempPath, PathBuf)>,
}

impl Draft {
    /// Starts a file beside `path`. A device or a pipe cannot be replaced, and is written directly.
    pub fn beside(path: &Path) -> io::Result<Self> {
        let earlier = fs::metadata(path).ok();
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            return Ok(Self { file: File::create(path)?, renaming: None });
        }
        // Through a symbolic link, the file that it names is the one to replace.
        let destination = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = destination.parent().ok_or(io::ErrorKind::InvalidFilename)?;
        let name = folder.join(format!(".cuewire-{:016x}.part", RandomState::new().hash_one(path)));
        let (file, temporary) = (File::create_new(&name)?, TempPath(name));
        if let Some(earlier) = earlier {
            // Some file systems keep no permissions.
            let _ = file.set_permissions(earlier.permissions());
        }
        Ok(Self { file, renaming: Some((temporary, destination)) })
    }

    /// Whether what is written reaches the destination at once.
    pub fn is_in_place(&self) -> bool {
        self.renaming.is_none()
    }

    /// Waits until the disk has it all, since a full one may show only then.
    pub fn sync(&self) -> io::Result<()> {
        if self.is_in_place() { Ok(()) } else { self.file.sync_data() }
    }

    /// Puts the file in its place.
    pub fn publish(self) -> io::Result<()> {
        self.sync()?;
        let Some((temporary, destination)) = self.renaming else { return Ok(()) };
        drop(self.file);
        fs::rename(&temporary.0, destination)
    }
}
