//! ID3 and APE tags, which taggers wrap around a file or put in a chunk of it.

use crate::audio::bytes::{Bytes, after, big, field, little};
use crate::audio::notes::{Tags, text_of};
use crate::audio::{Fault, limits};
use crate::encoding::{from_utf16, from_windows_1252};

// Flags of an ID3v2 tag.
const ESCAPED: u8 = 0x80;
const EXTENDED: u8 = 0x40;
const HAS_FOOTER: u8 = 0x10;
/// The most that is read of one text.
const TEXT_BYTES: u64 = 1024;

/// Collects the named texts of any ID3v2 tags at `start`, and returns where they end.
pub(super) fn skip_leading(file: &mut Bytes, mut start: u64, tags: &mut Tags) -> Result<u64, Fault> {
    loop {
        let header: [u8; 10] = file.array(start)?;
        if !header.starts_with(b"ID3") {
            return Ok(start);
        }
        let (version, flags, len) = (header[3], header[5], seven_bit(&header[6..]));
        if flags & ESCAPED != 0 && version < 4 {
            let body = unescaped(&file.table(start + 10, len)?);
            let piece =
                |at: u64, len: u64| after(&body, at as usize).iter().take(len as usize).copied().collect();
            add_frames(&mut |at, len| Ok(piece(at, len)), header, tags)?;
        } else {
            add_frames(&mut |at, len| file.table(start + 10 + at, len), header, tags)?;
        }
        start += 10 + len;
        // The flag is set on some tags that have none.
        if flags & HAS_FOOTER != 0 && &file.array(start)? == b"3DI" {
            start += 10;
        }
    }
}

/// Gives some bytes from an offset into a tag's body, so that its pictures need not be held.
type Body<'a> = &'a mut dyn FnMut(u64, u64) -> Result<Vec<u8>, Fault>;

fn add_frames(read: Body, header: [u8; 10], tags: &mut Tags) -> Result<(), Fault> {
    let (version, flags, end) = (header[3], header[5], seven_bit(&header[6..]));
    let mut offset = 0;
    let extension = read(0, 4)?;
    // A letter here starts a frame, whatever the flag says.
    if flags & EXTENDED != 0 && extension.first() == Some(&0) {
        offset = if version == 4 { seven_bit(&extension) } else { 4 + big(&extension, 0, 4) };
    }
    while offset + 10 <= end {
        let frame = read(offset, 10)?;
        let (id, header_len, len) = match version {
            2 => (field(&frame, 0, 3), 6, big(&frame, 3, 3)),
            // Some writers give version 4 the plain sizes of version 3.
            4.. if big(&frame, 4, 4) & 0x8080_8080 == 0 => {
                (field(&frame, 0, 4), 10, seven_bit(field(&frame, 4, 4)))
            }
            _ => (field(&frame, 0, 4), 10, big(&frame, 4, 4)),
        };
        let name_at = match id {
            [] | [0, ..] => break,
            b"TXXX" | b"TXX" => Some(1),
            b"COMM" | b"COM" => Some(4),
            _ => None,
        };
        if let Some(name_at) = name_at {
            let mut text = read(offset + header_len, len.min(TEXT_BYTES))?;
            let format = big(&frame, 9, 1) as usize;
            if version == 4 && (format & 2 != 0 || flags & ESCAPED != 0) {
                text = unescaped(&text);
            }
            // A group's number and the text's length may come first.
            let fields = match version {
                3 => format >> 5 & 1,
                4 => (format >> 6 & 1) + 4 * (format & 1),
                _ => 0,
            };
            add_text(after(&text, fields), name_at, tags);
        }
        offset += header_len + len;
    }
    Ok(())
}

/// Without the zeros that keep a tag from looking like an MP3 frame.
fn unescaped(bytes: &[u8]) -> Vec<u8> {
    let is_escape = |at: usize| at > 0 && bytes[at - 1..=at] == [0xff, 0];
    (0..bytes.len()).filter(|&at| !is_escape(at)).map(|at| bytes[at]).collect()
}

/// Collects the texts of trailing APE and ID3v2 tags, and returns where the audio ends, before those and ID3v1.
pub(super) fn before_trailing(file: &mut Bytes, tags: &mut Tags) -> Result<u64, Fault> {
    let mut end = file.len();
    if end >= 128 && &file.array(end - 128)? == b"TAG" {
        end -= 128;
    }
    let footer: [u8; 32] = file.array(end.saturating_sub(32))?;
    if footer.starts_with(b"APETAGEX") {
        let start = end.saturating_sub(little(&footer, 12, 4));
        let mut offset = start;
        for _ in 0..little(&footer, 16, 4).min(limits::MARKERS as u64) {
            let item = file.table(offset, TEXT_BYTES.min(end.saturating_sub(offset)))?;
            let Some(key_len) = after(&item, 8).iter().position(|&byte| byte == 0) else { break };
            let len = little(&item, 0, 4);
            tags.insert(&text_of(after(&item, 8)), &text_of(field(&item, 9 + key_len, len as usize)));
            offset += 9 + key_len as u64 + len;
        }
        let has_header = footer[23] & 0x80 != 0;
        end = start.saturating_sub(if has_header { 32 } else { 0 });
    } else if footer[22..].starts_with(b"3DI")
        && let Some(start) = end.checked_sub(20 + seven_bit(&footer[28..]))
        && skip_leading(file, start, tags)? == end
    {
        end = start;
    }
    Ok(end)
}

fn seven_bit(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 7 | u64::from(byte & 0x7f))
}

/// A frame that holds an encoding, then at `skip` a name and a value.
fn add_text(frame: &[u8], skip: usize, tags: &mut Tags) {
    let bytes = after(frame, skip);
    // Some taggers end UTF-16 with a single zero.
    let wide = |unit| from_utf16(&bytes[..bytes.len() & !1], unit).unwrap_or_default().into();
    let text = match (frame.first(), bytes) {
        (Some(0), _) => from_windows_1252(bytes),
        (Some(1), [0xfe, 0xff, ..]) | (Some(2), _) => wide(u16::from_be_bytes),
        (Some(1), _) => wide(u16::from_le_bytes),
        _ => String::from_utf8_lossy(bytes),
    };
    if let Some((key, value)) = text.trim_start_matches('\u{feff}').split_once('\0') {
        tags.insert(key, value.trim_matches(['\0', '\u{feff}']));
    }
}
