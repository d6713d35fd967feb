//! A real-time sound server for multiplayer games.
