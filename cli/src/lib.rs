//! The cuewire program: daemon, relay and tools.
