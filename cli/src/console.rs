//! All that the program prints: reports on standard output, everything else on standard error.

use std::fmt::Display;
use std::io::{self, Write};

use cuewire::internal::assets::Printable;
use cuewire::{Bank, BankBuilder};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};
use tracing::Level;

use crate::failure::{Failure, Outcome};

#[derive(Clone, Copy)]
pub struct Console {
    /// `--json` was given.
    pub json: bool,
}

impl Console {
    /// Also sends the library's log to standard error, from the level in `CUEWIRE_LOG`.
    pub fn start(json: bool) -> Self {
        let level = std::env::var("CUEWIRE_LOG").ok().and_then(|name| name.parse().ok());
        tracing_subscriber::fmt()
            .with_writer(io::stderr)
            .with_target(false)
            .with_max_level(level.unwrap_or(Level::WARN))
            .init();
        Self { json }
    }

    /// Prints a result: `value` on one line under `--json`, and otherwise `text`.
    pub fn report(&self, value: &Value, text: impl Display) -> Outcome {
        if self.json { self.print(value) } else { self.print(text) }
    }

    /// Prints lines on standard output. A reader that has gone away, as `head` does, is no failure.
    pub fn print(&self, text: impl Display) -> Outcome {
        match writeln!(io::stdout().lock(), "{}", printable(text)) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Failure::new(format!("cannot write to standard output: {error}")))
            }
            _ => Ok(()),
        }
    }

    /// Tells the user something that is no part of the result.
    pub fn note(&self, text: impl Display) {
        // With standard error gone there is nowhere left to complain.
        let _ = writeln!(io::stderr().lock(), "{}", printable(text));
    }

    pub fn error(&self, message: &str) {
        if self.json {
            let _ = self.print(json!({ "error": message }));
        }
        // Problems in files come as `FILE:LINE: error: ...` already.
        let is_labelled = message.lines().next().is_some_and(|line| line.contains(": error: "));
        self.note(format_args!("{}{message}", if is_labelled { "" } else { "error: " }));
    }

    /// A bar that is drawn only on a terminal, and cleared when it is dropped.
    pub fn progress(&self, doing: &'static str, steps: u64) -> ProgressBar {
        let bar = ProgressBar::new(steps);
        match ProgressStyle::with_template("{msg} [{bar:40}] {percent}%, {eta} left") {
            Ok(style) if !self.json && !bar.is_hidden() => bar
                .with_style(style.progress_chars("=> "))
                .with_message(doing)
                .with_finish(ProgressFinish::AndClear),
            _ => ProgressBar::hidden(),
        }
    }

    /// Gives `load` a bank builder that shows its progress.
    pub fn loading<T>(&self, load: impl FnOnce(BankBuilder) -> T) -> T {
        load(Bank::builder().progress(self.sound_progress()))
    }

    /// Shows how many of how many sounds are loaded, until it is dropped.
    pub fn sound_progress(&self) -> impl Fn(usize, usize) + Send + Sync + use<> {
        let bar = self.progress("loading sounds", 1);
        move |done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
    }
}

/// "1 event", "2 buses".
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// Names come from files and peers, so control characters are spelt out before a terminal can obey them.
/// The spelling is also JSON's, which keeps a JSON report valid. Line ends pass, so a name needs a `Printable` too.
pub fn printable(text: impl Display) -> String {
    let mut safe = String::new();
    for letter in text.to_string().chars() {
        if Printable::escapes(letter) && !matches!(letter, '\n' | '\t') {
            safe.push_str(&format!("\\u{:04x}", u32::from(letter)));
        } else {
            safe.push(letter);
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    #[test]
    fn escape_sequences_stay_text() {
        assert_eq!(super::printable("a\u{1b}[2J\u{9b}\u{202e}\r\né"), "a\\u001b[2J\\u009b\\u202e\\u000d\né");
    }
}
