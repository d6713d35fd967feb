//! One-shots: who hears them, in which variation, and at what cost.

use cuewire::simulate::Simulation;
use cuewire::{Error, SessionNotice};

use crate::rig::{FAR_TRIO, TRIO, assert_near, bank, every, finish, play, scene};

const CLICKS: &str =
    "events.one.play = 'c1'\nevents.two.play = 'c2'\nevents.three.play = 'c3'\nevents.four.play = 'c4'";

#[test]
fn the_poster_hears_at_once_and_everyone_else_once() {
    let peers = "peers = [{ name = 'ana', link = STEADY }, { name = 'bo', link = STEADY }]";
    let heard = play(CLICKS, 2.0, peers, "cues = [{ at = 1, by = 'ana', post = 'one', to = 'all' }]");
    assert_eq!([heard.tenths("ana"), heard.tenths("bo")], [[1], [1]]);
    assert_near(heard.onset("ana", 0.0), 1.0, 0.003);
    assert_near(heard.onset("bo", 0.0), 1.102, 0.003);
}

#[test]
fn a_post_before_joining_is_local_and_its_handle_works() {
    let peers = "peers = [{ name = 'ana', join = 1.5 }, { name = 'bo' }]";
    let cues = "cues = [{ at = 0.5, by = 'ana', post = 'hum', lasting = true, name = 'hum' }, { at = 1, by = 'ana', stop = 'hum' }]";
    let heard = play("events.hum = { play = 'd1', loop = true }", 2.0, peers, cues);
    heard.expect("ana", &[(0.7, 0.1), (1.2, 0.0)]);
    assert_eq!(heard.clicks("bo"), []);
}

#[test]
fn audiences_choose_who_hears() {
    let cues = "cues = [
        { at = 0, by = 'server', add_to_group = 'red', peer = 'ana' },
        { at = 0, by = 'server', add_to_group = 'red', peer = 'cy' },
        { at = 0.5, by = 'server', post = 'one', to = { all_but = 'bo' } },
        { at = 0.6, by = 'server', post = 'two', to = ['bo'] },
        { at = 0.7, by = 'ana', post = 'three', to = { group = 'red' } },
        { at = 0.8, by = 'ana', post = 'four', to = ['bo'] },
        { at = 0.9, by = 'bo', post = 'sure', to = { group = 'red' } },
    ]";
    let heard = play(
        &format!("{CLICKS}\nevents.sure = {{ play = 'c1', prediction = 'confirmed' }}"),
        1.2,
        TRIO,
        cues,
    );
    assert_eq!(["ana", "bo", "cy"].map(|peer| heard.tenths(peer)), [vec![1, 3], vec![2, 4], vec![1, 3]]);
    assert_eq!(heard.rejections("bo"), [cuewire::Rejection::NotInGroup]);
}

#[test]
fn a_listen_server_hears_and_is_heard() {
    let peers = "peers = [{ name = 'ana', host = true }, { name = 'bo' }, { name = 'cy' }]";
    let cues = "cues = [
        { at = 0.5, by = 'ana', post = 'one', to = 'all' },
        { at = 0.6, by = 'bo', post = 'two', to = 'all' },
        { at = 0.7, by = 'bo', post = 'three', to = ['ana'] },
        { at = 0.8, by = 'ana', post = 'four', to = ['cy'] },
    ]";
    let heard = play(CLICKS, 1.0, peers, cues);
    assert_eq!(
        ["ana", "bo", "cy"].map(|peer| heard.tenths(peer)),
        [vec![1, 2, 3], vec![1, 2], vec![1, 2, 4]]
    );
}

#[test]
fn switches_parameters_volume_and_pitch_travel() {
    let bank = "switches.surface.values = ['wood', 'gravel']
        parameters.force.range = [0, 1]
        [events.step]
        by = 'surface'
        switch = { wood = 'd1', gravel = 'clock' }
        curves = [{ by = 'force', volume_db = [[0, -40], [1, 0]] }]";
    let cues =
        "[[cues]]\nat = 0.5\nby = 'ana'\npost = 'step'\nto = 'all'\nvolume_db = -20\npitch_cents = 1200
        switches = { surface = 'gravel' }\nparameters = { force = 1 }";
    let heard = play(bank, 3.0, TRIO, cues);
    // Two seconds at double speed are four into the clip.
    ["ana", "bo"].into_iter().for_each(|peer| heard.expect(peer, &[(2.5, 0.04)]));
}

