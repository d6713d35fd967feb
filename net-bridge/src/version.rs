//! The versions of the protocol.

/// The newest version of the protocol. A connection speaks the lower of its two ends'.
pub const VERSION: u16 = 2;
/// The version that every end speaks.
pub const FIRST_VERSION: u16 = 1;
