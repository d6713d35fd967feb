//! Writing files so that a failure never costs an earlier one.

mod draft;
mod growing;

pub use draft::Draft;
pub use growing::GrowingFile;
