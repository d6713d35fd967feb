//! `cuewire serve`, `send` and `top`, as real processes on sockets and loopback ports of their own.
#![cfg(unix)]

mod clients;
mod lifetime;
mod misbehaving;
mod names;
mod patterns;
mod recording;
mod rig;
mod sessions;
mod timing;
mod tools;
