//! From the bytes that an editor saved to the text that the TOML parser expects, and back.

use std::borrow::Cow;

use super::paths::mend_pasted_paths;
use crate::encoding::{from_utf16, from_windows_1252};

/// How a file holds its text. A byte-order mark counts as part of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are the encodings' names")]
pub enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
    Windows1252,
}

impl Encoding {
    /// Decodes UTF-8 or UTF-16, with or without a byte-order mark, or else Windows-1252. `None` if it is not text.
    pub fn decode(bytes: &[u8]) -> Option<(Cow<'_, str>, Self)> {
        // TOML starts with an ASCII character, which shows the byte order.
        let (text, encoding): (Cow<'_, str>, _) = match bytes {
            [0xff, 0xfe, ..] | [1..=127, 0, ..] => {
                (from_utf16(bytes, u16::from_le_bytes)?.into(), Self::Utf16Le)
            }
            [0xfe, 0xff, ..] | [0, 1..=127, ..] => {
                (from_utf16(bytes, u16::from_be_bytes)?.into(), Self::Utf16Be)
            }
            [0xef, 0xbb, 0xbf, rest @ ..] | rest => str::from_utf8(bytes).map_or_else(
                |_| (from_windows_1252(rest), Self::Windows1252),
                |text| (text.into(), Self::Utf8),
            ),
        };
        (!text.contains('\0')).then_some((text, encoding))
    }

    /// `None` if it lacks one of the letters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Utf8 => Some(text.into()),
            Self::Utf16Le => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            Self::Utf16Be => Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            Self::Windows1252 => yore::code_pages::CP1252.encode(text).ok().map(Cow::into_owned),
        }
    }
}

/// A file's text, with plain line ends.
pub(super) struct Text {
    pub(super) text: String,
    /// It was not Unicode, so its accented letters are a guess.
    pub(super) guessed: bool,
}

pub(super) fn decode(bytes: &[u8]) -> Option<Text> {
    let (text, encoding) = Encoding::decode(bytes)?;
    let mut text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}').to_owned();
    if text.contains('\r') {
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    }
    Some(Text { text: mend_pasted_paths(text), guessed: encoding == Encoding::Windows1252 })
}
