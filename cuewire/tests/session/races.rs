//! Changes that cross a sound's start, its end or a lost link still come to the same for everyone.

use crate::rig::{assert_near, play};

const BANK: &str = "
    switches.s = { values = ['y', 'z'], replicate = true }
    events.bed = { play = 'd4', loop = true, sync = 'join' }
    events.slow = { play = 'd4', loop = true, sync = 'join', fade_out = 20 }
    events.tune = { play = 'clock', loop = true, sync = 'locked' }
    events.held = { play = 'd4', loop = true, sync = 'locked' }
    events.line = { play = 'd4', resume_seconds = 60 }
    events.torch = { play = 'd4', loop = true, range = [2, 18] }
    events.heir = { by = 's', switch = { y = 'd4', z = 'd1' }, on_change = 'restart', loop = true, on_owner_leave = 'pass_to_server' }
    events.hush.actions = [{ stop = 'slow', fade = 0.1 }]
    events.later.actions = [{ stop = 'bed', delay = 0.44 }]
    events.veto = { actions = [{ stop = 'bed' }], server_only = true }";

const PAIR: &str = "peers = [{ name = 'ana' }, { name = 'bo', link = STEADY }]";
const LATE: &str = "peers = [{ name = 'ana' }, { name = 'bo', join = 3 }]";
const HOSTED: &str = "peers = [{ name = 'ana', host = true }, { name = 'bo' }]";

/// Both hear this level at this time. A millisecond of `clock` is 1e-4.
#[track_caller]
fn expect(peers: &str, cues: &str, seconds: f64, level: f64) {
    let heard = play(BANK, seconds + 0.1, peers, &format!("cues = [{cues}]"));
    ["ana", "bo"].into_iter().for_each(|peer| assert_near(heard.level(peer, seconds).into(), level, 2e-4));
}

fn cut_off() -> String {
    format!("{PAIR}\nincidents = [{{ at = 1.5, peer = 'bo', partition = 7 }}]")
}

#[test]
fn a_stop_just_before_a_start_or_with_its_post_leaves_no_fade() {
    let scheduled = "{ at = 1, post = 'bed', lasting = true, name = 'it', start = 1.4 }, { at = 1.38, stop = 'it', fade = 14 }";
    expect(PAIR, scheduled, 3.0, 0.0);
    let together = "{ at = 1, by = 'ana', post = 'bed', lasting = true, name = 'it' }, { at = 1, by = 'ana', stop = 'it', fade = 14 }";
    expect(PAIR, together, 3.0, 0.0);
}

#[test]
fn a_locked_loop_keeps_its_pitch_for_a_joiner_and_fades_on_through_a_pause() {
    let pitched = "{ at = 1, post = 'tune', lasting = true, name = 'it', start = 2 }, { at = 2.5, pitch = 'it', pitch_cents = 300 }";
    expect(LATE, pitched, 6.0, 0.4);
    let paused = "{ at = 1, post = 'held', lasting = true, name = 'it' }, { at = 1.5, by = 'bo', pause_event = 'held' },
        { at = 2, stop = 'it', fade = 16 }, { at = 3, by = 'bo', resume_event = 'held' }";
    expect(PAIR, paused, 6.0, 0.3);
}

#[test]
fn a_sound_that_fades_or_is_due_to_stop_can_still_be_changed() {
    let hushed = "{ at = 1, post = 'slow', lasting = true }, { at = 1.5, stop_event = 'slow' }, { at = 2, post = 'hush', to = 'all' }";
    expect(LATE, hushed, 4.0, 0.0);
    let lowered =
        "{ at = 1, post = 'bed', lasting = true, name = 'it' }, { at = 1.2, stop = 'it', start = 9 },
        { at = 2, volume = 'it', volume_db = -20 }";
    expect(HOSTED, lowered, 3.0, 0.04);
    expect(HOSTED, "{ at = 1, post = 'slow', lasting = true }, { at = 2, stop_all = true }", 3.0, 0.0);
}

#[test]
fn a_delayed_stop_takes_a_loop_that_was_posted_just_before_it() {
    expect(
        LATE,
        "{ at = 1, post = 'later', to = 'all', start = 2 }, { at = 2.42, post = 'bed', lasting = true }",
        4.0,
        0.0,
    );
}

#[test]
fn a_loop_that_a_rejected_post_stopped_comes_back() {
    expect(
        PAIR,
        "{ at = 1, by = 'bo', post = 'bed', lasting = true }, { at = 2, by = 'bo', post = 'veto', to = 'all' }",
        3.0,
        0.4,
    );
}

