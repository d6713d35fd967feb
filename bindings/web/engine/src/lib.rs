//! Cuewire in a browser. The page runs this one module in three places that share no memory: the audio worklet plays,
//! a worker loads each bank, and another decodes streams. `../src/module.ts` is the other side of each function.

#![cfg(target_family = "wasm")]
#![expect(unsafe_code, reason = "this is the module's ABI")]

mod calls;
mod loader;
mod page;
mod player;
#[cfg(feature = "scenes")]
mod scenes;
mod session;
mod streamer;
