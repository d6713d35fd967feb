//! From the bytes that an editor saved to the text that the TOML parser expects.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::paths::mend_pasted_paths;

/// A file's text, with plain line ends.
pub(super) struct Text {
    pub(super) text: String,
    /// It was not Unicode, so its accented letters are a guess.
    pub(super) guessed: bool,
}

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, or else Windows-1252. `None` if it is not text.
pub(super) fn decode(bytes: &[u8]) -> Option<Text> {
    // TOML starts with an ASCII character, which shows the byte order.
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=127, 0, ..] => (UTF_16LE, 0),
        [0, 1..=127, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let (mut text, guessed) = encoding.decode_without_bom_handling(&bytes[mark..]);
    if guessed && encoding == UTF_8 {
        text = WINDOWS_1252.decode_without_bom_handling(&bytes[mark..]).0;
    }
    if text.contains('\0') || (guessed && encoding != UTF_8) {
        return None;
    }
    let mut text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}').to_owned();
    if text.contains('\r') {
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    }
    Some(Text { text: mend_pasted_paths(text), guessed })
}
