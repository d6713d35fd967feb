//! Commands as recordings hold them.
//!
//! Recordings are kept for ever, so this encoding is spelt out and does not follow the types. When a type
//! changes, `commands` stops compiling: give a new variant a new tag, and a changed one a new tag beside a way to
//! read the old. Never reuse a tag or reorder fields.

mod commands;
mod field;
mod sanity;

pub use field::{Field, Listing};
