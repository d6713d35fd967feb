use cuewire::{Capacities, Decibels, Duck, Engine};

use crate::rig::*;

const TREE: &str = "
buses.sfx = {}
buses.steps = { parent = 'sfx' }
buses.music = {}
events.steps = { play = 'half', loop = true, bus = 'steps' }
events.sfx = { play = 'half', loop = true, bus = 'sfx', volume_db = -20 }
events.music = { play = 'eighth', loop = true, bus = 'music' }
";

#[test]
fn a_chain_of_buses_at_0_db_changes_no_bit() {
    let chain: String = (1..20).map(|n| format!("buses.b{n}.parent = 'b{}'\n", n - 1)).collect();
    let through = format!("buses.b0 = {{}}\n{chain}events.tone = {{ play = 'tone1000', bus = 'b19' }}");
    let direct = Rig::playing("events.tone.play = 'tone1000'", &["tone"]).render(600);
    assert_eq!(peak(&direct), 0.5);
    assert_eq!(Rig::playing(&through, &["tone"]).render(600), direct);
}

#[test]
fn each_change_lands_on_its_own_frame_and_is_ramped() {
    type Change = fn(Engine) -> cuewire::Result<()>;
    let changes: [(Change, f32); 5] = [
        (|engine| engine.set_bus_volume("sfx", Decibels(-20.0), 0.0), 0.05),
        (|engine| engine.set_player_volume("master", Decibels(-96.0)), 0.0),
        (|engine| engine.set_mute("steps", true), 0.0),
        (|engine| engine.set_solo("music", true), 0.0),
        (|engine| engine.duck("sfx", Duck::new(Decibels(-40.0), 1.0).attack(0.0)), 0.005),
    ];
    for (change, level) in changes {
        for frame in [1, 1000, 1023, 1024] {
            let mut rig = Rig::playing(TREE, &["steps"]);
            change(rig.at(frame)).unwrap();
            let out = rig.render(2000);
            assert_eq!(out.iter().position(|&sample| sample != 0.5), Some(frame));
            assert!(largest_step(&out) <= 0.005);
            assert_near(out[frame + RAMP], level, 1e-6);
        }
    }
}

#[test]
fn a_large_rise_and_a_flurry_of_changes_stay_smooth() {
    let mut rig = Rig::playing(TREE, &["steps"]);
    rig.at(100).set_bus_volume("sfx", Decibels(20.0), 0.0).unwrap();
    rig.at(4000).set_bus_volume("sfx", Decibels(0.0), 0.0).unwrap();
    (8000..8301).for_each(|frame| rig.at(frame).set_mute("sfx", frame % 3 != 2).unwrap());
    let out = rig.render(9000);
    assert_near(out[3999], 5.0, 1e-5);
    assert!(largest_step(&out) <= 0.005, "{}", largest_step(&out));
    assert_eq!(out[8999], 0.5);
}

#[test]
fn changes_on_the_first_frame_are_in_force_at_once_and_add_up() {
    let mut rig = Rig::playing(TREE, &["steps", "music"]);
    rig.set_bus_volume("sfx", Decibels(-6.0), 0.0).unwrap();
    rig.set_player_volume("sfx", Decibels(-14.0)).unwrap();
    rig.set_mute("music", true).unwrap();
    rig.render(300).into_iter().for_each(|sample| assert_near(sample, 0.05, 1e-6));
}

#[test]
fn a_fade_is_a_straight_line_of_amplitude() {
    let mut rig = Rig::playing(TREE, &["steps"]);
    rig.at(1000).set_bus_volume("steps", Decibels(-96.0), 0.1).unwrap();
    let out = rig.render(6000);
    assert_near(out[999 + 1200], 0.375, 1e-6);
    assert_near(out[999 + 2400], 0.25, 1e-6);
    assert_eq!(peak(&out[999 + 4800..]), 0.0);
}

#[test]
fn a_muted_sound_keeps_its_time() {
    const BANK: &str = "events.tone = { play = 'tone100', loop = true }";
    let mut rig = Rig::playing(BANK, &["tone"]);
    rig.at(1000).set_mute("master", true).unwrap();
    rig.at(20_011).set_mute("master", false).unwrap();
    let (out, plain) = (rig.render(24_000), Rig::playing(BANK, &["tone"]).render(24_000));
    assert_eq!(peak(&out[1000 + RAMP..20_011]), 0.0);
    assert_eq!(out[22_000..], plain[22_000..]);
}

