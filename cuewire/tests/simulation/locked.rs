//! Loops that follow session time.

use cuewire::simulate::{Outcome, Simulation};
use cuewire::{Audience, SessionTime};

use crate::dial::Dial;
use crate::support::{bank, largest_step, peak};
use crate::{dial_scene, read_dial, scene};

const MUSIC: &str =
    "events.music = { play = 'dial', loop = true, sync = 'locked' }\nevents.tick.play = 'tick'";
const START: &str = "{ at = 0, post = 'music', to = 'all', lasting = true, start = 1, name = 'music' }";

/// One peer, `ana`, whose device is 100 ppm fast.
fn alone(bank: &str, seconds: f64, peer: &str, cues: &str, rest: &str) -> (Outcome, Dial) {
    let text = format!(
        "seconds = {seconds}\npeers = [{{ name = 'ana', drift_ppm = 100, {peer} }}]\ncues = [{cues}]\n{rest}"
    );
    let outcome = dial_scene(bank, &text).simulate().unwrap();
    let dial = read_dial(&outcome, "ana", 100.0);
    (outcome, dial)
}

/// The furthest that the dial was from scene time, in ms. It must have sounded throughout.
#[track_caller]
fn worst(dial: &Dial, from: f64, until: f64) -> f64 {
    let readings = dial.readings.iter().filter(|reading| (from..until).contains(&reading.0));
    let errors = readings.map(|(time, error)| error.unwrap_or_else(|| panic!("silent at {time}")).abs());
    errors.reduce(f64::max).unwrap()
}

fn largest(leads: &[(f64, f64)], from: f64) -> f64 {
    leads.iter().filter(|lead| lead.0 >= from).map(|lead| lead.1.abs()).reduce(f64::max).unwrap()
}

/// Two peers at different rates, the second joining at 2 s, with a tick scheduled each quarter second.
fn pair(link: &str, seed: u64, seconds: f64) -> ([Dial; 2], Outcome) {
    let ticks: String = (8..(seconds * 4.0) as u32 - 6)
        .filter(|&n| !(28..=700).contains(&n))
        .map(|n| {
            format!(
                "{{ at = {}, post = 'tick', to = 'all', start = {} }},",
                f64::from(n) / 4.0,
                f64::from(n + 6) / 4.0
            )
        })
        .collect();
    let text = format!(
        "seconds = {seconds}\nseed = {seed}\ncues = [{START}, {ticks}]
        peers = [{{ name = 'ana', link = '{link}', drift_ppm = 100, latency_ms = 10, block_frames = 512 }},
            {{ name = 'bo', link = '{link}', drift_ppm = -100, latency_ms = 45, rate = 44_100, block_frames = 256, join = 2 }}]"
    );
    let scene = dial_scene(MUSIC, &text);
    let mut simulation = Simulation::new(&scene).unwrap();
    let mut dials = [Dial::new(48_000, 100.0, 0.01), Dial::new(44_100, -100.0, 0.01)];
    for second in 1..=seconds as u32 {
        simulation.run_until(second.into()).unwrap();
        for (dial, peer) in dials.iter_mut().zip(["ana", "bo"]) {
            dial.read(&simulation.take_samples(peer).unwrap());
        }
    }
    (dials, simulation.finish().unwrap())
}

#[test]
fn a_joiner_is_in_phase_from_its_first_audible_sample() {
    for (link, target_ms) in [("lan", 0.1), ("wifi", 1.0), ("wan", 1.0), ("bad", 3.0)] {
        for seed in 0..4 {
            let ([ana, bo], _) = pair(link, seed, 9.0);
            let (loops, ticks) = (largest(&bo.loop_lead(&ana), 0.0), largest(&bo.tick_lead(&ana), 0.0));
            assert!(loops < target_ms && ticks < target_ms, "{link}, seed {seed}: {loops} and {ticks} ms");
            assert!(link == "bad" || bo.first_audible().unwrap() < 4.0, "{link}, seed {seed}: slow to sound");
        }
    }
}

