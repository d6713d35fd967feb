use std::f32::consts::PI;

use cuewire::Layout;

use crate::rig::*;

/// `clip`, looped unless it is the click, through one effect.
pub fn through(effect: &str, clip: &str) -> String {
    format!(
        "buses.fx.effects = [{{ {effect} }}]\nevents.a = {{ play = '{clip}', bus = 'fx', loop = {} }}",
        clip != "click"
    )
}

/// The change in a tone's level once it is steady.
fn response_db(effect: &str, clip: &str) -> f32 {
    rms_db(&Rig::playing(&through(effect, clip), &["a"]).render(9600)[4800..]) - rms_db(&[0.5, 0.0])
}

#[test]
fn filters_and_eq_have_their_textbook_responses() {
    // With no resonance the filter is two equal poles, on a frequency axis warped by the tangent.
    let two_poles = |hz: f32| -20.0 * (1.0 + ((PI * hz / 48e3).tan() / (PI / 48.0).tan()).powi(2)).log10();
    let cases = [
        ("type = 'filter', cutoff_hz = 1000", "tone1000", -6.02),
        ("type = 'filter', cutoff_hz = 1000", "tone8000", two_poles(8000.0)),
        ("type = 'filter', cutoff_hz = 1000, mode = 'high_pass'", "tone100", -40.11),
        ("type = 'eq', frequency_hz = 1000, gain_db = -9", "tone1000", -9.0),
        ("type = 'eq', frequency_hz = 2000, gain_db = 5, shape = 'low_shelf'", "tone100", 5.0),
        ("type = 'eq', frequency_hz = 500, gain_db = -5, shape = 'high_shelf'", "tone8000", -5.0),
    ];
    for (effect, clip, expected) in cases {
        assert_near(response_db(effect, clip), expected, 0.02);
    }
    assert!(response_db("type = 'filter', cutoff_hz = 1000, mode = 'notch'", "tone1000") < -80.0);
}

#[test]
fn what_is_in_phase_with_the_dry_signal_blends_by_amplitude() {
    assert_near(response_db("type = 'filter', cutoff_hz = 20000, mix = 0.5", "tone100"), 0.0, 0.01);
    // Half of it is left where the filter passes nothing.
    assert_near(
        response_db("type = 'filter', cutoff_hz = 1000, mode = 'notch', mix = 0.5", "tone1000"),
        -6.02,
        0.02,
    );
    assert_near(response_db("type = 'compressor', threshold_db = 0, mix = 0.5", "tone1000"), 0.0, 0.01);
}

#[test]
fn a_cutoff_above_nyquist_is_clamped() {
    assert_near(response_db("type = 'filter', cutoff_hz = 40000", "tone1000"), 0.0, 0.01);
    assert_near(response_db("type = 'eq', frequency_hz = 40000, gain_db = 12", "tone1000"), 0.0, 0.01);
}

#[test]
fn distortion_and_the_compressor_reach_their_levels() {
    let settled = |effect| Rig::playing(&through(effect, "half"), &["a"]).render(9600)[9599];
    assert_near(settled("type = 'distortion', drive_db = 20, hard = true"), 0.1, 1e-6);
    assert_near(settled("type = 'distortion', drive_db = 20"), 5.0 / 6.0 / 10.0, 1e-6);
    assert_near(
        settled("type = 'compressor', threshold_db = -26.0206, makeup_db = 3"),
        0.5 * gain(-12.0),
        1e-4,
    );
}

#[test]
fn echoes_land_on_their_frames() {
    let out = Rig::playing(&through("type = 'delay', time = 0.29, feedback_db = -20", "click"), &["a"])
        .render(30_000);
    let heard: Vec<_> = (0..30_000).filter(|&frame| out[frame] != 0.0).collect();
    assert_eq!(heard, [0, 13_920, 27_840]);
    for (frame, level) in heard.into_iter().zip([1.0, 0.1, 0.01]) {
        assert_near(out[frame], level * 0.5_f32.sqrt(), 1e-6);
    }
}

