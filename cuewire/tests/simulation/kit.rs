//! What actions post, queues and a paused bus, on several machines.

use crate::support::peak;
use crate::{assert_times, clicks, mono};

#[test]
fn a_loop_that_an_action_posts_reaches_joiners_and_ends_with_its_owner() {
    let outcome = mono(
        "events.hum = { play = 'half', loop = true, sync = 'join' }
        events.relay.actions = [{ post = 'hum', delay = 0.5 }]
        events.lever.actions = [{ post = 'relay' }]",
        "seconds = 6
        peers = [{ name = 'ana', leave = 4.5 }, { name = 'bo', link = 'wan' }, { name = 'cy', join = 2.5 }]
        cues = [{ at = 1.5, by = 'ana', post = 'lever', to = 'all' }]",
    );
    let levels = |peer| [1.9, 2.2, 4.2, 5.5].map(|at| outcome.samples(peer).unwrap()[(at * 48e3) as usize]);
    assert_eq!(levels("ana")[..3], [0.0, 0.5, 0.5]);
    assert_eq!((levels("bo"), levels("cy")), ([0.0, 0.5, 0.5, 0.0], [0.0, 0.0, 0.5, 0.0]));
}

#[test]
fn two_players_barks_come_in_one_order_for_everyone() {
    let outcome = mono(
        "events.one = { layers = ['click', { play = 'click', start_delay = 0.3 }], queue = 'squad' }
        events.two = { layers = ['click', { play = 'click', start_delay = 0.1 }], queue = 'squad' }",
        "seconds = 4
        peers = [{ name = 'ana', link = 'lan' }, { name = 'bo', link = 'wan' }]
        cues = [{ at = 2, by = 'bo', post = 'two', to = 'all' }, { at = 2.01, by = 'ana', post = 'one', to = 'all' }]",
    );
    let heard = clicks(&outcome, "ana");
    assert_times(&heard, &[0.0, 0.3, 0.3, 0.4].map(|after| heard[0] + after), 0.1);
    assert_times(&clicks(&outcome, "bo"), &heard, 1.0);
}

#[test]
fn others_shots_do_not_pile_up_on_a_paused_bus() {
    let shots: String = (0..18)
        .map(|n| format!("{{ at = {}, post = 'shot', to = 'all' }},", 1.1 + f64::from(n) / 10.0))
        .collect();
    let outcome = mono(
        "buses.world.when_paused = 'drop'
        events.shot = { play = 'half', bus = 'world' }
        events.hum = { play = 'half', volume_db = -20, loop = true, bus = 'world' }",
        &format!(
            "seconds = 4\npeers = [{{ name = 'ana' }}]
            cues = [{{ at = 1, by = 'ana', pause_bus = 'world' }}, {shots} {{ at = 2, post = 'hum', lasting = true }},
                {{ at = 3, by = 'ana', resume_bus = 'world' }}]"
        ),
    );
    assert!((peak(outcome.samples("ana").unwrap()) - 0.05).abs() < 1e-4, "only the loop was held");
}

#[test]
fn a_pitch_that_reaches_a_joiner_before_its_clock_counts_from_then() {
    let outcome = mono(
        "events.e = { play = 'ramp', pitch_cents = -2400, resume_seconds = 60 }",
        "seconds = 4\npeers = [{ name = 'ana' }, { name = 'bo', join = 2 }]
        cues = [{ at = 0.5, post = 'e', to = 'all', start = 1, name = 'e' }, { at = 2.2, pitch = 'e', pitch_cents = 1200 }]",
    );
    // 1.2 s at a quarter of its speed, and 1.3 s at half.
    for peer in ["ana", "bo"] {
        let reached = f64::from(outcome.samples(peer).unwrap()[168_000]) * 65_536.0 / 48e3;
        assert!((reached - 0.95).abs() < 2e-3, "{peer}: {reached}");
    }
}

#[test]
fn barks_that_actions_post_come_in_one_order_too() {
    for delay in [0.0, 0.2] {
        let outcome = mono(
            &format!(
                "events.one = {{ layers = ['click', {{ play = 'click', start_delay = 0.3 }}], queue = 'squad' }}
                events.two = {{ layers = ['click', {{ play = 'click', start_delay = 0.1 }}], queue = 'squad' }}
                events.throw.actions = [{{ post = 'one', delay = {delay} }}]"
            ),
            "seconds = 4
            peers = [{ name = 'ana', link = 'lan' }, { name = 'bo', link = 'wan' }]
            cues = [{ at = 2, by = 'ana', post = 'throw', to = 'all' }, { at = 2.1, by = 'ana', post = 'two', to = 'all' }]",
        );
        let heard = clicks(&outcome, "ana");
        assert!(heard.len() >= 3, "{heard:?}");
        assert_times(&clicks(&outcome, "bo"), &heard, 1.0);
    }
}

#[test]
fn the_report_has_what_actions_post_and_counts_the_look_ahead() {
    let outcome = mono(
        "buses.master.effects = [{ type = 'limiter', ceiling_db = 0, look_ahead = 0.05 }]
        events.bang = { play = 'click', volume_db = -20 }
        events.hum = { play = 'half', loop = true }
        events.lever.actions = [{ post = 'bang' }, { post = 'hum', delay = 1 }]",
        "seconds = 4
        peers = [{ name = 'ana' }, { name = 'bo', link = 'wan' }]
        cues = [{ at = 2, by = 'ana', post = 'lever', to = 'all' }]",
    );
    let heard = |event| {
        let post = outcome.report().posts.iter().find(|post| post.event == event).unwrap();
        post.peers["bo"].heard.unwrap()
    };
    assert_times(&[heard("bang"), heard("hum")], &clicks(&outcome, "bo")[..2], 0.1);
}
