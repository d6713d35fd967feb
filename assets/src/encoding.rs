//! The encodings besides UTF-8 that editors and taggers write.

use std::borrow::Cow;

/// `None` if the bytes are not UTF-16.
pub(crate) fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}

pub(crate) fn from_windows_1252(bytes: &[u8]) -> Cow<'_, str> {
    yore::code_pages::CP1252.decode(bytes)
}
