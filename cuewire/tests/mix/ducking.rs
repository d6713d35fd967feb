use cuewire::{Decibels, Duck};

use crate::rig::*;

/// Speech is 0.1 s of 0.125.
const BANK: &str = "
buses.voice = {}
buses.radio.parent = 'voice'
buses.music.ducked_by = [{ bus = 'voice', volume_db = -20, attack = 0.02, hold = 0.1, release = 0.2 }]
events.music = { play = 'half', loop = true, bus = 'music' }
events.speech = { play = 'eighth', bus = 'radio' }
";

#[test]
fn activity_under_a_bus_ducks_with_attack_hold_and_release() {
    let mut rig = Rig::playing(BANK, &["music"]);
    rig.at(1280).post("speech").unwrap();
    let out = rig.render(24_000);
    assert_eq!(out[1279], 0.5);
    assert_near(out[1279 + 480] - 0.125, 0.275, 1e-6);
    assert_near(out[1279 + 960] - 0.125, 0.05, 1e-6);
    // The speech ends on frame 6,080, which the grid notices within a cell.
    assert_near(out[6080 + 4800 - 128], 0.05, 1e-6);
    assert_near(out[6080 + 4800 + 4800], 0.275, 0.45 * 128.0 / 9600.0);
    assert_eq!(out[6080 + 4800 + 9600 + 128], 0.5);
}

#[test]
fn the_hold_bridges_a_pause_and_a_new_line_takes_over_a_release() {
    let mut rig = Rig::playing(BANK, &["music", "speech"]);
    rig.at(8000).post("speech").unwrap();
    rig.at(22_400).post("speech").unwrap();
    let out = rig.render(24_000);
    out[4800..8000].iter().chain(&out[12_800..17_400]).for_each(|&sample| assert_near(sample, 0.05, 1e-6));
    assert!(out[22_399] > 0.25);
    assert_near(out[22_400] - 0.125, out[22_399], 0.001);
    assert_near(out[23_400] - 0.125, 0.05, 1e-6);
}

#[test]
fn the_deepest_duck_wins() {
    let mut rig = Rig::playing(BANK, &["music", "speech"]);
    rig.duck("music", Duck::new(Decibels(-6.0), 1.0)).unwrap();
    rig.at(2000).duck("music", Duck::new(Decibels(-40.0), 0.01).attack(0.01).release(0.01)).unwrap();
    let out = rig.render(80_000);
    for (frame, level) in
        [(1999, 0.175), (2900, 0.13), (4000, 0.175), (30_000, 0.5 * gain(-6.0)), (79_999, 0.5)]
    {
        assert_near(out[frame], level, 1e-6);
    }
}

#[test]
fn speech_that_the_player_has_muted_ducks_nothing() {
    let mut rig = Rig::playing(BANK, &["music"]);
    rig.set_mute("voice", true).unwrap();
    rig.at(500).post("speech").unwrap();
    assert_eq!(rig.render(4000), [0.5; 4000]);
}
