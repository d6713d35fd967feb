//! Sound for headphones. Voices are summed into a third-order ambisonic field, which one set of filters turns
//! into two ears.

mod design;
mod harmonics;
mod head;

pub use design::{Measurement, design};
pub use harmonics::{HARMONICS, ORDERS, harmonics};
pub use head::Head;
