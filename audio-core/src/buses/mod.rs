//! The tree of buses: their effects, faders and meters.

mod block;
mod chain;
mod custom;
mod effects;
mod graph;
mod host;
mod insert;
mod meters;
mod pairs;
mod slot;

pub use custom::{BusEffect, EffectSetup, Effects};
pub use graph::{Graph, GraphError};
pub use meters::{Meter, Meters};
pub use pairs::KiraEffect;
