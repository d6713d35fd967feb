//! Each kind of container.

use cuewire::{Cents, Emitter, Engine, Frame, Layout, Scope};

use crate::support::{self, RATE, Rig, assert_close, bank_builder, largest_step, peak, sounding};
use crate::{A, B, C, D, RAMP, SECOND, gain, rig, runs};

/// The level of each of several posts, one after another.
fn levels(rig: &mut Rig, emitters: impl IntoIterator<Item = Option<Emitter>>) -> Vec<f32> {
    let level = |emitter: Option<Emitter>| {
        emitter.into_iter().fold(rig.event("e"), |post, emitter| post.emitter(emitter)).post().unwrap();
        rig.render(1024)[0]
    };
    emitters.into_iter().map(level).collect()
}

fn once(event: &str, frames: usize) -> Vec<f32> {
    let mut rig = rig(&format!("[events.e]\n{event}"));
    rig.post("e").unwrap();
    rig.render(frames)
}

#[test]
fn a_random_container_follows_its_weights() {
    let picks = levels(&mut rig("events.e = { random = ['a', 'b'], weights = [1, 4] }"), [None; 1000]);
    assert!((760..840).contains(&picks.iter().filter(|&&level| level == B).count()));
}

#[test]
fn avoid_repeat_and_shuffle_hold_from_post_to_post() {
    let avoiding =
        levels(&mut rig("events.e = { random = ['a', 'b', 'c', 'd'], avoid_repeat = 2 }"), [None; 100]);
    assert!(avoiding.windows(3).all(|last| !last[..2].contains(&last[2])));
    let shuffled = levels(&mut rig("events.e.shuffle = ['a', 'b', 'c', 'd']"), [None; 100]);
    assert!(shuffled.windows(2).all(|pair| pair[0] != pair[1]));
    assert!(shuffled.chunks(4).all(|round| round.iter().sum::<f32>() == A + B + C + D));
    assert!(shuffled.chunks(4).any(|round| round != &shuffled[..4]));
}

#[test]
fn a_sequence_takes_a_step_a_post_in_its_order() {
    for (order, expected) in
        [("forward", [A, B, C, A, B, C]), ("reverse", [C, B, A, C, B, A]), ("ping_pong", [A, B, C, B, A, B])]
    {
        let mut rig = rig(&format!("events.e = {{ sequence = ['a', 'b', 'c'], order = '{order}' }}"));
        assert_eq!(levels(&mut rig, [None; 6]), expected);
    }
}

#[test]
fn the_place_is_kept_per_emitter_or_globally() {
    for (scope, expected) in [("emitter", [A, A, B, B]), ("global", [A, B, C, A])] {
        let mut rig = rig(&format!("events.e = {{ sequence = ['a', 'b', 'c'], scope = '{scope}' }}"));
        let [one, other] = [(); 2].map(|()| Some(rig.new_emitter()));
        assert_eq!(levels(&mut rig, [one, other, one, other]), expected);
    }
}

#[test]
fn a_continuous_sequence_is_gapless_or_spaced_by_its_delay() {
    let steps = "sequence = ['a', 'b', 'c']\ncontinuous = true";
    assert_eq!(runs(&once(steps, 3500)), [(A, 1000), (B, 1000), (C, 1000), (0.0, 500)]);
    assert_eq!(runs(&once(&format!("{steps}\nloop = true"), 4500))[3..], [(A, 1000), (B, 500)]);
    assert_eq!(
        runs(&once(&format!("{steps}\ndelay = 0.01"), 2500)),
        [(A, 1000), (0.0, 480), (B, 1000), (0.0, 20)]
    );
}

#[test]
fn resampled_steps_join_as_the_whole_clip_does() {
    let whole = support::sine(997.0, 0.5, 3000);
    let text =
        "events.steps = { sequence = ['x', 'y', 'z'], continuous = true }\nevents.whole.play = 'whole'";
    let pieces =
        [("x", &whole[..1001]), ("y", &whole[1001..1050]), ("z", &whole[1050..]), ("whole", &whole[..])];
    let bank =
        pieces.iter().fold(bank_builder(text), |bank, (name, samples)| bank.clip(name, 44_100, 1, samples));
    let bank = bank.build().unwrap();
    let [steps, whole] = ["steps", "whole"].map(|event| {
        let mut rig = Rig::new(Engine::builder(bank.clone()).layout(Layout::Mono));
        rig.event(event).pitch(Cents(250.0)).post().unwrap();
        rig.render(4000)
    });
    assert_close(&steps, &whole, 1e-5);
}