/// Set CUEWIRE_LONG_TESTS for the whole hour.
#[test]
fn peers_settle_and_never_jump() {
    let seconds = if std::env::var_os("CUEWIRE_LONG_TESTS").is_some() { 3600.0 } else { 200.0 };
    for (link, target_ms) in [("lan", 0.05), ("bad", 0.5)] {
        let ([ana, bo], outcome) = pair(link, 1, seconds);
        for leads in [bo.loop_lead(&ana), bo.tick_lead(&ana)] {
            let settled: Vec<_> = leads.iter().filter(|lead| lead.0 > 182.0).collect();
            let over = settled.iter().filter(|lead| lead.1.abs() > target_ms).count();
            assert!(
                settled.len() > 40 && over * 100 <= settled.len(),
                "{link}: {over} of {} are over",
                settled.len()
            );
        }
        assert!(outcome.report().peers.values().all(|peer| peer.clock.jumps.is_empty()));
        // The recording's own rate: the trim's 500 ppm, and the device's 100.
        let errors: Vec<_> = bo.readings.iter().filter_map(|reading| reading.1).step_by(10).collect();
        assert!(errors.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.1e3 * 605e-6));
    }
}

#[test]
fn a_locked_sine_has_no_click() {
    let bank = bank("events.tone = { play = 'sine', loop = true, sync = 'locked' }");
    let text = "seconds = 12\nchannels = 1\ncues = [{ at = 0, post = 'tone', to = 'all', lasting = true }]
        peers = [{ name = 'ana', link = 'bad', drift_ppm = -100 }]";
    let outcome = scene(bank, text).simulate().unwrap();
    let samples = outcome.samples("ana").unwrap();
    let turn = std::f32::consts::TAU / 48.0;
    assert!(largest_step(samples) < 0.5 * turn * 1.01);
    // A sine obeys x[n-1] + x[n+1] = 2 cos(w) x[n]. A trim of 500 ppm leaves 1e-5 of that over.
    let steady = &samples[5 * 48_000..];
    let rest: Vec<_> = steady.windows(3).map(|x| x[0] + x[2] - 2.0 * turn.cos() * x[1]).collect();
    assert!(peak(&rest) < 5e-5 && peak(steady) > 0.49, "{}", peak(&rest));
}

#[test]
fn it_is_back_in_phase_within_50_ms_of_an_xrun_by_a_crossfade() {
    for (xrun_ms, block) in [(2.0, 128), (20.0, 256), (250.0, 512)] {
        let incident = format!("incidents = [{{ at = 4, peer = 'ana', xrun_ms = {xrun_ms} }}]");
        let (outcome, dial) =
            alone(MUSIC, 6.0, &format!("link = 'wan', block_frames = {block}"), START, &incident);
        let resumed = dial.readings.iter().rfind(|reading| reading.1.is_none()).unwrap().0 + 1e-3;
        assert!(resumed > 4.0 && worst(&dial, resumed, resumed + 2e-3) > 0.9 * xrun_ms);
        assert!(
            worst(&dial, resumed + 0.05, 6.0) < 0.5,
            "{xrun_ms} ms: {}",
            worst(&dial, resumed + 0.05, 6.0)
        );
        assert_eq!(outcome.report().peers["ana"].clock.jumps.len(), 1);
        // A cut across a quarter turn would be a step of about 0.5.
        let after = &outcome.samples("ana").unwrap()[((resumed + 1e-3) * 48_004.8) as usize * 4..];
        assert!(largest_step(&crate::support::channel(after, 0, 4)) < 0.005);
    }
}

#[test]
fn a_lopsided_link_costs_half_its_difference() {
    let (_, dial) =
        alone(MUSIC, 4.0, "link = { up_ms = 50, down_ms = 30, jitter_ms = 5, loss = 0.02 }", START, "");
    assert!(dial.readings[2000..].iter().all(|reading| (reading.1.unwrap() - 10.0).abs() < 0.5));
}

