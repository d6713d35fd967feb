//! Cuewire in a browser. It runs in three places that share no memory: the audio worklet plays, a worker loads each
//! bank, and another decodes streams. `../src/module.ts` is the other side of each function.

#![cfg(target_family = "wasm")]
#![expect(unsafe_code, reason = "this is the module's ABI")]

#[cfg(feature = "player")]
mod calls;
#[cfg(feature = "loader")]
mod loader;
#[allow(dead_code, reason = "each module needs a part")]
mod page;
#[cfg(feature = "player")]
mod player;
#[cfg(feature = "scenes")]
mod scenes;
#[cfg(feature = "player")]
mod session;
#[cfg(feature = "loader")]
mod streamer;