#[test]
fn steps_crossfade_at_equal_power() {
    let samples = once("sequence = ['d', 'c']\ncontinuous = true\ncrossfade = 0.005", 2000);
    let angle = |frame: usize| (frame as f32 - 760.0).clamp(0.0, 240.0) / 240.0 * std::f32::consts::FRAC_PI_2;
    let expected: Vec<_> = (0..1760).map(|frame| D * angle(frame).cos() + C * angle(frame).sin()).collect();
    assert_close(&samples[..1760], &expected, 1e-5);
    assert_eq!(peak(&samples[1760..]), 0.0);
}

#[test]
fn an_intro_and_a_loop_are_one_sound() {
    let samples = once("sequence = ['a', { play = 'b', loop = true }]\ncontinuous = true", 9000);
    assert_eq!(runs(&samples), [(A, 1000), (B, 8000)]);
}

#[test]
fn layers_start_together_and_take_their_parents_settings() {
    let samples = once("layers = ['a', { play = 'b', volume_db = -6 }]\nvolume_db = -3", 1001);
    assert_close(&samples[..1000], &[(A + B * gain(-6.0)) * gain(-3.0); 1000], 1e-6);
    assert_eq!(samples[1000], 0.0);
}

#[test]
fn a_repeat_starts_on_the_nearest_frame_for_ever() {
    let expected: Vec<_> = (0..70).map(|shot| (f64::from(shot) * 48_000.0 / 7.0).round() as usize).collect();
    assert_eq!(sounding(&once("repeat = 'click'\nrate_hz = 7", 10 * SECOND)), expected);
    assert_eq!(sounding(&once("repeat = 'click'\nrate_hz = 100\ncount = 3", SECOND)), [0, 480, 960]);
}

