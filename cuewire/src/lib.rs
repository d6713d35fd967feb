//! A real-time sound server for multiplayer games.

mod bank;

pub use bank::{Bank, BankBuilder, BankError};
pub use cuewire_assets::Problem;
