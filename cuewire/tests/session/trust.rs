//! Validation, admission and reconnection.

use cuewire::simulate::Simulation;
use cuewire::transport::Hangup;
use cuewire::{Ending, Notice, Rejection, Retry, SessionKey, SessionNotice};

use crate::rig::{TRIO, every, finish, play, scene};

const BANK: &str = "
    events.tap.play = 'c1'
    events.victory = { play = 'c2', server_only = true }
    events.taunt = { play = 'c3', max_post_rate_hz = 2 }
    events.step = { play = 'c4', range = [90, 100], max_post_distance = 10 }
    events.hum = { play = 'd1', loop = true }
    events.fire = { play = 'd2', loop = true, on_owner_leave = 'pass_to_server' }
    events.wind = { play = 'd4', loop = true }
    events.music = { play = 'clock', loop = true, sync = 'locked' }";

#[test]
fn the_built_in_checks_keep_a_post_from_the_others() {
    let taunts = every(1.0, 0.01, 3, "{ at = AT, by = 'ana', post = 'taunt', to = 'all' }");
    let cues = format!(
        "cues = [
        {{ by = 'server', owner = 7, peer = 'bo' }},
        {{ at = 0.5, by = 'ana', post = 'victory', to = 'all' }},
        {{ at = 0.6, by = 'ana', post = 'tap', emitter = 7, to = 'all' }},
        {{ at = 0.7, by = 'ana', post = 'step', position = [11, 0, 0], to = 'all' }},
        {{ at = 0.8, by = 'ana', post = 'step', position = [9, 0, 0], to = 'all' }},
        {{ at = 0.9, by = 'ana', post = 'tap', scene = 'cave', to = 'all' }}, {taunts}]"
    );
    let heard = play(BANK, 1.5, "peers = [{ name = 'ana', listener = [0, 0, 0] }, { name = 'bo' }]", &cues);
    assert_eq!(heard.tenths("bo"), [4, 3, 3]);
    use Rejection::*;
    assert_eq!(heard.rejections("ana"), [ServerOnly, NotOwner, TooFar, NotInScene, TooFrequent]);
}

#[test]
fn others_hear_a_client_at_most_twelve_decibels_above_its_event() {
    let cues = "cues = [
        { at = 1, by = 'ana', post = 'hum', lasting = true, volume_db = 40, name = 'hum' },
        { at = 1.5, by = 'ana', volume = 'hum', volume_db = 0 }, { at = 2, by = 'ana', volume = 'hum', volume_db = 40 },
    ]";
    let capped = 0.1 * 10f32.powf(12.0 / 20.0);
    play(BANK, 2.5, TRIO, cues).expect("bo", &[(1.4, capped), (1.9, 0.1), (2.4, capped)]);
}

#[test]
fn a_peers_rate_and_loops_are_limited() {
    let cues = every(0.5, 0.01, 3, "{ at = AT, by = 'ana', post = 'hum', lasting = true }")
        + &every(2.0, 0.005, 8, "{ at = AT, by = 'cy', post = 'tap', to = ['bo'] }");
    let scene = scene(BANK, 2.5, TRIO, &format!("cues = [{cues}]"));
    let heard = finish(
        Simulation::new(&scene)
            .unwrap()
            .host_options(|options| options.max_loops_per_peer(2).max_post_rate_hz(5.0)),
    );
    ["ana", "bo"].into_iter().for_each(|peer| heard.expect(peer, &[(1.0, 0.2)]));
    assert_eq!(heard.samples("bo").iter().filter(|&&sample| sample > 0.25).count(), 5);
    assert_eq!([heard.rejections("ana").len(), heard.rejections("cy").len()], [1, 3]);
}

#[test]
fn the_games_validator_sees_each_post_and_may_reject_it() {
    let cues = "cues = [{ at = 0.5, by = 'ana', post = 'tap', to = 'all', volume_db = 12 }, { at = 0.6, by = 'ana', post = 'taunt', to = 'all' }]";
    let scene = scene(BANK, 1.0, TRIO, cues);
    let heard = finish(Simulation::new(&scene).unwrap().host_options(|options| {
        options.validator(|post| {
            if post.volume().0 > 0.0 { Err(format!("{} is too loud", post.event())) } else { Ok(()) }
        })
    }));
    assert_eq!(
        (heard.tenths("bo"), heard.rejections("ana")),
        (vec![3], vec![Rejection::Vetoed("tap is too loud".into())])
    );
}

