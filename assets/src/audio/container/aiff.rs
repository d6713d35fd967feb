//! AIFF and AIFF-C.

use super::aiff_layout::channel_map;
use super::blocks::Blocks;
use super::chunks::Chunk;
use super::{Header, JOINED, Place};
use crate::audio::bytes::{Bytes, after, big, field};
use crate::audio::codec::{Adpcm, Coding, PcmFormat, SampleKind};
use crate::audio::notes::{Notes, Tags, text_of};
use crate::audio::{Fault, limits};

pub(super) fn open(file: &mut Bytes, start: u64) -> Result<Header, Fault> {
    let compressed = &file.array(start + 8)? == b"AIFC";
    let [mut common, mut layout, mut marks, mut instrument] = [const { Vec::new() }; 4];
    let (mut sound, mut piped, mut joined, mut tags) = (None, false, false, Tags::default());
    let mut next = Chunk::at(file, start + 12, big)?;
    while let Some(mut chunk) = next {
        match &chunk.id {
            b"COMM" => common = chunk.content(file)?,
            b"CHAN" => layout = chunk.content(file)?,
            b"MARK" => marks = chunk.content(file)?,
            b"INST" => instrument = chunk.content(file)?,
            b"SSND" if sound.is_none() => {
                piped = chunk.is_unsized(file, big)?;
                if piped {
                    chunk.len = file.len() - chunk.offset;
                }
                let skip = 8 + big(&file.array::<4>(chunk.offset)?, 0, 4);
                sound = Some((chunk.offset + skip, chunk.len.saturating_sub(skip)));
            }
            b"FORM" => joined = true,
            _ => chunk.add_tags(file, &mut tags)?,
        }
        next = chunk.next(file, big)?;
    }
    if common.len() < 18 {
        return Err(Fault::damaged("it has no COMM chunk"));
    }
    let (count, bits) = (big(&common, 0, 2), big(&common, 6, 2));
    let stated = Some(big(&common, 2, 4)).filter(|&frames| frames > 0 && !piped);
    let channels = channel_map(count as usize, &layout)?;
    let (offset, len) =
        sound.ok_or(stated.map_or(Fault::Empty, |_| Fault::damaged("it has no SSND chunk")))?;

    let compression = if compressed { field(&common, 18, 4).to_ascii_lowercase() } else { b"none".to_vec() };
    let (coding, blocks) = if compression == b"ima4" {
        let block_bytes = 34 * count;
        let held = len.min(file.len().saturating_sub(offset));
        let frames = held / block_bytes * 64;
        let blocks = Blocks { offset, block_bytes, block_frames: 64, frames, cut_short: held < len };
        (Coding::Adpcm { kind: Adpcm::QuickTime, block_frames: 64 }, blocks)
    } else {
        let (kind, bytes) = match &compression[..] {
            b"none" | b"twos" | b"sowt" => (SampleKind::Signed, bits.div_ceil(8)),
            b"in24" => (SampleKind::Signed, 3),
            b"in32" => (SampleKind::Signed, 4),
            b"raw " => (SampleKind::Unsigned, 1),
            b"fl32" => (SampleKind::Float, 4),
            b"fl64" => (SampleKind::Float, 8),
            b"alaw" => (SampleKind::ALaw, 1),
            b"ulaw" => (SampleKind::MuLaw, 1),
            other => {
                return Err(Fault::Unsupported(format!("AIFF-C compression \"{}\"", other.escape_ascii())));
            }
        };
        let format = PcmFormat::new(kind, bytes as usize, compression != b"sowt")?;
        let claimed = stated.map_or(len, |frames| len.min(frames * bytes * count));
        let mut blocks = Blocks::pcm(file, offset, claimed, bytes * count);
        blocks.cut_short |= stated.is_some_and(|frames| frames > blocks.frames);
        (Coding::Pcm(format), blocks)
    };
    // An 80-bit float: an exponent, and a mantissa with its point after the top bit.
    let rate =
        (big(&common, 10, 8) as f64 * 2f64.powi(big(&common, 8, 2) as i32 - 16383 - 63)).round() as u32;
    let mut notes = notes(&marks, &instrument);
    notes.look_for_loop(&tags, rate);
    notes.warnings.extend(joined.then(|| JOINED.into()));
    Ok(Header { rate, channels, coding, container: Box::new(blocks), start: Place::default(), notes })
}

/// The markers, of which the instrument's sustain loop names two.
fn notes(marks: &[u8], instrument: &[u8]) -> Notes {
    let mut notes = Notes::default();
    let mut ids = Vec::new();
    let mut rest = after(marks, 2);
    while rest.len() >= 7 && ids.len() < limits::MARKERS.min(big(marks, 0, 2) as usize) {
        let (id, name_len) = (big(rest, 0, 2), usize::from(rest[6]));
        let name = Some(text_of(field(rest, 7, name_len))).filter(|name| !name.is_empty());
        notes.markers.push((big(rest, 2, 4), name.unwrap_or(id.to_string())));
        ids.push(id);
        rest = after(rest, (7 + name_len).next_multiple_of(2));
    }
    let frame = |at| Some(notes.markers[ids.iter().position(|&id| id == big(instrument, at, 2))?].0);
    if big(instrument, 8, 2) != 0
        && let (Some(start), Some(end)) = (frame(10), frame(12))
        && (start, end) != (0, 0)
    {
        notes.looping = Some((start, Some(end)));
    }
    notes
}
