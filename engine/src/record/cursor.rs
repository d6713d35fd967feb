//! Reads a recording's entries in order, trusting none of them.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use cuewire_assets::source::{FileSource, OpenFile};
use cuewire_audio_core::Setup;
use cuewire_model::record::Field;

use super::format::{self, Anchor, FIRST_ENTRY, Item, LONGEST_ENTRY, LONGEST_GAP, RecordedBank, kind};
use crate::{Error, Result};

pub(super) enum Entry {
    /// The number of a cell, and what happened in it.
    Cell(u64, Vec<Item>),
    Bank(Anchor, RecordedBank),
    Checkpoint(Anchor, Vec<u8>),
    /// The recording's length in frames.
    End(u64),
}

pub(super) struct Cursor {
    pub path: PathBuf,
    pub setup: Setup,
    /// In place of the built-in one.
    pub head: Option<cuewire_dsp::binaural::Head>,
    /// The release that made the recording.
    pub release: String,
    /// The offset of the first bank's entry.
    pub first_anchor: u64,
    /// The cells that the entries so far account for.
    pub cells: u64,
    file: Entries,
}

/// The file, as bodies that have passed their checksums.
struct Entries {
    file: BufReader<Box<dyn OpenFile>>,
    /// As it was when opened; a recording may still be growing.
    len: u64,
    offset: u64,
}

impl Entries {
    /// Up to `len` bytes from `offset`.
    fn bytes(&mut self, offset: u64, len: u64) -> io::Result<Vec<u8>> {
        let offset = offset.min(self.len);
        self.file.seek_relative(offset as i64 - self.offset as i64)?;
        self.offset = offset;
        let mut bytes = vec![0; len.min(self.len - offset) as usize];
        if let Err(cause) = self.file.read_exact(&mut bytes) {
            self.file.seek(SeekFrom::Start(offset))?;
            return Err(cause);
        }
        self.offset += bytes.len() as u64;
        Ok(bytes)
    }

    /// The body of the entry at `offset`, if that is whole. Afterwards `self.offset` is where the next starts.
    fn body(&mut self, offset: u64) -> io::Result<Option<Vec<u8>>> {
        let head = self.bytes(offset, 5)?;
        let mut rest = &head[..];
        let Some(len) = u64::read(&mut rest).filter(|len| (1..=LONGEST_ENTRY).contains(len)) else {
            return Ok(None);
        };
        let start = offset + (head.len() - rest.len()) as u64;
        if start + len + 4 > self.len {
            return Ok(None);
        }
        let mut body = self.bytes(start, len + 4)?;
        let is_intact = body[len as usize..] == format::checksum(&body[..len as usize]);
        body.truncate(len as usize);
        Ok(is_intact.then_some(body))
    }
}

impl Cursor {
    /// Positioned at the first bank.
    pub fn open(source: &dyn FileSource, path: &Path) -> Result<Self> {
        let unreadable = |cause| Error::recording(path, format_args!("cannot be read: {cause}"));
        let mut file = source.open(path).map_err(|cause| match cause.kind() {
            io::ErrorKind::IsADirectory => Error::recording(path, "it is not a regular file"),
            _ => unreadable(cause),
        })?;
        let len = file.seek(SeekFrom::End(0)).map_err(unreadable)?;
        let mut file = Entries { file: BufReader::new(file), len, offset: len };
        let head = file.bytes(0, FIRST_ENTRY).map_err(unreadable)?;
        let version =
            head.strip_prefix(format::MAGIC).and_then(|rest| rest.try_into().ok()).map(u32::from_le_bytes);
        match version {
            Some(format::FIRST_FORMAT..=format::NEWEST_FORMAT) => {}
            Some(version) => {
                let cause = format_args!(
                    "it is in format {version}, and this release reads formats up to {}",
                    format::NEWEST_FORMAT
                );
                return Err(Error::recording(path, cause));
            }
            None => return Err(Error::recording(path, "this is not a Cuewire recording")),
        }
        let body = file.body(FIRST_ENTRY).map_err(unreadable)?.unwrap_or_default();
        let (setup, head, release) = (body.strip_prefix(&[kind::SETUP]))
            .and_then(|mut rest| format::read_setup(&mut rest))
            .ok_or_else(|| Error::recording(path, "its header is damaged"))?;
        Ok(Self { path: path.to_owned(), setup, head, release, first_anchor: file.offset, cells: 0, file })
    }

    pub fn len(&self) -> u64 {
        self.file.len
    }

    /// Where the next entry starts.
    pub fn offset(&self) -> u64 {
        self.file.offset
    }

    /// Raw bytes. The cursor must be moved to an anchor before it reads entries again.
    pub fn bytes(&mut self, offset: u64, len: u64) -> Result<Vec<u8>> {
        self.file.bytes(offset, len).map_err(|cause| self.unreadable(cause))
    }

    /// Reads the entry of an anchor, and goes on from there.
    pub fn jump(&mut self, anchor: Anchor) -> Result<Option<Entry>> {
        self.cells = anchor.cell;
        self.entry_at(anchor.offset)
    }

    /// Nothing at the end of the file, or at an entry that is not whole or makes no sense.
    pub fn next(&mut self) -> Result<Option<Entry>> {
        self.entry_at(self.file.offset)
    }

    fn entry_at(&mut self, mut offset: u64) -> Result<Option<Entry>> {
        loop {
            let body = self.file.body(offset).map_err(|cause| self.unreadable(cause))?;
            if body.as_ref().is_some_and(|body| body[0] >= kind::OPTIONAL) {
                offset = self.file.offset;
                continue;
            }
            let entry = body.and_then(|body| self.parse(offset, &body));
            if entry.is_none() {
                self.bytes(offset, 0)?;
            }
            return Ok(entry);
        }
    }

    fn parse(&mut self, offset: u64, mut input: &[u8]) -> Option<Entry> {
        let input = &mut input;
        let near = self.cells..=self.cells + LONGEST_GAP;
        let anchor = |input: &mut &[u8]| {
            Anchor::read(input).filter(|anchor| anchor.offset == offset && near.contains(&anchor.cell))
        };
        let entry = match u8::read(input)? {
            kind::CELL => {
                let cell = self.cells.checked_add(u64::read(input)?).filter(|cell| near.contains(cell))?;
                Entry::Cell(cell, Item::read_all(input, &self.setup.capacities)?)
            }
            kind::BANK => Entry::Bank(anchor(input)?, RecordedBank::read(input)?),
            kind::CHECKPOINT => Entry::Checkpoint(anchor(input)?, input.to_vec()),
            kind::END => Entry::End(u64::read(input)?),
            _ => return None,
        };
        match &entry {
            Entry::Cell(cell, _) => self.cells = cell + 1,
            Entry::Bank(anchor, _) | Entry::Checkpoint(anchor, _) => self.cells = anchor.cell,
            Entry::End(_) => {}
        }
        Some(entry)
    }

    fn unreadable(&self, cause: io::Error) -> Error {
        Error::recording(&self.path, format_args!("cannot be read: {cause}"))
    }
}
