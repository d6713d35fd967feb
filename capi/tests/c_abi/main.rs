//! The C interface, as C and Python programs use it.

#[cfg(unix)]
mod effects;
mod header;
#[path = "../../../cuewire/tests/transports/netcode.rs"]
mod netcode;
#[macro_use]
#[path = "../../../cuewire/tests/transports/suite.rs"]
mod suite;
mod mailbox;
#[cfg(unix)]
mod parity;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod toolchain;

use std::path::{Path, PathBuf};

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn committed_header() -> String {
    std::fs::read_to_string(in_crate("include/cuewire.h")).unwrap().replace("\r\n", "\n")
}
