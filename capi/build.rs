//! Names the shared library. The name has no version, since the interface only ever grows, and since Android and
//! Unity load no other kind.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux" | "android") => println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libcuewire_c.so"),
        Ok("macos" | "ios") => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libcuewire_c.dylib")
        }
        _ => {}
    }
    println!("cargo::rerun-if-changed=build.rs");
}
