//! The linker pads every index and address to five bytes unless it is told not to.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm") {
        println!("cargo::rustc-link-arg=--compress-relocations");
        println!("cargo::rustc-link-arg=--strip-debug");
    }
}