#[test]
fn only_a_peer_with_the_key_and_a_good_ticket_hears_the_session() {
    let peers = "peers = [{ name = 'ana' }, { name = 'bo', link = 'wan' }, { name = 'cy' }, { name = 'di' }]";
    let scene = scene(
        BANK,
        5.0,
        peers,
        "cues = [{ by = 'server', post = 'hum', lasting = true, to = { group = 'guests' } }]",
    );
    let simulation = Simulation::new(&scene).unwrap().host_options(|options| {
        options.key(SessionKey::from_passphrase("right")).admission(|applicant| {
            applicant.add_to_group("guests");
            if applicant.ticket() == b"paid" { Ok(()) } else { Err("no ticket".into()) }
        })
    });
    let heard = finish(simulation.join_options(|name, options| match name {
        "ana" => options.key(SessionKey::from_passphrase("right")).ticket("paid"),
        "bo" => options.key(SessionKey::from_passphrase("wrong")).ticket("paid"),
        "cy" => options.key(SessionKey::from_passphrase("right")),
        _ => options,
    }));
    heard.expect("ana", &[(1.0, 0.1)]);
    let causes = [
        Ending::Transport(Hangup::WrongKey),
        Ending::Refused("no ticket".into()),
        Ending::Transport(Hangup::KeyNeeded),
    ];
    for (peer, cause) in ["bo", "cy", "di"].into_iter().zip(causes) {
        assert!(heard.clicks(peer).is_empty());
        assert!(
            matches!(&heard.news(peer)[..], [SessionNotice::Ended { cause: given, .. }] if *given == cause)
        );
    }
}

#[test]
fn a_server_that_is_not_there_is_reported_within_five_seconds_and_tried_again() {
    let text = "incidents = [{ at = 0, peer = 'ana', partition = 6 }]\ncues = [{ by = 'server', post = 'hum', lasting = true }]";
    let heard = play(BANK, 12.0, "peers = [{ name = 'ana' }]", text);
    let (at, notice) = &heard.0.notices("ana").unwrap()[0];
    assert!(matches!(
        notice,
        Notice::Session(SessionNotice::Retrying { cause: Ending::Transport(Hangup::Unreachable), .. })
    ));
    assert!(*at < 5.0);
    heard.expect("ana", &[(11.9, 0.1)]);
}

#[test]
fn a_kicked_peer_is_told_why_and_its_place_goes_to_one_that_found_the_session_full() {
    let cues = "cues = [{ by = 'server', post = 'hum', lasting = true }, { at = 1, by = 'server', kick = 'ana', reason = 'idle' }]";
    let scene = scene(BANK, 4.0, "peers = [{ name = 'ana' }, { name = 'bo', join = 0.2 }]", cues);
    let heard = finish(Simulation::new(&scene).unwrap().host_options(|options| options.max_peers(1)));
    heard.expect("ana", &[(0.9, 0.1), (3.9, 0.0)]);
    heard.expect("bo", &[(0.9, 0.0), (3.9, 0.1)]);
    assert!(
        matches!(heard.news("ana").last(), Some(SessionNotice::Ended { cause: Ending::Refused(why), .. }) if why == "idle")
    );
    assert!(matches!(heard.news("bo")[0], SessionNotice::Retrying { cause: Ending::Full, .. }));
}

#[test]
fn a_lost_connection_ends_in_a_fresh_snapshot_with_no_doubled_loop() {
    let text = "incidents = [{ at = 1, peer = 'ana', partition = 12 }]\ncues = [
        { at = 0.5, by = 'ana', post = 'hum', lasting = true },
        { at = 0.5, by = 'ana', post = 'fire', lasting = true, name = 'fire' },
        { at = 0.5, by = 'bo', post = 'wind', lasting = true },
        { at = 21, by = 'ana', stop = 'fire' },
    ]";
    let heard = play(BANK, 22.0, TRIO, text);
    heard.expect("ana", &[(12.5, 0.3), (20.9, 0.7), (21.9, 0.5)]);
    heard.expect("bo", &[(12.5, 0.6), (20.9, 0.7), (21.9, 0.5)]);
    for peer in ["ana", "bo"] {
        assert!(crate::support::peak(heard.samples(peer)) < 0.701);
    }
    let ids: Vec<_> =
        heard.news("ana").into_iter().filter(|news| matches!(news, SessionNotice::Joined { .. })).collect();
    assert_eq!((ids.len(), &ids[0]), (2, &ids[1]));
}

#[test]
fn a_restarted_server_is_told_of_the_loops_that_played_on_and_they_stay_in_phase() {
    let text = "cues = [
        { at = 2, by = 'ana', post = 'music', lasting = true },
        { at = 3, by = 'server', leave = true }, { at = 3.1, by = 'server', host = 'server' },
    ]";
    let scene = scene(BANK, 8.0, TRIO, text);
    let heard =
        finish(Simulation::new(&scene).unwrap().join_options(|_, options| options.retry(Retry::Always)));
    ["ana", "bo"].into_iter().for_each(|peer| heard.expect(peer, &[(2.9, 0.09), (7.5, 0.55)]));
    assert!((heard.level("ana", 7.5) - heard.level("bo", 7.5)).abs() * 10.0 < 1e-4);
}
