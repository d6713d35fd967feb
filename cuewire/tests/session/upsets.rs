//! Small upsets after which peers must hear the same again. `clock` tells how far a play has got.

use crate::rig::{Heard, assert_near, play};

const BANK: &str = "
    switches.side = { values = ['this', 'that'], replicate = true }
    events.turn = { by = 'side', switch.this = { play = 'clock', loop = true }, on_change = 'restart', sync = 'locked' }
    events.speech = { play = 'clock', resume_seconds = 60, when_late = 'catch_up', on_destroy = 'pause' }
    events.hum = { play = 'd4', loop = true, sync = 'join', range = [1, 11], attenuation = 'linear', on_destroy = 'leave' }";
const PAIR: &str = "peers = [{ name = 'ana' }, { name = 'bo' }]";
const NEW_HOST: &str = "{ host = '', migrate = true }, { by = 'cy', join = '', linger = 20 }, { by = 'ana', join = '', linger = 20 },
    { at = 3.5, by = 'cy', host = '', migrate = true }, { at = 3.5, by = 'ana', join = '', migrate = true }";
const LATE: &str = "peers = [{ name = 'ana' }, { name = 'bo', join = 4 }, { name = 'cy' }]
    incidents = [{ at = 3.05, peer = 'server', partition = 100 }]";

#[track_caller]
fn assert_both(heard: &Heard, seconds: f64, level: f64) {
    ["ana", "bo"].into_iter().for_each(|peer| assert_near(heard.level(peer, seconds).into(), level, 0.002));
}

#[test]
fn a_switch_that_a_peer_had_no_right_to_set_leaves_its_loop_in_phase() {
    let cues = "cues = [{ post = 'turn', lasting = true, start = 1 }, { at = 2, by = 'ana', switch = 'side', value = 'that' }]";
    assert_both(&play(BANK, 4.1, PAIR, cues), 4.0, 0.3);
}

#[test]
fn a_one_shot_that_joiners_resume_fades_in_step_on_a_peer_that_was_told_late() {
    let text = "cues = [{ at = 0.5, post = 'speech', to = 'all', start = 1, name = 'it' }, { at = 2, stop = 'it', fade = 10 }]
        incidents = [{ at = 1.9, peer = 'bo', partition = 1.2 }]";
    assert_both(&play(BANK, 7.1, PAIR, text), 7.0, 0.6 * 0.5);
}

#[test]
fn what_a_moving_entity_leaves_behind_is_at_its_last_place() {
    let cues = "cues = [{ emitter = 2, position = [1, 0, 0] }, { publish = 2 }, { at = 1, post = 'hum', emitter = 2, lasting = true },
        { at = 2, emitter = 2, position = [6, 0, 0] }, { at = 2.06, destroy_emitter = 2 }]";
    assert_both(&play(BANK, 3.1, PAIR, cues), 3.0, 0.2);
}

#[test]
fn a_one_shot_keeps_its_entity_through_a_change_of_host() {
    let cues = format!(
        "cues = [{NEW_HOST}, {{ emitter = 2, position = [1, 0, 0] }}, {{ publish = 2 }},
        {{ at = 0.5, post = 'speech', emitter = 2, to = 'all', start = 1 }}]"
    );
    assert_both(&play(BANK, 9.1, LATE, &cues), 9.0, 0.8);
}

#[test]
fn a_fade_that_its_host_had_no_time_to_settle_is_settled_by_the_next() {
    let cues = format!(
        "cues = [{NEW_HOST}, {{ by = 'ana', playout_delay = 0.3 }},
        {{ at = 1, post = 'hum', lasting = true, name = 'it' }}, {{ at = 3, stop = 'it', fade = 10 }}]"
    );
    assert_both(&play(BANK, 8.1, LATE, &cues), 8.0, 0.4 * 0.5);
}
