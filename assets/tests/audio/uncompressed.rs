//! WAV and AIFF.

use cuewire_assets::audio;
use cuewire_dsp::{Samples, Speakers};

use crate::support::*;

#[test]
fn every_sample_format_matches_sox() {
    let source = sweep(22_050, 2, 3001);
    for (kind, options, bytes_a_sample) in [
        ("wav", "-b 8", 2),
        ("wav", "-b 16 -B", 2),
        ("wav", "-b 24", 4),
        ("wavpcm", "-b 24 -B", 4),
        ("wav", "-b 32", 4),
        ("wav", "-e float -b 32", 4),
        ("wav", "-e float -b 64 -B", 4),
        ("wav", "-e a-law", 2),
        ("wav", "-e mu-law", 2),
        ("aiff", "-b 8", 2),
        ("aiff", "-b 16", 2),
        ("aiff", "-b 24", 4),
        ("aifc", "-b 32", 4),
        ("aifc", "-e float -b 32", 4),
    ] {
        let file = convert(&source, &format!("sox -R -D in.wav {options} -t {kind} out gain -1"));
        let expected = convert(&file, &format!("sox -R -t {kind} in.wav -t f32 -L out remix 2"));
        let expected: Vec<f32> =
            expected.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        let loaded = load(&file);
        assert_eq!((loaded.pcm.rate.0, loaded.pcm.frames), (22_050, 3001), "{kind} {options}");
        // sox rounds its float output to 25 bits.
        assert!(rms_error(&channel(&loaded.pcm, 1), &expected) < 4e-8, "{kind} {options}");
        assert_eq!(audio::memory_bytes(&loaded.pcm), 3001 * 2 * bytes_a_sample, "{kind} {options}");
        assert_eq!(loaded.warnings, [""; 0]);
    }
}

#[test]
fn adpcm_loses_its_padding_and_stays_16_bit() {
    for (coding, channels) in [("ima-adpcm", 1), ("ima-adpcm", 2), ("ms-adpcm", 1), ("ms-adpcm", 2)] {
        let source = sweep(44_100, channels, 5003);
        let file = convert(&source, &format!("sox -R in.wav -e {coding} -t wav out"));
        let (loaded, expected) =
            (load(&file).pcm, load(&convert(&file, "sox -R in.wav -e signed -b 16 -t wav out")).pcm);
        assert!(matches!(loaded.samples, Samples::I16(_)));
        // Decoders round their steps differently.
        let last = channels as usize - 1;
        assert!(rms_error(&channel(&loaded, last), &channel(&expected, last)[..5003]) < 1e-3, "{coding}");
    }
}

#[test]
fn apples_compressions_and_rf64_from_ffmpeg() {
    let source = sweep(48_000, 2, 6400);
    let expected = channel(&load(&source).pcm, 1);
    for (options, tolerance) in
        [("-c:a pcm_s16le -f aiff", 0.0), ("-c:a adpcm_ima_qt -f aiff", 0.02), ("-rf64 always -f wav", 0.0)]
    {
        let loaded = load(&convert(&source, &format!("ffmpeg -v error -i in.wav {options} out")));
        assert!(rms_error(&channel(&loaded.pcm, 1), &expected) <= tolerance, "{options}");
        assert_eq!(loaded.warnings, [""; 0]);
    }
}

#[test]
fn sizes_that_were_never_filled_in_mean_the_rest_of_the_file() {
    for size in [0u32, 0x7fff_f000, 0x7fff_ffff, 0xffff_ffff] {
        let mut file = sweep(8000, 1, 500);
        file[4..8].copy_from_slice(&size.to_le_bytes());
        file[40..44].copy_from_slice(&size.to_le_bytes());
        let loaded = load(&file);
        assert_eq!((loaded.pcm.frames, loaded.warnings.len()), (500, 0), "{size:#x}");
    }
}

#[test]
fn a_short_outer_size_and_odd_chunks_lose_nothing() {
    let data = chunk(b"data", &[0, 0x40, 0, 0xc0]);
    let unpadded = chunk(b"note", b"odd")[..11].to_vec();
    for note in [chunk(b"note", b"odd"), unpadded] {
        let mut file = riff(&[chunk(b"fmt ", &format(1, 1, 8000, 16)), note, data.clone()]);
        file[4] -= 8;
        assert_eq!(channel(&load(&file).pcm, 0), [0.5, -0.5]);
    }
}

