//! One misprediction at a time.

use cuewire::{Capacities, Engine, Happened, Key, Layout, Reason};

use crate::support::{self, Rig, largest_step, peak, render_scene, sounding};
use crate::ticks::{TICK, again, nothing, posts, run};

const BANK: &str = "
events.hit.play = 'half'
events.ramp.play = 'ramp'
events.click.play = 'click'
events.hum = { play = 'ramp', loop = true }
events.spark = { play = 'half', prediction = 'cosmetic' }
events.fanfare = { play = 'click', prediction = 'confirmed' }
events.gun = { play = 'ramp', cooldown = 0.5 }";

#[test]
fn a_sound_that_vanishes_fades_out_unless_it_is_cosmetic() {
    for (event, level) in [("hit", 0.0), ("spark", 0.5)] {
        let mut rig = Rig::mono(BANK);
        run(&mut rig, 0..6, posts(event, 1));
        again(&rig, 0..6, nothing);
        let samples = rig.render(2000);
        assert_eq!((samples[0], samples[1999]), (0.5, level));
        assert!(largest_step(&samples) < 0.005);
        assert_eq!(
            rig.happenings().pop().unwrap().2 == Happened::Finished(Some(Reason::RolledBack)),
            level == 0.0
        );
    }
}

#[test]
fn a_new_sound_starts_at_the_age_that_it_would_have() {
    let mut rig = Rig::mono(BANK);
    run(&mut rig, 0..6, nothing);
    again(&rig, 1..6, posts("ramp", 2));
    assert_eq!(rig.render(1000)[480..], support::ramp(4 * TICK + 1000)[4 * TICK + 480..]);
}

#[test]
fn a_sound_that_moves_within_the_tolerance_plays_on_untouched() {
    for (first, truth) in [(3, 1), (3, 5), (5, 7)] {
        let mut rig = Rig::mono(BANK);
        let mut samples = run(&mut rig, 0..6, posts("ramp", first));
        again(&rig, 0..6, posts("ramp", truth));
        samples.extend(run(&mut rig, 6..12, posts("ramp", truth)));
        assert_eq!(samples[first as usize * TICK..], support::ramp((12 - first as usize) * TICK));
    }
}

#[test]
fn a_resimulated_post_has_the_handle_of_the_first() {
    let mut rig = Rig::mono(BANK);
    let mut plays = Vec::new();
    let mut post = |tick, audio: &Engine| {
        let key = Key { tick, emitter: 7, ordinal: 0 };
        plays.extend([audio.post("click").unwrap(), audio.event("hit").key(key).post().unwrap()]);
    };
    run(&mut rig, 0..3, &mut post);
    again(&rig, 0..3, &mut post);
    assert_eq!(plays[..6], plays[6..]);
    assert_eq!(rig.render(500), [1.5; 500]);
}

#[test]
fn a_loop_stopped_by_mistake_returns_in_phase() {
    for in_a_tick in [true, false] {
        let mut rig = Rig::mono(BANK);
        let hum = if in_a_tick { rig.tick(0).unwrap().post("hum") } else { rig.post("hum") }.unwrap();
        run(&mut rig, 0..10, nothing);
        rig.confirm_tick(9).unwrap();
        let stopped = run(&mut rig, 10..16, |tick, audio| _ = (tick == 11).then(|| audio.stop(hum).unwrap()));
        assert_eq!(peak(&stopped[2 * TICK..]), 0.0);
        rig.notices();
        again(&rig, 10..16, nothing);
        assert_eq!(rig.render(1000)[480..], support::ramp(16 * TICK + 1000)[16 * TICK + 480..]);
    }
}

#[test]
fn the_cooldown_of_a_phantom_no_longer_holds_a_real_post_back() {
    let mut rig = Rig::mono(BANK);
    run(&mut rig, 0..8, |tick, audio| _ = [1, 6].contains(&tick).then(|| audio.post("gun").unwrap()));
    again(&rig, 0..8, posts("gun", 6));
    assert_eq!(rig.render(2000)[1440..], support::ramp(2 * TICK + 2000)[2 * TICK + 1440..]);
}

