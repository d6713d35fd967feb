//! Why a bank could not be made.

use std::fmt;

use cuewire_assets::{Problem, Problems};

/// Everything that is wrong with a bank. Its `Display` gives each error with its file, line and suggestion.
///
/// Plain data: safe on any thread.
#[derive(Clone)]
pub struct BankError {
    problems: Vec<Problem>,
}

impl BankError {
    #[doc(hidden)]
    pub fn new(problems: Problems) -> Self {
        Self { problems: problems.into_sorted() }
    }

    /// The errors, of which there is at least one, and the warnings, by file and line.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}

impl fmt::Display for BankError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut errors = self.problems.iter().filter(|problem| problem.is_error()).enumerate();
        errors.try_for_each(|(index, error)| write!(out, "{}{error}", if index == 0 { "" } else { "\n" }))
    }
}

/// The same as `Display`, since this is what `unwrap` and a `main` that returns an error print.
impl fmt::Debug for BankError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the bank has errors\n{self}")
    }
}

impl std::error::Error for BankError {}
