//! WAV in either byte order, and RF64.

use std::collections::BTreeMap;

use cuewire_dsp::Ambisonics;

use super::blocks::Blocks;
use super::chunks::{Chunk, Number, byte_order};
use super::{Header, JOINED, Place, id3, mpeg};
use crate::audio::bytes::{Bytes, after};
use crate::audio::channels::ChannelMap;
use crate::audio::codec::{Adpcm, Coding, PcmFormat, SampleKind};
use crate::audio::notes::{LoopPoints, Notes, Tags, text_of};
use crate::audio::{Fault, limits};

const PCM: u64 = 1;
const MS_ADPCM: u64 = 2;
const FLOAT: u64 = 3;
const A_LAW: u64 = 6;
const MU_LAW: u64 = 7;
const IMA_ADPCM: u64 = 0x11;
const MP3: u64 = 0x55;
const EXTENSIBLE: u64 = 0xfffe;
/// How the subformat of an `.amb` file goes on after its coding.
const B_FORMAT: [u8; 12] = [0x21, 0x07, 0xd3, 0x11, 0x86, 0x44, 0xc8, 0xc1, 0xca, 0, 0, 0];

#[derive(Default)]
struct Contents {
    format: Option<Vec<u8>>,
    data: Option<Chunk>,
    long_data_len: Option<u64>,
    stated_frames: Option<u64>,
    cues: Vec<(u64, u64)>,
    labels: BTreeMap<u64, String>,
    notes: Notes,
    tags: Tags,
}

pub(super) fn open(file: &mut Bytes, start: u64) -> Result<Header, Fault> {
    let big_endian = &file.array(start)? == b"RIFX";
    let number = byte_order(big_endian);
    let mut contents = Contents::default();
    // The outer size is wrong too often to be of use.
    let mut next = Chunk::at(file, start + 12, number)?;
    while let Some(mut chunk) = next {
        if &chunk.id == b"RIFF" && contents.data.is_some() {
            contents.notes.warnings.push(JOINED.into());
            break;
        } else if &chunk.id == b"data" && contents.data.is_none() {
            match contents.long_data_len {
                Some(len) if chunk.len == 0xffff_ffff => chunk.len = len,
                _ if chunk.is_unsized(file, number)? => chunk.len = file.len() - chunk.offset,
                _ => {}
            }
            contents.data = Some(Chunk { ..chunk });
        } else {
            contents.read(file, &chunk, number)?;
        }
        next = chunk.next(file, number)?;
    }

    let Contents { format, data, stated_frames, cues, labels, mut notes, tags, .. } = contents;
    let name = |id: u64| labels.get(&id).filter(|name| !name.is_empty()).cloned().unwrap_or(id.to_string());
    notes.markers = cues.into_iter().map(|(id, frame)| (frame, name(id))).collect();
    let format =
        format.filter(|format| format.len() >= 16).ok_or(Fault::damaged("it has no format chunk"))?;
    let data = data.ok_or(Fault::damaged("it has no data chunk"))?;
    let rate = number(&format, 4, 4) as u32;
    notes.look_for_loop(&tags, rate);
    let count = number(&format, 2, 2);
    let (tag, mask) = match number(&format, 0, 2) {
        // Big-endian writers disagree on whether the subformat starts with 16 bits or 32.
        EXTENSIBLE => (number(&format, 24, 2) | number(&format, 26, 2), number(&format, 20, 4)),
        tag => (tag, 0),
    };
    let channels = match after(&format, 28) == B_FORMAT {
        true => ChannelMap::field(Ambisonics::FuMa, count as usize)?,
        false => ChannelMap::from_mask(count as usize, mask as u32)?,
    };
    let (block_bytes, bits) = (number(&format, 12, 2), number(&format, 14, 2));
    let (coding, blocks) = match tag {
        PCM | FLOAT | A_LAW | MU_LAW => {
            // The block size tells how wide a sample's slot is, unless it is too small to be true.
            let fits = block_bytes % count == 0
                && (bits.div_ceil(8)..=bits.div_ceil(8).max(4)).contains(&(block_bytes / count));
            let bytes = if fits { block_bytes / count } else { bits.div_ceil(8) };
            let kind = match tag {
                FLOAT => SampleKind::Float,
                A_LAW => SampleKind::ALaw,
                MU_LAW => SampleKind::MuLaw,
                _ if bytes == 1 => SampleKind::Unsigned,
                _ => SampleKind::Signed,
            };
            let format = PcmFormat::new(kind, bytes as usize, big_endian)?;
            (Coding::Pcm(format), Blocks::pcm(file, data.offset, data.len, bytes * count))
        }
        MS_ADPCM | IMA_ADPCM if bits == 4 => {
            let kind = if tag == MS_ADPCM { Adpcm::Microsoft } else { Adpcm::Ima };
            let blocks = adpcm_blocks(file, &data, kind, count, block_bytes, stated_frames)?;
            (Coding::Adpcm { kind, block_frames: blocks.block_frames }, blocks)
        }
        MP3 => {
            let end = data.offset.saturating_add(data.len).min(file.len());
            let mut tags = Tags::default();
            id3::skip_leading(file, data.offset, &mut tags)?;
            notes.look_for_loop(&tags, rate);
            let mut header = mpeg::open(file, data.offset..end, &Tags::default())?;
            header.notes = Notes { loop_warning: header.notes.loop_warning, ..notes };
            return Ok(header);
        }
        _ => return Err(Fault::Unsupported(format!("WAV coding {tag:#06x} with {bits} bits"))),
    };
    Ok(Header { rate, channels, coding, container: Box::new(blocks), start: Place::default(), notes })
}

