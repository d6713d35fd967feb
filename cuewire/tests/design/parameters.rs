//! Parameters and their curves.

use cuewire::{Frame, Scope};

use crate::support::{self, assert_close, largest_step, rms};
use crate::{D, gain, rig};

const FADER: &str =
    "events.e = { play = 'd', loop = true, curves = [{ by = 'p', volume_db = [[0, 0], [40, -40]] }] }";

#[test]
fn a_parameter_is_looked_up_on_the_play_the_emitter_globally_and_last_in_the_bank() {
    let mut rig = rig(&format!("parameters.p.default = 1\n{FADER}"));
    let emitter = rig.new_emitter();
    let play = rig.event("e").emitter(emitter).parameter("p", 4.0).post().unwrap();
    rig.set_parameter(emitter, "p", 3.0).unwrap();
    rig.set_parameter(Scope::Global, "p", 2.0).unwrap();
    for (scope, value) in
        [(play.into(), 4.0), (emitter.into(), 3.0), (Scope::Global, 2.0), (Scope::Global, 1.0)]
    {
        assert_close(&rig.render(256)[128..], &[D * gain(-value); 128], 1e-6);
        rig.unset(scope, "p").unwrap();
    }
}

#[test]
fn a_parameter_rises_and_falls_at_its_own_speeds_however_often_it_is_set() {
    let mut rig = rig(&format!("parameters.p = {{ rise = 0.08, fall = 0.16 }}\n{FADER}"));
    rig.post("e").unwrap();
    (1..5).for_each(|call| rig.at(Frame(1280 * call)).set_parameter(Scope::Global, "p", 20.0).unwrap());
    rig.at(Frame(6400)).set_parameter(Scope::Global, "p", 0.0).unwrap();
    let samples = rig.render(15_000);
    let at = [1280, 1280 + 1920, 1280 + 3840, 6400 + 3840, 6400 + 7680].map(|frame| samples[frame]);
    assert_close(&at, &[0.0, -10.0, -20.0, -10.0, 0.0].map(|level| D * gain(level)), 5e-4);
    assert!(largest_step(&samples) < 0.005);
}

#[test]
fn curves_drive_pitch_filters_and_sends() {
    let heard = |curve: &str| {
        let mut rig = rig(&format!(
            "buses.hall = {{}}\nparameters.p.default = 0.5\nevents.e = {{ play = 'sine', curves = [{{ by = 'p', {curve} }}] }}"
        ));
        rig.post("e").unwrap();
        rig.render(9600).split_off(4800)
    };
    assert_close(&heard("pitch_cents = [[0, 0], [1, 2400]]"), &support::sine(2000.0, 0.5, 4800), 2e-3);
    // At its cutoff a filter halves the power.
    let halved = ["low_pass_hz", "high_pass_hz"]
        .map(|filter| rms(&heard(&format!("{filter} = [[0, 500], [1, 1500]]"))));
    assert_close(&halved, &[0.25; 2], 2e-3);
    assert_close(
        &heard("sends_db.hall = [[0, -12], [1, 0]]"),
        &support::sine(1000.0, 0.5 + 0.5 * gain(-6.0), 4800),
        1e-5,
    );
}

#[test]
fn distance_is_a_built_in_parameter() {
    let mut rig =
        rig("events.e = { play = 'd', curves = [{ by = 'distance', volume_db = [[0, 0], [10, -20]] }] }");
    rig.event("e").position([3.0, 0.0, -4.0]).post().unwrap();
    assert_close(&rig.render(500), &[D * gain(-10.0); 500], 1e-6);
}

#[test]
fn a_state_offsets_a_parameter_until_it_is_left() {
    let mut rig = rig(&format!(
        "parameters.p.default = 2\nstates.game.values = {{ calm = {{}}, hurt.parameters.p = 4 }}\n{FADER}
        events.hurt.actions = [{{ set_state = 'game', value = 'hurt' }}, {{ set_state = 'game', value = 'calm', delay = 0.1 }}]"
    ));
    rig.post("e").unwrap();
    rig.event("hurt").at(Frame(1000)).post().unwrap();
    let samples = rig.render(8000);
    assert_close(
        &[samples[999], samples[5000], samples[7999]],
        &[-2.0, -6.0, -2.0].map(|level| D * gain(level)),
        1e-6,
    );
}
