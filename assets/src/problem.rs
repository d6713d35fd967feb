//! What is wrong with a file, where, and what would mend it.

use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

/// An error or a warning about a bank, a scene or a sound file. Its `Display` gives all of it.
///
/// Plain data: safe on any thread.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Problem {
    #[serde(serialize_with = "as_text")]
    file: PathBuf,
    line: Option<u32>,
    severity: Severity,
    message: String,
    suggestion: Option<String>,
    #[serde(skip)]
    excerpt: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum Severity {
    Error,
    Warning,
}

fn as_text<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl Problem {
    /// The file that it is in.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Its line, counted from 1, unless it is about the whole file.
    pub fn line(&self) -> Option<u32> {
        self.line
    }

    /// True for an error, false for a warning.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What would mend it.
    pub fn suggestion(&self) -> Option<&str> {
        self.suggestion.as_deref()
    }
}

#[doc(hidden)]
impl Problem {
    /// An error about a whole file.
    pub fn in_file(file: impl Into<PathBuf>, message: impl Into<String>) -> Self {
        Self {
            file: file.into(),
            line: None,
            severity: Severity::Error,
            message: message.into(),
            suggestion: None,
            excerpt: String::new(),
        }
    }

    pub(crate) fn on_line(self, line: u32, excerpt: String) -> Self {
        Self { line: Some(line), excerpt, ..self }
    }

    /// The same as a warning.
    pub fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    /// Says what would mend it, unless that has been said.
    pub fn help(mut self, suggestion: impl Into<String>) -> Self {
        self.suggestion.get_or_insert_with(|| suggestion.into());
        self
    }

    /// Suggests the choice nearest to `word`, or lists the choices if none is near and they are few.
    pub fn suggest<'a>(self, word: &str, choices: impl IntoIterator<Item = &'a str>) -> Self {
        let mut choices: Vec<&str> = choices.into_iter().collect();
        choices.sort_unstable();
        choices.dedup();
        match nearest(word, choices.iter().copied()) {
            Some(near) => self.help(format!("did you mean `{near}`?")),
            None if (1..=MAX_LISTED).contains(&choices.len()) => {
                self.help(format!("use {}", either(&choices)))
            }
            None => self,
        }
    }
}

const MAX_LISTED: usize = 12;
/// Comparing costs the product of the lengths, and no name is this long.
const MAX_COMPARED_BYTES: usize = 256;

/// "`a`, `b` or `c`".
pub(crate) fn either(words: &[&str]) -> String {
    match words {
        [] => String::new(),
        [only] => format!("`{only}`"),
        [first @ .., last] => format!("`{}` or `{last}`", first.join("`, `")),
    }
}

/// The choice that `word` is most likely a slip for: a typing error, or a name without its unit.
pub fn nearest<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let letters = word.chars().count();
    let score = |choice: &str| {
        let choice = choice.to_lowercase();
        let (short, long) = if word.len() < choice.len() { (&word, &choice) } else { (&choice, &word) };
        if long.len() > MAX_COMPARED_BYTES {
            return None;
        }
        let edits = strsim::osa_distance(&word, &choice);
        let same_stem = word.split_once(['_', '.']).is_some_and(|(stem, _)| {
            stem.len() >= 3 && choice.split_once(['_', '.']).is_some_and(|(other, _)| stem == other)
        });
        let extends =
            short.len() >= 3 && (long.starts_with(short.as_str()) || long.ends_with(short.as_str()));
        if edits <= (letters / 3).max(1) {
            Some((0, edits))
        } else {
            (extends || same_stem).then_some((1 + usize::from(!extends), edits))
        }
    };
    choices.into_iter().filter_map(|choice| Some((score(choice)?, choice))).min().map(|(_, choice)| choice)
}

/// Shows text from a file or a socket with its control characters escaped, so that it cannot steer a terminal.
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl Printable<'_> {
    /// Control characters, and those that end a line or reorder the text after them.
    pub fn escapes(letter: char) -> bool {
        letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    }
}

impl fmt::Display for Printable<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| {
            if Self::escapes(letter) {
                write!(out, "{}", letter.escape_default())
            } else {
                out.write_char(letter)
            }
        })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", Printable(&self.file.to_string_lossy()))?;
        if let Some(line) = self.line {
            write!(out, ":{line}")?;
        }
        write!(out, ": {}: {}", if self.is_error() { "error" } else { "warning" }, Printable(&self.message))?;
        if !self.excerpt.is_empty() {
            write!(out, "\n    | {}", Printable(&self.excerpt))?;
        }
        match &self.suggestion {
            Some(suggestion) => write!(out, "\n    help: {}", Printable(suggestion)),
            None => Ok(()),
        }
    }
}

/// Everything found wrong so far.
#[derive(Clone, Debug, Default)]
pub struct Problems(Vec<Problem>);

impl Problems {
    /// Adds one.
    pub fn push(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    /// Whether any is more than a warning.
    pub fn has_errors(&self) -> bool {
        self.0.iter().any(Problem::is_error)
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Each once, by file and line.
    pub fn into_sorted(mut self) -> Vec<Problem> {
        self.0.sort_by(|a, b| (&a.file, a.line, &a.message).cmp(&(&b.file, b.line, &b.message)));
        self.0.dedup();
        self.0
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all: Vec<String> = self.clone().into_sorted().iter().map(Problem::to_string).collect();
        out.write_str(&all.join("\n"))
    }
}

impl std::error::Error for Problems {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_and_missing_units_find_their_key() {
        let keys = ["volume_db", "vary_db", "pitch_cents", "play", "loop", "low_pass_hz"];
        assert_eq!(nearest("volume", keys), Some("volume_db"));
        assert_eq!(nearest("pitch_semitones", keys), Some("pitch_cents"));
        assert_eq!(nearest("paly", keys), Some("play"));
        assert_eq!(nearest("Looping", keys), Some("loop"));
        assert_eq!(nearest("colour", keys), None);
    }

    #[test]
    fn an_escape_sequence_in_a_name_is_shown_as_text() {
        let shown = Problem::in_file("a\u{7}.toml", "no `\u{1b}[2J`").to_string();
        assert_eq!(shown, "a\\u{7}.toml: error: no `\\u{1b}[2J`");
    }
}