#[test]
fn one_post_is_2d_for_the_shooter_and_3d_for_the_rest() {
    let bank = "[events.shot]\nrange = [1, 41]\nby = 'perspective'\nswitch = { own = { play = 'c4', flat = true }, other = 'click' }";
    // The switch is local even when a post sets it.
    for option in ["", ", switches.perspective = 'own'"] {
        let cues = format!(
            "cues = [{{ at = 0.5, by = 'ana', post = 'shot', to = 'all', position = [0, 0, -21]{option} }}]"
        );
        let heard = play(bank, 1.0, TRIO, &cues);
        assert_eq!(heard.tenths("ana"), [4]);
        assert_near(heard.clicks("bo")[0].1.into(), 0.5 / 21.0, 1e-4);
    }
}

#[test]
fn a_different_bank_is_reported_to_both_and_its_unknown_event_is_skipped() {
    let scene = scene(CLICKS, 1.5, "peers = [{ name = 'ana' }, { name = 'bo', join = 0.2 }]", "cues = [
        { at = 0.5, by = 'ana', post = 'one', to = 'all' }, { at = 0.6, by = 'ana', post = 'two', to = 'all' }]");
    let mut simulation = Simulation::new(&scene).unwrap();
    let bo = simulation.engine("bo").unwrap();
    bo.set_bank(bank("events.renamed = { play = 'c4', id = 'two' }")).unwrap();
    simulation.run_until(1.0).unwrap();
    assert_eq!(bo.session_status().counts.unknown_events, 1);
    let heard = finish(simulation);
    assert_eq!(heard.tenths("bo"), [4]);
    let mismatches = |peer| {
        heard.news(peer).iter().filter(|news| matches!(news, SessionNotice::BankMismatch { .. })).count()
    };
    assert_eq!(["ana", "bo", "server"].map(mismatches), [0, 1, 1]);
}

const STEPS: &str = "[events.step]\nshuffle = ['c1', 'c2', 'c3', 'c4']\nvary_db = 0.5\n";

#[test]
fn shuffles_and_draws_are_the_same_everywhere_under_loss_and_for_a_joiner() {
    let peers = "peers = [{ name = 'ana', link = 'wan' }, { name = 'bo', link = { up_ms = 9, down_ms = 9, loss = 0.1 } }, { name = 'cy', join = 4.6 }]";
    let cues =
        format!("cues = [{}]", every(2.0, 0.25, 24, "{ at = AT, by = 'ana', post = 'step', to = 'all' }"));
    let heard = play(STEPS, 9.0, peers, &cues);
    let values = |peer| heard.clicks(peer).iter().map(|click| click.1).collect::<Vec<_>>();
    assert_eq!(values("bo"), values("ana"));
    assert_eq!(values("cy"), values("ana")[11..]);
    for round in heard.tenths("bo").chunks(4) {
        assert_eq!(round.iter().map(|tenths| 1 << tenths).sum::<u32>(), 0b11110, "{round:?}");
    }
    assert!(
        values("ana")
            .iter()
            .zip(heard.tenths("ana"))
            .any(|(value, tenths)| (value * 10.0 - tenths as f32).abs() > 0.02)
    );
}

#[test]
fn delayed_actions_and_later_steps_draw_the_same_everywhere() {
    let bank = "[events.rattle]\nactions = [
        { play = { random = ['c1', 'c2', 'c3', 'c4'] }, delay = 0.05, vary_db = 3 },
        { play = { repeat = { random = ['c1', 'c2', 'c3', 'c4'] }, rate_hz = 20, count = 12 }, delay = 0.1 }]";
    let heard = play(bank, 2.5, FAR_TRIO, "cues = [{ at = 1, by = 'ana', post = 'rattle', to = 'all' }]");
    let values = |peer| heard.clicks(peer).iter().map(|click| click.1).collect::<Vec<_>>();
    assert_eq!((values("ana").len(), values("bo")), (13, values("ana")));
}

#[test]
fn independent_variation_differs_between_peers_unless_the_post_overrides_it() {
    let independent = format!("{STEPS}variation = 'independent'");
    for (bank, option, same) in [
        (&*independent, "", false),
        (&independent, ", independent = false", true),
        (STEPS, ", independent = true", false),
    ] {
        let cue = format!("{{ at = AT, by = 'ana', post = 'step', to = 'all'{option} }}");
        let heard = play(bank, 1.5, TRIO, &format!("cues = [{}]", every(0.5, 0.05, 16, &cue)));
        assert_eq!(
            heard.tenths("bo") == heard.tenths("cy") && heard.tenths("bo") == heard.tenths("ana"),
            same,
            "{option}"
        );
        assert!(heard.tenths("bo").chunks(4).all(|round| round.iter().sum::<u32>() == 10));
    }
}