#[test]
fn a_shuffle_holds_inside_a_repeat() {
    let samples = once("repeat = { shuffle = ['a', 'b', 'c'] }\nrate_hz = 40", 36_000);
    let shots: Vec<_> = samples.iter().step_by(1200).collect();
    assert!(shots.chunks(3).all(|round| round.iter().copied().sum::<f32>() == A + B + C));
    assert!(shots.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn a_parameter_drives_a_repeats_rate() {
    let mut rig = rig("parameters.rate.default = 10
        events.e = { repeat = 'click', curves = [{ by = 'rate', rate_hz = [[0, 0], [100, 100]] }] }");
    rig.post("e").unwrap();
    // A third of the way to the third shot, and again a third of the way to the fifth.
    rig.at(Frame(6400)).set_parameter(Scope::Global, "rate", 20.0).unwrap();
    rig.at(Frame(11_264)).set_parameter(Scope::Global, "rate", 0.0).unwrap();
    rig.at(Frame(25_600)).set_parameter(Scope::Global, "rate", 20.0).unwrap();
    assert_eq!(sounding(&rig.render(28_000)), [0, 4800, 8000, 10_400, 25_600 + 2400 - 864]);
}

#[test]
fn a_stopped_weapon_rings_out_and_plays_its_release() {
    let mut rig = rig("events.e = { repeat = 'a', rate_hz = 80, release = 'd' }");
    let play = rig.post("e").unwrap();
    rig.at(Frame(1200)).stop(play).unwrap();
    let expected = [(A, 600), (2.0 * A, 400), (A, 200), (A + D, 400), (D, 600), (0.0, 800)];
    assert_eq!(runs(&rig.render(3000)), expected);
    assert_eq!(rig.status().plays, 0);
}

#[test]
fn a_loop_plays_its_release_once() {
    let mut rig = rig("events.e = { play = 'a', loop = true, release = 'd' }");
    let play = rig.post("e").unwrap();
    [2500, 2600].into_iter().for_each(|frame| rig.at(Frame(frame)).stop(play).unwrap());
    assert_eq!(runs(&rig.render(5000)[2500 + RAMP..]), [(D, 1000 - RAMP), (0.0, 1500)]);
}

#[test]
fn blends_crossfade_at_equal_power_and_multiply_when_nested() {
    let mut rig = rig("parameters.x = {}\nparameters.y = {}
        sounds.inner = { by = 'y', blend = [{ at = 0, play = 'b' }, { at = 3, play = 'd' }] }
        events.e = { by = 'x', blend = [{ at = 0, play = 'a' }, { at = 2, play = 'inner' }], loop = true }");
    rig.event("e").parameter("x", 1.0).parameter("y", 1.0).post().unwrap();
    let expected = 0.5_f32.sqrt() * (A + B * 0.75_f32.sqrt() + D * 0.5);
    assert_close(&rig.render(3000), &[expected; 3000], 1e-6);
}

#[test]
fn a_blends_pitch_follows_its_value() {
    let mut rig = rig("parameters.rpm.range = [500, 9000]
        events.e = { by = 'rpm', blend = [{ at = 1000, play = 'a' }, { at = 2000, play = 'sine' }], follow_pitch = true, loop = true }");
    rig.event("e").parameter("rpm", 3000.0).post().unwrap();
    assert_close(&rig.render(5000)[100..], &support::sine(1500.0, 0.5, 5000)[100..], 2e-3);
}

fn switched(options: &str) -> Vec<f32> {
    let mut rig = rig(&format!(
        "switches.s.values = ['one', 'two', 'three']
        events.e = {{ by = 's', switch = {{ one = 'half', two = 'ramp' }}, default = 'a', {options} }}"
    ));
    rig.set_tempo(480.0, 2).unwrap();
    rig.post("e").unwrap();
    rig.at(Frame(3001)).set_switch(Scope::Global, "s", "two").unwrap();
    rig.render(20_000)
}

#[test]
fn a_switch_takes_its_default_and_the_posts_own_value() {
    let mut rig =
        rig("switches.s.values = ['one', 'two']\nevents.e = { by = 's', switch.one = 'a', default = 'b' }");
    rig.post("e").unwrap();
    rig.event("e").switch("s", "two").at(Frame(1000)).post().unwrap();
    assert_eq!(runs(&rig.render(2000)), [(A, 1000), (B, 1000)]);
}

#[test]
fn a_running_switch_waits_crossfades_or_restarts() {
    let ramp = support::ramp(20_000);
    assert_eq!(switched("on_change = 'next_post'"), [0.5; 20_000]);
    let crossfaded = switched("on_change = 'crossfade', fade = 0.02");
    assert_close(&[crossfaded[3001], crossfaded[3481]], &[0.5, (0.5 + ramp[3481]) * 0.5_f32.sqrt()], 1e-5);
    assert_eq!(crossfaded[3961..], ramp[3961..]);
    assert!(largest_step(&crossfaded) < 0.005);
    assert_eq!(switched("on_change = 'restart', fade = 0.02")[3961..], ramp[960..16_999]);
}

#[test]
fn a_switch_changes_on_the_next_beat_or_bar() {
    for (line, frame) in [("beat", 6000), ("bar", 12_000)] {
        let samples = switched(&format!("on_change = 'restart', fade = 0.01, quantize = '{line}'"));
        assert_eq!(runs(&samples[..frame]), [(0.5, frame)]);
        assert_eq!(samples[frame + RAMP..], support::ramp(20_000 - frame)[RAMP..]);
    }
}

#[test]
fn ten_thousand_draws_of_pitch_fall_evenly_in_cents() {
    let text = "quality = 'fast'\nevents.e = { play = 'slope', vary_cents = 1200 }";
    let bank = bank_builder(text).clip("slope", RATE, 1, &support::ramp(60)).build().unwrap();
    let mut rig = Rig::new(Engine::builder(bank).layout(Layout::Mono));
    let cents: Vec<_> = (0..10_000)
        .map(|_| {
            rig.post("e").unwrap();
            let samples = rig.render(128);
            1200.0 * ((samples[20] - samples[10]) * 6553.6).log2()
        })
        .collect();
    let above = |edge: f32| cents.iter().filter(|&&cents| cents > edge).count();
    assert!((4800..=5200).contains(&above(0.0)) && (2300..=2700).contains(&above(600.0)));
    assert_eq!((above(-1201.0), above(1201.0)), (10_000, 0));
}

#[test]
fn volume_and_offset_are_drawn_evenly() {
    let levels = levels(&mut rig("events.e = { play = 'd', vary_db = 6 }"), [None; 1000]);
    assert!(levels.iter().all(|level| (D * gain(-6.0)..=D * gain(6.0)).contains(level)));
    assert!((450..550).contains(&levels.iter().filter(|&&level| level > D).count()));

    let mut rig = rig("events.e = { play = 'ramp', offset = 0.1, vary_offset = 0.5, instances = 1 }");
    let offsets: Vec<_> = (0..400)
        .map(|_| {
            rig.post("e").unwrap();
            (rig.render(512)[511] * 65_536.0 - 512.0) / 48_000.0
        })
        .collect();
    assert!(offsets.iter().all(|offset| (0.1..=0.6).contains(offset)));
    assert!((170..230).contains(&offsets.iter().filter(|&&offset| offset > 0.35).count()));
}

#[test]
fn an_endless_sound_of_empty_steps_does_no_harm() {
    let samples = once(
        "sequence = [{ play = 'a', offset = 5 }, { play = 'b', offset = 5 }]\ncontinuous = true\nloop = true",
        9000,
    );
    assert_eq!(peak(&samples), 0.0);
}
