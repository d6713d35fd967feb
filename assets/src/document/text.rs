//! From the bytes that an editor saved to the text that the TOML parser expects.

use super::paths::mend_pasted_paths;
use crate::encoding::{from_utf16, from_windows_1252};

/// A file's text, with plain line ends.
pub(super) struct Text {
    pub(super) text: String,
    /// It was not Unicode, so its accented letters are a guess.
    pub(super) guessed: bool,
}

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, or else Windows-1252. `None` if it is not text.
pub(super) fn decode(bytes: &[u8]) -> Option<Text> {
    // TOML starts with an ASCII character, which shows the byte order.
    let (text, guessed) = match bytes {
        [0xff, 0xfe, ..] | [1..=127, 0, ..] => (from_utf16(bytes, u16::from_le_bytes)?.into(), false),
        [0xfe, 0xff, ..] | [0, 1..=127, ..] => (from_utf16(bytes, u16::from_be_bytes)?.into(), false),
        [0xef, 0xbb, 0xbf, bytes @ ..] | bytes => str::from_utf8(bytes)
            .map_or_else(|_| (from_windows_1252(bytes), true), |text| (text.into(), false)),
    };
    if text.contains('\0') {
        return None;
    }
    let mut text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}').to_owned();
    if text.contains('\r') {
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    }
    Some(Text { text: mend_pasted_paths(text), guessed })
}
