//! A stretch of a pack, read as a file of its own.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::index::Span;
use crate::source::{FileSource, OpenFile};

pub(super) type PackFile = Arc<Mutex<Box<dyn OpenFile>>>;

#[derive(Clone)]
pub(super) struct Section {
    file: PackFile,
    span: Span,
    position: u64,
}

impl Section {
    pub fn new(file: &PackFile, span: Span) -> Self {
        Self { file: Arc::clone(file), span, position: 0 }
    }
}

impl Read for Section {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.span.len.saturating_sub(self.position).min(out.len() as u64) as usize;
        if count == 0 {
            return Ok(0);
        }
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.span.offset + self.position))?;
        file.read(&mut out[..count]).inspect(|&read| self.position += read as u64)
    }
}

impl Seek for Section {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.span.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// It is the only file there, whatever the path.
impl FileSource for Section {
    fn open(&self, _: &Path) -> io::Result<Box<dyn OpenFile>> {
        Ok(Box::new(self.clone()))
    }
}
