//! The pages of an Ogg file.

use symphonia_core::checksum::Crc32;
use symphonia_core::io::Monitor;

use crate::audio::Fault;
use crate::audio::bytes::{Bytes, little};

const HEADER_LEN: usize = 27;
pub(super) const CONTINUED: u8 = 1;
pub(super) const FIRST: u8 = 2;
pub(super) const LAST: u8 = 4;

pub(super) struct Page {
    pub offset: u64,
    header: [u8; HEADER_LEN + 255],
}

impl Page {
    pub fn at(file: &mut Bytes, offset: u64) -> Result<Self, Fault> {
        Ok(Self { offset, header: file.array(offset)? })
    }

    pub fn has(&self, flag: u8) -> bool {
        self.header[5] & flag != 0
    }

    /// The frames decoded by the end of the page's last whole packet.
    pub fn granule(&self) -> i64 {
        little(&self.header, 6, 8) as i64
    }

    pub fn serial(&self) -> u64 {
        little(&self.header, 14, 4)
    }

    /// Whether its stream has no page between `earlier` and this one.
    pub fn follows(&self, earlier: &Self) -> bool {
        little(&self.header, 18, 4) == little(&earlier.header, 18, 4) + 1
    }

    /// Whether it holds or ends any packet.
    pub fn has_data(&self) -> bool {
        self.has(CONTINUED) || self.segments().iter().any(|&len| len > 0)
    }

    pub fn segments(&self) -> &[u8] {
        &self.header[HEADER_LEN..][..self.header[HEADER_LEN - 1].into()]
    }

    /// Where a segment starts, or the page ends.
    pub fn offset_of(&self, segment: usize) -> u64 {
        let before: u64 = self.segments().iter().take(segment).map(|&len| u64::from(len)).sum();
        self.offset + (HEADER_LEN + self.segments().len()) as u64 + before
    }

    pub fn end(&self) -> u64 {
        self.offset_of(usize::MAX)
    }

    pub fn is_intact(&self, file: &mut Bytes) -> Result<bool, Fault> {
        if !self.header.starts_with(b"OggS\0") || self.end() > file.len() {
            return Ok(false);
        }
        let mut crc = Crc32::new(0);
        crc.process_buf_bytes(&self.header[..22]);
        crc.process_buf_bytes(&[0; 4]);
        file.visit(self.offset + 26, self.end() - self.offset - 26, &mut |piece| {
            crc.process_buf_bytes(piece)
        })?;
        Ok(u64::from(crc.crc()) == little(&self.header, 22, 4))
    }

    /// The first intact page that starts in `offset..end`.
    pub fn find(file: &mut Bytes, mut offset: u64, end: u64) -> Result<Option<Self>, Fault> {
        while let Some(found) = file.find(b'O', offset, end)? {
            let page = Self::at(file, found)?;
            if page.is_intact(file)? {
                return Ok(Some(page));
            }
            offset = found + 1;
        }
        Ok(None)
    }
}
