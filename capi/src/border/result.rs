//! Result codes, and the message behind the last one.

use std::cell::RefCell;
use std::ffi::c_char;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cuewire::{BankError, Error};

use super::text::overwrite;

/// What a call came to. Later releases may add errors, which are all negative.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CuewireResult {
    /// It succeeded.
    Ok = 0,
    /// It succeeded, but had nothing to give, and left its outputs as they were.
    Nothing = 1,
    /// A pointer that is required was null.
    NullPointer = -1,
    /// A handle has been destroyed, or never was one of this type.
    StaleHandle = -2,
    /// Text was not UTF-8.
    BadUtf8 = -3,
    /// A value is not finite or is out of its range, or the call does not fit the state that things are in.
    Invalid = -4,
    /// There is nothing of that name. The message suggests the nearest.
    UnknownName = -5,
    /// A queue or a capacity is full.
    Full = -6,
    /// Something was quantized before any tempo was set.
    NoTempo = -7,
    /// A bank has errors. The message gives each, with its file and line.
    Bank = -8,
    /// An engine, a file or the system could not do what was asked.
    Failed = -9,
    /// A session could not be started, or does not allow the call.
    Session = -10,
    /// Another thread is using a handle that is for one thread at a time.
    Busy = -11,
    /// A fault in Cuewire. The call may be half done.
    Panic = -12,
}

pub struct Failure(CuewireResult, String);

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    #[cold]
    pub fn new(code: CuewireResult, message: impl Display) -> Self {
        Self(code, message.to_string())
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(CuewireResult::Invalid, message)
    }

    pub fn null(name: &str) -> Self {
        Self::new(CuewireResult::NullPointer, format_args!("`{name}` is null"))
    }

    /// For a number that is none of its type's constants.
    pub fn no_constant(name: &str, given: u32) -> Self {
        Self::invalid(format_args!("`{name}` is {given}, which is none of its constants"))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Unknown { .. } => CuewireResult::UnknownName,
            Error::Invalid { .. } | Error::Endless { .. } => CuewireResult::Invalid,
            Error::Full | Error::NoRoom { .. } => CuewireResult::Full,
            Error::NoTempo => CuewireResult::NoTempo,
            Error::Session(_) => CuewireResult::Session,
            Error::Bank(_) => CuewireResult::Bank,
            _ => CuewireResult::Failed,
        };
        Self::new(code, error)
    }
}

impl From<BankError> for Failure {
    fn from(error: BankError) -> Self {
        Error::from(error).into()
    }
}

thread_local! {
    static LAST_ERROR: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Runs the body of an exported function.
pub fn call(body: impl FnOnce() -> Outcome) -> CuewireResult {
    call_if_any(|| body().map(Some))
}

/// The same for one that may have nothing to give.
pub fn call_if_any(body: impl FnOnce() -> Outcome<Option<()>>) -> CuewireResult {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(Some(()))) => CuewireResult::Ok,
        Ok(Ok(None)) => CuewireResult::Nothing,
        Ok(Err(Failure(code, message))) => remember(code, &message),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            remember(
                CuewireResult::Panic,
                text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic"),
            )
        }
    }
}

#[cold]
fn remember(code: CuewireResult, message: &str) -> CuewireResult {
    // A thread that is ending has lost its storage, and gets only the code.
    let _ = LAST_ERROR.try_with(|last| overwrite(&mut last.borrow_mut(), message));
    code
}

/// The cause of the last error on this thread, and its cure where there is one. It is never null, and lasts until
/// this thread's next error.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_last_error() -> *const c_char {
    let last = LAST_ERROR.try_with(|last| last.borrow().first().map(|_| last.borrow().as_ptr().cast()));
    last.ok().flatten().unwrap_or(c"".as_ptr())
}

/// The library's version, as "MAJOR.MINOR.PATCH". It lasts for ever.
///
/// Any thread; real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_code_and_a_message() {
        assert_eq!(call(|| panic!("at frame {}", std::hint::black_box(7))), CuewireResult::Panic);
        assert_eq!(LAST_ERROR.take(), b"at frame 7\0");
    }
}
