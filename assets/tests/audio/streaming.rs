//! A stream gives the samples of the loaded clip, from anywhere.

use cuewire_assets::stream;
use cuewire_dsp::LoopRegion;
use cuewire_model::Capacities;

use crate::support::*;

#[test]
fn a_stream_started_anywhere_has_the_loaded_clips_samples() {
    let source = bursts(160_000);
    for (command, starts) in [
        ("cp in.wav out", 100),
        ("sox -R in.wav -e ima-adpcm -t wav out", 100),
        (FLAC, 100),
        (VORBIS, 100),
        (MP3, 100),
        ("lame --quiet -b 32 --resample 48 in.wav out", 30),
        ("lame --quiet -b 8 -m s --resample 24 in.wav out", 10),
        (OPUS, 8),
        (M4A, 20),
    ] {
        let file = convert(&source, command);
        let (expected, pcm) = (channel(&load(&file).pcm, 0), streamed(&file));
        let mut random = random(3);
        let last = pcm.frames - 300;
        for first in (0..starts).map(|_| random(last)).chain([last, last.min(131_000)]) {
            let pulled = pull(&mut *offline_feed(), &pcm, None, first, 300).unwrap();
            assert!(pulled == expected[first as usize..][..300], "{command}, from {first}");
        }
        assert!(channel(&pcm, 0) == expected, "{command}");
    }
}

#[test]
fn a_damaged_stream_started_anywhere_has_the_loaded_clips_samples() {
    let source = bursts(100_000);
    let small_pages =
        "ffmpeg -v error -i in.wav -c:a libvorbis -page_duration 30000 -fflags +bitexact -f ogg out";
    let opus = "opusenc --quiet --serial 1 --max-delay 40 in.wav out";
    for command in [FLAC, small_pages, MP3, "lame --quiet -b 48 --resample 48 in.wav out", opus, M4A] {
        let whole = convert(&source, command);
        for (seed, spacing) in [(0, 1), (1, 7), (2, 40), (3, 150), (4, 900), (5, 2500)] {
            let (mut file, mut random) = (whole.clone(), random(seed));
            // Headers are spared where they can be told, since only then does a decoder see the damage.
            for at in (whole.len() * 2 / 5..whole.len() * 4 / 5).step_by(spacing) {
                if !whole[at - 3..at + 2].windows(2).any(|pair| pair == [0xff, 0xfb]) {
                    file[at] = random(256) as u8;
                }
            }
            let (expected, pcm) = (channel(&load(&file).pcm, 0), streamed(&file));
            for first in (16_384..expected.len() - 4096).step_by(8192) {
                let pulled = pull(&mut *offline_feed(), &pcm, None, first as u64, 2400).unwrap();
                assert!(pulled == expected[first..][..2400], "{command}, seed {seed}, from {first}");
            }
        }
    }
}

#[test]
fn damage_does_not_stop_an_offline_render() {
    let mut file = convert(&bursts(60_000), M4A);
    let middle = file.len() / 2;
    file[middle..middle + 3000].fill(0xff);
    let (streaming, mut feed) = stream::start(&Capacities::default(), true);
    let heard = pull(&mut *feed, &streamed(&file), None, 20_000, 30_000).unwrap();
    assert!(heard.windows(2048).any(|run| run.iter().all(|&sample| sample == 0.0)));
    assert!(heard == channel(&load(&file).pcm, 0)[20_000..50_000]);
    assert_eq!(streaming.next_fault(), None);
}

#[test]
fn any_window_of_a_looped_signal_is_covered() {
    let file = bursts(60_000);
    let (expected, pcm) = (channel(&load(&file).pcm, 0), streamed(&file));
    let mut random = random(5);
    for _ in 0..200 {
        let start = random(59_999);
        let longest = [3, 5000, 60_000][random(3) as usize].min(60_000 - start);
        let looping = Some(LoopRegion { start, end: start + 1 + random(longest) });
        let (first, count) = (random(200_000), 1 + random(2400));
        let wanted: Vec<f32> =
            (first..first + count).map(|frame| expected[wrap(frame, looping) as usize]).collect();
        let pulled = pull(&mut *offline_feed(), &pcm, looping, first, count as usize);
        assert!(pulled == Some(wanted), "{looping:?} from {first}");
    }
}

#[test]
fn streams_beyond_the_capacity_are_silent_and_counted() {
    let mut capacities = Capacities::default();
    capacities.streams = 2;
    let (streaming, mut feed) = stream::start(&capacities, true);
    let pcm = streamed(&bursts(60_000));
    for cell in 1..=3 {
        feed.begin_cell();
        assert_eq!(
            [0, 20_000, 40_000].map(|first| feed.prepare(&pcm, None, first, 128)),
            [true, true, false]
        );
        assert_eq!(streaming.underruns(), cell);
    }
}
