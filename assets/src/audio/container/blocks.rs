//! Audio in blocks of one size: PCM and ADPCM.

use super::{CUT_SHORT, Container, Place, Step};
use crate::audio::Fault;
use crate::audio::bytes::Bytes;

/// PCM is read this many frames at a time.
pub(super) const PCM_BLOCK_FRAMES: u32 = 1024;

pub(super) struct Blocks {
    pub offset: u64,
    pub block_bytes: u64,
    pub block_frames: u32,
    pub frames: u64,
    pub cut_short: bool,
}

impl Blocks {
    /// The `claimed` bytes of PCM at `offset`, or as many as the file holds.
    pub fn pcm(file: &Bytes, offset: u64, claimed: u64, frame_bytes: u64) -> Self {
        let held = claimed.min(file.len().saturating_sub(offset));
        Self {
            offset,
            block_bytes: frame_bytes * u64::from(PCM_BLOCK_FRAMES),
            block_frames: PCM_BLOCK_FRAMES,
            frames: held / frame_bytes,
            cut_short: held / frame_bytes < claimed / frame_bytes,
        }
    }
}

impl Container for Blocks {
    fn step(&self, file: &mut Bytes, place: &mut Place, data: &mut Vec<u8>) -> Result<Step, Fault> {
        if place.frame >= self.frames as i64 {
            return Ok(Step::End { frames: self.frames as i64, flaw: self.cut_short.then_some(CUT_SHORT) });
        }
        let offset = self.offset + place.frame as u64 / u64::from(self.block_frames) * self.block_bytes;
        file.append(offset, self.block_bytes, data)?;
        data.resize(self.block_bytes as usize, 0);
        Ok(Step::Packet(self.block_frames.min((self.frames - place.frame as u64).min(1 << 31) as u32)))
    }

    fn locate(&self, frame: i64) -> Option<Place> {
        let block_start = frame.max(0) - frame.max(0) % i64::from(self.block_frames);
        let frame = if frame >= self.frames as i64 { self.frames as i64 } else { block_start };
        Some(Place { frame, ..Place::default() })
    }
}
