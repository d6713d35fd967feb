//! Sound files in memory, on a disk that can be stalled.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use cuewire::{Bank, FileSource, MemoryFiles, OpenFile};

/// A 16-bit stereo WAV at 44.1 kHz in which no stretch is like another.
pub fn wav(frames: u32, variant: u32) -> Vec<u8> {
    let fields = [16, 1 | 2 << 16, 44_100, 44_100 * 4, 4 | 16 << 16].map(u32::to_le_bytes);
    let mut bytes =
        [&b"RIFF\0\0\0\0WAVEfmt "[..], fields.as_flattened(), b"data", &(frames * 4).to_le_bytes()].concat();
    for index in 0..2 * frames {
        let frame = f64::from(index / 2);
        let phase = frame * (0.03 * f64::from(variant + index % 2) + frame * 1e-7);
        bytes.extend(((phase.sin() * 12_000.0) as i16).to_le_bytes());
    }
    bytes
}

/// Reads wait while the gate is held.
#[derive(Clone)]
pub struct Disk {
    files: MemoryFiles,
    pub gate: Arc<Mutex<()>>,
}

impl Disk {
    pub fn new(files: MemoryFiles) -> Self {
        Self { files, gate: Arc::default() }
    }

    pub fn bank(&self, text: &str) -> Bank {
        Bank::builder().source(self.clone()).text("bank.toml", text).build().unwrap()
    }
}

struct GatedFile(Box<dyn OpenFile>, Arc<Mutex<()>>);

impl FileSource for Disk {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        Ok(Box::new(GatedFile(self.files.open(path)?, self.gate.clone())))
    }
}

impl Read for GatedFile {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        drop(self.1.lock());
        self.0.read(out)
    }
}

impl Seek for GatedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[track_caller]
pub fn wait_for(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}
