//! Sessions, judged by what each simulated peer's device plays.

#![cfg(feature = "net")]

mod convergence;
mod emitters;
mod history;
mod interest;
mod loops;
mod migration;
mod misbehaviour;
mod polled;
mod posts;
mod prediction;
mod races;
mod recovery;
mod rig;
mod rogue;
mod rollback;
mod scheduling;
mod sockets;
mod speech;
mod state;
mod stepped;
#[path = "../support/mod.rs"]
pub mod support;
mod trust;
mod upsets;
mod versions;
mod voice_chat;
