//! Actions, limits, markers and the tempo.

use cuewire::{Decibels, Frame, Happened, Notice, Plays, Quantize, Reason};

use crate::support::{assert_close, peak, sounding};
use crate::{A, B, C, D, RAMP, SECOND, gain, rig, runs, story};

#[test]
fn actions_wait_for_their_delay_and_a_stop_cancels_the_rest() {
    let mut rig =
        rig("events.e.actions = [{ play = 'a' }, { play = 'b', delay = 0.05 }, { play = 'c', delay = 0.1 }]");
    let play = rig.event("e").at(Frame(7)).post().unwrap();
    rig.at(Frame(4000)).stop(play).unwrap();
    assert_eq!(runs(&rig.render(7000)), [(0.0, 7), (A, 1000), (0.0, 1400), (B, 1000), (0.0, 3593)]);
}

#[test]
fn stopping_a_scheduled_post_cancels_it() {
    let mut rig = rig("events.e.play = 'a'");
    let play = rig.event("e").at(Frame(1000)).post().unwrap();
    rig.stop(play).unwrap();
    assert_eq!(peak(&rig.render(2000)), 0.0);
    assert_eq!(story(&rig.happenings(), play), [(0, Happened::Refused(Reason::Stopped))]);
}

#[test]
fn fades_in_and_out_are_straight_lines_that_multiply() {
    let mut rig = rig("events.e = { play = 'half', fade_in = 0.1, fade_out = 0.05 }");
    let play = rig.post("e").unwrap();
    rig.at(Frame(6000)).stop(play).unwrap();
    let line =
        |frame: usize| 0.5 * (frame as f32 / 4800.0).min((8400.0 - frame as f32) / 2400.0).clamp(0.0, 1.0);
    assert_close(&rig.render(9000), &(0..9000).map(line).collect::<Vec<_>>(), 1e-6);

    let mut rig = crate::rig(
        "events.e.actions = [{ play = { sequence = ['d', 'd'], continuous = true, crossfade = 0.01 }, fade = 0.1 }]",
    );
    rig.post("e").unwrap();
    assert_close(
        &rig.render(1000)[768..769],
        &[D * 768.0 / 4800.0 * (0.8116_f32.cos() + 0.8116_f32.sin())],
        1e-4,
    );
}

