//! Where an MP4 track's packets lie, at two bytes a packet.

use std::collections::BTreeMap;

use cuewire_dsp::Pcm;

use super::mp4_boxes::Mp4Box;
use crate::audio::Fault;
use crate::audio::bytes::{Bytes, after, big};

#[derive(Default)]
pub(super) struct PacketTable {
    pub sizes: Vec<u16>,
    /// The index and offset of each packet that does not follow the one before it.
    pub jumps: Vec<(u32, u64)>,
    /// The packets' total length, in the track's time scale.
    pub duration: u64,
    /// Packets are listed that the file does not hold.
    pub cut_short: bool,
    next_offset: u64,
    total_bytes: u64,
}

impl PacketTable {
    /// Returns whether the file really has room for the packet, which bounds the table by the file's size.
    fn push(&mut self, file_len: u64, offset: u64, size: u64) -> Result<bool, Fault> {
        self.total_bytes += size;
        self.cut_short |=
            !(1..=0xffff).contains(&size) || offset.saturating_add(size).max(self.total_bytes) > file_len;
        if self.cut_short {
            return Ok(false);
        }
        if self.sizes.len() as u64 > Pcm::MAX_FRAMES / 1024 {
            return Err(Fault::TooLong);
        }
        if offset != self.next_offset {
            self.jumps.push((self.sizes.len() as u32, offset));
        }
        self.sizes.push(size as u16);
        self.next_offset = offset + size;
        Ok(true)
    }

    /// Adds the packets of a sample table.
    pub fn add_samples(&mut self, file: &mut Bytes, table: Mp4Box) -> Result<(), Fault> {
        for run in after(&table.read(file, "stts")?, 8).chunks_exact(8) {
            self.duration = self.duration.saturating_add(big(run, 0, 4) * big(run, 4, 4));
        }
        let (sizes, groups) = (table.read(file, "stsz")?, table.read(file, "stsc")?);
        let (offsets, width) = match table.read(file, "co64")? {
            wide if wide.is_empty() => (table.read(file, "stco")?, 4),
            wide => (wide, 8),
        };
        let (same_size, count) = (big(&sizes, 4, 4), big(&sizes, 8, 4) as usize);
        let mut groups = after(&groups, 8).chunks_exact(12).peekable();
        let mut per_chunk = 0;
        for (chunk, offset) in (1..).zip(after(&offsets, 8).chunks_exact(width)) {
            while let Some(group) = groups.next_if(|group| big(group, 0, 4) <= chunk) {
                per_chunk = big(group, 4, 4) as usize;
            }
            let mut offset = big(offset, 0, width);
            for index in self.sizes.len()..count.min(self.sizes.len().saturating_add(per_chunk)) {
                let size = if same_size == 0 { big(&sizes, 12 + 4 * index, 4) } else { same_size };
                if !self.push(file.len(), offset, size)? {
                    return Ok(());
                }
                offset += size;
            }
        }
        self.cut_short |= self.sizes.len() < count;
        Ok(())
    }

    /// Adds the packets of a fragment. `defaults` has each track's `trex` box.
    pub fn add_fragment(
        &mut self,
        file: &mut Bytes,
        fragment: Mp4Box,
        track: u64,
        defaults: &BTreeMap<u64, [u8; 24]>,
    ) -> Result<(), Fault> {
        // With no offset of its own, a track's data follows that of the track before it.
        let mut offset = fragment.header;
        for part in fragment.all(file, b"traf")? {
            let header = part.read(file, "tfhd")?;
            let id = big(&header, 4, 4);
            let defaults = defaults.get(&id).unwrap_or(&[0; 24]);
            let mut fields = OptionalFields { flags: big(&header, 0, 4), bytes: after(&header, 8) };
            let stated = fields.take(0x1, 8).or((fields.flags & 0x2_0000 != 0).then_some(fragment.header));
            let base = stated.unwrap_or(offset);
            fields.take(0x2, 4);
            let duration = fields.take(0x8, 4).unwrap_or(big(defaults, 12, 4));
            let size = fields.take(0x10, 4).unwrap_or(big(defaults, 16, 4));
            offset = base;
            for run in part.all(file, b"trun")? {
                let run = run.content(file)?;
                let mut fields = OptionalFields { flags: big(&run, 0, 4), bytes: after(&run, 8) };
                if let Some(from_base) = fields.take(0x1, 4) {
                    let from = |base: u64| base.saturating_add_signed(i64::from(from_base as i32));
                    // Some writers count from the fragment without saying so.
                    if stated.is_some() || from(fragment.header) != offset {
                        offset = from(base);
                    }
                }
                fields.take(0x4, 4);
                let count = big(&run, 4, 4);
                if id != track && fields.flags & 0x200 == 0 {
                    offset = offset.saturating_add(count * size);
                    continue;
                }
                for _ in 0..if id == track { count } else { count.min(run.len() as u64 / 4) } {
                    let duration = fields.take(0x100, 4).unwrap_or(duration);
                    let size = fields.take(0x200, 4).unwrap_or(size);
                    fields.take(0x400, 4);
                    fields.take(0x800, 4);
                    if id == track {
                        self.duration = self.duration.saturating_add(duration);
                        if !self.push(file.len(), offset, size)? {
                            return Ok(());
                        }
                    }
                    offset = offset.saturating_add(size);
                }
            }
        }
        Ok(())
    }
}

/// Fields that are each present if a flag is set.
struct OptionalFields<'a> {
    flags: u64,
    bytes: &'a [u8],
}

impl OptionalFields<'_> {
    fn take(&mut self, flag: u64, len: usize) -> Option<u64> {
        (self.flags & flag != 0).then(|| {
            let value = big(self.bytes, 0, len);
            self.bytes = after(self.bytes, len);
            value
        })
    }
}
