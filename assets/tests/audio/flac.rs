//! FLAC's widest samples, its checksum, and changes in mid-file.

use crate::support::*;

/// Loud noise whose channels take turns at being alike and opposed, so that the side channel needs its extra bit.
fn wide_source() -> Vec<u8> {
    let mut random = random(11);
    let frame = |index: u32| {
        let left = ((f64::from(index) * 0.01).sin() * 2.1e9) as i32 + random(1 << 20) as i32;
        let right = [-left, left, left / 2][index as usize / 4096 % 3] + random(1 << 8) as i32;
        [left as u32, right as u32]
    };
    let data = words(&(0..24_576).flat_map(frame).collect::<Vec<_>>());
    riff(&[chunk(b"fmt ", &format(1, 2, 44_100, 32)), chunk(b"data", &data)])
}

#[test]
fn stereo_of_32_bits_is_lossless() {
    let source = wide_source();
    for command in [FLAC, "flac -s --ogg --serial-number=1 in.wav -o out"] {
        assert!(clean(&convert(&source, command)) == clean(&source), "{command}");
    }
}

#[test]
fn a_file_that_does_not_match_its_md5_is_refused_loaded_or_streamed() {
    for bits in [8, 16, 24, 32] {
        let mut file =
            convert(&wide_source(), &format!("sox -R in.wav -b {bits} b.wav && flac -s b.wav -o out"));
        let expected = clean(&file);
        file[30] ^= 1;
        for stream in [false, true] {
            assert!(try_load(&file, stream).unwrap_err().to_string().contains("MD5"), "{bits} bits");
        }
        file[26..42].fill(0);
        assert!(clean(&file) == expected, "{bits} bits");
    }
}

#[test]
fn joined_files_play_in_turn() {
    let sources = [sweep(44_100, 1, 100), sweep(44_100, 2, 20_000), sweep(44_100, 2, 30_000)];
    let file: Vec<u8> = sources.iter().flat_map(|source| convert(source, FLAC)).collect();
    let [a, b, c] = sources.map(|source| clean(&source));
    assert!(clean(&file) == in_stereo(&[&a, &b, &c]));
}

#[test]
fn frames_may_change_their_channels_and_bits() {
    let encode = |source: &[u8], options: &str| {
        convert(source, &format!("flac -s --no-padding --no-seektable {options} in.wav -o out"))
    };
    let (mono, stereo) = (sweep(44_100, 1, 8192), wide_source());
    let mut file = encode(&mono, "");
    // It states no length and no sum.
    file[22..42].fill(0);
    file.extend(&encode(&stereo, "")[encode(&stereo, "--until=8192").len()..]);
    let rest: Vec<_> = clean(&stereo).iter().map(|plane| plane[8192..].to_vec()).collect();
    assert!(clean(&file) == in_stereo(&[&clean(&mono), &rest]));
}

#[test]
fn trailing_bytes_cost_no_frame_even_with_no_stated_length() {
    let source = sweep(44_100, 2, 9000);
    let mut file = [&convert(&source, FLAC)[..], b"trailing bytes"].concat();
    assert!(clean(&file) == clean(&source));
    file[22..42].fill(0);
    assert!(clean(&file) == clean(&source));
}
