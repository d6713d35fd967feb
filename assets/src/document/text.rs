//! From the bytes that an editor saved to the text that the TOML parser expects.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use toml_parser::lexer::TokenKind;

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

/// In `"sfx\new\tone.wav"` TOML sees a line feed and a tab, and its author sees folders. The author is right.
fn mend_pasted_paths(text: String) -> String {
    if !text.contains('\\') {
        return text;
    }
    let mut mended = text.clone().into_bytes();
    for token in toml_parser::Source::new(&text).lex().filter(|token| token.kind() == TokenKind::BasicString)
    {
        let span = token.span().start()..token.span().end();
        if names_a_file(&text[span.clone()]) {
            turn_lone_backslashes(&mut mended[span]);
        }
    }
    String::from_utf8(mended).unwrap_or(text)
}

fn names_a_file(quoted: &str) -> bool {
    quoted.trim_end_matches('"').rsplit_once('.').is_some_and(|(_, ending)| {
        (2..=5).contains(&ending.len()) && ending.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

fn turn_lone_backslashes(quoted: &mut [u8]) {
    let is_hex =
        |digits: Option<&[u8]>| digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    let mut at = 0;
    while at + 1 < quoted.len() {
        if quoted[at] == b'\\' {
            match quoted[at + 1] {
                b'\\' | b'"' => at += 1,
                b'u' if is_hex(quoted.get(at + 2..at + 6)) => {}
                b'U' if is_hex(quoted.get(at + 2..at + 10)) => {}
                _ => quoted[at] = b'/',
            }
        }
        at += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_backslashes_in_file_names_become_slashes() {
        let text = r#"a = ["ui\new\tone.wav", "a\\b.wav", "caf\u00e9 \"x\".ogg", "tab\there"] # "c\d.wav""#;
        let mended = r#"a = ["ui/new/tone.wav", "a\\b.wav", "caf\u00e9 \"x\".ogg", "tab\there"] # "c\d.wav""#;
        assert_eq!(decode(text.as_bytes()).unwrap().text, mended);
    }
}
