//! The tree of buses: their effects, faders and meters.

mod alignment;
mod block;
mod chain;
mod curves;
mod custom;
mod ducks;
mod effects;
mod graph;
mod host;
mod insert;
mod meters;
mod pairs;
mod slot;

pub use custom::{BusEffect, EffectSetup, Effects};
pub use graph::{Controls, Graph, GraphError};
pub use meters::{Meter, Meters};
pub use pairs::KiraEffect;
