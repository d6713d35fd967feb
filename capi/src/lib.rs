//! The C interface to Cuewire. `include/cuewire.h` is generated from these files, in this order,
//! which the blank lines below keep rustfmt from sorting.
//!
//! A function has the name of the Rust method that it calls. Its `unsafe` blocks all rest on one thing: that its
//! caller keeps the rule on pointers at the top of the header.

#![expect(unsafe_code, reason = "this is the C ABI")]

mod border;

mod bank;

mod files;

mod create;

mod effect;

mod render;

mod post;

mod plays;

mod values;

mod timing;

mod meshes;
mod mix;

mod space;

mod rooms;

mod live;

mod osc;

mod transport;

// Public for the conformance suite, which stands in for the session.
#[doc(hidden)]
pub mod mailbox;

mod hooks;

mod session;

mod peers;

mod rollback;

mod replay;

mod notice;

mod status;
