//! The page is part of the program, so a new file in it calls for a new build.

fn main() {
    println!("cargo::rerun-if-changed=page");
}
