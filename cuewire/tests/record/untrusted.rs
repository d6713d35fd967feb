//! Recordings that have been tampered with, and given checksums to match.

use std::fs;

use cuewire::{Capacities, Engine};
use cuewire_model::record::Field;
use cuewire_model::variation::mix_key;
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec;
use xxhash_rust::xxh3::xxh3_64;

use crate::game::*;
use crate::support::Rig;

const CELL: u8 = 2;
const CHECKPOINT: u8 = 4;

/// Each entry's offset and body.
fn entries(file: &[u8]) -> Vec<(usize, Vec<u8>)> {
    let (mut rest, mut found) = (&file[12..], Vec::new());
    while !rest.is_empty() {
        let offset = file.len() - rest.len();
        let len = u64::read(&mut rest).unwrap() as usize;
        found.push((offset, rest[..len].to_vec()));
        rest = &rest[len + 4..];
    }
    found
}

fn sealed(body: &[u8]) -> Vec<u8> {
    let mut entry = Vec::new();
    (body.len() as u64).write(&mut entry);
    [&entry, body, &(xxh3_64(body) as u32).to_le_bytes()].concat()
}

fn mutate(bytes: &mut [u8], seed: u64) {
    for change in 0..1 + mix_key(seed, 0) % 3 {
        let draw = mix_key(seed, 1 + change);
        let byte = &mut bytes[(draw >> 16) as usize % bytes.len()];
        *byte = [0, 1, 0x7e, 0xfe, byte.wrapping_add(1), (draw >> 8) as u8][draw as usize % 6];
    }
}

/// `CUEWIRE_MUTATIONS` sets a larger number.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("CUEWIRE_MUTATIONS").map_or(usual, |tries| tries.parse().unwrap())
}

fn small_engine() -> cuewire::EngineBuilder {
    let mut capacities = Capacities::for_voices(16);
    (capacities.plays, capacities.nodes, capacities.emitters, capacities.scheduled) = (160, 400, 8, 16);
    (capacities.rooms, capacities.position_sets, capacities.buses, capacities.streams) = (2, 1, 4, 1);
    Engine::builder(dry_bank()).capacities(capacities)
}

#[test]
fn forged_commands_are_refused_or_harmless() {
    let (tape, bank) = (Tape::new(), dry_bank());
    let mut rig = Rig::new(small_engine().record(&tape));
    let mut game = Game::start(&rig);
    for _ in 0..100 {
        game.tick(&rig);
        rig.render(30);
    }
    drop(rig);
    let file = fs::read(&tape).unwrap();
    let entries = entries(&file);
    for seed in seeds(300) {
        let mut forged = file[..entries[2].0].to_vec();
        for (index, (_, body)) in (0..).zip(&entries[2..]) {
            let mut body = body.clone();
            if body[0] == CELL && body.len() > 2 && index == seed % 24 {
                mutate(&mut body[2..], seed);
            }
            forged.extend(sealed(&body));
        }
        fs::write(&tape, forged).unwrap();
        let mut replay = Engine::builder(bank.clone()).replay(&tape).unwrap();
        let mut samples = [0.0; 6000];
        assert!(
            replay.render(&mut samples).is_ok() && samples.iter().all(|sample| sample.is_finite()),
            "seed {seed}"
        );
        assert!(listing(&tape, bank.clone()).len() >= 3);
    }
}

#[test]
fn a_small_file_cannot_claim_a_long_time_or_much_memory() {
    let tape = Tape::new();
    tape.record(small_engine(), 1);
    let file = fs::read(&tape).unwrap();
    let entries = entries(&file);
    let huge = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f];
    for tail in [sealed(&[&[CELL], &huge[..]].concat()), sealed(&[&[5], &huge[..]].concat()), huge.to_vec()] {
        fs::write(&tape, [&file[..entries[2].0], &tail].concat()).unwrap();
        assert_eq!(tape.replay(dry_bank()).frames(), 0);
    }
    let setup = &entries[0].1;
    for capacity in 1..=4 {
        let at = setup.len() - capacity;
        fs::write(
            &tape,
            [&file[..12], &sealed(&[&setup[..at], &[0xff, 0xff, 0xff, 0x7f]].concat())].concat(),
        )
        .unwrap();
        assert!(
            Engine::builder(dry_bank()).replay(&tape).unwrap_err().to_string().contains("header is damaged")
        );
    }
}

/// A recording that ends soon after its first checkpoint, taken apart there.
struct Checkpointed {
    before: Vec<u8>,
    head: Vec<u8>,
    player: Vec<u8>,
    after: Vec<u8>,
}

impl Checkpointed {
    fn record(tape: &Tape) -> Self {
        let mut rig = Rig::new(small_engine().record(tape));
        let mut game = Game::start(&rig);
        add_crowd(&rig);
        for _ in 0..380 {
            game.tick(&rig);
            rig.render(800);
        }
        drop(rig);
        let file = fs::read(tape).unwrap();
        let entries = entries(&file);
        let index = entries.iter().position(|entry| entry.1[0] == CHECKPOINT).unwrap();
        let (offset, body) = &entries[index];
        let mut rest = &body[9..];
        <([u64; 3], (String, (u32, (u8, u64))))>::read(&mut rest).unwrap();
        Self {
            before: file[..*offset].to_vec(),
            head: body[..body.len() - rest.len()].to_vec(),
            player: decompress_to_vec(rest).unwrap(),
            after: file[entries[index + 1].0..].to_vec(),
        }
    }

    fn save(&self, tape: &Tape, head: &[u8], player: &[u8]) {
        let entry = sealed(&[head, &compress_to_vec(player, 1)].concat());
        fs::write(tape, [&self.before[..], &entry, &self.after].concat()).unwrap();
    }
}

#[test]
fn a_checkpoint_from_another_build_is_passed_over() {
    let tape = Tape::new();
    let recorded = Checkpointed::record(&tape);
    let expected = take_all(&mut tape.replay(dry_bank()));
    let mut head = recorded.head.clone();
    let layout = cuewire_voices::player::Player::LAYOUT.as_bytes();
    let at = head.windows(layout.len()).position(|window| window == layout).unwrap();
    head[at] = b'x';
    recorded.save(&tape, &head, b"a player of another shape");
    let mut replay = tape.replay(dry_bank());
    replay.seek(6.25).unwrap();
    crate::support::assert_close(&take(&mut replay, SECOND), &expected[2 * 300_000..], 1e-5);
}

#[test]
fn a_forged_checkpoint_ends_in_sound_or_in_an_error() {
    let (tape, bank) = (Tape::new(), dry_bank());
    let recorded = Checkpointed::record(&tape);
    for seed in seeds(60) {
        let mut player = recorded.player.clone();
        mutate(&mut player, seed);
        recorded.save(&tape, &recorded.head, &player);
        let mut replay = Engine::builder(bank.clone()).replay(&tape).unwrap();
        let mut samples = [0.0; 2000];
        match replay.seek(6.25).and_then(|()| replay.render(&mut samples)) {
            Ok(frames) => {
                assert!(frames == 1000 && samples.iter().all(|sample| sample.is_finite()), "seed {seed}")
            }
            Err(error) => assert!(error.to_string().contains("no engine can be in"), "seed {seed}: {error}"),
        }
    }
}
