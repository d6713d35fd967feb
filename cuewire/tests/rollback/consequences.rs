//! All that follows from a misprediction is undone with it, and all that follows from a late command is done.

use cuewire::{Cents, Decibels, Emitter, Engine, Play, Plays, Result, Scope};

use crate::support::{Rig, assert_close, largest_step, peak};
use crate::ticks::{TICK, again, nothing, run};

const BANK: &str = "
buses.sfx = {}
parameters.heat = { range = [0, 1], rise = 0.5, fall = 0.5 }
switches.side.values = ['a', 'b']
states.mood = { default = 'calm', values = { calm = {}, tense.buses_db.sfx = -9 } }
events.hum = { play = 'ramp', loop = true, bus = 'sfx', range = [1, 50], instances = 1, curves = [{ by = 'heat', volume_db = [[0, 0], [1, -20]] }] }
events.tune = { by = 'side', switch = { a = { play = 'ramp', loop = true }, b = 'click' }, on_change = 'restart', volume_db = -6 }
events.hush.actions = [{ stop = 'hum' }]
events.shout.actions = [{ duck = 'sfx', volume_db = -12, hold = 2 }]";

const CAR: Emitter = Emitter::entity(1);

type Mistake = fn(&Engine, Play) -> Result<()>;

const MISTAKES: [(&str, Mistake); 16] = [
    ("a first move", |audio, _| audio.set_emitter(CAR, [0.0, 0.0, -40.0])),
    ("a first occlusion", |audio, _| audio.set_occlusion(CAR, 1.0)),
    ("a destroyed emitter", |audio, _| audio.destroy_emitter(CAR)),
    ("a glide", |audio, _| audio.set_parameter(CAR, "heat", 1.0)),
    ("a pitch", |audio, hum| audio.set_pitch(hum, Cents(700.0))),
    ("a fade", |audio, hum| audio.set_volume(hum, Decibels(-30.0), 0.6)),
    ("a slow stop", |audio, hum| audio.fade_out(hum, 0.6)),
    ("a pause", |audio, hum| audio.pause(hum)),
    ("a bus's pause", |audio, _| audio.pause(Plays::Bus("sfx"))),
    ("a bus's fade", |audio, _| audio.set_bus_volume("sfx", Decibels(-30.0), 0.6)),
    ("a state", |audio, _| audio.set_state("mood", "tense")),
    ("a switch", |audio, _| audio.set_switch(Scope::Global, "side", "b")),
    ("a steal", |audio, _| audio.post("hum").map(drop)),
    ("an action's stop", |audio, _| audio.post("hush").map(drop)),
    ("a duck", |audio, _| audio.post("shout").map(drop)),
    ("a stop of all", |audio, _| audio.stop(Plays::All)),
];

/// What is heard after tick 11, when the command is in tick 3 as first played, and in truth.
fn heard(command: Mistake, is_predicted: bool, is_true: bool) -> Vec<f32> {
    let mut rig = Rig::mono(BANK);
    rig.set_emitter(CAR, [0.0, 0.0, -2.0]).unwrap();
    let hum = rig.event("hum").emitter(CAR).post().unwrap();
    rig.post("tune").unwrap();
    let given = |is_given| {
        move |tick, audio: &Engine| _ = (is_given && tick == 3).then(|| command(audio, hum).unwrap())
    };
    run(&mut rig, 0..12, given(is_predicted));
    if is_predicted != is_true {
        again(&rig, 2..12, given(is_true));
    }
    run(&mut rig, 12..24, nothing)
}

#[test]
fn within_50_ms_of_a_correction_the_sound_is_that_of_a_machine_that_knew() {
    for (name, command) in MISTAKES {
        let [without, with] = [false, true].map(|is_true| heard(command, is_true, is_true));
        let difference: Vec<_> = with.iter().zip(&without).map(|(a, b)| a - b).collect();
        assert!(peak(&difference[4 * TICK..]) > 0.002, "{name} changes nothing");
        for (is_true, truth) in [(false, without), (true, with)] {
            println!("{name}, which is {is_true}");
            let corrected = heard(command, !is_true, is_true);
            assert_close(&corrected[2400..], &truth[2400..], 1e-5);
            // The loops are near 0.1, and a change that does not click takes 480 frames.
            assert!(largest_step(&corrected) < 0.002);
        }
    }
}
