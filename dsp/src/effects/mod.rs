//! Effects of our own: reverb and limiter.
