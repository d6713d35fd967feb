//! The C interface to Cuewire.
