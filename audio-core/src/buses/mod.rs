//! The tree of buses: their buffers, effects and meters.