#[test]
fn the_limiter_holds_its_ceiling_and_then_gets_out_of_the_way() {
    let bank = "
        buses.master.effects = [{ type = 'limiter', ceiling_db = -3, release = 0.02 }]
        events.quiet = { play = 'tone1000', loop = true }
        events.loud = { play = 'tone100', volume_db = 20 }";
    let mut rig = Rig::playing(bank, &["quiet"]);
    rig.at(1000).post("loud").unwrap();
    let (out, plain) = (
        rig.render(24_000),
        Rig::playing("events.a = { play = 'tone1000', loop = true }", &["a"]).render(24_000),
    );
    assert_near(peak(&out), gain(-3.0), 1e-6);
    assert_eq!(out[..1000], plain[..1000]);
    assert_eq!(out[20_000..], plain[20_000..]);
}

#[test]
fn stock_effects_reach_every_speaker_of_every_layout_and_no_other() {
    for layout in [Layout::Mono, Layout::Stereo, Layout::Quad, Layout::Surround51, Layout::Surround71] {
        let channels = layout.channels();
        let frame: Vec<_> = (1..=channels).map(|channel| channel as f32 / 16.0).collect();
        let text = through("type = 'eq', frequency_hz = 2000, gain_db = -20, shape = 'low_shelf'", "each");
        let bank =
            cuewire::Bank::builder().text("bank.toml", &text).clip("each", 48_000, channels as _, &frame);
        let out =
            Rig::of(cuewire::Engine::builder(bank.build().unwrap()).layout(layout), &["a"]).render(2000);
        out[1999 * channels..].iter().zip(frame).for_each(|(&out, dry)| assert_near(out, dry / 10.0, 1e-5));
    }
}

#[test]
fn the_reverb_falls_60_db_in_its_decay_time_and_keeps_the_energy() {
    for (decay, size) in [(0.5, 0.2), (2.0, 1.0)] {
        let effect =
            format!("type = 'reverb', decay = {decay}, size = {size}, damping = 0, pre_delay = 0.05");
        let out = Rig::playing(&through(&effect, "click"), &["a"]).render(3 * RATE);
        let window = |start: f32| rms_db(&out[(start * 48e3) as usize..][..4800]);
        assert_eq!(peak(&out[..2400]), 0.0);
        assert_near(window(0.3) - window(0.3 + decay / 2.0), 30.0, 2.0);
        assert_near(rms_db(&out) + 10.0 * (out.len() as f32).log10(), 0.0, 2.0);
    }
}

#[test]
fn damping_takes_the_treble_first() {
    let late = |damping: f32, clip: &str| {
        let bank = through(&format!("type = 'reverb', decay = 2, damping = {damping}"), clip);
        let mut rig = Rig::playing(&bank, &["a"]);
        rig.at(4800).stop(cuewire::Plays::All).unwrap();
        rms_db(&rig.render(RATE)[38_400..])
    };
    assert_near(late(0.8, "tone100"), late(0.0, "tone100"), 1.0);
    assert!(late(0.8, "tone8000") < late(0.0, "tone8000") - 30.0);
}

#[test]
fn the_reverb_differs_in_every_speaker_and_leaves_the_lfe_out() {
    let builder = builder(&through("type = 'reverb', damping = 0", "click")).layout(Layout::Surround71);
    let out = Rig::of(builder, &["a"]).render(RATE / 2);
    let product = |a: usize, b: usize| out.chunks(8).map(|frame| frame[a] * frame[b]).sum::<f32>();
    assert_eq!(product(3, 3), 0.0);
    for a in [0, 1, 2, 4, 5, 6, 7] {
        assert_near(product(a, a), product(0, 0), 0.25 * product(0, 0));
        (0..a).for_each(|b| assert!(product(a, b).abs() < 0.2 * product(a, a), "{a} and {b}"));
    }
}
