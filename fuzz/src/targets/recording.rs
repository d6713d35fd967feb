//! A recording, listed, replayed and sought in. The input holds its entries bare, and they are given their lengths,
//! checksums, anchors and compression here.

use std::ops::ControlFlow;

use cuewire::internal::{Caller, list_recording};
use cuewire::{Engine, Frame, Layout, Replay};
use cuewire_audio_core::{Setup, SilentRenderer};
use cuewire_dsp::binaural::Head;
use cuewire_dsp::mix::Simd;
use cuewire_dsp::{CELL, SampleRate};
use cuewire_model::command::Timed;
use cuewire_model::record::Field;
use cuewire_voices::player::Player;
use miniz_oxide::deflate::compress_to_vec;
use xxhash_rust::xxh3::xxh3_64;

use super::game::{self, BANK, CUES, RATE_HZ};
use super::{Target, packets};

/// For libFuzzer and the tests.
pub const TARGET: Target = Target { name: "recording", run, seeds };

// The first byte says what the rest is.
const FILE: u8 = 0;
const ENTRIES: u8 = 1;

// The kinds of entry, and the file's start, as in docs/recording.md.
const SETUP: u8 = 1;
const CELLS: u8 = 2;
const BANKS: u8 = 3;
const CHECKPOINT: u8 = 4;
const HEAD: &[u8] = b"CUEWREC\x1a\x02\0\0\0";
const ANCHOR_MARK: &[u8] = b"\xf5ANCHOR\xc1";
/// In place of a number of channels.
const WITH_HEAD: u32 = 0x202;
/// The item that holds a cell of voice chat.
const VOICE: u8 = 4;

/// A header may ask for the largest engine, which rightly takes hundreds of megabytes.
const MOST_CAPACITY: u32 = 8192;
const CHECKPOINT_CELL: u64 = 4;
/// A seek mixes the fifth of a second before its moment, so this one starts from that checkpoint.
const SEEK_SECONDS: f64 = 0.27;

/// An anchored entry has its cell in place of its anchor, and a checkpoint then only its player.
fn sealed(input: &[u8]) -> Vec<u8> {
    let (mut file, mut previous) = (HEAD.to_vec(), 0);
    for (kind, mut rest) in packets::split(input) {
        let mut body = vec![kind];
        if matches!(kind, BANKS | CHECKPOINT) {
            let offset = file.len() as u64;
            body.extend(ANCHOR_MARK);
            [offset, previous, u64::read(&mut rest).unwrap_or(0)].write(&mut body);
            previous = offset;
        }
        if kind == CHECKPOINT {
            (Player::LAYOUT.to_owned(), (1_u32, (0_u8, BANK.compiled().content_hash))).write(&mut body);
            body.extend(compress_to_vec(rest, 0));
        } else {
            body.extend(rest);
        }
        (body.len() as u64).write(&mut file);
        file.extend(body.iter().chain(&(xxh3_64(&body) as u32).to_le_bytes()));
    }
    file
}

/// The reverse, for a file with no checkpoint.
fn bare(file: &[u8]) -> Vec<(u8, Vec<u8>)> {
    let mut rest = &file[HEAD.len()..];
    let next = || {
        let length = u64::read(&mut rest)? as usize;
        let (kind, mut body, mut entry) = (rest[0], &rest[1..length], Vec::new());
        rest = &rest[length + 4..];
        if let Some(after) = body.strip_prefix(ANCHOR_MARK) {
            body = after;
            <[u64; 3]>::read(&mut body)?[2].write(&mut entry);
        }
        Some((kind, [&entry, body].concat()))
    };
    std::iter::from_fn(next).collect()
}

fn asks_for_much(file: &[u8]) -> bool {
    let mut rest = file.get(HEAD.len()..).unwrap_or_default();
    let Some((_, (SETUP, (_, [_, channels])))) = <(u64, (u8, (String, [u32; 2])))>::read(&mut rest) else {
        return false;
    };
    rest = rest.get(if channels == WITH_HEAD { Head::BYTES } else { 0 }..).unwrap_or_default();
    Frame::read(&mut rest);
    (0..14).map_while(|_| u32::read(&mut rest)).any(|capacity| capacity > MOST_CAPACITY)
}