fn float_wav(format: &[u8], samples: &[f32]) -> Vec<u8> {
    riff(&[
        chunk(b"fmt ", format),
        chunk(b"data", &words(&samples.iter().map(|s| s.to_bits()).collect::<Vec<_>>())),
    ])
}

#[test]
fn a_long_format_chunk_is_not_taken_for_an_extensible_one() {
    let format = [format(3, 1, 8000, 32), vec![0; 24]].concat();
    assert_eq!(channel(&load(&float_wav(&format, &[0.0, 0.5, -1.5])).pcm, 0), [0.0, 0.5, -1.5]);
}

#[test]
fn samples_that_are_not_finite_become_zero_with_a_warning() {
    let samples = [0.5, f32::NAN, f32::NEG_INFINITY, 0.25];
    for loaded in
        [load(&float_wav(&format(3, 1, 8000, 32), &samples)), audio::from_samples(8000, 1, &samples).unwrap()]
    {
        assert_eq!(channel(&loaded.pcm, 0), [0.5, 0.0, 0.0, 0.25]);
        assert_warns(&loaded, "2 of its samples");
    }
}

#[test]
fn a_channel_mask_gives_the_labels() {
    let with_mask = |count: u32, mask| {
        let format = [format(0xfffe, count, 8000, 32), words(&[22 | 32 << 16, mask, 3, 0, 0, 0])].concat();
        load(&float_wav(&format, &(0..count).map(|channel| channel as f32).collect::<Vec<_>>())).pcm
    };
    assert_eq!(with_mask(6, 0x60f).speakers, Speakers(0x60f));
    assert_eq!(with_mask(6, 0).speakers, Speakers(0x3f));
    assert_eq!(with_mask(1, 0x1).speakers, Speakers::MONO);
    // Left and right of centre have no speaker of their own, and take the sides, after the back centre.
    let wide = with_mask(5, 0x1c3);
    assert_eq!(wide.speakers, Speakers(0x703));
    assert_eq!([0, 1, 2, 3, 4].map(|index| channel(&wide, index)[0]), [0.0, 1.0, 4.0, 2.0, 3.0]);
}

#[test]
fn an_aiffs_layout_has_its_own_order() {
    // Channel n holds n + 1.
    let source = |count: u32| wav(8000, count, &Vec::from_iter(1..=count as i16), &[]);
    let order = |file: &[u8]| {
        let pcm = load(file).pcm;
        (pcm.speakers.0, Vec::from_iter(channels(&pcm).iter().map(|plane| (plane[0] * 32768.0) as u32)))
    };
    for (layout, mask) in [("4.1", 0x10f_u32), ("3.1", 0xf), ("2.1", 0xb), ("6.1", 0x70f)] {
        let map = Vec::from_iter((0..mask.count_ones()).map(|channel| channel.to_string())).join("|");
        let command = format!(
            "ffmpeg -v error -i in.wav -af channelmap=channel_layout={layout}:map='{map}' -f aiff out"
        );
        let (speakers, held) = order(&convert(&source(mask.count_ones()), &command));
        assert_eq!(speakers, mask, "{layout}");
        assert!(held.is_sorted(), "{layout}: {held:?}");
    }
    for (tag, mask, expected) in [
        // L R Ls Rs LFE; C L R Cs LFE; L C R Ls Rs LFE Rls Rrs.
        (138, 0x3b, &[1, 2, 5, 3, 4][..]),
        (169, 0x10f, &[2, 3, 1, 5, 4]),
        (160, 0x63f, &[1, 3, 2, 6, 7, 8, 4, 5]),
    ] {
        let mut file = convert(&source(expected.len() as u32), "sox -R in.wav -t aiff out");
        file.extend([&b"CHAN\0\0\0\x0c\0"[..], &[tag, 0, expected.len() as u8], &[0; 8]].concat());
        assert_eq!(order(&file), (mask, expected.to_vec()), "{tag}");
    }
}

#[test]
fn the_games_own_samples_are_checked_and_hashed() {
    let clip = |samples: &[f32]| audio::from_samples(48_000, 2, samples);
    assert_eq!(channel(&clip(&[1.0, 2.0, 3.0, 4.0]).unwrap().pcm, 1), [2.0, 4.0]);
    assert_ne!(clip(&[1.0, 2.0]).unwrap().hash, clip(&[1.0, 3.0]).unwrap().hash);
    assert!(clip(&[1.0]).unwrap_err().to_string().contains("whole number of frames"));
    assert!(clip(&[]).is_err() && audio::from_samples(0, 1, &[0.0]).is_err());
}
