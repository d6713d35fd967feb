//! Sessions, judged by what each simulated peer's device plays.

#![cfg(feature = "net")]

mod convergence;
mod emitters;
mod interest;
mod loops;
mod misbehaviour;
mod posts;
mod prediction;
mod rig;
mod rogue;
mod rollback;
mod scheduling;
mod sockets;
mod state;
#[path = "../support/mod.rs"]
pub mod support;
mod trust;