fn run(input: &[u8]) -> bool {
    let Some((&form, input)) = input.split_first() else { return false };
    let file = if form == FILE { input.to_vec() } else { sealed(input) };
    let tape = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&tape, &file).unwrap();
    let listed = list_recording(tape.path(), Some(BANK.clone()), &mut |_| ControlFlow::Continue(()));
    if listed.map_err(game::assert_printable).is_err() || asks_for_much(&file) {
        return false;
    }
    let mut replay = Engine::builder(BANK.clone()).replay(&tape).unwrap();
    play(&mut replay, 8).unwrap_or_else(assert_not_a_panic);
    if replay.seconds() >= SEEK_SECONDS
        && let Err(error) = replay.seek(SEEK_SECONDS).and_then(|()| play(&mut replay, 2))
        // Only a forged checkpoint may fail one of the engine's own bounds checks.
        && !packets::split(input).any(|(kind, _)| kind == CHECKPOINT)
    {
        assert_not_a_panic(error);
    }
    replay.warnings().iter().for_each(game::assert_printable);
    true
}

fn play(replay: &mut Replay, cells: usize) -> cuewire::Result<()> {
    let mut samples = vec![0.0; cells * CELL * replay.layout().channels()];
    replay.render(&mut samples).map(|_| game::assert_finite(&samples))
}

fn assert_not_a_panic(error: cuewire::Error) {
    assert!(!error.to_string().contains("no engine can be in"), "{error}");
}

/// Twenty cells, with the game's first posts in the first and some more of its cues in the next.
fn record(more: &[cuewire::internal::Cue]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.cwr");
    let (engine, mut renderer) = game::builder(&BANK).record(&path).offline().unwrap();
    let mut caller = Caller::default();
    for (cues, cells) in [(&CUES[..5], 1), (more, 19)] {
        cues.iter().for_each(|cue| drop(cue.apply(&engine, &mut caller)));
        game::mix(&mut renderer, cells);
    }
    engine.finish_recording().unwrap();
    std::fs::read(path).unwrap()
}

/// An engine writes its first only after many seconds.
fn with_checkpoint(mut entries: Vec<(u8, Vec<u8>)>) -> Vec<(u8, Vec<u8>)> {
    let setup = Setup {
        rate: SampleRate(RATE_HZ),
        layout: Layout::Stereo,
        capacities: game::capacities(),
        start: Frame(0),
        simd: Simd::best(),
    };
    let mut silent = SilentRenderer::new(&setup, BANK.compiled());
    for cell in 0..CHECKPOINT_CELL as usize {
        let mut items = if cell < 2 { &entries[2 + cell].1[1..] } else { &[] };
        silent.run(&Vec::from_iter(std::iter::from_fn(|| Some(<(u8, Timed)>::read(&mut items)?.1))));
    }
    let player = postcard::to_stdvec(&(silent.player(), silent.saved_rollback())).unwrap();
    entries.truncate(4);
    entries.extend([(CHECKPOINT, [&[CHECKPOINT_CELL as u8], &player[..]].concat()), (CELLS, vec![20])]);
    entries
}

/// With a head of its own, which is silent but for one tap.
fn with_head(mut entries: Vec<(u8, Vec<u8>)>) -> Vec<(u8, Vec<u8>)> {
    let (mut rest, mut setup) = (&entries[0].1[..], Vec::new());
    let (release, [rate_hz, _]) = <(String, [u32; 2])>::read(&mut rest).unwrap();
    (release, [rate_hz, WITH_HEAD]).write(&mut setup);
    setup.extend(0.5_f32.to_le_bytes().iter().chain(&[0; Head::BYTES - 4]).chain(rest));
    entries[0].1 = setup;
    entries
}

/// With samples for the first live source, in the cell that opens it.
fn with_voice(mut entries: Vec<(u8, Vec<u8>)>) -> Vec<(u8, Vec<u8>)> {
    entries[3].1.extend([VOICE, 0].iter().chain(&[9; 2 * CELL]));
    entries
}

fn seeds() -> Vec<Vec<u8>> {
    let commands = include_bytes!("../../../cuewire/tests/record/version_1/commands.cwr");
    let mut seeds = vec![packets::join(ENTRIES, bare(commands)), [&[FILE][..], &record(&[])].concat()];
    seeds.extend(CUES[5..].chunks(8).map(|cues| packets::join(ENTRIES, bare(&record(cues)))));
    let with = |words| game::cues_with(words).into_iter().map(|number| CUES[usize::from(number)].clone());
    let recorded = |words| bare(&record(&Vec::from_iter(with(words))));
    let entries = [
        with_checkpoint(bare(&record(&CUES[5..12]))),
        with_checkpoint(recorded(&["room", "portal", "mesh"])),
        with_checkpoint(recorded(&["score", "mood", "hit", "bark", "bus_speed"])),
        with_checkpoint(recorded(&["begin_tick", "tick", "roll_back", "end_rollback"])),
        with_head(recorded(&["emitter"])),
        with_voice(recorded(&["f"])),
    ];
    seeds.extend(entries.map(|entries| packets::join(ENTRIES, entries)));
    seeds
}