#[test]
fn a_crossfade_keeps_the_power() {
    let mut rig = rig("events.old = { play = 'c', loop = true }
        events.new.actions = [{ crossfade = 'd', loop = true, from = 'old', fade = 0.1 }]");
    rig.post("old").unwrap();
    rig.event("new").at(Frame(1000)).post().unwrap();
    let samples = rig.render(7000);
    assert_close(&[samples[1000], samples[3400], samples[5800]], &[C, (C + D) * 0.5_f32.sqrt(), D], 1e-5);
    assert_eq!(rig.status().plays, 1);
}

#[test]
fn stop_pause_and_resume_aim_at_an_event_or_a_bus_everywhere_or_on_the_emitter() {
    let bank = "buses.sfx = {}\nbuses.guns.parent = 'sfx'
        events.hum = { play = 'a', loop = true, bus = 'guns' }
        events.music = { play = 'd', loop = true }
        events.stop_here.actions = [{ stop = 'hum', scope = 'emitter' }]
        events.stop_sfx.actions = [{ stop_bus = 'sfx' }]
        events.pause_hum.actions = [{ pause = 'hum' }]
        events.resume_here.actions = [{ resume_bus = 'sfx', scope = 'emitter' }]
        events.pause_all.actions = [{ pause_bus = 'master' }, { resume_bus = 'master', delay = 0.03 }]";
    let mut rig = rig(bank);
    let [here, there] = [(); 2].map(|()| rig.new_emitter());
    rig.post("music").unwrap();
    [here, there, there]
        .into_iter()
        .for_each(|emitter| _ = rig.event("hum").emitter(emitter).post().unwrap());
    let mut after = |event: &str| {
        rig.event(event).emitter(here).post().unwrap();
        let samples = rig.render(2048);
        [samples[1000], samples[2047]]
    };
    assert_eq!(after("pause_all"), [0.0, D + 3.0 * A]);
    assert_eq!(after("pause_hum"), [D; 2]);
    assert_eq!(after("resume_here"), [D + A; 2]);
    assert_eq!(after("stop_here"), [D; 2]);
    assert_eq!(after("stop_sfx"), [D; 2]);
    assert_eq!(rig.status().plays, 1);
}

#[test]
fn actions_set_values_and_duck() {
    let mut rig = rig("buses.music = {}\nparameters.p = {}\nswitches.s.values = ['one', 'two']
        states.game.values = { calm = {}, tense.buses_db.music = -6 }
        events.music = { play = 'd', loop = true, bus = 'music', curves = [{ by = 'p', volume_db = [[0, 0], [1, -6]] }] }
        events.lower.actions = [{ set_parameter = 'p', value = 1 }]
        events.tense.actions = [{ set_state = 'game', value = 'tense' }]
        events.duck.actions = [{ duck = 'music', volume_db = -6, attack = 0.01 }]
        events.step.actions = [{ set_switch = 's', value = 'two' }, { play = { by = 's', switch = { one = 'a', two = 'b' } } }]");
    rig.post("music").unwrap();
    for (event, level) in
        [("step", D + B), ("lower", D * gain(-6.0)), ("tense", D * gain(-12.0)), ("duck", D * gain(-18.0))]
    {
        rig.post(event).unwrap();
        assert_close(&rig.render(1024)[999..1000], &[level], 1e-5);
    }
}

#[test]
fn a_post_on_a_paused_bus_says_so_and_starts_from_its_top() {
    let mut rig = rig("buses.sfx = {}\nevents.e = { play = 'a', bus = 'sfx' }");
    rig.pause(Plays::Bus("sfx")).unwrap();
    let play = rig.event("e").at(Frame(10)).post().unwrap();
    rig.at(Frame(3000)).resume(Plays::Bus("sfx")).unwrap();
    assert_eq!(runs(&rig.render(4500)), [(0.0, 3000), (A, 1000), (0.0, 500)]);
    assert_eq!(
        story(&rig.happenings(), play)[1..3],
        [(10, Happened::Silent(Reason::PausedBus)), (3000, Happened::Audible)]
    );
}

#[test]
fn cooldowns_hold_for_all_or_for_one_emitter() {
    for (key, heard) in [("cooldown", vec![0, 480]), ("cooldown_per_emitter", vec![0, 100, 480])] {
        let mut rig = rig(&format!("events.e = {{ play = 'click', {key} = 0.01 }}"));
        let [one, other] = [(); 2].map(|()| rig.new_emitter());
        let plays = [(0, one), (100, other), (479, one), (480, one)]
            .map(|(frame, emitter)| rig.event("e").emitter(emitter).at(Frame(frame)).post().unwrap());
        assert_eq!(sounding(&rig.render(1000)), heard);
        assert_eq!(story(&rig.happenings(), plays[2]), [(479, Happened::Refused(Reason::Cooldown))]);
    }
}

#[test]
fn at_its_limit_an_event_refuses_or_steals_as_it_says() {
    let posts = [(0.0, 2.0), (-20.0, 3.0), (0.0, 9.0), (0.0, 1.0)];
    for (rule, loser) in [
        ("steal_oldest", 0),
        ("steal_quietest", 1),
        ("steal_least_important", 1),
        ("steal_farthest", 2),
        ("refuse", 3),
    ] {
        let mut rig = rig(&format!(
            "events.e = {{ play = 'half', range = [1, 50], instances = 3, at_limit = '{rule}' }}"
        ));
        let plays = posts.map(|(volume, x)| {
            let play = rig.event("e").volume(Decibels(volume)).position([x, 0.0, 0.0]).post().unwrap();
            rig.render(1024);
            play
        });
        let what = if rule == "refuse" {
            Happened::Refused(Reason::Limit)
        } else {
            Happened::Finished(Some(Reason::Stolen))
        };
        assert_eq!(story(&rig.happenings(), plays[loser]).last(), Some(&(3072, what)), "{rule}");
        let level = |(volume, x): (f32, f32)| 0.5 * gain(volume) / x * (50.0 - x) / 49.0;
        let expected = posts.map(level).iter().sum::<f32>() - level(posts[loser]);
        assert_close(&rig.render(1), &[expected], 1e-5);
    }
}

#[test]
fn a_limit_per_emitter_leaves_other_emitters_alone() {
    let mut rig = rig("events.e = { play = 'a', loop = true, instances_per_emitter = 1 }");
    let [one, other] = [(); 2].map(|()| rig.new_emitter());
    [one, other, one, one]
        .into_iter()
        .for_each(|emitter| _ = rig.event("e").emitter(emitter).post().unwrap());
    assert_eq!(rig.render(RAMP), [2.0 * A; RAMP]);
}

#[test]
fn markers_come_back_on_their_frame_in_every_pass() {
    let mut rig = rig("clips.a = { from_game = true, markers_frames.hit = 300 }
        events.e = { play = 'a', loop = true, pitch_cents = 1200 }");
    let play = rig.event("e").at(Frame(10)).post().unwrap();
    rig.render(1280);
    let story = story(&rig.happenings(), play).into_iter();
    let markers = story.filter(|entry| matches!(&entry.1, Happened::Marker(name) if *name == "hit"));
    assert_eq!(markers.map(|entry| entry.0).collect::<Vec<_>>(), [160, 660, 1160]);
    assert!((rig.playhead(play).unwrap() - 540.0 / 48_000.0).abs() < 1e-9);
}

#[test]
fn posts_wait_for_a_beat_a_bar_or_any_number_of_beats() {
    let mut rig = rig("events.e.play = 'click'");
    rig.at(Frame(100)).set_tempo(240.0, 3).unwrap();
    for line in [Quantize::Beat, Quantize::Bar, Quantize::Beats(0.5), Quantize::Beats(5.0)] {
        rig.event("e").at(Frame(1000)).quantize(line).post().unwrap();
    }
    assert_eq!(sounding(&rig.render(SECOND + 13_000)), [6100, 12_100, 36_100, 60_100]);
    let beat = |notice| {
        if let Notice::Beat { frame, bar, beat, .. } = notice { Some((frame.0, bar, beat)) } else { None }
    };
    let beats: Vec<_> = rig.notices().into_iter().filter_map(beat).collect();
    assert_eq!(beats[..5], [(100, 0, 0), (12_100, 0, 1), (24_100, 0, 2), (36_100, 1, 0), (48_100, 1, 1)]);
}
