//! Loop points and markers.

use cuewire_assets::audio::Loaded;
use cuewire_dsp::LoopRegion;

use crate::support::*;

fn with_sampler_loop(first: u32, last: u32) -> Vec<u8> {
    let sampler = words(&[0, 0, 0, 60, 0, 0, 0, 1, 0, 0, 0, first, last, 0, 0]);
    wav(8000, 1, &[1; 400], &[chunk(b"smpl", &sampler)])
}

fn markers(loaded: &Loaded) -> Vec<(&str, u64)> {
    loaded.markers.iter().map(|marker| (marker.name.as_str(), marker.frame)).collect()
}

#[test]
fn a_sampler_loop_includes_its_last_frame_and_leaves_the_clip_whole() {
    let loaded = load(&with_sampler_loop(100, 199));
    assert_eq!((loaded.pcm.frames, loaded.loop_region), (400, Some(LoopRegion { start: 100, end: 200 })));
    assert_eq!(load(&with_sampler_loop(0, 0)).loop_region, None);
}

#[test]
fn a_loop_past_the_end_is_clamped_with_a_warning() {
    let loaded = load(&with_sampler_loop(100, 400));
    assert_eq!(loaded.loop_region, Some(LoopRegion { start: 100, end: 400 }));
    assert_warns(&loaded, "past its 400 frames");
}

#[test]
fn an_empty_or_reversed_loop_is_an_error() {
    assert!(refusal(&with_sampler_loop(100, 99)).contains("empty or reversed"));
    assert!(refusal(&with_sampler_loop(300, 100)).contains("empty or reversed"));
    assert!(refusal(&with_sampler_loop(400, 500)).contains("only 400 frames"));
}

#[test]
fn cue_points_become_markers_in_order() {
    let cue = |id, frame| words(&[id, 0, u32::from_le_bytes(*b"data"), 0, 0, frame]);
    let cues = chunk(b"cue ", &[words(&[4]), cue(1, 300), cue(2, 20), cue(3, 100), cue(4, 900)].concat());
    let label = |id, text: &[u8]| chunk(b"labl", &[&words(&[id]), text, b"\0"].concat());
    let labels =
        chunk(b"LIST", &[b"adtl".to_vec(), label(1, "clé".as_bytes()), label(2, b"caf\xe9")].concat());
    let loaded = load(&wav(8000, 1, &[1; 400], &[labels, cues]));
    assert_eq!(markers(&loaded), [("café", 20), ("3", 100), ("clé", 300)]);
    assert_warns(&loaded, "frame 900");
}

#[test]
fn an_aiff_loops_between_two_of_its_markers() {
    let mut file = convert(&sweep(8000, 1, 400), "sox -R in.wav -t aiff out");
    file.extend(b"MARK\0\0\0\x14\0\x02\0\x01\0\0\0\x10\x02in\0\0\x02\0\0\x01\0\0\0");
    file.extend(b"INST\0\0\0\x14\0\0\0\0\0\0\0\0\0\x01\0\x01\0\x02\0\0\0\0\0\0");
    let loaded = load(&file);
    assert_eq!(markers(&loaded), [("in", 16), ("2", 256)]);
    assert_eq!(loaded.loop_region, Some(LoopRegion { start: 16, end: 256 }));
}

#[test]
fn tags_give_loops_in_frames_or_time() {
    let source = sweep(48_000, 1, 9600);
    for (command, start, end) in [
        ("oggenc -Q -s 1 -c LOOPSTART=1000 -c LOOPLENGTH=2000 in.wav -o out", 1000, 3000),
        ("oggenc -Q -s 1 -c loop_start=0.05 -c Loop_End=0:00.1 in.wav -o out", 2400, 4800),
        ("flac -s -T LOOPSTART=500 in.wav -o out", 500, 9600),
        ("opusenc --quiet --serial 1 --comment LOOPSTART=7 --comment LOOPEND=9000 in.wav out", 7, 9000),
        ("lame --quiet --tv TXXX=LOOPSTART=30 --tv TXXX=LOOPLENGTH=70 in.wav out", 30, 100),
    ] {
        assert_eq!(
            load(&convert(&source, command)).loop_region,
            Some(LoopRegion { start, end }),
            "{command}"
        );
    }
    assert!(
        refusal(&convert(&source, "oggenc -Q -s 1 -c LOOPSTART=5 -c LOOPLENGTH=0 in.wav -o out"))
            .contains("empty")
    );
    assert_warns(&load(&convert(&source, "oggenc -Q -s 1 -c LOOPSTART=soon in.wav -o out")), "LOOPSTART");
}

#[test]
fn tags_of_zero_mean_the_whole_file() {
    for (tags, start) in [("0 -c LOOPLENGTH=0", 0), ("0 -c LOOPEND=0", 0), ("5 -c LOOPEND=0", 5)] {
        let loaded = load(&convert(
            &sweep(8000, 1, 400),
            &format!("oggenc -Q -s 1 -c LOOPSTART={tags} in.wav -o out"),
        ));
        assert_eq!(
            (loaded.loop_region, loaded.warnings),
            (Some(LoopRegion { start, end: 400 }), vec![]),
            "{tags}"
        );
    }
}

