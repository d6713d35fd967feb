//! Opens a pack as it was compiled, and decodes streams.

#![cfg(target_family = "wasm")]
#![expect(unsafe_code, reason = "this is the module's ABI")]

mod load;
mod streamer;

const HAS_COMPILER: bool = false;
