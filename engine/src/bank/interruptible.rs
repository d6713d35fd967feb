//! Files whose reading can be broken off, so that a long load does not outlive its engine.

use std::ffi::OsString;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cuewire_assets::source::{FileSource, OpenFile};

/// A source or an open file that fails once a flag is set.
pub(super) struct Interruptible<T> {
    pub inner: T,
    pub is_given_up: Arc<AtomicBool>,
}

impl<T> Interruptible<T> {
    fn go_on(&self) -> io::Result<()> {
        if self.is_given_up.load(Relaxed) {
            Err(io::Error::other("the engine has shut down"))
        } else {
            Ok(())
        }
    }
}

impl FileSource for Interruptible<Arc<dyn FileSource>> {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        self.go_on()?;
        Ok(Box::new(Interruptible {
            inner: self.inner.open(path)?,
            is_given_up: Arc::clone(&self.is_given_up),
        }))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.inner.list(folder)
    }

    fn version(&self, path: &Path) -> Option<u64> {
        self.inner.version(path)
    }
}

impl Read for Interruptible<Box<dyn OpenFile>> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.go_on()?;
        self.inner.read(bytes)
    }
}

impl Seek for Interruptible<Box<dyn OpenFile>> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inner.seek(to)
    }
}
