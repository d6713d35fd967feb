use cuewire::Plays;

use crate::effects::through;
use crate::rig::*;

const RINGING: [&str; 2] =
    ["type = 'reverb', decay = 20, mix = 0.5", "type = 'delay', time = 0.013, feedback_db = -1"];

#[test]
fn every_tail_falls_to_exact_zero_and_starts_again_the_same() {
    for effect in [
        "type = 'reverb', decay = 0.5",
        "type = 'delay', time = 0.1, feedback_db = -12",
        "type = 'delay', time = 0.001",
        "type = 'filter', cutoff_hz = 30, resonance = 1",
        "type = 'eq', frequency_hz = 50, gain_db = 12",
        "type = 'compressor', threshold_db = -30",
    ] {
        let mut rig = Rig::playing(&through(effect, "click"), &["a"]);
        let first = rig.render(2 * RATE);
        let end = first.iter().rposition(|&sample| sample != 0.0).unwrap();
        assert!(end < 3 * RATE / 2, "{effect}");
        assert!(end == 0 || first[end].abs() < 1e-6, "{effect} was cut off at {}", first[end]);
        rig.post("a").unwrap();
        rig.render(RATE).into_iter().zip(first).for_each(|(again, first)| assert_near(again, first, 2e-6));
    }
}

#[test]
fn a_scene_change_leaves_nothing_and_does_not_click() {
    for effect in RINGING {
        let mut rig = Rig::playing(&through(effect, "tone100"), &["a"]);
        rig.at(20_000).stop(Plays::All).unwrap();
        rig.at(20_000).clear_tails("master").unwrap();
        let out = rig.render(RATE);
        assert!(peak(&out[19_000..20_000]) > 0.01);
        assert!(largest_step(&out[20_000..]) < 1.5 * largest_step(&out[..20_000]), "{effect}");
        assert_eq!(peak(&out[21_000..]), 0.0, "{effect}");
    }
}

#[test]
fn after_a_clearing_a_new_sound_has_its_whole_tail_and_no_more() {
    for effect in RINGING {
        let fresh = Rig::playing(&through(effect, "click"), &["a"]).render(9600);
        let mut rig = Rig::playing(&through(effect, "click"), &["a"]);
        rig.at(4800).clear_tails("fx").unwrap();
        rig.at(6000).post("a").unwrap();
        assert_eq!(rig.render(15_600)[6000..], fresh, "{effect}");
    }
}

#[test]
fn clearing_leaves_the_dry_sound_and_other_buses_alone() {
    let bank = through("type = 'delay', time = 1", "half") + "\nbuses.other = {}";
    let mut rig = Rig::playing(&bank, &["a"]);
    rig.at(1000).clear_tails("fx").unwrap();
    rig.at(RATE).clear_tails("other").unwrap();
    let (out, dry) = (rig.render(RATE + 4000), 0.5 * 0.5_f32.sqrt());
    out[..RATE + 1000].iter().for_each(|&sample| assert_near(sample, dry, 1e-6));
    assert_near(out[RATE + 3000], dry * (1.0 + gain(-6.0)), 1e-6);
    assert!(largest_step(&out) <= 0.005);
}
