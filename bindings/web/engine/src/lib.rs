//! The border with JavaScript, which each of the modules has. A function takes its bytes from one buffer, and gives its
//! results to `emit`. `../src/module.ts` is the other side.

#![allow(missing_docs)]
#![cfg(target_family = "wasm")]
#![expect(unsafe_code, reason = "this is the module's ABI")]

use std::cell::Cell;
use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use cuewire_assets::source::{FileSource, OpenFile};
use serde::Serialize;

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// What is being emitted. `module.ts` lists the same.
#[derive(Clone, Copy)]
pub enum Output {
    Failure,
    Json,
    Part,
    File,
    Orders,
    Page,
    Connect,
    Reliable,
    Unreliable,
    Disconnect,
    Session,
    Held,
}

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    /// Copies the bytes.
    #[link_name = "emit"]
    fn emit_bytes(kind: u32, number: f64, bytes: *const u8, count: usize);
    /// Puts the file or its error in the input buffer, and gives 0 for the file, 1 if there is none, or 2.
    fn fetch(path: *const u8, count: usize) -> u32;
    /// False if the page has sent too few.
    fn random(bytes: *mut u8, count: usize) -> bool;
}

thread_local! {
    static INPUT: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Makes room for the next function's bytes, or gives null.
#[unsafe(no_mangle)]
extern "C" fn input(count: usize) -> *mut u8 {
    let mut bytes = Vec::new();
    if bytes.try_reserve_exact(count).is_err() {
        return std::ptr::null_mut();
    }
    bytes.resize(count, 0);
    let start = bytes.as_mut_ptr();
    INPUT.set(bytes);
    start
}

#[unsafe(no_mangle)]
extern "C" fn report_panics() {
    std::panic::set_hook(Box::new(|panic| emit(Output::Failure, 0.0, panic.to_string().as_bytes())));
}

/// Runs the body of an exported function on its bytes.
pub fn run(body: impl FnOnce(Vec<u8>) -> Outcome) {
    if let Err(error) = body(INPUT.take()) {
        emit(Output::Failure, 0.0, error.to_string().as_bytes());
    }
}

pub fn emit(kind: Output, number: f64, bytes: &[u8]) {
    // SAFETY: the page only reads them, before it returns.
    unsafe { emit_bytes(kind as u32, number, bytes.as_ptr(), bytes.len()) }
}

pub fn emit_json(value: &impl Serialize) -> Outcome {
    emit(Output::Json, 0.0, &serde_json::to_vec(value)?);
    Ok(())
}

/// `getrandom` calls this, since a worklet has no `crypto`.
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(bytes: *mut u8, count: usize) -> Result<(), getrandom::Error> {
    // SAFETY: `getrandom` gives that much room.
    if unsafe { random(bytes, count) } { Ok(()) } else { Err(getrandom::Error::UNEXPECTED) }
}

/// Files by their URLs. Each is fetched once, and only a worker may wait for that.
#[derive(Default)]
pub struct Fetched(Mutex<BTreeMap<PathBuf, Arc<[u8]>>>);

impl FileSource for Fetched {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !files.contains_key(path) {
            let name = path.as_os_str().as_encoded_bytes();
            // SAFETY: the page only reads the name.
            match unsafe { fetch(name.as_ptr(), name.len()) } {
                0 => drop(files.insert(path.into(), INPUT.take().into())),
                1 => return Err(io::Error::new(io::ErrorKind::NotFound, "the server has no such file")),
                _ => return Err(io::Error::other(String::from_utf8_lossy(&INPUT.take()))),
            }
        }
        Ok(Box::new(Cursor::new(Arc::clone(&files[path]))))
    }
}
