//! Why a command failed, and the exit status that says so.

use std::fmt::Display;

/// What every command returns. `?` turns any error into a [`Failure`].
pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// Bad input, or a fault of the system: status 1.
    Input(String),
    /// Arguments that do not go together: status 2.
    Usage(String),
    /// The command's own report has said what is wrong: status 1.
    Reported,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self::Input(message.to_string())
    }

    /// Refuses to write two things to one file, which would lose one of them.
    pub fn if_same_file(one: &std::path::Path, other: &std::path::Path) -> Result<(), Self> {
        let resolved =
            |path: &std::path::Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        match resolved(one).is_some() && resolved(one) == resolved(other) {
            true => {
                Err(Self::Usage(format!("{} cannot hold both the recording and the sound", one.display())))
            }
            false => Ok(()),
        }
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}
