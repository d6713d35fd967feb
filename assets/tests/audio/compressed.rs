//! FLAC and the lossy codecs: exact length, no shift, and channels by label.

use std::f64::consts::TAU;

use cuewire_dsp::{Samples, Speakers};

use crate::support::*;

/// A shift of one frame would make the error at least 0.06.
const ALIGNED: f32 = 0.02;

fn assert_round_trip(source: &[u8], command: &str, tolerance: f32) {
    let (original, loaded) = (load(source).pcm, load(&convert(source, command)));
    assert_eq!((loaded.pcm.rate, loaded.pcm.frames), (original.rate, original.frames), "{command}");
    for index in 0..original.speakers.count() {
        let error = rms_error(&channel(&loaded.pcm, index), &channel(&original, index));
        assert!(error <= tolerance, "{command}: {error}");
    }
    assert_eq!((loaded.warnings, loaded.loop_warning), (vec![], None), "{command}");
}

#[test]
fn flac_is_lossless_in_either_container_and_from_a_pipe() {
    let source = sweep(44_100, 2, 20_001);
    let piped = "tail -c +45 in.wav | flac -s --force-raw-format --endian=little --sign=signed --channels=2 --bps=16 --sample-rate=44100 -c - | cat > out";
    for command in
        [FLAC, "flac -s -b 1000 in.wav -o out", "flac -s --ogg --serial-number=1 in.wav -o out", piped]
    {
        assert_round_trip(&source, command, 0.0);
    }
    assert!(matches!(load(&convert(&source, FLAC)).pcm.samples, Samples::I16(_)));
}

#[test]
fn lossy_files_have_their_exact_length_and_no_shift() {
    for frames in [1000, 30_011] {
        for command in [VORBIS, MP3, OPUS, M4A] {
            assert_round_trip(
                &sweep(48_000, 2, frames),
                command,
                if frames == 1000 { 2.5 * ALIGNED } else { ALIGNED },
            );
        }
    }
    assert_round_trip(
        &sweep(22_050, 1, 9001),
        "lame --quiet -p -b 64 --tt title --add-id3v2 in.wav out",
        ALIGNED,
    );
    assert_round_trip(&sweep(8000, 1, 9001), VORBIS, ALIGNED);
    assert_round_trip(
        &sweep(44_100, 2, 50_001),
        "ffmpeg -v error -i in.wav -c:a libvorbis -fflags +bitexact -f ogg out",
        ALIGNED,
    );
    assert_round_trip(
        &sweep(44_100, 2, 9001),
        "ffmpeg -v error -i in.wav -c:a libmp3lame -f mp3 out",
        ALIGNED,
    );
}

#[test]
fn opus_matches_libopus_across_the_restarts_of_its_decoder() {
    // The speech coder's fixed-point filters keep a trace of where they started.
    for (options, tolerance) in [("--bitrate 96", 2e-5), ("--bitrate 12 --speech --framesize 40", 5e-3)] {
        let file =
            convert(&sweep(48_000, 1, 150_000), &format!("opusenc --quiet --serial 1 {options} in.wav out"));
        let expected =
            channel(&load(&convert(&file, "opusdec --quiet --float --force-wav in.wav out")).pcm, 0);
        let decoded = channel(&load(&file).pcm, 0);
        let worst = decoded.iter().zip(&expected).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        assert!(decoded.len() == 150_000 && worst < tolerance, "{options}: {worst}");
    }
}

#[test]
fn files_with_no_record_of_their_padding_play_and_warn_of_a_gap_in_a_loop() {
    let source = sweep(44_100, 1, 10_000);
    for (command, cure) in [
        ("lame --quiet -t in.wav out", "LAME"),
        ("ffmpeg -v error -i in.wav -f adts out", "M4A"),
        ("ffmpeg -v error -i in.wav -movflags empty_moov -frag_duration 50000 -f mp4 out", "Vorbis"),
    ] {
        let loaded = load(&convert(&source, command));
        assert!((11_000..13_000).contains(&loaded.pcm.frames), "{command}: {}", loaded.pcm.frames);
        assert!(channel(&loaded.pcm, 0)[10_000..10_500].iter().any(|&sample| sample > 0.4));
        assert!(loaded.warnings.is_empty() && loaded.loop_warning.unwrap().contains(cure), "{command}");
    }
}

