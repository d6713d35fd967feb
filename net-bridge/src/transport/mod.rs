//! What carries messages between machines.
