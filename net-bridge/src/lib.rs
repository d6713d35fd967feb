//! Sessions: the wire format, its rules, clocks and transports.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

pub mod clock;
pub mod secure;
pub mod transport;
