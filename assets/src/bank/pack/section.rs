//! A stretch of a pack, read as a file of its own.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::index::Span;
use crate::source::{FileSource, OpenFile};

/// Short sounds lie one after another, so most are read with no system call. It knows its offset unless a call has failed.
pub(super) type PackFile = Arc<Mutex<(BufReader<Box<dyn OpenFile>>, Option<u64>)>>;

pub(super) fn pack_file(file: Box<dyn OpenFile>) -> PackFile {
    Arc::new(Mutex::new((BufReader::with_capacity(1 << 15, file), None)))
}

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
        let (file, offset) = &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = self.span.offset + self.position;
        if offset.take() != Some(wanted) {
            file.seek(SeekFrom::Start(wanted))?;
        }
        let read = file.read(&mut out[..count])?;
        (self.position, *offset) = (self.position + read as u64, Some(wanted + read as u64));
        Ok(read)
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
