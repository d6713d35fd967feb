use cuewire::{Capacities, Decibels};

use crate::effects::through;
use crate::rig::*;

#[test]
fn an_unchanged_effect_keeps_its_tail_to_the_bit() {
    let text = through("type = 'reverb' }, { type = 'delay', time = 0.05", "click");
    let mut rig = Rig::playing(&text, &["a"]);
    let mut out = rig.render(5000);
    rig.set_bank(bank(&format!("buses.another = {{}}\n{text}"))).unwrap();
    out.extend(rig.render(5000));
    assert!(peak(&out[9000..]) > 1e-4);
    assert_eq!(out, Rig::playing(&text, &["a"]).render(10_000));
}

#[test]
fn edits_to_a_sounding_bus_are_heard_without_a_click() {
    let text = |sfx: &str| {
        format!(
            "buses.low.volume_db = -40\nbuses.sfx = {{ {sfx} }}\nevents.a = {{ play = 'half', loop = true, bus = 'sfx' }}"
        )
    };
    let mut rig = Rig::playing(&text(""), &["a"]);
    let mut out = rig.render(500);
    let clipping = "effects = [{ type = 'distortion', drive_db = 40, hard = true }]";
    for (edit, level) in
        [("volume_db = -20", 0.05), ("", 0.5), (clipping, 0.01), ("", 0.5), ("parent = 'low'", 0.005)]
    {
        rig.set_bank(bank(&text(edit))).unwrap();
        out.extend(rig.render(1000));
        assert_near(out[out.len() - 1], level, 1e-6);
    }
    assert!(largest_step(&out) <= 0.005);
}

#[test]
fn what_the_game_has_set_outlasts_a_reload_and_even_the_bus() {
    let text = "
        buses.sfx = {}
        buses.level.parent = 'sfx'
        states.game.values.paused.buses_db.sfx = -4
        events.a = { play = 'half', loop = true, bus = 'level' }";
    let mut rig = Rig::playing(text, &["a"]);
    rig.set_bus_volume("level", Decibels(-6.0), 0.0).unwrap();
    rig.set_player_volume("sfx", Decibels(-10.0)).unwrap();
    rig.set_state("game", "paused").unwrap();
    rig.render(500);
    for text in [text, "buses.sfx = {}\nstates.game.values.paused.buses_db.sfx = -4", text] {
        rig.set_bank(bank(text)).unwrap();
        rig.render(1000).into_iter().for_each(|sample| assert_near(sample, 0.05, 1e-6));
    }
}

#[test]
fn levels_may_come_and_go_with_more_buses_than_fit_at_once() {
    let text =
        |level| format!("buses.l{level}.volume_db = -20\nevents.a = {{ play = 'eighth', bus = 'l{level}' }}");
    let mut capacities = Capacities::default();
    capacities.buses = 3;
    let mut rig = Rig::of(builder(&text(0)).capacities(capacities), &[]);
    for level in 1..8 {
        rig.set_bank(bank(&text(level))).unwrap();
        rig.post("a").unwrap();
        assert_near(rig.render(5120)[0], 0.0125, 1e-7);
        rig.set_mute(&format!("l{level}"), true).unwrap();
        rig.render(512);
    }
}