#[test]
fn the_gap_that_itunes_records_is_trimmed() {
    let source = sweep(44_100, 1, 10_000);
    let text = b"\0engiTunSMPB\0 00000000 00000240 000003B0 0000000000002710";
    let frame = [&b"COMM\0\0\0"[..], &[text.len() as u8, 0, 0], text].concat();
    let tag = [&b"ID3\x03\0\0\0\0\0"[..], &[frame.len() as u8], &frame].concat();
    let loaded = load(&[tag, convert(&source, "lame --quiet -t -b 192 in.wav out")].concat());
    assert!(rms_error(&channel(&loaded.pcm, 0), &channel(&load(&source).pcm, 0)) < ALIGNED);
}

#[test]
fn surround_channels_come_out_in_order_of_label() {
    let hz = [300.0, 500.0, 700.0, 60.0, 1100.0, 1300.0, 1500.0, 1700.0];
    let aiff = "ffmpeg -v error -i in.wav -f aiff out";
    for (count, mask, commands) in [
        (3, 0x7, &[VORBIS, OPUS][..]),
        (6, 0x3f, &[VORBIS, OPUS, "flac -s --channel-map=none in.wav -o out", aiff]),
        (7, 0x70f, &[VORBIS, OPUS]),
        (8, 0x63f, &[VORBIS, OPUS]),
    ] {
        let sample =
            |index: u32| (f64::from(index / count) * hz[(index % count) as usize] * TAU / 48_000.0).sin();
        let data: Vec<u8> =
            (0..9600 * count).flat_map(|index| ((sample(index) * 8192.0) as i16).to_le_bytes()).collect();
        let subformat = [1, 0x0010_0000, 0xaa00_0080, 0x719b_3800];
        let format =
            [format(0xfffe, count, 48_000, 16), words(&[22 | 16 << 16, mask]), words(&subformat)].concat();
        let source = riff(&[chunk(b"fmt ", &format), chunk(b"data", &data)]);
        for command in commands {
            let pcm = load(&convert(&source, command)).pcm;
            assert_eq!((pcm.speakers, pcm.frames), (Speakers(mask), 9600), "{command}");
            for (index, &hz) in hz[..count as usize].iter().enumerate() {
                assert!(
                    level_at(&channel(&pcm, index), hz, 48_000) > 0.2,
                    "{command}: channel {index} of {count}"
                );
            }
        }
    }
}

#[test]
fn coupled_surround_vorbis_matches_ffmpeg_loaded_and_streamed() {
    let encode = "sox -R in.wav six.wav remix 1 2 1v0.5 2v0.3 1v-0.4,2v0.4 2v-0.7 && oggenc -Q -s 1 -q 2 six.wav -o out";
    let file = convert(&bursts(40_000), encode);
    let (loaded, expected) = (
        load(&file).pcm,
        load(&convert(&file, "ffmpeg -v error -f ogg -i in.wav -c:a pcm_f32le -f wav out")).pcm,
    );
    for index in 0..6 {
        assert!(
            rms_error(&channel(&loaded, index)[..39_000], &channel(&expected, index)[..39_000]) < 1e-6,
            "channel {index}"
        );
    }
    let (pcm, loaded) = (streamed(&file), channel(&loaded, 0));
    for first in (16_384..39_000).step_by(4096) {
        assert!(pull(&mut *offline_feed(), &pcm, None, first as u64, 900).unwrap() == loaded[first..][..900]);
    }
}

#[test]
fn vorbis_from_another_encoder_matches_libvorbis() {
    let file = convert(
        &bursts(40_000),
        "ffmpeg -v error -i in.wav -c:a vorbis -strict -2 -fflags +bitexact -f ogg out",
    );
    let (loaded, expected) = (load(&file).pcm, load(&convert(&file, "oggdec -Q in.wav -o out")).pcm);
    assert!(rms_error(&channel(&loaded, 1), &channel(&expected, 1)) < 2e-5);
}

#[test]
fn the_sound_is_found_among_other_streams() {
    let source = sweep(44_100, 1, 30_000);
    for options in
        ["-c:v libtheora -c:a libvorbis -fflags +bitexact -f ogg", "-c:v mpeg4 -c:a aac -b:a 192k -f mp4"]
    {
        let command = format!("ffmpeg -v error -f lavfi -i color=s=16x16:d=0.7 -i in.wav {options} out");
        assert_round_trip(&source, &command, ALIGNED);
    }
}
