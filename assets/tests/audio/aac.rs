//! The rarer kinds of AAC and MP4.

use crate::support::*;

fn encode(source: &[u8], options: &str) -> Vec<u8> {
    convert(source, &format!("ffmpeg -v error -i in.wav -aac_coder fast -aac_pns 0 {options} out"))
}

#[test]
fn a_program_config_element_may_give_the_channels() {
    for (count, container) in [(1, "ipod"), (2, "ipod"), (2, "adts")] {
        let file = encode(&sweep(44_100, count, 9000), &format!("-aac_pce 1 -f {container}"));
        let mut expected = clean(&convert(&file, "ffmpeg -v error -i in.wav -c:a pcm_f32le -f wav out"));
        let planes = clean(&file);
        // ffmpeg keeps the padding at the end.
        expected.iter_mut().for_each(|plane| plane.truncate(planes[0].len().max(9000)));
        assert_close(&planes, &expected, 1e-6);
    }
    assert!(refusal(&encode(&sweep(44_100, 2, 900), "-ac 6 -aac_pce 1 -f ipod")).contains("more than two"));
}

#[test]
fn a_fragment_need_not_say_where_its_data_is() {
    let fragmented = |flags: &str| {
        let inputs = "-f lavfi -i color=s=16x16:d=0.7 -i in.wav -c:v mpeg4 -aac_coder fast";
        let command =
            format!("ffmpeg -v error {inputs} -movflags empty_moov{flags} -frag_duration 200000 -f mp4 out");
        clean(&convert(&sweep(44_100, 2, 30_000), &command))
    };
    let expected = fragmented("");
    assert!(expected[0].len() > 30_000);
    assert!(fragmented("+omit_tfhd_offset") == expected && fragmented("+default_base_moof") == expected);
}

#[test]
fn raw_aac_may_change_its_channels() {
    let [mono, stereo] = [1, 2].map(|count| encode(&sweep(44_100, count, 20_000), "-f adts"));
    assert!(clean(&[&mono[..], &stereo].concat()) == in_stereo(&[&clean(&mono), &clean(&stereo)]));
}

/// Raw AAC with more elements at the end of each packet.
fn with_elements(mut file: &[u8], fields: &[(u64, u32)]) -> Vec<u8> {
    let mut out = Vec::new();
    while let [_, _, _, a, b, c, ..] = *file {
        let frame = file.split_off(..(u32::from_be_bytes([0, a, b, c]) >> 5 & 0x1fff) as usize).unwrap();
        let mut bits = Bits::default();
        frame.iter().for_each(|&byte| bits.put(&[(byte.into(), 8)]));
        bits.0.truncate(bits.0.iter().rposition(|&bit| bit).unwrap() - 2);
        bits.put(fields);
        bits.put(&[(7, 3)]);
        let len = bits.0.len().div_ceil(8);
        bits.0.splice(30..43, (0..13).rev().map(|bit| len >> bit & 1 == 1));
        out.extend(bits.bytes());
    }
    out
}

#[test]
fn he_aac_says_that_only_its_lower_band_plays_however_it_is_declared() {
    let source = sweep(22_050, 2, 9000);
    let plain = encode(&source, "-f adts");
    let upper_band = [(6, 3), (4, 4), (13, 4), (0, 28)];
    let padding = [(6, 3), (2, 4), (1, 4), (0xa5, 12)];
    assert!(clean(&with_elements(&plain, &padding)) == clean(&plain));
    let raw = with_elements(&plain, &upper_band);
    assert!(
        convert(&raw, "ffprobe -v quiet -show_entries stream=profile -of csv=p=0 in.wav > out")
            .starts_with(b"HE-AAC")
    );
    let padded = with_elements(&plain, &[upper_band, padding].concat());
    let in_mp4 = convert(&raw, "ffmpeg -v quiet -i in.wav -c copy -f ipod out");
    // ffmpeg ends its configuration with an extension that says there is no upper band.
    let mut declared = encode(&source, "-f ipod");
    clean(&declared);
    let flag = declared.windows(3).rposition(|bytes| bytes == [0x56, 0xe5, 0]).unwrap() + 2;
    declared[flag] = 0xa0;
    for file in [raw, padded, in_mp4, declared] {
        assert_warns(&load(&file), "only the lower band");
    }
}

#[test]
fn a_damaged_packet_is_silent_and_spares_those_that_follow() {
    let file = encode(&sweep(44_100, 2, 20_000), "-f adts");
    let header = [&file[..3], &[file[3] & 0xfc, 1, 0x1f, 0xfc]].concat();
    // One with nothing in it, and the start of a single channel in place of a pair.
    for packet in [0xe0, 0x01] {
        let bad = [&header[..], &[packet]].concat();
        let loaded = load(&[&bad[..], &file, &bad].concat());
        assert_warns(&loaded, "damaged");
        assert!(channel(&loaded.pcm, 1) == [&[0.0; 1024][..], &clean(&file)[1], &[0.0; 1024]].concat());
    }
}
