//! Effects whose numbers follow parameters.

use cuewire::Scope;

use crate::rig::{RATE, Rig, assert_near, peak, rms_db};
use crate::support::assert_close;

fn rig(effect: &str, clip: &str) -> Rig {
    let text = format!(
        "parameters.p.range = [0, 1]
        states.g.values.deep.parameters.p = 0.5
        buses.master.effects = [{{ {effect} }}]
        events.e = {{ play = '{clip}', loop = true }}"
    );
    Rig::playing(&text, &["e"])
}

/// Each effect with its fixed keys, and each of its numbers with two values.
const NUMBERS: [(&str, &str, [f32; 2]); 22] = [
    ("type = 'filter'", "cutoff_hz", [8000.0, 300.0]),
    ("type = 'filter', cutoff_hz = 900", "resonance", [0.0, 0.6]),
    ("type = 'filter', cutoff_hz = 300", "mix", [0.0, 1.0]),
    ("type = 'eq', gain_db = 6", "frequency_hz", [100.0, 1000.0]),
    ("type = 'eq', frequency_hz = 1000", "gain_db", [0.0, -12.0]),
    ("type = 'eq', frequency_hz = 700, gain_db = -9", "q", [4.0, 0.5]),
    ("type = 'delay'", "time", [0.01, 0.0105]),
    ("type = 'delay', time = 0.01", "feedback_db", [-20.0, -6.0]),
    ("type = 'delay', time = 0.01", "mix", [0.0, 0.7]),
    ("type = 'distortion'", "drive_db", [0.0, 6.0]),
    ("type = 'distortion', drive_db = 6", "mix", [0.0, 1.0]),
    ("type = 'compressor'", "threshold_db", [0.0, -20.0]),
    ("type = 'compressor', threshold_db = -20", "ratio", [1.5, 8.0]),
    ("type = 'compressor', threshold_db = -20", "attack", [0.2, 0.01]),
    ("type = 'compressor', threshold_db = -20", "release", [0.01, 0.1]),
    ("type = 'compressor', threshold_db = -20", "makeup_db", [0.0, 6.0]),
    ("type = 'compressor', threshold_db = -6", "knee_db", [0.0, 24.0]),
    ("type = 'reverb', mix = 0.5", "decay", [0.1, 0.4]),
    ("type = 'reverb', decay = 0.3", "mix", [0.0, 0.6]),
    ("type = 'reverb', decay = 0.3, mix = 0.5", "early_reflections_db", [-60.0, 0.0]),
    ("type = 'limiter', look_ahead = 0.005", "ceiling_db", [-1.0, -18.0]),
    ("type = 'convolution', impulse = 'tone8000'", "mix", [0.0, 0.5]),
];

#[test]
fn each_number_gets_to_its_new_value_with_no_zipper_noise() {
    for (effect, key, [from, to]) in NUMBERS {
        let mut curved = rig(
            &format!("{effect}, curves = [{{ by = 'p', {key} = [[0, {from}], [1, {to}]] }}]"),
            "tone1000",
        );
        let before = curved.render(RATE / 2);
        curved.set_parameter(Scope::Global, "p", 1.0).unwrap();
        let after = curved.render(3 * RATE / 2);
        let fixed = rig(&format!("{effect}, {key} = {to}"), "tone1000").render(2 * RATE);
        let settled = &after[after.len() - 480..];
        assert_close(settled, &fixed[fixed.len() - 480..], 2e-3);
        assert!(
            (rms_db(settled) - rms_db(&before[before.len() - 480..])).abs() > 0.05,
            "{effect}: {key} does nothing"
        );
        // A sine obeys x[n-1] + x[n+1] = 2 cos(w) x[n], and a step of level shows in full in what is left.
        let rest = |samples: &[f32]| {
            let twice_cosine = 2.0 * (std::f32::consts::TAU / 48.0).cos();
            peak(&Vec::from_iter(samples.windows(3).map(|x| x[0] + x[2] - twice_cosine * x[1])))
        };
        assert!(rest(&after) < rest(settled) + 1e-3, "{effect}: {key} leaves {}", rest(&after));
    }
}

#[test]
fn a_state_reaches_a_frequency_which_moves_in_octaves() {
    let curved =
        rig("type = 'filter', curves = [{ by = 'p', cutoff_hz = [[0, 4000], [1, 250]] }]", "tone1000");
    curved.set_state("g", "deep").unwrap();
    let [curved, fixed] =
        [curved, rig("type = 'filter', cutoff_hz = 1000", "tone1000")].map(|mut rig| rig.render(RATE / 2));
    assert_near(rms_db(&curved[RATE / 4..]), rms_db(&fixed[RATE / 4..]), 0.01);
}

#[test]
fn a_sounds_curve_may_move_in_octaves() {
    let level = |keys: &str| {
        let text =
            format!("parameters.p.default = 0.5\nevents.e = {{ play = 'tone1000', loop = true, {keys} }}");
        rms_db(&Rig::playing(&text, &["e"]).render(RATE / 2)[RATE / 4..])
    };
    let curve =
        |scale| format!("curves = [{{ by = 'p', scale = '{scale}', low_pass_hz = [[0, 4000], [1, 250]] }}]");
    assert_near(level(&curve("octaves")), level("low_pass_hz = 1000"), 0.01);
    assert_near(level(&curve("linear")), level("low_pass_hz = 2125"), 0.01);
}
