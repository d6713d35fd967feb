//! Lines, commas and comments.

use std::ops::Range;

/// A range of the text, and what takes its place, with plain line ends.
pub(super) type Splice = (Range<usize>, String);

/// A text whose lines all end in a line feed.
#[derive(Clone, Copy)]
pub(super) struct Layout<'a>(pub &'a str);

impl<'a> Layout<'a> {
    pub fn line_start(self, at: usize) -> usize {
        self.0[..at].rfind('\n').map_or(0, |end| end + 1)
    }

    /// The start of the next line, or the end of the text.
    pub fn next_line(self, at: usize) -> usize {
        self.0[at..].find('\n').map_or(self.0.len(), |end| at + end + 1)
    }

    pub fn indent(self, at: usize) -> &'a str {
        let start = self.line_start(at);
        &self.0[start..self.past_spaces(start)]
    }

    pub fn starts_line(self, at: usize) -> bool {
        self.past_spaces(self.line_start(at)) == at
    }

    pub fn past_spaces(self, at: usize) -> usize {
        self.0.len() - self.0[at..].trim_start_matches([' ', '\t']).len()
    }

    /// Past spaces, line ends and comments.
    pub fn next_token(self, mut at: usize) -> usize {
        loop {
            at = self.past_spaces(at);
            if !self.0[at..].starts_with(['#', '\n']) {
                return at;
            }
            at = self.next_line(at);
        }
    }

    /// The comma that follows a value which ends here.
    pub fn comma_after(self, at: usize) -> Option<usize> {
        Some(self.next_token(at)).filter(|&next| self.0[next..].starts_with(','))
    }

    /// Whether nothing but a comment follows on this line.
    pub fn ends_line(self, at: usize) -> bool {
        !self.0[self.past_spaces(at)..].starts_with(|letter| !matches!(letter, '#' | '\n'))
    }

    /// Adds whole lines after the one that holds `at`. A text with no last line end stays so.
    pub fn lines_after(self, at: usize, lines: &str) -> Splice {
        let next = self.next_line(at);
        let is_open = next > 0 && !self.0[..next].ends_with('\n');
        (next..next, if is_open { format!("\n{lines}") } else { format!("{lines}\n") })
    }
}
