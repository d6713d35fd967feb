//! Delays, chances, scatter, posts by actions, choices, likeness, patterns and slow motion.

use cuewire::{Bank, Decibels, Engine, Frame, Happened, Layout, Reason, Room, Scope, WavFormat, WavWriter};

use crate::support::{RATE, Rig, assert_close, channel, peak, sine, sounding};
use crate::{A, B, C, D, SECOND, gain, rig, runs};

fn write_wav(folder: &std::path::Path, name: &str, samples: &[f32]) {
    let mut file = WavWriter::create(folder.join(name), RATE, Layout::Mono, WavFormat::Float32).unwrap();
    file.write(samples).unwrap();
    file.finish().unwrap();
}

/// The level of each of many posts of `e`, one after another.
fn levels(rig: &mut Rig, posts: usize) -> Vec<f32> {
    (0..posts).map(|_| (rig.post("e").unwrap(), rig.render(1024)[500]).1).collect()
}

#[test]
fn a_layer_starts_after_its_delay() {
    let mut rig = rig("events.e.layers = ['a', { play = 'b', start_delay = 0.05 }]
        events.shell = { play = 'click', start_delay = 0.01, vary_start_delay = 0.01 }");
    rig.post("e").unwrap();
    assert_eq!(runs(&rig.render(3968)), [(A, 1000), (0.0, 1400), (B, 1000), (0.0, 568)]);
    let landings: Vec<_> =
        (0..200).map(|_| (rig.post("shell").unwrap(), sounding(&rig.render(1024))[0]).1).collect();
    let (first, last) = (landings.iter().min().unwrap(), landings.iter().max().unwrap());
    assert!((480..500).contains(first) && (940..=960).contains(last), "{first} to {last}");
}

#[test]
fn chance_and_silence_leave_out_their_share_and_say_so() {
    for (event, share) in
        [("play = 'a', chance = 0.25", 0.25), ("random = ['a', '@silence'], weights = [3, 1]", 0.75)]
    {
        let mut rig = rig(&format!("events.e = {{ {event} }}"));
        let heard = levels(&mut rig, 400).iter().filter(|&&level| level == A).count();
        assert!((heard as f64 / 400.0 - share).abs() < 0.07, "{event}: {heard}");
        let is_chance = |what: &Happened| {
            matches!(what, Happened::Refused(Reason::Chance) | Happened::Finished(Some(Reason::Chance)))
        };
        assert_eq!(rig.happenings().iter().filter(|it| is_chance(&it.2)).count(), 400 - heard);
    }
}

#[test]
fn an_interval_is_drawn_between_its_ends() {
    let mut rig = rig("events.e = { repeat = 'click', interval = [0.01, 0.03] }");
    rig.post("e").unwrap();
    let starts = sounding(&rig.render(20 * SECOND));
    let gaps: Vec<_> = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let (least, most) = (*gaps.iter().min().unwrap(), *gaps.iter().max().unwrap());
    assert!((479..560).contains(&least) && (1360..=1441).contains(&most), "{least} to {most}");
    assert!(gaps.len().abs_diff(1000) < 30, "{}", gaps.len());
}

#[test]
fn scatter_puts_each_shot_in_a_ring_about_the_emitter_or_the_listener() {
    let text = "events.e = { repeat = { play = 'click', scatter = [4, 8] }, rate_hz = 20, range = [0.001, 100], attenuation = 'linear' }";
    for (position, ring) in [(None, 4.0..=8.0), (Some([30.0, 0.0, 0.0]), 22.0..=38.0)] {
        let mut rig = Rig::stereo(text);
        position.into_iter().fold(rig.event("e"), |post, position| post.position(position)).post().unwrap();
        let samples = rig.render(10 * SECOND);
        let shots: Vec<_> = samples.chunks(2).filter(|frame| frame != &[0.0; 2]).collect();
        let metres: Vec<_> = shots.iter().map(|shot| 100.0 * (1.0 - shot[0].hypot(shot[1]))).collect();
        let (near, far) =
            metres.iter().fold((f32::MAX, 0.0_f32), |(near, far), &it| (near.min(it), far.max(it)));
        assert!(near > ring.start() - 0.05 && far < ring.end() + 0.05, "{near} to {far} m");
        assert!(far - near > 0.8 * (ring.end() - ring.start()), "{near} to {far} m");
        let on_the_left = shots.iter().filter(|shot| shot[0] > shot[1]).count();
        assert!(
            if position.is_some() { on_the_left == 0 } else { (70..130).contains(&on_the_left) },
            "{on_the_left}"
        );
    }
}

#[test]
fn an_action_posts_another_event_with_its_own_bus_and_life() {
    let mut rig = rig("buses.shells.volume_db = -6.0206
        events.shell = { play = 'd', bus = 'shells' }
        events.e.actions = [{ play = 'a' }, { post = 'shell', delay = 0.05 }]");
    rig.post("e").unwrap();
    let expected = [vec![A; 1000], vec![0.0; 1400], vec![C; 1000], vec![0.0; 600]].concat();
    assert_close(&rig.render(4000), &expected, 1e-5);
    assert_eq!(rig.status().recent_posts.iter().map(|post| &*post.event).collect::<Vec<_>>(), ["e", "shell"]);
}

#[test]
fn cycles_of_posts_and_of_likeness_are_refused() {
    for text in [
        "events.a.actions = [{ post = 'b' }]\nevents.b.actions = [{ post = 'a', delay = 1 }]",
        "events.a.like = 'b'\nevents.b.like = 'a'",
    ] {
        let error = Bank::builder().text("bank.toml", text).build().unwrap_err().to_string();
        assert!(error.contains("bank.toml:") && error.contains("cycle"), "{error}");
    }
}

#[test]
fn a_switch_container_follows_a_state_ranges_and_the_room() {
    let mut rig = rig(
        "states.g.values = { x = {}, y = {} }\nevents.e = { by = 'g', switch = { x = 'a', y = 'b' }, default = 'c' }",
    );
    let in_state = |state| (rig.set_state("g", state).unwrap(), levels(&mut rig, 1)[0]).1;
    assert_eq!(["y", "x"].map(in_state), [B, A]);

    let mut rig = self::rig("parameters.p.range = [0, 9]
        events.e = { by = 'p', ranges = { low = [0, 2], high = [2, 5] }, switch = { low = 'a', high = 'b' }, default = 'c' }");
    let with = |value| (rig.set_parameter(Scope::Global, "p", value).unwrap(), levels(&mut rig, 1)[0]).1;
    assert_eq!([1.9, 2.0, 5.0, 5.1].map(with), [A, B, B, C]);

    let mut rig = self::rig("events.e = { by = 'room', switch.hut = 'a', default = 'b', range = [50, 90] }");
    rig.set_room("hut", Room::sphere([9.0, 0.0, 0.0], 2.0).walls(Decibels(0.0), 24_000.0)).unwrap();
    let from = |x| (rig.event("e").position([x, 0.0, 0.0]).post().unwrap(), rig.render(1024)[900]).1;
    assert_close(&[9.0, 3.0].map(from), &[A, B], 1e-3);
}

#[test]
fn an_event_takes_what_it_lacks_from_the_one_that_it_is_like() {
    let mut rig = rig("events.base = { play = 'd', volume_db = -6, cooldown = 9 }
        events.middle = { like = 'base', play = 'c' }
        events.e = { like = 'middle', volume_db = -12 }");
    assert_close(&levels(&mut rig, 2), &[C * gain(-12.0), 0.0], 1e-6);
}

#[test]
fn a_pattern_lists_its_files_in_the_order_of_their_numbers() {
    let folder = tempfile::tempdir().unwrap();
    for (name, level) in
        [("step_10.wav", D), ("Step_2.wav", B), ("step_1.wav", A), ("step_3.wav", C), ("stop.wav", 1.0)]
    {
        write_wav(folder.path(), name, &[level; 1000]);
    }
    let open = |text: &str| Bank::builder().text(folder.path().join("bank.toml"), text).build();
    let mut rig =
        Rig::new(Engine::builder(open("events.e.sequence = ['step_*.wav']").unwrap()).layout(Layout::Mono));
    assert_eq!(levels(&mut rig, 5), [A, B, C, D, A]);
    assert!(
        open("events.e.random = ['jump_*.wav']")
            .unwrap_err()
            .to_string()
            .contains("no file matches `jump_*.wav`")
    );
}

#[test]
fn slow_motion_slows_pitch_delays_repeats_and_fades_but_not_locked_plays() {
    let text = "buses.world = {}
        buses.sfx.parent = 'world'
        events.ramp = { play = 'ramp', bus = 'sfx' }
        events.locked = { play = 'ramp', bus = 'sfx', loop = true, sync = 'locked' }
        events.late = { actions = [{ play = { play = 'half', start_delay = 0.1 }, delay = 0.1 }], bus = 'sfx' }
        events.gun = { repeat = 'a', rate_hz = 10, bus = 'sfx' }
        events.swell = { play = 'half', fade_in = 0.2, bus = 'sfx' }";
    let slowly = |event| {
        let mut rig = rig(text);
        rig.set_bus_speed("world", 0.5, 0.0).unwrap();
        rig.render(1280);
        rig.post(event).unwrap();
        rig.render(SECOND)
    };
    assert!((slowly("ramp")[20_000] * 65_536.0 - 10_001.0).abs() < 1.0);
    assert!((slowly("locked")[20_000] * 65_536.0 - 20_001.0).abs() < 1.0);
    let rises = |samples: Vec<f32>, level| -> Vec<_> {
        (1..SECOND).filter(|&frame| samples[frame - 1] < level && samples[frame] >= level).collect()
    };
    assert!(rises(slowly("late"), 0.2)[0].abs_diff(19_200) <= 1);
    assert!(
        rises(slowly("gun"), 0.4 * A).iter().zip(1..).all(|(frame, shot)| frame.abs_diff(9600 * shot) <= 1)
    );
    assert!((slowly("swell")[9600] - 0.25).abs() < 0.005);
}

#[test]
fn a_change_of_speed_takes_its_fade() {
    let mut rig = rig("events.e.play = 'ramp'");
    rig.post("e").unwrap();
    rig.set_bus_speed("master", 0.25, 0.5).unwrap();
    let samples = rig.render(SECOND);
    let speeds: Vec<_> =
        samples.chunks(2400).map(|part| (part[2399] - part[0]) * 65_536.0 / 2399.0).collect();
    assert!(speeds[0] > 0.9 && speeds[..11].windows(2).all(|pair| pair[1] < pair[0]), "{speeds:?}");
    assert_close(&speeds[11..], &[0.25; 9], 1e-3);
    assert!(rig.set_bus_speed("master", 0.0, 0.0).unwrap_err().to_string().contains("speed"));
}

#[test]
fn a_paused_bus_drops_one_shots_if_told_to() {
    for (rule, burst) in [("hold", 16.0 * A), ("drop", 0.0)] {
        let mut rig = rig(&format!(
            "buses.world.when_paused = '{rule}'\nbuses.sfx.parent = 'world'\nevents.e = {{ play = 'a', bus = 'sfx' }}"
        ));
        rig.pause(cuewire::Plays::Bus("world")).unwrap();
        levels(&mut rig, 16);
        rig.resume(cuewire::Plays::Bus("world")).unwrap();
        assert_eq!(peak(&rig.render(2000)), burst);
    }
}

#[test]
fn a_reload_reaches_a_running_loop() {
    let folder = tempfile::tempdir().unwrap();
    write_wav(folder.path(), "half.wav", &[0.5; 4800]);
    write_wav(folder.path(), "sine.wav", &sine(1000.0, 0.5, 4800));
    let file = folder.path().join("bank.toml");
    let write = |keys: &str| {
        let keys = keys.replace("'half'", "'half.wav'").replace("'sine'", "'sine.wav'");
        std::fs::write(&file, format!("parameters.p.default = 1\nevents.e = {{ loop = true, {keys} }}"))
            .unwrap()
    };
    let reloaded = |old: &str, new: &str| {
        write(old);
        let mut rig = Rig::new(Engine::builder(Bank::open(&file).unwrap()));
        rig.event("e").position([0.0, 0.0, -10.0]).post().unwrap();
        rig.render(4096);
        write(new);
        rig.reload_banks().unwrap();
        let changing = channel(&rig.render(4096), 0, 2);
        (changing, channel(&rig.render(4800), 0, 2))
    };
    let centre = 0.5 * std::f32::consts::FRAC_1_SQRT_2;
    for (old, new, level) in [
        ("", "volume_db = -6", gain(-6.0)),
        ("", "curves = [{ by = 'p', volume_db = [[0, 0], [2, -24]] }]", gain(-12.0)),
        ("range = [10, 30], attenuation = 'linear'", "range = [5, 15], attenuation = 'linear'", 0.5),
    ] {
        let (changing, after) = reloaded(&format!("play = 'half', {old}"), &format!("play = 'half', {new}"));
        assert!((after[4799] / centre - level).abs() < 1e-3, "{new}: {}", after[4799]);
        assert!(crate::support::largest_step(&changing) < centre / 128.0, "{new} clicks");
    }
    let (_, higher) = reloaded("play = 'sine'", "play = 'sine', pitch_cents = 1200");
    assert_eq!(higher.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count(), 200);
    let (_, duller) = reloaded("play = 'sine'", "play = 'sine', low_pass_hz = 100");
    assert!(peak(&duller) < 0.02 * centre);
}

#[test]
fn each_gain_from_the_clip_to_the_output_has_its_name() {
    let mut rig = rig("parameters.p.default = 1
        buses.world.volume_db = -1
        buses.sfx = { parent = 'world', volume_db = -2 }
        sounds.hum = { play = 'half', volume_db = -3, curves = [{ by = 'p', volume_db = [[0, 0], [2, -8]] }] }
        events.e = { play = 'hum', volume_db = -5, loop = true, bus = 'sfx', range = [5, 15], attenuation = 'linear' }");
    let play = rig.event("e").position([0.0, 0.0, -10.0]).volume(Decibels(-7.0)).post().unwrap();
    rig.set_player_volume("master", Decibels(-0.5)).unwrap();
    let level = rig.render(4800)[4799];
    let gains = rig.gains(play).unwrap();
    let named: Vec<_> =
        gains.gains.iter().map(|gain| format!("{} {:.1}", gain.name, gain.volume.0)).collect();
    assert_eq!(
        named.join(", "),
        "sounds.hum -3.0, curves.p -4.0, event -5.0, post -7.0, distance -6.0, buses.sfx.volume -2.0, \
        buses.world.volume -1.0, buses.master.player_volume -0.5"
    );
    assert!((0.5 * gain(gains.total.0) / level - 1.0).abs() < 1e-3);
    assert_eq!(rig.status().gains, [gains]);
    rig.at(Frame(0)).stop(play).unwrap();
    rig.render(4800);
    assert_eq!(rig.gains(play), None);
}

#[test]
fn a_reload_reaches_a_running_one_shot_and_its_end_follows_its_new_pitch() {
    let first = cuewire::Bank::builder().clip("long", 48_000, 1, &[0.5; 48_000]);
    let first = first.text("bank.toml", "events.e.play = 'long'").build().unwrap();
    let edited = "events.e = { play = 'long', volume_db = -20, pitch_cents = 1200 }";
    let second = first.to_builder().text("bank.toml", edited).build().unwrap();
    let mut rig = crate::support::Rig::new(cuewire::Engine::builder(first).layout(cuewire::Layout::Mono));
    rig.post("e").unwrap();
    rig.render(24_064);
    rig.set_bank(second).unwrap();
    let rest = rig.render(24_000);
    assert!((rest[11_000] - 0.05).abs() < 1e-3 && rest[13_000] == 0.0, "{} {}", rest[11_000], rest[13_000]);
    assert_eq!(rig.status().plays, 0);
}
