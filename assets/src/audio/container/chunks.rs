//! The chunks of WAV and AIFF files.

use super::id3;
use crate::audio::Fault;
use crate::audio::bytes::{Bytes, big, little};
use crate::audio::notes::{Tags, text_of};

/// Reads a number in one byte order.
pub(super) type Number = fn(&[u8], usize, usize) -> u64;

pub(super) fn byte_order(big_endian: bool) -> Number {
    if big_endian { big } else { little }
}

pub(super) struct Chunk {
    pub id: [u8; 4],
    /// Where its content starts.
    pub offset: u64,
    /// As its header claims.
    pub len: u64,
}

impl Chunk {
    /// The chunk at `offset`, unless the file ends or what is there is no chunk.
    pub fn at(file: &mut Bytes, offset: u64, number: Number) -> Result<Option<Self>, Fault> {
        let header: [u8; 8] = file.array(offset)?;
        let id = [header[0], header[1], header[2], header[3]];
        let named = id[0].is_ascii_graphic() && id.iter().all(|byte| (b' '..=b'~').contains(byte));
        let whole = offset.saturating_add(8) <= file.len();
        Ok((named && whole).then(|| Self { id, offset: offset + 8, len: number(&header, 4, 4) }))
    }

    /// The chunk after this one. Some writers leave out the byte that pads an odd length.
    pub fn next(&self, file: &mut Bytes, number: Number) -> Result<Option<Self>, Fault> {
        let end = self.offset.saturating_add(self.len);
        if self.len % 2 == 1
            && let Some(unpadded) = Self::at(file, end, number)?
            && unpadded.offset + unpadded.len <= file.len()
        {
            return Ok(Some(unpadded));
        }
        Self::at(file, end.saturating_add(self.len % 2), number)
    }

    /// Whether this is audio whose writer never came back to fill in the size, as with a pipe.
    pub fn is_unsized(&self, file: &mut Bytes, number: Number) -> Result<bool, Fault> {
        let len = file.len();
        if self.len == 0 {
            return Ok(self.next(file, number)?.is_none_or(|next| next.offset + next.len > len));
        }
        let placeholder = matches!(self.len, 0x7eff_ff00..=0x7f00_0100 | 0x7ffe_0000..=0x8000_0000 | 0xffff_ff00..=0xffff_ffff);
        Ok(placeholder && (self.offset + self.len > len || self.len == 0xffff_ffff))
    }

    /// Collects the chunk's text if it is an ID3 tag or a comment.
    pub fn add_tags(&self, file: &mut Bytes, tags: &mut Tags) -> Result<(), Fault> {
        match &self.id {
            b"id3 " | b"ID3 " => drop(id3::skip_leading(file, self.offset, tags)?),
            b"ICMT" | b"ANNO" => {
                tags.insert("COMMENT", &text_of(&file.table(self.offset, self.len.min(512))?))
            }
            _ => {}
        }
        Ok(())
    }

    pub fn content(&self, file: &mut Bytes) -> Result<Vec<u8>, Fault> {
        file.table(self.offset, self.len)
    }
}
