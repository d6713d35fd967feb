//! Windows paths that were pasted between double quotes.

use std::collections::BTreeSet;
use std::ops::Range;

use toml::de::{DeTable, DeValue};
use toml_parser::lexer::TokenKind;

/// The keys whose text, or list of texts, may be paths: those of a bank's events and sounds, and those anywhere.
const SOUND_KEYS: [&str; 11] = [
    "play",
    "random",
    "shuffle",
    "sequence",
    "layers",
    "repeat",
    "blend",
    "crossfade",
    "bridge",
    "release",
    "default",
];
const FILE_KEYS: [&str; 7] = ["include", "bank", "load_bank", "unload_bank", "file", "head", "impulse"];
/// The tables of a sound whose every value may be a path.
const SOUND_TABLES: [&str; 2] = ["switch", "music"];
/// Deeper than a file may be.
const MAX_DEPTH: usize = 128;

/// In `play = "sfx\new\tone.wav"` TOML sees a line feed and a tab, and its author sees folders. The author is right.
///
/// Text that is valid as written is changed only where a path belongs. No byte moves.
pub fn mend_pasted_paths(text: String) -> String {
    if !text.contains('\\') {
        return text;
    }
    let strings =
        toml_parser::Source::new(&text).lex().filter(|token| token.kind() == TokenKind::BasicString);
    let mut candidates: Vec<_> = strings
        .map(|token| token.span().start()..token.span().end())
        .filter(|span| text[span.clone()].contains('\\') && names_a_file(&text[span.clone()]))
        .collect();
    if candidates.is_empty() {
        return text;
    }
    // Mending moves nothing, so the places found with all of them mended hold for the text as written.
    let all_mended = mended(&text, &candidates);
    let (mut paths, mut clip_keys) = (BTreeSet::new(), BTreeSet::new());
    for (key, value) in DeTable::parse_recoverable(&all_mended).0.get_ref() {
        let key = &**key.get_ref();
        if let ("clips", DeValue::Table(clips)) = (key, value.get_ref()) {
            paths.extend(clips.keys().map(|path| path.span().start));
            clip_keys.extend(clips.keys().filter_map(|path| text.get(path.span())));
        }
        let context = Context { in_sound: matches!(key, "events" | "sounds"), key, parent: "", depth: 0 };
        context.find_paths(value, &mut paths);
    }
    candidates.retain(|span| {
        let quoted = &text[span.clone()];
        // A clip's path may start several headings, of which the table keeps one.
        let is_key = || text[span.end..].trim_start_matches([' ', '\t']).starts_with('.');
        paths.contains(&span.start)
            || (clip_keys.contains(quoted) && is_key())
            || DeValue::parse(quoted).is_err()
    });
    mended(&text, &candidates)
}

/// Where a value stands in its file.
#[derive(Clone, Copy)]
struct Context<'a> {
    in_sound: bool,
    key: &'a str,
    parent: &'a str,
    depth: usize,
}

impl Context<'_> {
    /// Adds the offset of each text in `value` that stands where a path may.
    fn find_paths(self, value: &toml::Spanned<DeValue<'_>>, paths: &mut BTreeSet<usize>) {
        let inner = Self { depth: self.depth + 1, ..self };
        let takes_sound = self.in_sound
            && (SOUND_KEYS.contains(&self.key) || (self.depth > 2 && SOUND_TABLES.contains(&self.parent)));
        match value.get_ref() {
            _ if self.depth > MAX_DEPTH => {}
            DeValue::String(_) if takes_sound || FILE_KEYS.contains(&self.key) => {
                paths.insert(value.span().start);
            }
            DeValue::Array(items) => items.iter().for_each(|item| inner.find_paths(item, paths)),
            DeValue::Table(table) => {
                for (key, value) in table {
                    Context { key: key.get_ref(), parent: self.key, ..inner }.find_paths(value, paths);
                }
            }
            _ => {}
        }
    }
}

fn mended(text: &str, strings: &[Range<usize>]) -> String {
    let mut bytes = text.as_bytes().to_vec();
    strings.iter().for_each(|span| turn_lone_backslashes(&mut bytes[span.clone()]));
    String::from_utf8(bytes).unwrap_or_else(|_| text.into())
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

    /// `|` stands for a backslash that must become a slash.
    fn check(text: &str) {
        assert_eq!(mend_pasted_paths(text.replace('|', "\\")), text.replace('|', "/"));
    }

    #[test]
    fn only_lone_backslashes_in_file_names_become_slashes() {
        check(
            r#"events.a.random = ["ui|new|tone.wav", "a\\b.wav", "caf\u00e9 \"x\".ogg", "tab\there"] # "c\d.wav""#,
        );
    }

    #[test]
    fn paths_are_mended_wherever_a_bank_or_scene_has_them() {
        check(
            r#"include = ["a|new.toml"]
            clips."a|b.wav".stream = true
            clips."a|b.wav".markers.x = 1
            sounds.s.switch = { wood = "a|b.wav", stone = { layers = [{ play = "a|t.wav" }] } }
            events.f = { release = "a|tail.wav", switch = { wood = "w" }, default = "a|none.wav" }
            [[events.e.actions]]
            crossfade = "a|n.wav"
            [clips."a|r.wav"]
            [clips."a|r.wav".markers]"#,
        );
        check(
            r#"bank = "a|bank.toml"
            cues = [{ load_bank = "a|new.toml" }]"#,
        );
    }

    #[test]
    fn valid_text_that_is_no_path_stays_as_it_is() {
        check(
            r#"events.music.subtitle = "Bye\nsee example.com"
            events."a\tb.wav".play = "a|tb.wav"
            cues = [{ reason = "Bye\nsee example.com", key = "a\tb.cd", play = "a\tb.cd" }]"#,
        );
    }

    #[test]
    fn a_name_that_is_a_pasted_path_and_no_valid_text_is_mended() {
        check(r#"events."ui|click.wav".play = "ui|click.wav""#);
    }
}
