//! What commands and actions mean: which plays they select, whether a post is admitted, what it steals, and what
//! an action does. The rules need no audio, so a relay decides by the same ones as a player.

mod actions;
mod limits;
mod selection;

pub use actions::Outcome;
pub use limits::{Cooldowns, StealCandidate, Victims, victims};
pub use selection::{Identity, Selection, outright_fade};
