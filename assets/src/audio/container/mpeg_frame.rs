//! The headers of MP3 and raw AAC frames, and how to find one.

use std::ops::Range;

use crate::audio::Fault;
use crate::audio::bytes::{Bytes, big};
use crate::audio::codec::{AAC_RATES, Mp3Frame};

/// The sizes of a free-format frame, up to 640 kbit/s at 32 kHz.
const FREE_LENS: Range<u64> = 24..2882;

/// What all the frames of one part share.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Format {
    /// The MPEG audio layer, or 0 for AAC.
    pub layer: u8,
    pub rate: u32,
    /// AAC's channel configuration. MP3 may change its channels with any frame.
    pub configuration: u8,
    pub frames: u32,
    /// The size without padding of a free-format frame, whose header does not give it; otherwise 0.
    pub free_len: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub format: Format,
    pub len: u64,
    /// The bytes before the payload: for MP3, up to the end of the side information.
    pub header_len: u64,
}

impl Frame {
    pub fn at(file: &mut Bytes, offset: u64, free_len: u64) -> Result<Option<Self>, Fault> {
        let header: [u8; 7] = file.array(offset)?;
        Ok(match header {
            [0xff, second, ..] if second & 0xf6 == 0xf0 => Self::aac(header),
            [0xff, second, ..] if second & 0xe0 == 0xe0 => Self::mp3(header, free_len),
            _ => None,
        })
    }

    fn aac(header: [u8; 7]) -> Option<Self> {
        let rate = *AAC_RATES.get(usize::from(header[2] >> 2 & 15))?;
        let format = Format {
            layer: 0,
            rate,
            configuration: (big(&header, 2, 2) >> 6 & 7) as u8,
            frames: 1024,
            free_len: 0,
        };
        let (len, header_len) = (big(&header, 3, 3) >> 5 & 0x1fff, if header[1] & 1 == 0 { 9 } else { 7 });
        (len > header_len).then_some(Self { format, len, header_len })
    }

    fn mp3(header: [u8; 7], free_len: u64) -> Option<Self> {
        let (version, layer) = (header[1] >> 3 & 3, 4 - (header[1] >> 1 & 3));
        let halvings = [Some(2), None, Some(1), Some(0)][usize::from(version)]?;
        let rate = [44_100, 48_000, 32_000].get(usize::from(header[2] >> 2 & 3))? >> halvings;
        let kilobits: [u64; 14] = match (layer, halvings) {
            (3, 0) => [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
            (2, 0) => [32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384],
            (2 | 3, _) => [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
            _ => return None,
        };
        let frames = if layer == 3 && halvings > 0 { 576 } else { 1152 };
        let (len, free_len) = match usize::from(header[2] >> 4) {
            0 if free_len > 0 => (free_len, free_len),
            index => (u64::from(frames) * kilobits.get(index.checked_sub(1)?)? * 125 / u64::from(rate), 0),
        };
        Some(Self {
            format: Format { layer, rate, configuration: 0, frames, free_len },
            len: len + u64::from(header[2] >> 1 & 1),
            header_len: 4 + Mp3Frame(&header).side_len() as u64,
        })
    }
}

/// The size of the free-format frames that start in `starts`, from the distance between their headers.
pub(super) fn free_len(file: &mut Bytes, starts: Range<u64>, end: u64) -> Result<Option<u64>, Fault> {
    // A few tries pass over false headers in a tag, and bound the work on what is not audio.
    let (mut from, mut tries) = (starts.start, 0);
    while let Some(offset) = file.find(0xff, from, starts.end)?.filter(|_| tries < 16) {
        from = offset + 1;
        let Some(first) = Frame::at(file, offset, 1)?.filter(|frame| frame.format.free_len > 0) else {
            continue;
        };
        tries += 1;
        for len in FREE_LENS {
            if Frame::at(file, offset + first.len - 1 + len, 1)?
                .is_some_and(|next| next.format == first.format)
                && find_frame(
                    file,
                    offset..offset + 1,
                    end,
                    Search { run: 4, free_len: len, whole_file: false },
                )?
                .is_some()
            {
                return Ok(Some(len));
            }
        }
    }
    Ok(None)
}

#[derive(Clone, Copy)]
pub(super) struct Search {
    /// How many frames like the first must follow it.
    pub run: u32,
    pub free_len: u64,
    /// The search starts where the audio should, so a short file that starts right there is believed.
    pub whole_file: bool,
}

/// The first frame in `starts` that enough like it follow, or fewer up to exactly `end`.
pub(super) fn find_frame(
    file: &mut Bytes,
    starts: Range<u64>,
    end: u64,
    Search { run, free_len, whole_file }: Search,
) -> Result<Option<(u64, Frame)>, Fault> {
    let mut from = starts.start;
    while let Some(offset) = file.find(0xff, from, starts.end)? {
        if let Some(first) = Frame::at(file, offset, free_len)? {
            let (mut next, mut found) = (offset + first.len, 0);
            while found < run
                && let Some(frame) =
                    Frame::at(file, next, free_len)?.filter(|frame| frame.format == first.format)
            {
                (next, found) = (next + frame.len, found + 1);
            }
            if found == run
                || next == end
                || ((whole_file || next > end) && offset == starts.start && found > 0)
            {
                return Ok(Some((offset, first)));
            }
        }
        from = offset + 1;
    }
    Ok(None)
}
