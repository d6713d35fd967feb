//! What a long stream costs. It has a binary of its own because it counts every allocation in the process.

use std::io::{Seek, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cuewire_assets::source::{DiskFiles, FileSource};
use cuewire_assets::{audio, stream};
use cuewire_dsp::LoopRegion;
use cuewire_model::Capacities;
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// The most that is in use at once while a file is opened and played across its loop's seam.
fn peak_bytes(path: &Path) -> usize {
    let (_streaming, mut feed) = stream::start(&Capacities::default(), false);
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let pcm = audio::load(&(Arc::new(DiskFiles) as Arc<dyn FileSource>), path, true).unwrap().pcm;
    assert!(pcm.frames >= 3600 * u64::from(pcm.rate.0));
    let looping = Some(LoopRegion { start: 0, end: pcm.frames });
    let deadline = Instant::now() + Duration::from_secs(60);
    for first in (pcm.frames as i64 - 500_000..).step_by(128).take(8000) {
        feed.begin_cell();
        while !feed.prepare(&pcm, looping, first, 160) {
            assert!(Instant::now() < deadline);
            std::thread::sleep(Duration::from_millis(1));
            feed.begin_cell();
        }
    }
    HEAP.peak_usage() - before
}

/// `CUEWIRE_LONG_FILES` lists further files to measure, as `PATH` does folders.
#[test]
fn an_hour_of_stereo_costs_under_two_megabytes() {
    let mut wav = tempfile::NamedTempFile::new().unwrap();
    let format = [16, 1 | 2 << 16, 48_000, 48_000 * 4, 4 | 16 << 16].map(u32::to_le_bytes);
    wav.write_all(&[&b"RIFF\0\0\0\0WAVEfmt "[..], format.as_flattened(), b"data\xff\xff\xff\xff"].concat())
        .unwrap();
    let header = wav.stream_position().unwrap();
    wav.as_file().set_len(header + 3600 * 48_000 * 4).unwrap();
    let more = std::env::var_os("CUEWIRE_LONG_FILES");
    for path in more.iter().flat_map(std::env::split_paths).chain([wav.path().to_owned()]) {
        let bytes = peak_bytes(&path);
        println!("{}: {bytes} bytes", path.display());
        assert!(bytes < 2_000_000);
        // The worker frees its decoders as it ends.
        std::thread::sleep(Duration::from_millis(50));
    }
}
