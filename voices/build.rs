//! Hashes the sources of this crate and of the model. A checkpoint of the player is read only by the code that wrote it, and this way
//! nobody has to remember to raise a version.

use std::path::Path;
use std::{env, fs, io};

fn add_folder(folder: &Path, hash: &mut u64) -> io::Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            add_folder(&path, hash)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            add(&fs::read(&path)?, hash);
        }
    }
    Ok(())
}

/// FNV-1a, whatever the line endings of the checkout.
fn add(bytes: &[u8], hash: &mut u64) {
    for &byte in bytes.iter().filter(|&&byte| byte != b'\r') {
        *hash = (*hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    }
}

fn main() -> io::Result<()> {
    let mut hash = 0xcbf2_9ce4_8422_2325;
    add(env!("CARGO_PKG_VERSION").as_bytes(), &mut hash);
    // A packaged crate has no model beside it, and pins one by its version.
    for folder in ["src", "../model/src"].map(Path::new).into_iter().filter(|folder| folder.is_dir()) {
        add_folder(folder, &mut hash)?;
        println!("cargo::rerun-if-changed={}", folder.display());
    }
    println!("cargo::rustc-env=CUEWIRE_PLAYER_LAYOUT={hash:016x}");
    Ok(())
}