#[test]
fn a_confirmed_event_waits_for_its_tick_to_be_confirmed() {
    let mut rig = Rig::mono(BANK);
    assert_eq!(
        peak(&run(&mut rig, 0..9, |tick, audio| _ =
            [1, 5].contains(&tick).then(|| audio.post("fanfare").unwrap()))),
        0.0
    );
    again(&rig, 0..9, posts("fanfare", 1));
    rig.confirm_tick(8).unwrap();
    let samples = rig.render(1000);
    assert_eq!((sounding(&samples), samples[0]), (vec![0], 1.0));
}

#[test]
fn going_back_further_than_the_history_reaches_is_an_error() {
    let mut capacities = Capacities::default();
    capacities.history = 8;
    let mut rig = Rig::new(Engine::builder(support::bank(BANK)).layout(Layout::Mono).capacities(capacities));
    run(&mut rig, 0..20, |_, audio| _ = audio.post("click").unwrap());
    let error = rig.roll_back(3).unwrap_err().to_string();
    assert!(error.contains("after 12") && error.contains("Capacities::history"), "{error}");
    rig.confirm_tick(17).unwrap();
    assert!(rig.roll_back(17).unwrap_err().to_string().contains("after 17"));
    assert!(rig.tick(5).unwrap_err().to_string().contains("roll_back"));
    assert!(rig.end_rollback().is_err());
    rig.forget_ticks().unwrap();
    assert_eq!(sounding(&run(&mut rig, 0..2, posts("click", 1))), [TICK]);
}

#[test]
fn a_scene_can_roll_back() {
    let scene = "seconds = 0.5\nchannels = 1\ncues = [
        { at = 0.0, tick = 0, post = 'hit' },
        { at = 0.2, begin_tick = 10 },
        { at = 0.21, roll_back = 0 },
        { at = 0.21, tick = 5, post = 'ramp' },
        { at = 0.21, end_rollback = true },
    ]";
    let samples = render_scene(BANK, scene).unwrap();
    assert_eq!(samples[10_080], 0.5);
    assert_eq!(samples[12_000..], support::ramp(19_200)[7200..]);
}

#[test]
fn a_fade_that_is_new_is_joined_where_it_has_got_to() {
    let mut rig = Rig::mono(BANK);
    let hit = rig.tick(0).unwrap().post("hit").unwrap();
    run(&mut rig, 0..6, nothing);
    let silence = cuewire::Decibels(-96.0);
    again(&rig, 1..6, |tick, audio| _ = (tick == 1).then(|| audio.set_volume(hit, silence, 0.18).unwrap()));
    // Five ticks of 16 ms have passed, so 0.1 s is left.
    let samples = rig.render(4801);
    let expected = [0.5, 0.5 * 0.05 / 0.18, 0.0];
    support::assert_close(&[samples[0], samples[2400], samples[4800]], &expected, 1e-4);
    assert!(largest_step(&samples) < 0.005);
}

#[test]
fn ticks_that_were_passed_over_after_the_last_confirmed_one_can_be_put_right() {
    let scene = "seconds = 0.5\nchannels = 1\ncues = [
        { begin_tick = 0 }, { at = 0.1, begin_tick = 1 }, { at = 0.1, confirm_tick = 1 }, { at = 0.3, begin_tick = 3 },
        { at = 0.3, roll_back = 2 }, { at = 0.3, tick = 2, post = 'ramp', name = 'it' },
        { at = 0.3, tick = 2, pitch = 'it', pitch_cents = -1200 }, { at = 0.3, end_rollback = true },
    ]";
    // 0.2 s at half speed, but for the glide there.
    let heard = render_scene(BANK, scene).unwrap()[19_200] * 65_536.0;
    assert!((heard - 4800.0).abs() < 130.0, "{heard}");
}

#[test]
fn going_back_to_a_tick_that_is_still_ahead_loses_nothing() {
    let mut rig = Rig::mono(BANK);
    rig.tick(5).unwrap();
    rig.roll_back(9).unwrap();
    rig.tick(5).unwrap().post("click").unwrap();
    rig.confirm_tick(8).unwrap();
    rig.end_rollback().unwrap();
    assert_eq!(sounding(&rig.render(TICK)), [0]);
}
