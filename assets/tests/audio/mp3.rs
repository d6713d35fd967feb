//! The rarer kinds of MP3, against mpg123.

use crate::support::*;

const PLAIN: &str = "lame --quiet -t -b 128 in.wav out";

fn assert_matches_mpg123(file: &[u8]) {
    let planes = clean(file);
    let layout = if planes.len() == 2 { "--stereo" } else { "--mono" };
    let raw = convert(file, &format!("mpg123 -q -s -e f32 {layout} in.wav > out"));
    let expected =
        clean(&riff(&[chunk(b"fmt ", &format(3, planes.len() as u32, 44_100, 32)), chunk(b"data", &raw)]));
    assert!(expected[0].iter().any(|sample| sample.abs() > 0.05));
    assert_close(&planes, &expected, 1e-6);
}

/// Stereo frames of noise, whose blocks go round long, start, short and stop. The right channel is `lag` blocks on.
fn noise(mid_side: bool, lag: u64, mixed: bool) -> Vec<u8> {
    const QUADS: u64 = 40;
    let mut random = random(2);
    let frame = |frame: u64| {
        let mut bits = Bits::default();
        bits.put(&[(0xfffb90, 24), (if mid_side { 0x60 } else { 0 }, 8), (0, 20)]);
        for index in 0..4 {
            bits.put(&[(8 * QUADS, 12), (0, 9), (186, 8), (0, 4)]);
            match (2 * frame + index / 2 + lag * (index % 2)) % 4 {
                0 => bits.put(&[(0, 23)]),
                kind => bits.put(&[(1, 1), (kind, 2), (mixed.into(), 1), (0, 19)]),
            }
            // The table in which four zeros are four ones, whose signs follow.
            bits.put(&[(1, 3)]);
        }
        (0..4 * QUADS).for_each(|_| bits.put(&[(random(16), 8)]));
        bits.0.resize(8 * 417, false);
        bits.bytes()
    };
    (0..70).flat_map(frame).collect()
}

#[test]
fn joint_stereo_may_have_unlike_blocks() {
    assert_matches_mpg123(&noise(true, 0, false));
    assert_matches_mpg123(&noise(true, 1, false));
}

#[test]
fn blocks_may_be_mixed() {
    assert_matches_mpg123(&noise(false, 0, true));
}

#[test]
fn an_impossible_frame_among_mixed_blocks_is_silent_and_named() {
    let mut file = noise(false, 0, true);
    // The frame claims 4,095 bits for one channel, and holds 3,048.
    file[30 * 417 + 6..][..2].copy_from_slice(&[0x0f, 0xff]);
    let loaded = load(&file);
    assert_warns(&loaded, "damaged from 0.78 s");
    assert!(channel(&loaded.pcm, 0)[30 * 1152..31 * 1152] == [0.0; 1152]);
}

#[test]
fn restarting_the_decoder_leaves_no_trace() {
    for options in ["-b 320", "-V 9", "-b 8 -m m --resample 8", "-p -b 32 --resample 22.05"] {
        assert_matches_mpg123(&convert(&bursts(420_000), &format!("lame --quiet -q 9 {options} in.wav out")));
    }
}

#[test]
fn free_format_plays() {
    for (frames, options) in [(80_000, "-b 100"), (9000, "-b 640"), (10, "-b 100")] {
        let command = format!("lame --quiet --freeformat --resample 44.1 {options} in.wav out");
        let file = convert(&sweep(44_100, 2, frames), &command);
        assert_eq!(clean(&file)[0].len(), frames as usize);
        assert_matches_mpg123(&file);
    }
}

#[test]
fn mono_and_stereo_may_take_turns() {
    let [mono, stereo] = [1, 2].map(|count| convert(&sweep(44_100, count, 40_000), PLAIN));
    let (one, two) = (clean(&mono), clean(&stereo));
    // Where they meet, the end of one rings into the start of the next.
    assert_close(&clean(&[&mono[..], &stereo, &mono].concat()), &in_stereo(&[&one, &two, &one]), 1e-3);
}

#[test]
fn the_tags_between_joined_files_are_no_damage() {
    let [plain, tagged] = [PLAIN, "lame --quiet -t -b 128 --tt title --add-id3v2 in.wav out"]
        .map(|command| convert(&sweep(44_100, 1, 9000), command));
    assert!(clean(&tagged.repeat(2)) == clean(&plain.repeat(2)));
}

#[test]
fn a_part_at_another_rate_is_left_out_and_named() {
    let [first, other] = [44_100, 48_000].map(|rate| convert(&sweep(rate, 1, 9000), PLAIN));
    let loaded = load(&[&first[..], &other, &first].concat());
    assert_warns(&loaded, "its rate changes from 44100 to 48000 Hz");
    assert!(channel(&loaded.pcm, 0) == clean(&first)[0].repeat(2));
}

#[test]
fn a_very_short_file_may_have_trailing_bytes() {
    for command in [MP3, VORBIS, OPUS, FLAC, M4A, "sox -R in.wav -t aiff out", "cp in.wav out"] {
        for frames in [1, 10, 600] {
            let file = convert(&sweep(48_000, 1, frames), command);
            let planes = clean(&file);
            assert_eq!(planes[0].len(), frames as usize, "{command}");
            for trailing in [&[0; 300][..], b"\r\nsome trailing bytes\r\n"] {
                assert!(clean(&[&file, trailing].concat()) == planes, "{command}");
            }
        }
    }
}