#[test]
fn unreliable_posts_survive_most_loss_and_never_play_twice() {
    let peers = "peers = [{ name = 'ana' }, { name = 'bo', link = { up_ms = 5, down_ms = 5, jitter_ms = 2, loss = 0.2, duplicate = 0.3 } }]";
    let cues = format!(
        "cues = [{}]",
        every(3.0, 0.05, 200, "{ at = AT, by = 'ana', post = 'step', to = 'all', volume_db = -0.NTH1 }")
    );
    let scene = scene("events.step = { play = 'click', unreliable = true }", 13.5, peers, &cues);
    let heard = |repeats| {
        let heard =
            finish(Simulation::new(&scene).unwrap().host_options(move |options| options.repeats(repeats)));
        let mut slots: Vec<_> =
            heard.clicks("bo").iter().map(|click| ((click.0 - 3.0) / 0.05) as u32).collect();
        assert!(heard.clicks("bo").iter().all(|click| click.1 <= 1.0), "two on one frame");
        assert_eq!(slots.len() as u64, heard.posts_received("bo"));
        slots.dedup();
        assert_eq!(slots.len() as u64, heard.posts_received("bo"));
        slots.len() as f64
    };
    // One copy is lost one time in five, and both of two one time in 25.
    assert_near(heard(0), 160.0, 17.0);
    assert_near(heard(1), 192.0, 8.0);
}

#[test]
fn a_one_shot_that_is_over_a_second_old_is_dropped() {
    let text = "incidents = [{ at = 0.9, peer = 'bo', partition = 1.5 }]
        cues = [{ at = 1, by = 'ana', post = 'one', to = 'all' }]";
    let scene = scene(CLICKS, 6.0, TRIO, text);
    assert_eq!(finish(Simulation::new(&scene).unwrap()).clicks("bo"), []);
    assert_eq!(
        finish(Simulation::new(&scene).unwrap().join_options(|_, options| options.max_post_age(5.0)))
            .tenths("bo"),
        [1]
    );
}

#[test]
fn a_positional_one_shot_takes_at_most_18_bytes() {
    let bank = "[events.step]\nshuffle = ['c1', 'c2', 'c3']\nvary_cents = 100\nrange = [1, 40]\nunreliable = true
        [events.shot]\nrange = [1, 40]\nlayers = [{ shuffle = ['c1', 'c2'] }, { shuffle = ['c3', 'c4'] }, { shuffle = ['c1', 'c3'] }]";
    let post = |event| {
        every(
            1.0,
            0.1,
            10,
            &format!("{{ at = AT, by = 'ana', post = '{event}', to = 'all', position = [327, -327, 1] }}"),
        )
    };
    let heard = play(bank, 2.5, TRIO, &format!("cues = [{}{}]", post("step"), post("shot")));
    let bo = &heard.0.report().peers["bo"];
    assert_eq!((bo.posts_received, bo.post_bytes_received), (20, 10 * 17 + 10 * 18));
}

#[test]
fn positions_stay_right_inside_and_outside_the_bounds() {
    for x in [300.0, 5000.0, 50_000.0] {
        let peers = format!("peers = [{{ name = 'ana' }}, {{ name = 'bo', listener = [{x}, 0, 0] }}]");
        let cues = format!(
            "cues = [{{ at = 0.5, by = 'ana', post = 'step', to = 'all', position = [{}, 0, 0] }}]",
            x + 2.254
        );
        let heard = play(
            "events.step = { play = 'click', range = [1, 11], attenuation = 'linear' }",
            1.0,
            &peers,
            &cues,
        );
        assert_near(11.0 - 10.0 * f64::from(heard.clicks("bo")[0].1), 2.254, 0.0051);
    }
}

#[test]
fn stopping_a_long_one_shot_stops_it_everywhere() {
    let cues = "cues = [{ at = 0.5, by = 'ana', post = 'line', to = 'all', name = 'line' }, { at = 1, by = 'ana', stop = 'line' }]";
    play("events.line.play = 'd1'", 1.5, TRIO, cues).expect("bo", &[(0.9, 0.1), (1.1, 0.0)]);
}

#[test]
fn an_endless_event_is_refused_as_a_one_shot_by_an_error_that_names_the_call() {
    let engine = cuewire::Engine::builder(bank("events.hum = { play = 'd1', loop = true }")).inert().unwrap();
    let error = engine.event("hum").to(cuewire::Audience::All).post().unwrap_err();
    assert!(matches!(error, Error::Endless { .. }) && error.to_string().contains("post_loop"), "{error}");
}
