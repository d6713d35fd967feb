//! What can go wrong in a call.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use cuewire_assets::{Printable, Problem, nearest};

use crate::BankError;

/// The result of a call, with [`Error`] by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call did nothing. Its `Display` gives the cause, and the cure where there is one.
///
/// Plain data: safe on any thread.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is nothing of this name.
    #[error("there is no {kind} `{}`{}", Printable(name), Suggestion(nearest))]
    #[non_exhaustive]
    Unknown {
        /// What was looked for, such as `"event"`, in words for people.
        kind: &'static str,
        /// The name as given.
        name: String,
        /// The name that was most likely meant.
        nearest: Option<String>,
    },
    /// A value is not finite, or is out of its range.
    #[error("{what} must be {expected}, not {}", Printable(given))]
    #[non_exhaustive]
    Invalid {
        /// Which value.
        what: &'static str,
        /// What it may be.
        expected: String,
        /// What it was.
        given: String,
    },
    /// A post did not fit in the queue to the audio thread. Other commands wait, and are never refused.
    #[error("the queue to the audio thread is full; post less at once, or raise `Capacities::commands`")]
    Full,
    /// A pool that was sized at start-up is full.
    #[error("there is no room for more {what}; remove one, or raise `Capacities::{capacity}`")]
    #[non_exhaustive]
    NoRoom {
        /// What the pool holds.
        what: &'static str,
        /// The field of `Capacities` that sizes it.
        capacity: &'static str,
    },
    /// Something was quantized before any tempo was set.
    #[error("there is no tempo to quantize to; set one first")]
    NoTempo,
    /// An event that never ends was posted to other machines as a one-shot, which nothing could stop.
    #[error(
        "the event `{}` never ends, so it cannot be a networked one-shot; use `post_loop` (in a cue, `lasting = true`)",
        Printable(event)
    )]
    #[non_exhaustive]
    Endless {
        /// Its name.
        event: String,
    },
    /// A session cannot be started as it was asked for, or this machine may not do that in it.
    #[error("{0}")]
    Session(String),
    /// A bank could not be loaded.
    #[error(transparent)]
    Bank(#[from] BankError),
    /// A scene has errors. Each gives its file and line.
    #[error("{}", .0.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n"))]
    Scene(Vec<Problem>),
    /// An engine cannot be made as it was asked for, or cannot take a bank or a mesh.
    #[error("{0}")]
    Setup(String),
    /// A recording cannot be replayed.
    #[error("{}: {cause}", Printable(&path.to_string_lossy()))]
    #[non_exhaustive]
    Recording {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A file could not be written.
    #[error("cannot write {}: {cause}", Printable(&path.to_string_lossy()))]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

/// For the crates under `cuewire`, which cannot name the fields.
#[doc(hidden)]
impl Error {
    #[cold]
    pub fn unknown<'a>(kind: &'static str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self::Unknown { kind, name: name.to_owned(), nearest: nearest(name, known).map(str::to_owned) }
    }

    #[cold]
    pub fn invalid(what: &'static str, expected: impl Display, given: impl Display) -> Self {
        Self::Invalid { what, expected: expected.to_string(), given: given.to_string() }
    }

    pub fn setup(cause: impl Display) -> Self {
        Self::Setup(cause.to_string())
    }

    /// What is wrong with a head or a mesh.
    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::setup(format_args!("{}: {cause}", Printable(&path.to_string_lossy())))
    }

    pub fn recording(path: &Path, cause: impl Display) -> Self {
        Self::Recording { path: path.to_owned(), cause: cause.to_string() }
    }

    pub fn no_room(what: &'static str, capacity: &'static str) -> Self {
        Self::NoRoom { what, capacity }
    }

    pub fn endless(event: &str) -> Self {
        Self::Endless { event: event.to_owned() }
    }

    /// For `map_err`.
    pub fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }
}

/// The same as `Display`, since this is what `unwrap` and a `main` that returns an error print.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, out)
    }
}

struct Suggestion<'a>(&'a Option<String>);

impl Display for Suggestion<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map_or(Ok(()), |name| write!(out, "; did you mean `{}`?", Printable(name)))
    }
}
