//! Estimates of the session's clock and the device's.