#[test]
fn a_solo_keeps_what_is_under_it_and_silences_its_parents_own_voices() {
    let mut rig = Rig::playing(TREE, &["steps", "sfx", "music"]);
    for (bus, on, level) in [
        ("steps", true, 0.5),
        ("music", true, 0.625),
        ("steps", false, 0.125),
        ("sfx", true, 0.675),
        ("music", false, 0.55),
        ("sfx", false, 0.675),
    ] {
        rig.set_solo(bus, on).unwrap();
        assert_near(rig.settled(), level, 1e-6);
    }
}

#[test]
fn sends_follow_every_fader_that_they_get_around() {
    let bank = "
        buses.sfx = {}
        buses.room = {}
        buses.steps = { parent = 'sfx', sends_db.room = -20 }
        events.by_bus = { play = 'half', loop = true, bus = 'steps' }
        events.by_event = { play = 'half', loop = true, bus = 'sfx', sends_db.room = -20 }";
    for event in ["by_bus", "by_event"] {
        let mut rig = Rig::playing(bank, &[event]);
        assert_near(rig.render(1)[0], 0.55, 1e-6);
        rig.set_player_volume("sfx", Decibels(-20.0)).unwrap();
        assert_near(rig.settled(), 0.055, 1e-6);
        rig.set_mute("room", true).unwrap();
        assert_near(rig.settled(), 0.05, 1e-6);
    }
}

#[test]
fn curves_drive_a_bus_and_its_send() {
    let bank = "
        parameters.depth = { range = [0, 1] }
        buses.room = {}
        buses.sfx.curves = [{ by = 'depth', volume_db = [[0, -6], [1, -26]], sends_db.room = [[0, -96], [0.5, 0]] }]
        events.hum = { play = 'half', loop = true, bus = 'sfx' }";
    let mut rig = Rig::playing(bank, &["hum"]);
    let mut out = rig.render(128);
    assert_near(out[0], 0.5 * gain(-6.0), 1e-6);
    rig.set_parameter(cuewire::Scope::Global, "depth", 0.7).unwrap();
    out.extend(rig.render(4000));
    assert_near(out[4127], 2.0 * 0.05, 1e-6);
    assert!(largest_step(&out) <= 0.005);
}

#[test]
fn meters_read_each_bus_after_its_fader_and_fall_to_silence() {
    let mut rig = Rig::playing(
        "buses.sfx.volume_db = -14\nbuses.idle = {}\nevents.a = { play = 'tone1000', loop = true, bus = 'sfx' }",
        &["a"],
    );
    rig.set_bus_volume("master", Decibels(-10.0), 0.0).unwrap();
    rig.render(RATE);
    let [sfx, master, idle] = ["sfx", "master", "idle"].map(|bus| rig.meter(bus).unwrap());
    assert_near(sfx.peak.0, -20.02, 0.01);
    assert_near(sfx.rms.0, -23.03, 0.02);
    assert_near(master.peak.0, -30.02, 0.01);
    assert_eq!((idle.peak.0, idle.rms.0), (-96.0, -96.0));
    rig.set_mute("sfx", true).unwrap();
    rig.render(RATE);
    assert_near(rig.meter("sfx").unwrap().peak.0, -60.0, 0.3);
    rig.render(2 * RATE);
    assert_eq!(rig.meter("sfx").unwrap(), idle);
}

#[test]
fn a_stem_is_a_bus_after_its_fader() {
    let mut rig = Rig::playing(TREE, &["steps", "sfx", "music"]);
    rig.set_bus_volume("sfx", Decibels(-20.0), 0.0).unwrap();
    rig.render(128);
    for (bus, level) in [("steps", 0.5), ("sfx", 0.055), ("music", 0.125), ("master", 0.18)] {
        let mut stem = [0.0; 128];
        rig.renderer.stem(bus, &mut stem);
        assert_near(stem[127], level, 1e-6);
    }
}

#[test]
fn bad_names_numbers_and_capacities_are_named() {
    let Rig { engine, .. } = Rig::playing(TREE, &[]);
    let mut capacities = Capacities::default();
    capacities.buses = 3;
    let errors = [
        (engine.set_mute("musik", true), "did you mean `music`"),
        (engine.set_bus_volume("sfx", Decibels(f32::NAN), 0.0), "volume_db"),
        (engine.set_bus_volume("sfx", Decibels(0.0), -1.0), "fade"),
        (engine.duck("sfx", Duck::new(Decibels(3.0), 1.0)), "volume_db"),
        (engine.duck("sfx", Duck::new(Decibels(-3.0), f32::INFINITY)), "hold"),
        (engine.set_state("mood", "calm"), "`mood`"),
        (builder(TREE).capacities(capacities).offline().map(drop), "4 buses"),
    ];
    for (result, cause) in errors {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
