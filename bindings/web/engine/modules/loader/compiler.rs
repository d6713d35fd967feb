//! Loads any bank. A page fetches this only if it has to.

#![cfg(target_family = "wasm")]
#![expect(unsafe_code, reason = "this is the module's ABI")]

mod load;

const HAS_COMPILER: bool = true;
