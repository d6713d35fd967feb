//! Buffered reading of a file at any offset. No read allocates more than the file holds.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

use super::{Fault, limits};
use crate::source::{FileSource, OpenFile};

const BLOCK: u64 = 1 << 16;

/// An open file that several readers can share.
#[derive(Clone)]
pub(crate) struct SharedFile {
    file: Arc<Mutex<Box<dyn OpenFile>>>,
    len: u64,
}

impl SharedFile {
    pub fn open(source: &dyn FileSource, path: &Path) -> Result<Self, Fault> {
        let mut file = source.open(path)?;
        match file.seek(SeekFrom::End(0))? {
            len if len > limits::FILE_BYTES => Err(Fault::FileTooLarge(len)),
            len => Ok(Self { file: Arc::new(Mutex::new(file)), len }),
        }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(out)
    }
}

/// What a file held when it was loaded.
pub(crate) struct Fingerprint {
    /// Of the whole file.
    pub hash: u64,
    /// Of each block, so that a stream never decodes a file that has been overwritten.
    pub blocks: Arc<[u32]>,
}

#[derive(Default)]
struct Block {
    index: Option<u64>,
    bytes: Vec<u8>,
}

/// A file behind a cache of two blocks: enough for a header and the packet that it describes.
pub(crate) struct Bytes {
    file: SharedFile,
    /// The last used comes first.
    blocks: [Block; 2],
    expected: Option<Arc<[u32]>>,
}

impl Bytes {
    pub fn new(file: SharedFile, expected: Option<Arc<[u32]>>) -> Self {
        Self { file, blocks: Default::default(), expected }
    }

    pub fn len(&self) -> u64 {
        self.file.len
    }

    /// The bytes from `offset` to the end of its block; none at the end of the file.
    fn run(&mut self, offset: u64) -> Result<&[u8], Fault> {
        if offset >= self.len() {
            return Ok(&[]);
        }
        let index = offset / BLOCK;
        if self.blocks[0].index != Some(index) {
            self.blocks.swap(0, 1);
        }
        let block = &mut self.blocks[0];
        if block.index != Some(index) {
            block.index = None;
            block.bytes.resize(BLOCK.min(self.file.len - index * BLOCK) as usize, 0);
            self.file.read(index * BLOCK, &mut block.bytes).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => Fault::Changed,
                _ => Fault::Io(error),
            })?;
            let differs =
                |sums: &Arc<[u32]>| sums.get(index as usize) != Some(&(xxh3_64(&block.bytes) as u32));
            if self.expected.as_ref().is_some_and(differs) {
                return Err(Fault::Changed);
            }
            block.index = Some(index);
        }
        Ok(&block.bytes[(offset % BLOCK) as usize..])
    }

    /// Passes `len` bytes to `take`, in pieces, or as many as the file holds.
    pub fn visit(&mut self, mut offset: u64, len: u64, take: &mut dyn FnMut(&[u8])) -> Result<(), Fault> {
        let end = offset.saturating_add(len).min(self.len());
        while offset < end {
            let run = self.run(offset)?;
            let piece = &run[..(end - offset).min(run.len() as u64) as usize];
            take(piece);
            offset += piece.len() as u64;
        }
        Ok(())
    }

    /// Appends `len` bytes to `out`, or as many as the file holds.
    pub fn append(&mut self, offset: u64, len: u64, out: &mut Vec<u8>) -> Result<(), Fault> {
        out.reserve(len.min(self.len().saturating_sub(offset)) as usize);
        self.visit(offset, len, &mut |piece| out.extend_from_slice(piece))
    }

    /// A header or table, cut off at the end of the file or at the limit for one.
    pub fn table(&mut self, offset: u64, len: u64) -> Result<Vec<u8>, Fault> {
        let mut out = Vec::new();
        self.append(offset, len.min(limits::TABLE_BYTES), &mut out)?;
        Ok(out)
    }

    /// `N` bytes, with zeros past the end of the file.
    pub fn array<const N: usize>(&mut self, offset: u64) -> Result<[u8; N], Fault> {
        let (mut out, mut filled) = ([0; N], 0);
        self.visit(offset, N as u64, &mut |piece| {
            out[filled..filled + piece.len()].copy_from_slice(piece);
            filled += piece.len();
        })?;
        Ok(out)
    }

    /// The offset of the first `byte` in `from..to`.
    pub fn find(&mut self, byte: u8, mut from: u64, to: u64) -> Result<Option<u64>, Fault> {
        while from < to.min(self.len()) {
            let run = self.run(from)?;
            if let Some(at) = memchr::memchr(byte, run) {
                return Ok(Some(from + at as u64).filter(|&found| found < to));
            }
            from += run.len() as u64;
        }
        Ok(None)
    }

    /// The offset of the first `pattern` that starts in `from..to`.
    pub fn search<const N: usize>(
        &mut self,
        pattern: &[u8; N],
        mut from: u64,
        to: u64,
    ) -> Result<Option<u64>, Fault> {
        while let Some(found) = self.find(pattern[0], from, to)? {
            if &self.array(found)? == pattern {
                return Ok(Some(found));
            }
            from = found + 1;
        }
        Ok(None)
    }

    pub fn fingerprint(&mut self) -> Result<Fingerprint, Fault> {
        let mut sums = Vec::new();
        self.visit(0, self.len(), &mut |block| sums.push(xxh3_64(block).to_le_bytes()))?;
        let blocks = sums.iter().map(|&sum| u64::from_le_bytes(sum) as u32).collect();
        Ok(Fingerprint { hash: xxh3_64(sums.as_flattened()), blocks })
    }
}

/// The big-endian number of `len` bytes at `at`; 0 if `bytes` is too short.
pub(crate) fn big(bytes: &[u8], at: usize, len: usize) -> u64 {
    field(bytes, at, len).iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The little-endian number of `len` bytes at `at`; 0 if `bytes` is too short.
pub(crate) fn little(bytes: &[u8], at: usize, len: usize) -> u64 {
    field(bytes, at, len).iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// `len` bytes at `at`; none if `bytes` is too short.
pub(crate) fn field(bytes: &[u8], at: usize, len: usize) -> &[u8] {
    after(bytes, at).get(..len).unwrap_or_default()
}

/// The bytes from `at` on, if there are any.
pub(crate) fn after(bytes: &[u8], at: usize) -> &[u8] {
    bytes.get(at..).unwrap_or_default()
}
