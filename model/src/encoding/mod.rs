//! How values are written to a recording, read back and listed. What each type holds is in `record`.

mod field;
mod listing;
mod tables;

pub use field::Field;
pub(crate) use field::recorded_as;
pub use listing::Listing;
pub(crate) use tables::{OPTION_MARK, enums, structs};
