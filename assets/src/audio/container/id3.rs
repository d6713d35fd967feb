//! The tags that players wrap around MP3, AAC and FLAC files.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::audio::Fault;
use crate::audio::bytes::{Bytes, after, big, little};
use crate::audio::notes::Tags;

/// Collects the named texts of leading ID3v2 tags, and returns where the audio starts.
pub(super) fn skip_leading(file: &mut Bytes, tags: &mut Tags) -> Result<u64, Fault> {
    let mut start = 0;
    loop {
        let header: [u8; 10] = file.array(start)?;
        if !header.starts_with(b"ID3") {
            return Ok(start);
        }
        let end = start + 10 + seven_bit(&header[6..]);
        let version = header[3];
        let mut offset = start + 10;
        if header[5] & 0x40 != 0 {
            let extension: [u8; 4] = file.array(offset)?;
            offset += if version == 4 { seven_bit(&extension) } else { 4 + big(&extension, 0, 4) };
        }
        while offset + 10 <= end {
            let frame: [u8; 10] = file.array(offset)?;
            let (id, header_len, len) = match version {
                2 => (&frame[..3], 6, big(&frame, 3, 3)),
                3 => (&frame[..4], 10, big(&frame, 4, 4)),
                _ => (&frame[..4], 10, seven_bit(&frame[4..8])),
            };
            match id {
                [0, ..] => break,
                b"TXXX" | b"TXX" => add_text(&file.table(offset + header_len, len.min(1024))?, 1, tags),
                b"COMM" | b"COM" => add_text(&file.table(offset + header_len, len.min(1024))?, 4, tags),
                _ => {}
            }
            offset += header_len + len;
        }
        start = end + if header[5] & 0x10 != 0 { 10 } else { 0 };
    }
}

/// Where the audio ends, before any APE and ID3v1 tags.
pub(super) fn before_trailing(file: &mut Bytes) -> Result<u64, Fault> {
    let mut end = file.len();
    if end >= 128 && &file.array(end - 128)? == b"TAG" {
        end -= 128;
    }
    let footer: [u8; 32] = file.array(end.saturating_sub(32))?;
    if footer.starts_with(b"APETAGEX") {
        let has_header = footer[23] & 0x80 != 0;
        end = end.saturating_sub(little(&footer, 12, 4) + if has_header { 32 } else { 0 });
    }
    Ok(end)
}

fn seven_bit(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 7 | u64::from(byte & 0x7f))
}

/// A frame that holds an encoding, then at `skip` a name and a value.
fn add_text(frame: &[u8], skip: usize, tags: &mut Tags) {
    let encoding = match frame.first() {
        Some(0) => WINDOWS_1252,
        Some(1) => UTF_16LE,
        Some(2) => UTF_16BE,
        _ => UTF_8,
    };
    let text = encoding.decode(after(frame, skip)).0;
    if let Some((key, value)) = text.split_once('\0') {
        tags.insert(key, value.trim_matches(['\0', '\u{feff}']));
    }
}