/// An ID3v2 tag with a loop from 30 to 100. `frame` makes each frame's flags and content from its text.
fn id3(version: u8, flags: u8, frame: impl Fn(&[u8]) -> (u8, Vec<u8>)) -> Vec<u8> {
    let frames = [&b"\0LOOPSTART\x0030"[..], b"\0LOOPLENGTH\x0070"].map(|text| {
        let (flags, content) = frame(text);
        [&b"TXXX\0\0\0"[..], &[content.len() as u8, 0, flags], &content].concat()
    });
    let body = frames.concat();
    [&b"ID3"[..], &[version, 0, flags, 0, 0, 0, body.len() as u8], &body].concat()
}

fn assert_loops_from_30_to_100(file: &[u8], what: &str) {
    let loaded = load(file);
    assert_eq!(
        (loaded.loop_region, loaded.warnings),
        (Some(LoopRegion { start: 30, end: 100 }), vec![]),
        "{what}"
    );
}

#[test]
fn loop_tags_are_found_by_their_other_spellings_and_in_their_other_homes() {
    let source = sweep(48_000, 1, 400);
    let ffmpeg = |options: &str| format!("ffmpeg -v error -i in.wav {options} out");
    let (named, comment) =
        ("-metadata LOOPSTART=30 -metadata LOOPEND=100", "-metadata 'comment=LOOPSTART=30 LOOPEND=100'");
    for command in [
        "oggenc -Q -s 1 -c LOOP_BEGIN=30 -c LOOP_END=100 in.wav -o out".into(),
        "flac -s -T LoopPoint=30 -T LoopLen=70 in.wav -o out".into(),
        "flac -s -T XIPH_CUE_LOOPSTART=30 -T XIPH_CUE_LOOPEND=100 in.wav -o out".into(),
        "flac -s -T COMMENT=LOOPSTART=30 -T COMMENT=LOOPLENGTH=70 in.wav -o out".into(),
        "lame --quiet --id3v2-only --tc 'LOOPSTART=30, LOOPLENGTH=70' in.wav out".into(),
        ffmpeg(&format!("{named} -write_id3v2 1 -f aiff")),
        ffmpeg(&format!("{named} -movflags use_metadata_tags -f mp4")),
        ffmpeg(&format!("{named} -write_apetag 1 -f adts")),
        ffmpeg(&format!("{comment} -f wav")),
        ffmpeg(&format!("{comment} -f aiff")),
        ffmpeg(&format!("{comment} -f ipod")),
    ] {
        assert_loops_from_30_to_100(&convert(&source, &command), &command);
    }
    let tag = id3(3, 0, |text| (0, text.into()));
    assert_loops_from_30_to_100(&wav(8000, 1, &[1; 400], &[chunk(b"id3 ", &tag)]), "a chunk");
    assert_loops_from_30_to_100(&[tag, convert(&source, FLAC)].concat(), "before FLAC");
    let tag = id3(4, 0x10, |text| (0, text.into()));
    assert_loops_from_30_to_100(
        &[&convert(&source, MP3)[..], &tag, b"3DI", &tag[3..10]].concat(),
        "after MP3",
    );
    let kept = convert(&with_sampler_loop(30, 99), "flac -s --keep-foreign-metadata in.wav -o out");
    assert_loops_from_30_to_100(&kept, "a WAV's chunk in FLAC");
}

#[test]
fn the_flags_of_an_id3_tag_hide_nothing() {
    let audio = convert(&sweep(48_000, 1, 400), FLAC);
    let utf16 = |text: &[u8]| -> Vec<u8> { text[1..].iter().flat_map(|&byte| [byte, 0]).collect() };
    let mut escaped = id3(3, 0x80, |text| (0, [&[1, 0xff, 0xfe][..], &utf16(text)].concat()));
    escaped =
        escaped.iter().flat_map(|&byte| if byte == 0xff { vec![byte, 0] } else { vec![byte] }).collect();
    escaped[9] += 2;
    for (what, tag) in [
        ("escaped", escaped),
        ("an escaped frame", id3(4, 0, |text| (2, [&[1, 0xff, 0, 0xfe][..], &utf16(text)].concat()))),
        ("with lengths", id3(4, 0, |text| (1, [&[0, 0, 0, text.len() as u8], text].concat()))),
        ("a stray flag for a footer", id3(4, 0x10, |text| (0, text.into()))),
        ("a stray flag for an extension", id3(3, 0x40, |text| (0, text.into()))),
    ] {
        assert_loops_from_30_to_100(&[&tag[..], &audio].concat(), what);
    }
}

#[test]
fn a_rarer_loop_tag_gives_way_to_the_usual_one_and_is_ignored_if_wrong() {
    let tag = chunk(b"id3 ", &id3(3, 0, |text| (0, text.into())));
    let loaded = load(&[with_sampler_loop(100, 199), tag.clone()].concat());
    assert_eq!(loaded.loop_region, Some(LoopRegion { start: 100, end: 200 }));
    let loaded = load(&wav(8000, 1, &[1; 20], &[tag]));
    assert_eq!(loaded.loop_region, None);
    assert_warns(&loaded, "ignored");
}

#[test]
fn chapter_tags_become_markers() {
    let command = "oggenc -Q -s 1 -c CHAPTER001=00:00:00.100 -c CHAPTER001NAME=drop in.wav -o out";
    assert_eq!(markers(&load(&convert(&sweep(48_000, 1, 9600), command))), [("drop", 4800)]);
}