#[test]
fn a_latency_offset_cancels_unreported_latency_and_moves_only_scheduled_sound() {
    let cues = format!(
        "{START}, {{ at = 3, by = 'ana', latency_offset = 0.03 }}, {{ at = 2, by = 'ana', post = 'tick' }}, {{ at = 4, by = 'ana', post = 'tick' }}"
    );
    let (_, dial) = alone(MUSIC, 5.0, "unreported_latency_ms = 30", &cues, "");
    assert!((dial.readings[2500].1.unwrap() + 30.0).abs() < 0.1);
    assert!(worst(&dial, 3.1, 5.0) < 0.1);
    crate::assert_times(&dial.ticks, &[2.0313, 4.0313], 1.5);
}

#[test]
fn it_holds_through_route_changes_and_a_stalled_game() {
    let incidents = "incidents = [{ at = 8, peer = 'ana', link = 'lan' }, { at = 12, peer = 'ana', stall = 3 }, { at = 16, peer = 'ana', link = 'bad' }]";
    let (outcome, dial) = alone(MUSIC, 30.0, "link = 'wan'", START, incidents);
    assert!(worst(&dial, 2.0, 30.0) < 0.5, "{}", worst(&dial, 2.0, 30.0));
    assert!(outcome.report().peers["ana"].clock.jumps.is_empty());
}

#[test]
fn it_finds_its_place_after_a_suspend() {
    for suspend in [0.3, 2.2, 8.4] {
        let incident = format!("incidents = [{{ at = 4, peer = 'ana', suspend = {suspend} }}]");
        let (_, dial) = alone(MUSIC, 19.0, "link = 'wan'", START, &incident);
        let settled = 4.0 + suspend + 2.5;
        assert!(worst(&dial, settled, 19.0) < 0.5, "after {suspend} s: {}", worst(&dial, settled, 19.0));
    }
}

#[test]
fn a_resync_measures_afresh() {
    let cues = format!("{START}, {{ at = 5, by = 'ana', resync = true }}");
    let incident =
        "incidents = [{ at = 4.9, peer = 'ana', link = { up_ms = 40, down_ms = 40, jitter_ms = 1 } }]";
    let (_, dial) = alone(MUSIC, 8.0, "link = { up_ms = 40, down_ms = 20, jitter_ms = 1 }", &cues, incident);
    assert!(worst(&dial, 4.0, 5.0) > 9.0 && worst(&dial, 6.2, 8.0) < 0.2);
}

#[test]
fn the_games_own_network_time_stands_in_for_pings() {
    let scene = dial_scene(
        MUSIC,
        "seconds = 3\npeers = [{ name = 'ana', drift_ppm = 100, link = { up_ms = 90, down_ms = 10 } }]",
    );
    let mut simulation = Simulation::new(&scene).unwrap();
    for tick in 0..180 {
        let now = f64::from(tick) / 60.0;
        simulation.run_until(now).unwrap();
        for machine in ["server", "ana"] {
            simulation.engine(machine).unwrap().supply_time(SessionTime::from_seconds(7000.0 + now)).unwrap();
        }
        if tick == 30 {
            let server = simulation.engine("server").unwrap().at_time(SessionTime::from_seconds(7002.0));
            server.event("music").to(Audience::All).post_loop().unwrap();
        }
    }
    // Pings over this link would be 40 ms off.
    assert!(worst(&read_dial(&simulation.finish().unwrap(), "ana", 100.0), 2.01, 3.0) < 0.1);
}

#[test]
fn a_listen_server_and_a_client_that_posts_stay_together() {
    let text = "seconds = 8\ncues = [{ at = 2.3, by = 'bo', post = 'music', to = 'all', lasting = true }]
        peers = [{ name = 'ana', host = true, drift_ppm = 100, latency_ms = 20 }, { name = 'bo', link = 'wan', drift_ppm = -100, latency_ms = 5 }]";
    let outcome = dial_scene(MUSIC, text).simulate().unwrap();
    let leads = read_dial(&outcome, "ana", 100.0).loop_lead(&read_dial(&outcome, "bo", -100.0));
    assert!(leads.len() > 5000 && largest(&leads, 0.0) < 1.0, "{}", largest(&leads, 0.0));
}

