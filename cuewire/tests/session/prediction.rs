//! Keys, and what becomes of a prediction.

use cuewire::Rejection;
use cuewire::simulate::Simulation;

use crate::rig::{FAR_TRIO, Heard, assert_near, every, finish, play, scene};
use crate::support::largest_step;

const BANK: &str = "
    parameters.throttle = { range = [0, 1], replicate = { set_by = 'owner' } }
    events.boom = { shuffle = ['c1', 'c2', 'c3', 'c4'], vary_db = 0.5 }
    events.kill = { play = 'd4', server_only = true }
    events.cosmetic = { play = 'd1', prediction = 'cosmetic' }
    events.predicted.play = 'd1'
    events.confirmed = { play = 'd1', prediction = 'confirmed' }
    events.hum = { play = 'd1', loop = true }
    events.motor = { play = 'd4', loop = true, curves = [{ by = 'throttle', volume_db = [[0, -20], [1, 0]] }] }";

const PAIR: &str = "peers = [{ name = 'ana', link = STEADY }, { name = 'bo', link = STEADY }]";

fn values(heard: &Heard, peer: &str) -> Vec<f32> {
    heard.clicks(peer).iter().map(|click| click.1).collect()
}

#[test]
fn two_clients_and_the_server_post_one_keyed_explosion_and_each_peer_hears_it_once() {
    let mut first = None;
    for times in [[2.0, 2.0, 2.0], [2.0, 2.03, 2.06], [2.06, 2.5, 2.0], [2.5, 2.0, 2.9]] {
        let posts = ["ana", "bo", "server"].iter().zip(times).map(|(by, at)| {
            format!(
                "{{ at = {at}, by = '{by}', post = 'boom', to = 'all', key = {{ tick = 60, emitter = 7 }} }},"
            )
        });
        let heard = play(BANK, 4.0, FAR_TRIO, &format!("cues = [{}]", posts.collect::<String>()));
        for peer in ["ana", "bo", "cy"] {
            assert_eq!(values(&heard, peer).len(), 1, "{peer} at {times:?}");
            assert_eq!(&values(&heard, peer), first.get_or_insert(values(&heard, peer)));
        }
    }
}

#[test]
fn a_key_merges_posts_with_no_session_too() {
    let cue =
        |at, ordinal| format!("{{ at = {at}, post = 'boom', key = {{ tick = 60, ordinal = {ordinal} }} }},");
    let samples = scene(BANK, 1.0, "", &format!("cues = [{}{}{}]", cue(0.1, 0), cue(0.2, 0), cue(0.3, 1)))
        .render()
        .unwrap();
    assert_eq!(crate::support::sounding(&samples), [4800, 14_400]);
}

#[test]
fn a_shuffle_holds_across_keyed_posts_with_a_running_count() {
    let posts = |by: &str| {
        every(
            1.0,
            0.3,
            12,
            &format!(
                "{{ at = AT, by = '{by}', post = 'boom', to = 'all', key = {{ tick = NTH }}, count = NTH }}"
            ),
        )
    };
    let heard = play(BANK, 5.0, PAIR, &format!("cues = [{}{}]", posts("ana"), posts("server")));
    assert_eq!((values(&heard, "ana").len(), values(&heard, "bo")), (12, values(&heard, "ana")));
    assert!(
        heard
            .tenths("bo")
            .chunks(4)
            .all(|round| round.iter().map(|tenths| 1 << tenths).sum::<u32>() == 0b11110)
    );
}

#[test]
fn a_keyed_loop_is_one_loop_that_the_server_stops_everywhere() {
    let cues = "cues = [
        { at = 1, by = 'ana', post = 'hum', lasting = true, key = { tick = 5 } },
        { at = 1.02, by = 'bo', post = 'hum', lasting = true, key = { tick = 5 } },
        { at = 1.2, by = 'server', post = 'hum', lasting = true, key = { tick = 5 }, name = 'hum' },
        { at = 5, by = 'server', stop = 'hum' },
    ]";
    let heard = play(BANK, 5.5, PAIR, cues);
    for peer in ["ana", "bo"] {
        heard.expect_steady(peer, 1.03, 5.0, 0.1);
        heard.expect(peer, &[(5.4, 0.0)]);
    }
}

