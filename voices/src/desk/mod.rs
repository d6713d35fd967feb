//! The controls of the mix, as plain data: faders, states and ducks.

mod change;

pub use change::DeskChange;
