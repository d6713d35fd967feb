//! The simulated machines and links.

use cuewire::simulate::Simulation;

use crate::support::{bank, sounding};
use crate::{assert_times, clicks, mono, scene};

const BANK: &str = "events.click.play = 'click'
    events.hum = { play = 'half', loop = true }
    events.step = { random = ['click', 'ramp', 'sine'], vary_cents = 200 }";

#[test]
fn a_recording_has_the_scenes_length_and_the_devices_latency_and_drift() {
    let outcome = mono(
        BANK,
        "seconds = 2.5
        peers = [{ name = 'plain' }, { name = 'late', latency_ms = 10 }, { name = 'fast', drift_ppm = 10_000 },
            { name = 'slow', drift_ppm = -10_000, rate = 32_000, block_frames = 512 }]
        cues = [{ at = 2, by = 'plain', post = 'click' }, { at = 2, by = 'late', post = 'click' },
            { at = 2, by = 'fast', post = 'click' }]",
    );
    let heard = |peer| sounding(outcome.samples(peer).unwrap());
    assert_eq!(heard("plain"), [96_000]);
    assert_eq!(heard("late"), [96_480]);
    // Two seconds are 96,960 of its frames, and the next callback is at 758 × 128.
    assert_eq!(heard("fast"), [97_024]);
    assert_eq!(outcome.samples("fast").unwrap().len(), 120_000);
    assert_eq!(outcome.samples("slow").unwrap().len(), 80_000);
}

#[test]
fn a_post_takes_the_way_up_and_the_way_down() {
    let outcome = mono(
        BANK,
        "seconds = 2
        peers = [{ name = 'ana', link = { up_ms = 50, down_ms = 5 } }, { name = 'bo', link = { up_ms = 7, down_ms = 30 } }]
        incidents = [{ at = 1.4, peer = 'bo', link = { up_ms = 7, down_ms = 130 } }]
        cues = [{ at = 1, by = 'ana', post = 'click', to = 'all' }, { at = 1.5, by = 'ana', post = 'click', to = 'all' }]",
    );
    assert_times(&clicks(&outcome, "ana"), &[1.0, 1.5], 2.7);
    assert_times(&clicks(&outcome, "bo"), &[1.0815, 1.6815], 1.6);
}

#[test]
fn a_seed_reproduces_a_run_however_it_is_cut_up() {
    let text = |seed| {
        format!(
            "seconds = 4\nseed = {seed}
            peers = [{{ name = 'ana', link = 'bad' }}, {{ name = 'bo', link = {{ jitter_ms = 9, duplicate = 0.3, reorder = 0.3 }} }}]
            cues = [{{ at = 2, by = 'ana', post = 'step', to = 'all' }}, {{ at = 2.5, by = 'bo', post = 'step', to = 'all' }}]"
        )
    };
    let [first, other] = [1, 2].map(|seed| scene(bank(BANK), &text(seed)));
    let mut pieces = Simulation::new(&first).unwrap();
    (0..100).for_each(|piece| pieces.run_until(f64::from(piece) * 0.037).unwrap());
    let (whole, pieces, other) =
        (first.simulate().unwrap(), pieces.finish().unwrap(), other.simulate().unwrap());
    assert_eq!(whole.report(), pieces.report());
    assert!(whole.samples("bo").unwrap() == pieces.samples("bo").unwrap());
    assert!(whole.samples("bo").unwrap() != other.samples("bo").unwrap());
}

#[test]
fn a_peer_leaves_and_joins_again_over_the_virtual_network() {
    let outcome = mono(
        BANK,
        "seconds = 4
        peers = [{ name = 'ana', join = 0.5, leave = 1.5 }]
        cues = [{ at = 0, host = 'anywhere', key = 'k' }, { at = 0, post = 'hum', to = 'all', lasting = true },
            { at = 2.5, by = 'ana', join = 'anywhere', key = 'k' }]",
    );
    // Its first attempt has no key.
    let samples = outcome.samples("ana").unwrap();
    assert_eq!([1.0, 2.0, 3.0].map(|seconds| samples[(seconds * 48e3) as usize]), [0.0, 0.0, 0.5]);
    assert!(
        matches!(outcome.report().peers["ana"].connected[..], [[from, 4.0]] if (2.5..2.52).contains(&from))
    );
}