#[test]
fn a_prediction_of_the_servers_own_post_stands_if_that_comes_and_fades_if_not() {
    let predict = "{ at = 1, by = 'ana', post = 'kill', to = 'all', key = { tick = 9 } }";
    let heard = play(
        BANK,
        3.0,
        PAIR,
        &format!("cues = [{predict}, {}]", predict.replace("at = 1, by = 'ana'", "at = 1.2, by = 'server'")),
    );
    heard.expect_steady("ana", 1.01, 2.9, 0.4);
    assert_near(heard.onset("bo", 0.0), 1.25, 0.005);

    let heard = play(BANK, 3.0, PAIR, &format!("cues = [{predict}]"));
    heard.expect("ana", &[(1.01, 0.4), (1.7, 0.0)]);
    assert_eq!((heard.clicks("bo"), heard.rejections("ana")), (vec![], vec![Rejection::ServerOnly]));
}

#[test]
fn each_mode_plays_and_takes_back_as_it_says() {
    let run = |event: &str, accepts: bool| {
        let scene = scene(
            BANK,
            1.5,
            PAIR,
            &format!("cues = [{{ at = 1, by = 'ana', post = '{event}', to = 'all' }}]"),
        );
        let verdict = move || if accepts { Ok(()) } else { Err("missed".to_owned()) };
        let heard = finish(
            Simulation::new(&scene)
                .unwrap()
                .host_options(move |options| options.validator(move |_| verdict())),
        );
        assert_eq!(heard.rejections("ana"), Vec::from_iter(verdict().err().map(Rejection::Vetoed)));
        assert_eq!(heard.level("bo", 1.4) > 0.0, accepts);
        assert!(largest_step(&heard.samples("ana")[50_000..]) < 0.005 || event == "confirmed", "it fades");
        [1.05, 1.4].map(|seconds| heard.level("ana", seconds))
    };
    assert_eq!([run("cosmetic", true), run("cosmetic", false)], [[0.1, 0.1], [0.1, 0.1]]);
    assert_eq!([run("predicted", true), run("predicted", false)], [[0.1, 0.1], [0.1, 0.0]]);
    assert_eq!([run("confirmed", true), run("confirmed", false)], [[0.0, 0.1], [0.0, 0.0]]);
}

#[test]
fn a_predicted_loop_that_is_never_confirmed_stops_by_itself() {
    let text = "incidents = [{ at = 0.9, peer = 'ana', partition = 3.3 }]\ncues = [{ at = 1, by = 'ana', post = 'hum', lasting = true }]";
    let heard = play(BANK, 14.0, PAIR, text);
    heard.expect("ana", &[(3.9, 0.1), (4.1, 0.0), (13.9, 0.0)]);
    heard.expect("bo", &[(13.9, 0.0)]);
    assert_eq!(heard.rejections("ana"), [Rejection::Unconfirmed]);
}

#[test]
fn an_owners_parameter_applies_at_once_and_moves_smoothly_when_corrected() {
    let cues = "cues = [
        { by = 'server', owner = 7, peer = 'ana' }, { at = 0.5, by = 'ana', post = 'motor', emitter = 7, lasting = true },
        { at = 1, by = 'ana', parameter = 'throttle', emitter = 7, value = 1 },
        { at = 2, by = 'server', parameter = 'throttle', emitter = 7, value = 0 },
        { at = 3, by = 'ana', parameter = 'throttle', emitter = 7, value = 1 },
        { at = 3.02, by = 'server', parameter = 'throttle', emitter = 7, value = 0.5 },
    ]";
    let heard = play(BANK, 3.5, PAIR, cues);
    heard.expect_steady("ana", 1.02, 2.04, 0.4);
    heard.expect("bo", &[(1.08, 0.04), (1.13, 0.4), (3.4, 0.4)]);
    assert!((0.08..0.2).contains(&heard.level("ana", 2.1)), "half way, at −10 dB");
    heard.expect("ana", &[(2.2, 0.04)]);
    // The server's value crossed the owner's newer one on the way, and is not played.
    heard.expect_steady("ana", 3.02, 3.4, 0.4);
}

#[test]
fn a_predicted_loop_outlives_an_outage_shorter_than_its_patience() {
    for incident in ["partition = 2", "partition = 2.6", "suspend = 4"] {
        let text = format!(
            "incidents = [{{ at = 1.01, peer = 'ana', {incident} }}]
            cues = [{{ at = 1, by = 'ana', post = 'hum', lasting = true }}]"
        );
        let heard = play(BANK, 12.0, PAIR, &text);
        assert_eq!(heard.rejections("ana"), [], "{incident}");
        ["ana", "bo"].into_iter().for_each(|peer| heard.expect(peer, &[(11.9, 0.1)]));
    }
}