impl Contents {
    fn read(&mut self, file: &mut Bytes, chunk: &Chunk, number: Number) -> Result<(), Fault> {
        match &chunk.id {
            b"fmt " if self.format.is_none() => {
                self.format = Some(file.table(chunk.offset, chunk.len.min(40))?)
            }
            b"ds64" => {
                let len = number(&file.array::<16>(chunk.offset)?, 8, 8);
                self.long_data_len = Some(len).filter(|&len| len != 0 && len < i64::MAX as u64);
            }
            b"fact" => self.stated_frames = Some(number(&file.array::<4>(chunk.offset)?, 0, 4)),
            b"smpl" => {
                let sampler = file.table(chunk.offset, chunk.len.min(60))?;
                if let Some(points) = sampler_loop(&sampler, number) {
                    self.notes.looping = Some(points);
                    if number(&sampler, 40, 4) != 0 {
                        self.notes.loop_warning =
                            Some("its loop is marked to run backwards, and runs forwards".into());
                    }
                }
            }
            b"cue " => {
                let cues = chunk.content(file)?;
                let count = (number(&cues, 0, 4) as usize).min(limits::MARKERS);
                let point = |cue: &[u8]| match number(cue, 20, 4) {
                    0 => (number(cue, 0, 4), number(cue, 4, 4)),
                    frame => (number(cue, 0, 4), frame),
                };
                self.cues = after(&cues, 4).chunks_exact(24).take(count).map(point).collect();
            }
            b"LIST" if matches!(&file.array(chunk.offset)?, b"adtl" | b"INFO") => {
                let mut next = Chunk::at(file, chunk.offset + 4, number)?;
                while let Some(item) = next.filter(|item| item.offset < chunk.offset + chunk.len) {
                    if &item.id == b"labl" && self.labels.len() < limits::MARKERS {
                        let label = file.table(item.offset, item.len.min(512))?;
                        self.labels.insert(number(&label, 0, 4), text_of(after(&label, 4)));
                    }
                    item.add_tags(file, &mut self.tags)?;
                    next = item.next(file, number)?;
                }
            }
            _ => chunk.add_tags(file, &mut self.tags)?,
        }
        Ok(())
    }
}

/// The first loop of a `smpl` chunk.
pub(super) fn sampler_loop(sampler: &[u8], number: Number) -> Option<LoopPoints> {
    let (start, last) = (number(sampler, 44, 4), number(sampler, 48, 4));
    // Samplers write a loop of zeros to say that there is none.
    (number(sampler, 28, 4) > 0 && (start, last) != (0, 0)).then_some((start, Some(last + 1)))
}

fn adpcm_blocks(
    file: &Bytes,
    data: &Chunk,
    kind: Adpcm,
    channels: u64,
    block_bytes: u64,
    stated_frames: Option<u64>,
) -> Result<Blocks, Fault> {
    let frames_in = |bytes: u64| match kind {
        Adpcm::Microsoft => bytes.checked_sub(7 * channels).map_or(0, |rest| 2 + rest * 2 / channels),
        _ if channels == 1 => bytes.checked_sub(4).map_or(0, |rest| 1 + rest * 2),
        _ => bytes.checked_sub(4 * channels).map_or(0, |rest| 1 + rest / (4 * channels) * 8),
    };
    let block_frames = frames_in(block_bytes);
    if block_frames == 0 {
        return Err(Fault::damaged(format!("its ADPCM blocks are only {block_bytes} bytes long")));
    }
    let held = data.len.min(file.len() - data.offset);
    let decoded = held / block_bytes * block_frames + frames_in(held % block_bytes);
    // The stated length trims the last block's padding. Any further off, it is wrong.
    let frames =
        stated_frames.filter(|&stated| stated > 0 && stated <= decoded && decoded - stated <= block_frames);
    Ok(Blocks {
        offset: data.offset,
        block_bytes,
        block_frames: block_frames as u32,
        frames: frames.unwrap_or(decoded),
        cut_short: held < data.len,
    })
}
