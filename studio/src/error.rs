//! Why the studio did not do something.

use cuewire::{BankError, Problem};

/// A cause, in words for the user.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    /// What is wrong in files, if that is the cause.
    pub(crate) problems: Vec<Problem>,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), problems: Vec::new() }
    }
}

impl From<BankError> for Error {
    fn from(error: BankError) -> Self {
        let problems = error.problems().iter().filter(|problem| problem.is_error()).cloned().collect();
        Self { message: error.to_string(), problems }
    }
}

impl From<cuewire::Error> for Error {
    fn from(error: cuewire::Error) -> Self {
        Self::new(error)
    }
}
