//! Ramps that each rise from a level of their own, so that a sample tells the clip, the place in it and the gain.

use std::path::Path;

use cuewire::{Layout, WavFormat, WavWriter};

pub const RATE: u32 = 8000;

/// The file, its rate, its frames, and its first and last sample.
const CLIPS: [(&str, u32, usize, f32, f32); 7] = [
    ("a.wav", RATE, 1040, 0.02, 0.1),
    ("b.wav", RATE, 1687, 0.11, 0.2),
    ("c.wav", 11_025, 2800, 0.21, 0.3),
    ("d.wav", RATE, 4000, 0.05, 0.25),
    ("e.wav", RATE, 5903, 0.15, 0.45),
    ("f.wav", 12_000, 13_001, 0.01, 0.4),
    ("long.wav", RATE, 96_000, 0.01, 0.97),
];

/// About a quarter of a second at most.
pub const SHORT: [&str; 3] = ["a.wav", "b.wav", "c.wav"];
pub const MEDIUM: [&str; 3] = ["d.wav", "e.wav", "f.wav"];
/// It outlasts most scenes.
pub const LONG: &str = "long.wav";

pub fn write(folder: &Path) {
    for (name, rate, frames, first, last) in CLIPS {
        let ramp: Vec<f32> =
            (0..frames).map(|frame| first + (last - first) * frame as f32 / frames as f32).collect();
        let mut file = WavWriter::create(folder.join(name), rate, Layout::Mono, WavFormat::Float32).unwrap();
        file.write(&ramp).unwrap();
        file.finish().unwrap();
    }
}