#[test]
fn a_poster_that_waits_for_its_loop_hears_its_own_changes() {
    let cues =
        "{ at = 0.8, add_to_group = 'team', peer = 'ana' }, { at = 0.8, add_to_group = 'team', peer = 'bo' },
        { at = 1, by = 'bo', post = 'bed', lasting = true, name = 'it', to = { group = 'team' } },
        { at = 1, by = 'bo', volume = 'it', volume_db = -20 }";
    expect(PAIR, cues, 2.0, 0.04);
}

#[test]
fn a_poster_that_returns_replaces_what_fades_and_brings_its_changes() {
    expect(&cut_off(), "{ at = 1, by = 'bo', post = 'slow', lasting = true }", 14.0, 0.4);
    expect(&cut_off(), "{ at = 1, by = 'bo', post = 'bed', lasting = true, key = { tick = 1 } }", 14.0, 0.4);
    let changed = "{ at = 1, by = 'bo', post = 'heir', lasting = true, name = 'it' },
        { at = 2, by = 'bo', switch = 's', value = 'z', play = 'it' }";
    expect(&cut_off(), changed, 14.0, 0.1);
}

#[test]
fn a_one_shot_that_is_resumed_after_a_return_is_heard_once() {
    let cues = "{ at = 1, post = 'line', to = 'all' }, { at = 1.5, by = 'bo', leave = true }, { at = 2, by = 'bo', join = 'server' }";
    expect("peers = [{ name = 'ana' }, { name = 'bo', join = 0 }]", cues, 4.0, 0.4);
}

#[test]
fn a_peers_own_loop_goes_out_of_earshot_with_an_entity_that_the_server_moves() {
    let peers = "culling = true\npeers = [{ name = 'ana', listener = [0, 0, 0] }, { name = 'bo', listener = [0, 0, 0] }]";
    let cues = "{ emitter = 2, position = [0, 0, -1] }, { publish = 2 }, { at = 1.8, by = 'ana', post = 'torch', emitter = 2, lasting = true },
        { at = 4, emitter = 2, position = [50, 0, 0] }";
    expect(peers, cues, 6.0, 0.0);
}

#[test]
fn a_second_stop_with_no_fade_leaves_the_first_to_one_who_is_joining() {
    let cues = "{ at = 1, post = 'bed', lasting = true }, { at = 2, stop_event = 'bed', fade = 16 },
        { at = 3.3, stop_event = 'bed' }";
    expect(LATE, cues, 6.0, 0.3);
}

#[test]
fn a_start_and_its_fading_stop_that_come_together_leave_the_fade() {
    for incident in ["suspend", "partition"] {
        let peers = format!("{PAIR}\nincidents = [{{ at = 1.8, peer = 'bo', {incident} = 0.95 }}]");
        let cues = "{ at = 2, post = 'held', lasting = true }, { at = 2.2, stop_event = 'held', fade = 16 }";
        expect(&peers, cues, 10.2, 0.2);
    }
}

#[test]
fn a_change_made_with_the_post_of_a_locked_loop_holds_for_its_poster() {
    let cues = "{ at = 2, by = 'bo', post = 'held', lasting = true, name = 'it' },
        { at = 2, by = 'bo', volume = 'it', volume_db = -20 }";
    expect(PAIR, cues, 3.0, 0.04);
}

#[test]
fn a_scheduled_stop_cuts_short_a_fade_that_began_after_it_was_asked_for() {
    let cues = "{ at = 1, post = 'bed', lasting = true, name = 'it' }, { at = 1.5, stop = 'it', fade = 0.1, start = 7 },
        { at = 2, stop = 'it', fade = 16 }";
    expect(LATE, cues, 6.0, 0.3);
    expect(LATE, cues, 7.5, 0.0);
    let asleep = format!("{PAIR}\nincidents = [{{ at = 1.4, peer = 'bo', suspend = 2 }}]");
    expect(&asleep, &cues.replace("start = 7", "start = 3").replace("'bed'", "'held'"), 7.5, 0.0);
}

#[test]
fn a_fade_that_crosses_a_scheduled_stop_outlasts_it_for_nobody() {
    let cues = "{ at = 1, post = 'bed', lasting = true, name = 'it' }, { at = 3, stop = 'it', start = 4 },
        { at = 3.98, stop = 'it', fade = 16 }";
    expect(PAIR, cues, 5.0, 0.0);
    let cut_off = format!("{PAIR}\nincidents = [{{ at = 3.4, peer = 'bo', partition = 1 }}]");
    expect(&cut_off, &cues.replace("3.98", "3.5"), 6.0, 0.0);
}
