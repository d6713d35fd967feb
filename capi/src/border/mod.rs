//! What every function does at the border: checking handles and pointers, and turning errors and panics into codes.

mod handles;
mod memory;
mod result;
mod text;

pub use handles::Handles;
pub use memory::{User, array, array_mut, fill, out, read, required, write};
pub use result::{CuewireResult, Failure, Outcome, call, call_if_any};
pub use text::{Text, lend, lend_json};
