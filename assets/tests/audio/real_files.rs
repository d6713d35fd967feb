//! Files from real games and tools, which are not in the repository.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuewire_assets::audio::{self, AudioError, Loaded};
use cuewire_assets::source::{DiskFiles, FileSource};
use cuewire_dsp::LoopRegion;
use symphonia_core::checksum::Md5;
use symphonia_core::io::Monitor;

use crate::support::*;

fn shared(name: &str) -> PathBuf {
    let top = std::env::var_os("CUEWIRE_REAL_FILES").expect("CUEWIRE_REAL_FILES names no folder");
    let folder = Path::new(&top).join(name);
    assert!(folder.is_dir(), "{} is absent", folder.display());
    folder
}

fn open(path: &Path, stream: bool) -> Result<Loaded, AudioError> {
    audio::load(&(Arc::new(DiskFiles) as Arc<dyn FileSource>), path, stream)
}

#[test]
#[ignore = "needs `corpus` in the folder that CUEWIRE_REAL_FILES names"]
fn the_corpus_has_its_listed_lengths_and_checksums_loaded_and_streamed() {
    let folder = shared("corpus");
    for line in std::fs::read_to_string(folder.join("MANIFEST.tsv")).unwrap().lines().skip(1) {
        let fields: Vec<&str> = line.split('\t').collect();
        let path = folder.join(fields[0]);
        let [loaded, streamed] = [false, true].map(|stream| open(&path, stream).unwrap());
        for Loaded { pcm, warnings, hash, .. } in [&loaded, &streamed] {
            assert_eq!(
                [pcm.rate.0.to_string(), pcm.speakers.count().to_string(), pcm.frames.to_string()],
                fields[1..4]
            );
            assert!(warnings.is_empty() && *hash == loaded.hash, "{line}: {warnings:?}");
        }
        let planes: Vec<_> =
            (0..loaded.pcm.speakers.count()).map(|index| channel(&loaded.pcm, index)).collect();
        assert!(planes[planes.len() - 1] == channel(&streamed.pcm, planes.len() - 1), "{line}");
        if !fields[4].is_empty() {
            let info = std::fs::read(&path).unwrap();
            let bits = usize::from((info[20] & 1) << 4 | info[21] >> 4) + 1;
            let mut md5 = Md5::default();
            for frame in 0..planes[0].len() {
                for plane in &planes {
                    let sample = (plane[frame] * (1 << (bits - 1)) as f32) as i32;
                    md5.process_buf_bytes(&sample.to_le_bytes()[..bits.div_ceil(8)]);
                }
            }
            assert_eq!(format!("{:032x}", u128::from_be_bytes(md5.md5())), fields[4], "{line}");
        }
    }
}

#[test]
#[ignore = "needs `odd-files` in the folder that CUEWIRE_REAL_FILES names"]
fn the_odd_files_give_their_right_results() {
    let folder = shared("odd-files");
    for stream in [false, true] {
        let get = |name: &str| open(&folder.join(name), stream).unwrap();
        let samples = |name: &str| channel(&get(name).pcm, 0);
        for (name, frames) in [
            ("one-page.ogg", 1000),
            ("really-ogg.WAV", 1000),
            ("riff-size-short.wav", 4400),
            ("smpl-loop.wav", 4400),
            ("one-frame.wav", 1),
        ] {
            assert_eq!((get(name).pcm.frames, get(name).warnings), (frames, vec![]), "{name}");
        }
        for name in ["tone.mp3", "tone.m4a", "piped.wav", "rf64.wav"] {
            assert!(
                rms_error(&samples(name), &samples("tone.wav")) < 0.02 && get(name).warnings.is_empty(),
                "{name}"
            );
        }
        let tone: Vec<f32> =
            (0..24_000).map(|n| 0.5 * (n as f32 * 441.0 / 48_000.0 * std::f32::consts::TAU).sin()).collect();
        assert!(rms_error(&samples("tone.opus"), &tone) < 0.015);
        assert!(get("tone-no-lame-tag.mp3").loop_warning.unwrap().contains("LAME"));
        assert_eq!(samples("long-fmt.wav"), [0.0, 0.5, -0.5, 0.25]);
        assert_eq!(get("smpl-loop.wav").loop_region, Some(LoopRegion { start: 100, end: 200 }));
        assert_eq!(get("smpl-past-end.wav").loop_region.unwrap().end, 4400);
        assert_warns(&get("smpl-past-end.wav"), "past its");
        assert_eq!(get("loop-tags.ogg").loop_region, Some(LoopRegion { start: 1000, end: 3000 }));
        let surround = get("surround.ogg").pcm;
        for (index, hz) in [300.0, 500.0, 700.0, 60.0, 1100.0, 1300.0].into_iter().enumerate() {
            assert!(level_at(&channel(&surround, index), hz, surround.rate.0) > 0.1, "channel {index}");
        }
        assert!(samples("not-finite.wav").iter().all(|sample| sample.is_finite()));
        assert_warns(&get("not-finite.wav"), "NaN");
        for (name, cause) in [("empty.wav", "no audio"), ("lfs-pointer.ogg", "Git LFS")] {
            let message = open(&folder.join(name), stream).unwrap_err().to_string();
            assert!(message.contains(name) && message.contains(cause), "{message}");
        }
    }
}
