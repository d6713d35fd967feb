//! A sound file of any format, streamed and loaded.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use cuewire_assets::source::{FileSource, MemoryFiles};
use cuewire_assets::{audio, stream};
use cuewire_dsp::{Pcm, Samples};

use super::Target;
use super::game::{self, chunk, words};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "sound", run, seeds };

/// A small file can rightly hold hours of silence, which is only streamed.
const MOST_LOADED_FRAMES: u64 = 100_000;

fn run(input: &[u8]) -> bool {
    let path = Path::new("sound");
    let source: Arc<dyn FileSource> = Arc::new(MemoryFiles::new().with(path, with_ogg_checksums(input)));
    let Ok(streamed) = audio::load(&source, path, true) else { return false };
    let frames = streamed.pcm.frames;
    assert!(streamed.loop_region.is_none_or(|region| region.start < region.end && region.end <= frames));
    assert!(streamed.markers.iter().all(|marker| marker.frame <= frames));
    look_at(&streamed.pcm);
    if matches!(streamed.pcm.samples, Samples::External(_))
        && frames <= MOST_LOADED_FRAMES
        && let Ok(loaded) = audio::load(&source, path, false)
    {
        assert_eq!((loaded.pcm.frames, loaded.hash), (frames, streamed.hash));
        look_at(&loaded.pcm);
    }
    true
}

fn look_at(pcm: &Arc<Pcm>) {
    let length = pcm.frames as usize * pcm.speakers.count();
    match &pcm.samples {
        Samples::I16(samples) => assert_eq!(samples.len(), length),
        Samples::F32(samples) => {
            assert_eq!(samples.len(), length);
            game::assert_finite(samples);
        }
        Samples::External(_) => {
            let (mut feed, mut last) = (stream::start(&game::capacities(), true).1, [0.0]);
            feed.begin_cell();
            if feed.prepare(pcm, None, pcm.frames as i64 - 1, 1) {
                feed.read(pcm, 0, pcm.frames - 1, &mut last);
            }
            game::assert_finite(&last);
        }
    }
}

/// Without this no mutation of an Ogg page would be read.
fn with_ogg_checksums(input: &[u8]) -> Vec<u8> {
    let mut file = input.to_vec();
    let mut rest = &mut file[..];
    while rest.starts_with(b"OggS")
        && let Some(segments) = rest.get(26).and_then(|&count| rest.get(27..27 + usize::from(count)))
        && let length = 27 + segments.iter().map(|&bytes| 1 + usize::from(bytes)).sum::<usize>()
        && let Some(page) = rest.split_off_mut(..length)
    {
        page[22..26].fill(0);
        let shift = |crc: u32, _| (crc << 1) ^ ((crc >> 31) * 0x04c1_1db7);
        let crc = page.iter().fold(0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte) << 24, shift));
        page[22..26].copy_from_slice(&crc.to_le_bytes());
    }
    file
}

/// Each reads `in.wav` and writes `out`, and needs a package that `./x test` installs.
const ENCODERS: &[&str] = &[
    "sox -R in.wav -c 3 -b 24 -t wav out trim 0 20s",
    "sox -R in.wav -B -e float -t wav out trim 0 20s",
    "sox -R in.wav -e u-law -t wav out trim 0 20s",
    "sox -R in.wav -e ms-adpcm -t wav out",
    "sox -R in.wav -c 2 -e ima-adpcm -t wav out",
    "sox -R in.wav -t aiff out trim 0 20s && printf 'MARK\\0\\0\\0\\22\\0\\2\\0\\1\\0\\0\\0\\2\\0\\0\\0\\2\\0\\0\\0\\7\\0\\0\
     INST\\0\\0\\0\\16\\0\\0\\0\\0\\0\\0\\0\\0\\0\\1\\0\\1\\0\\2' >> out",
    "flac -s --no-padding -b 192 -T LOOPSTART=50 in.wav -o out",
    "flac -s --no-padding --ogg --serial-number=1 in.wav -o out",
    "oggenc -Q -s 1 -c LOOPSTART=0.01 -c LOOPLENGTH=90 -c CHAPTER001=00:00:00.010 in.wav -o out",
    "opusenc --quiet --serial 1 --padding 0 in.wav out",
    "lame --quiet -V 9 --tv TXXX=LOOPSTART=30 --tt name in.wav out",
    "ffmpeg -v error -i in.wav -f ipod out",
    "ffmpeg -v error -i in.wav -movflags empty_moov -frag_duration 50000 -f mp4 out",
    "ffmpeg -v error -i in.wav -f adts out",
    "ffmpeg -v error -i in.wav -t 0.002 -rf64 always -f wav out",
    "ffmpeg -v error -i in.wav -c:a libmp3lame -f wav out",
    "ffmpeg -v error -i in.wav -t 0.02 -ac 2 -c:a adpcm_ima_qt -f aiff out",
];
/// Their files are long enough to be streamed.
pub(super) const LONG_ENCODERS: [&str; 2] =
    ["sox -R -D in.wav -t flac out pad 4", "sox -R -D in.wav -t ogg out pad 4"];

fn seeds() -> Vec<Vec<u8>> {
    let sampler = chunk(b"smpl", &words(&[0, 0, 0, 60, 0, 0, 0, 1, 0, 0, 0, 5, 15, 0, 0]));
    let chunks = game::wav(20, &[sampler, game::marker()].concat());
    ENCODERS.iter().chain(&LONG_ENCODERS).map(|command| encoded(command)).chain([chunks]).collect()
}

pub(super) fn encoded(command: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.wav"), game::wav(700, &[])).unwrap();
    let output = Command::new("sh").args(["-c", command]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "`{command}` failed: {}", String::from_utf8_lossy(&output.stderr));
    std::fs::read(folder.path().join("out")).unwrap()
}
