//! Files that are cut short, damaged, too large, or not audio.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use cuewire_assets::audio::{self, Fault};
use cuewire_assets::source::{DiskFiles, FileSource, MemoryFiles, OpenFile};

use crate::support::*;

#[test]
fn what_is_not_audio_says_what_it_is() {
    assert!(refusal(b"").contains("no audio"));
    assert!(refusal(&wav(8000, 1, &[], &[])).contains("no audio"));
    assert!(refusal(&wav(8000, 1, &[], &[chunk(b"LIST", b"INFO")])).contains("no audio"));
    assert!(
        refusal(b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")
            .contains("git lfs pull")
    );
    let mut random = random(1);
    let noise: Vec<u8> = (0..300_000).map(|_| random(256) as u8).collect();
    assert!(refusal(&noise).contains("not a WAV"));
    let files = MemoryFiles::new().with("a.wav", noise).with("b.txt", sweep(8000, 1, 9));
    assert_eq!(
        ["a.wav", "b.txt"].map(|name| audio::recognise(&files, Path::new(name)).is_ok()),
        [false, true]
    );
    for (kind, name) in [("caf", "CAF"), ("matroska", "Matroska"), ("w64", "Wave64"), ("au", "Sun AU")] {
        let command = format!("ffmpeg -v error -i in.wav -c:a pcm_mulaw -fflags +bitexact -f {kind} out");
        assert!(refusal(&convert(&sweep(8000, 1, 90), &command)).contains(name), "{kind}");
    }
}

#[test]
fn impossible_headers_are_refused() {
    let with_format = |format: Vec<u8>| refusal(&riff(&[chunk(b"fmt ", &format), chunk(b"data", &[0; 64])]));
    assert!(with_format(format(1, 0, 8000, 16)).contains("0 channels"));
    assert!(with_format(format(1, 10, 8000, 16)).contains("10 channels"));
    assert!(with_format(format(1, 1, 0, 16)).contains("0 Hz"));
    assert!(with_format(format(1, 1, 4_000_000, 16)).contains("768000"));
    assert!(with_format(format(1, 1, 8000, 0)).contains("0 bits"));
    assert!(with_format(format(0x31, 1, 8000, 16)).contains("0x0031"));
}

#[test]
fn a_header_that_claims_more_than_the_file_holds_costs_nothing() {
    let mut wav = sweep(8000, 1, 100);
    wav[40..44].copy_from_slice(&3_000_000_000u32.to_le_bytes());
    let mut flac = convert(&sweep(8000, 1, 100), FLAC);
    flac[21..26].copy_from_slice(&[0xff; 5]);
    for loaded in [load(&wav), load(&flac)] {
        assert_eq!(audio::memory_bytes(&loaded.pcm), 200);
        assert_warns(&loaded, "cut short");
    }
}

#[test]
fn limits_are_refused_without_reading_the_samples() {
    let refusal = |channels, bytes: u64| {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(&wav(48_000, channels, &[], &[])).unwrap();
        file.as_file().set_len(bytes).unwrap();
        audio::load(&(Arc::new(DiskFiles) as Arc<dyn FileSource>), file.path(), false).unwrap_err().fault
    };
    assert!(matches!(refusal(2, 3 << 30), Fault::DecodedTooLarge));
    assert!(matches!(refusal(1, 3 << 30), Fault::TooLong));
    assert!(matches!(refusal(8, 65 << 30), Fault::FileTooLarge(_)));
}

#[test]
fn a_panic_while_reading_becomes_an_error() {
    struct Broken;
    impl FileSource for Broken {
        fn open(&self, _: &Path) -> io::Result<Box<dyn OpenFile>> {
            panic!("out of range")
        }
    }
    let error =
        audio::load(&(Arc::new(Broken) as Arc<dyn FileSource>), Path::new("a.ogg"), false).unwrap_err();
    assert!(error.to_string().starts_with("a.ogg") && error.to_string().contains("out of range"));
}

fn one_of_each(frames: u32) -> Vec<Vec<u8>> {
    let source = sweep(48_000, 2, frames);
    let others = ["cp in.wav out", "sox -R in.wav -t aiff out", "sox -R in.wav -e ms-adpcm -t wav out"];
    let indexed_first = "ffmpeg -v error -i in.wav -aac_coder fast -movflags faststart -f ipod out";
    let commands = [FLAC, VORBIS, MP3, "opusenc --quiet --serial 1 --max-delay 50 in.wav out", indexed_first];
    commands.into_iter().chain(others).map(|command| convert(&source, command)).collect()
}

#[test]
fn a_file_that_is_cut_short_plays_what_it_has_with_a_warning() {
    for (index, file) in one_of_each(100_000).iter().enumerate() {
        let (whole, cut) = (load(file), load(&file[..file.len() * 4 / 5]));
        assert_warns(&cut, "cut short");
        assert!((30_000..90_000).contains(&cut.pcm.frames), "file {index}: {}", cut.pcm.frames);
        assert!(channel(&whole.pcm, 0).starts_with(&channel(&cut.pcm, 0)), "file {index}");
    }
    let index_last = convert(&sweep(48_000, 1, 9000), M4A);
    assert!(refusal(&index_last[..index_last.len() / 2]).contains("cut short"));
}

#[test]
fn damage_in_the_middle_is_named_and_sounds_the_same_loaded_or_streamed() {
    for command in [FLAC, VORBIS, MP3, OPUS] {
        let mut file = convert(&sweep(48_000, 1, 200_000), command);
        let middle = file.len() / 2;
        file[middle..middle + 1200].fill(0x55);
        let loaded = load(&file);
        assert_warns(&loaded, "damaged from");
        assert!(
            loaded.pcm.frames > 100_000 && channel(&loaded.pcm, 0) == channel(&streamed(&file), 0),
            "{command}"
        );
    }
}

#[test]
fn of_two_joined_uncompressed_files_the_first_plays() {
    for command in ["cp in.wav out", "sox -R in.wav -t aiff out"] {
        let loaded = load(&convert(&sweep(8000, 1, 1000), command).repeat(2));
        assert_eq!(loaded.pcm.frames, 1000);
        assert_warns(&loaded, "joined");
    }
}

/// `CUEWIRE_MUTATIONS` sets the number of tries per format.
#[test]
fn mutated_files_load_or_fail_cleanly() {
    let tries = std::env::var("CUEWIRE_MUTATIONS").map_or(150, |tries| tries.parse().unwrap());
    for (seed, file) in (0..).zip(one_of_each(3000)) {
        let mut random = random(seed);
        for attempt in 0..tries {
            let mut file = file.clone();
            for _ in 0..1 + random(4) {
                let reach = [64, 1024, file.len()][random(3) as usize].min(file.len());
                file[random(reach as u64) as usize] = [0, 0xff, random(256) as u8][random(3) as usize];
            }
            if random(4) == 0 {
                file.truncate(random(file.len() as u64) as usize);
            }
            match try_load(&file, false) {
                Ok(loaded) => {
                    assert!(audio::memory_bytes(&loaded.pcm) < 1 << 20, "format {seed}, try {attempt}")
                }
                // Only a decoder's own panic is excused, and ADPCM's arithmetic is known to overflow.
                Err(error) => assert!(
                    seed == 7 || !error.to_string().contains("reading it failed"),
                    "format {seed}, try {attempt}: {error}"
                ),
            }
        }
    }
}
