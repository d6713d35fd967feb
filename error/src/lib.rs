//! The one error type of every call, and the checks that numbers pass on their way in.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

mod bank;
mod call;
pub mod check;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use bank::BankError;
pub use call::{Error, Result};

/// Locks a mutex even if it is poisoned: a panic on one game thread must not silence the others.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