#[test]
fn layers_and_blends_lock() {
    let bank = "parameters.danger.range = [0, 1]
        events.music = { layers = ['dial', 'dial'], loop = true, sync = 'locked' }
        events.blend = { blend = [{ play = 'dial', at = 0 }, { play = 'dial', at = 1 }], by = 'danger', loop = true, sync = 'locked' }";
    let sweep = "{ at = 4, by = 'ana', parameter = 'danger', value = 0.5 }, { at = 6, by = 'ana', parameter = 'danger', value = 1 }";
    for start in [START.to_owned(), START.replace("post = 'music'", "post = 'blend'")] {
        let (_, dial) = alone(bank, 9.0, "join = 1.5", &format!("{start}, {sweep}"), "");
        assert!(worst(&dial, 3.0, 9.0) < 0.05, "{start}: {}", worst(&dial, 3.0, 9.0));
    }
}

#[test]
fn it_comes_back_in_phase_from_being_virtual_or_paused() {
    let bank = format!("{MUSIC}\nevents.alarm = {{ play = 'tick', loop = true, priority = 100 }}");
    for (away, back) in
        [("post = 'alarm', name = 'alarm'", "stop = 'alarm'"), ("pause_all = true", "resume_all = true")]
    {
        let cues = format!("{START}, {{ at = 2, by = 'ana', {away} }}, {{ at = 12.3, by = 'ana', {back} }}");
        let (_, dial) = alone(&bank, 14.0, "", &cues, "voices = 1");
        assert_eq!(dial.readings[5000].1, None);
        assert!(worst(&dial, 12.5, 14.0) < 0.05, "{away}: {}", worst(&dial, 12.5, 14.0));
    }
}

#[test]
fn limits_cooldowns_and_pitch_do_not_break_it() {
    let bank = "events.music = { play = 'dial', loop = true, sync = 'locked', instances = 1, cooldown = 60 }";
    let cues = format!(
        "{START}, {{ at = 0.2, by = 'ana', post = 'music', volume_db = -120 }}, {{ at = 2, by = 'ana', post = 'music', volume_db = -120 }},
        {{ at = 2.5, pitch = 'music', pitch_cents = 700 }}, {{ at = 3, by = 'ana', pitch = 'music', pitch_cents = 700 }}"
    );
    let (_, dial) = alone(bank, 5.0, "", &cues, "");
    assert!(worst(&dial, 1.1, 5.0) < 0.05, "{}", worst(&dial, 1.1, 5.0));
}

#[test]
fn it_ignores_doppler_and_is_in_phase_on_walking_into_range() {
    // In 3D the dial's channels would be mixed together, so here a ramp tells the place.
    let bank = bank(
        "events.music = { play = 'ramp', loop = true, sync = 'locked', range = [50, 100], doppler = 1 }",
    );
    let walk: String = (0..60)
        .map(|n| {
            format!(
                "{{ at = {}, by = 'ana', listener = [{}, 0, 0] }},",
                6.3 + f64::from(n) / 30.0,
                40.0 - f64::from(n) / 2.0
            )
        })
        .collect();
    let text = format!(
        "seconds = 9.5\nchannels = 1\nculling = true
        peers = [{{ name = 'ana', link = 'wan', drift_ppm = 100, listener = [500, 0, 0] }}]
        cues = [{{ at = 0, post = 'music', to = 'all', lasting = true, start = 1, position = [0, 0, 0] }}, {walk}]"
    );
    let outcome = scene(bank, &text).simulate().unwrap();
    let samples = outcome.samples("ana").unwrap();
    assert_eq!(peak(&samples[..6 * 48_000]), 0.0);
    let wraps = (1..samples.len()).filter(|&frame| samples[frame - 1] > 0.3 && samples[frame] <= 0.3);
    crate::assert_times(
        &wraps.map(|frame| frame as f64 / 48_004.8).collect::<Vec<_>>(),
        &[7.0, 8.0, 9.0],
        0.3,
    );
}
