//! What the other machines hear of a rollback.

use crate::rig::{Heard, TRIO, play};

const BANK: &str = "
    parameters.alarm = { range = [0, 1], replicate = true }
    events.alarm = { play = 'd4', loop = true, curves = [{ by = 'alarm', volume_db = [[0, -20], [1, 0]] }] }
    events.motor = { play = 'd4', loop = true, range = [1, 41], attenuation = 'linear', doppler = 0 }
    events.hum = { play = 'd1', loop = true }";

/// The server plays ticks 1 and 2, and at 1 s finds that tick 2 held `truth` in place of `guess`.
fn mispredict(before: &str, guess: &str, truth: &str) -> Heard {
    let cues = format!(
        "cues = [{before}
        {{ at = 0.5, by = 'server', begin_tick = 1 }},
        {{ at = 0.6, by = 'server', tick = 2, {guess} }},
        {{ at = 1, by = 'server', roll_back = 2 }},
        {{ at = 1, by = 'server', {truth} }},
        {{ at = 1, by = 'server', end_rollback = true }}]"
    );
    play(BANK, 1.6, TRIO, &cues)
}

#[test]
fn a_replicated_value_is_put_right_everywhere() {
    let probe = "{ by = 'ana', post = 'alarm' },";
    for (truth, level) in
        [("begin_tick = 2", 0.04), ("tick = 2, parameter = 'alarm', value = 0.5", 0.4 / 10f32.sqrt())]
    {
        mispredict(probe, "parameter = 'alarm', value = 1", truth).expect("ana", &[(0.9, 0.4), (1.5, level)]);
    }
}

#[test]
fn a_published_entity_goes_back_to_where_it_was_put_outside_the_ticks() {
    let before =
        "{ by = 'server', publish = 7 }, { at = 0.1, by = 'server', emitter = 7, position = [0, 0, -1] },
        { at = 0.2, by = 'server', post = 'motor', emitter = 7, lasting = true },";
    let heard = mispredict(before, "emitter = 7, position = [0, 0, -21]", "begin_tick = 2");
    heard.expect("ana", &[(0.5, 0.4), (0.95, 0.2), (1.5, 0.4)]);
}

#[test]
fn a_networked_loop_that_was_stopped_for_everyone_does_not_come_back_on_one_machine() {
    let before = "{ at = 0.1, by = 'ana', post = 'hum', lasting = true, name = 'hum' },";
    for stop in ["stop = 'hum'", "stop_all = true"] {
        let cues = format!(
            "cues = [{before} {{ at = 0.6, by = 'ana', tick = 2, {stop} }},
            {{ at = 1, by = 'ana', roll_back = 2 }}, {{ at = 1, by = 'ana', end_rollback = true }}]"
        );
        let heard = play(BANK, 1.6, TRIO, &cues);
        ["ana", "bo"].into_iter().for_each(|peer| heard.expect(peer, &[(0.5, 0.1), (0.9, 0.0), (1.5, 0.0)]));
    }
}