#[test]
fn a_partition_holds_posts_back_and_a_stall_holds_calls_back() {
    let outcome = mono(
        BANK,
        "seconds = 3
        peers = [{ name = 'ana' }, { name = 'bo' }]
        incidents = [{ at = 0.9, peer = 'bo', partition = 0.3 }, { at = 1.9, peer = 'ana', stall = 0.5 }]
        cues = [{ at = 1, by = 'ana', post = 'click', to = 'all' }, { at = 2, by = 'ana', post = 'click', to = 'all' }]",
    );
    assert_times(&clicks(&outcome, "ana"), &[1.0, 2.4], 2.7);
    assert!(
        matches!(clicks(&outcome, "bo")[..], [held, stalled] if (1.2..1.5).contains(&held) && (2.4..2.41).contains(&stalled))
    );
}

#[test]
fn a_test_can_call_the_engines_and_give_the_server_its_hooks() {
    let scene = scene(
        bank(BANK),
        "seconds = 1\nchannels = 1\npeers = [{ name = 'ana' }, { name = 'bo', host = true }]",
    );
    let mut simulation = Simulation::new(&scene).unwrap().host_options(|options| {
        options.validator(|post| if post.event() == "step" { Err("no walking".into()) } else { Ok(()) })
    });
    simulation.run_until(0.5).unwrap();
    for event in ["step", "click"] {
        simulation.engine("ana").unwrap().event(event).to(cuewire::Audience::All).post().unwrap();
    }
    assert_eq!(
        simulation.engine("anna").unwrap_err().to_string(),
        "there is no peer `anna`; did you mean `ana`?"
    );
    let outcome = simulation.finish().unwrap();
    assert_times(&clicks(&outcome, "bo"), &[0.502], 2.0);
    let [step, click] = &outcome.report().posts[..] else { panic!("{:?}", outcome.report().posts) };
    assert_eq!((&*step.event, step.peers["bo"].rejection.as_deref()), ("step", Some("no walking")));
    assert_eq!((&*click.by, click.cue, click.peers["bo"].heard.is_some()), ("ana", None, true));
}

#[test]
fn mistakes_in_a_scene_are_named_with_their_lines() {
    for (text, line, message) in [
        ("", 1, "needs at least one peer"),
        ("peers = [{ name = '../ana' }]", 3, "cannot be that of a WAV file"),
        ("peers = [{ name = 'server' }]", 3, "the server's name"),
        ("peers = [{ name = 'ana' },\n{ name = 'Ana' }]", 4, "an earlier peer has this name"),
        ("peers = [{ name = 'a', host = true },\n{ name = 'b', host = true }]", 4, "only one peer"),
        ("peers = [{ name = 'a', join = 2, leave = 1 }]", 3, "leaves before it joins"),
        ("peers = [{ name = 'ana' }]\ncues = [{ by = 'anna', post = 'click' }]", 4, "did you mean `ana`"),
        ("peers = [{ name = 'ana' }]\ncues = [{ post = 'click', to = ['bo'] }]", 4, "no peer `bo`"),
        ("peers = [{ name = 'ana' }]\ncues = [{ by = 'ana', post = 'clack' }]", 4, "did you mean `click`"),
        (
            "peers = [{ name = 'ana' }]\ncues = [{ at = 9, by = 'ana', post = 'clack' }]",
            4,
            "did you mean `click`",
        ),
        ("peers = [{ name = 'ana' }]\ncues = [{ by = 'ana', host = 'here' }]", 4, "only the server can host"),
        ("peers = [{ name = 'ana' }]\nincidents = [{ at = 0, peer = 'ana' }]", 4, "nothing happens"),
        (
            "peers = [{ name = 'ana' }]\nincidents = [{ at = 0, peer = 'server', xrun_ms = 1 }]",
            4,
            "no sound device",
        ),
    ] {
        let error = scene(bank(BANK), &format!("seconds = 0.1\n{text}")).simulate().unwrap_err().to_string();
        assert!(
            error.contains(message) && (line == 1 || error.contains(&format!("scene.toml:{line}"))),
            "{text}: {error}"
        );
    }
}
