//! The C interface, as C and Python programs use it.

mod header;
mod parity;
#[cfg(unix)]
mod programs;

use std::path::{Path, PathBuf};

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn committed_header() -> String {
    std::fs::read_to_string(in_crate("include/cuewire.h")).unwrap().replace("\r\n", "\n")
}
