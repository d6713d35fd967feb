//! The report, held against the recordings.

use cuewire::simulate::WhyNot;
use cuewire::{Origin, Reason};

use crate::mono;
use crate::support::sounding;

const BANK: &str = "events.click.play = 'click'
    events.shot = { play = 'click', unreliable = true }
    events.near = { play = 'click', range = [1, 10] }
    events.fanfare = { play = 'click', server_only = true }
    events.rare = { play = 'click', cooldown = 10 }
    events.hum = { play = 'half', loop = true }
    events.'<b>&' = { play = 'click' }";

#[test]
fn each_click_is_in_the_recording_on_the_frame_that_the_report_gives() {
    let cues: String = (0..20)
        .map(|n| format!("{{ at = {}, by = 'ana', post = 'shot', to = 'all' }},", 2.0 + f64::from(n) / 10.0))
        .collect();
    let outcome = mono(
        BANK,
        &format!(
            "seconds = 5
            peers = [{{ name = 'ana', link = 'wan' }}, {{ name = 'bo', link = 'wan', latency_ms = 30, drift_ppm = 90 }}]
            incidents = [{{ at = 2.5, peer = 'bo', partition = 0.5 }}, {{ at = 3.5, peer = 'bo', xrun_ms = 40 }}]
            cues = [{cues}]"
        ),
    );
    let hearings: Vec<_> = outcome.report().posts.iter().map(|post| &post.peers["bo"]).collect();
    let frames: Vec<_> = hearings.iter().filter_map(|hearing| Some(hearing.frame? as usize)).collect();
    assert_eq!(frames, sounding(outcome.samples("bo").unwrap()));
    assert!((hearings[0].heard.unwrap() - frames[0] as f64 / 48e3 / 1.000_09).abs() < 1e-9);
    assert_eq!(hearings[6].why_not, Some(WhyNot::Lost));
    assert_eq!(outcome.report().peers["bo"].posts_received, frames.len() as u64);
}

#[test]
fn each_silence_has_its_reason() {
    let outcome = mono(
        BANK,
        "seconds = 3\nculling = true
        peers = [{ name = 'ana', join = 0.2 }, { name = 'bo', join = 1, listener = [500, 0, 0] }]
        cues = [{ at = 0.1, by = 'ana', post = 'click', to = 'all' },
            { at = 0.5, by = 'ana', post = 'click', to = 'all' },
            { at = 1.5, by = 'ana', post = 'click' },
            { at = 1.6, post = 'click', to = ['ana'] },
            { at = 1.7, by = 'ana', post = 'near', to = 'all', position = [1, 0, 0] },
            { at = 1.8, by = 'bo', post = 'near', position = [1, 0, 0] },
            { at = 1.9, by = 'ana', post = 'fanfare', to = 'all' },
            { at = 2.0, post = 'rare', to = 'all' },
            { at = 2.1, post = 'rare', to = 'all' },
            { at = 2.9, post = 'click', to = 'all', start = 4 }]",
    );
    let reasons: Vec<_> = outcome.report().posts.iter().map(|post| post.peers["bo"].why_not).collect();
    let expected = [
        Some(WhyNot::PosterNotJoined),
        Some(WhyNot::NotJoined),
        Some(WhyNot::NotAddressed),
        Some(WhyNot::NotAddressed),
        Some(WhyNot::Culled),
        Some(WhyNot::Engine(Reason::OutOfRange)),
        Some(WhyNot::Engine(Reason::Rejected)),
        None,
        Some(WhyNot::Engine(Reason::Cooldown)),
        Some(WhyNot::SceneEnded),
    ];
    assert_eq!(reasons, expected);
    assert_eq!(sounding(outcome.samples("bo").unwrap()).len(), 1);
    assert_eq!(serde_json::to_string(&expected[4..6]).unwrap(), r#"["culled","out_of_range"]"#);
}

#[test]
fn a_loop_has_a_span_for_each_visit_and_its_name_works_on_other_machines() {
    let outcome = mono(
        BANK,
        "seconds = 4
        peers = [{ name = 'ana' }, { name = 'bo', join = 1, leave = 1.5 }]
        cues = [{ at = 0.5, by = 'ana', post = 'hum', to = 'all', lasting = true, name = 'hum' },
            { at = 2, by = 'bo', join = 'server' }, { at = 2.5, by = 'bo', stop = 'hum' }, { at = 3, by = 'server', stop = 'hum' }]",
    );
    let hum = outcome.report().post("hum").unwrap();
    assert_eq!(
        [hum.peers["ana"].origin, hum.peers["bo"].origin],
        [Some(Origin::Local), Some(Origin::Snapshot)]
    );
    crate::assert_times(hum.peers["ana"].spans.as_flattened(), &[0.5, 3.0], 30.0);
    crate::assert_times(&hum.peers["bo"].spans.as_flattened()[..3], &[1.0, 1.75, 2.0], 30.0);
    assert_eq!(outcome.samples("ana").unwrap()[3 * 48_000 - 1], 0.5);
    assert!(sounding(&outcome.samples("ana").unwrap()[150_000..]).is_empty());
}

#[test]
fn names_in_the_timeline_stay_text() {
    let outcome = mono(
        BANK,
        "seconds = 1\npeers = [{ name = 'a<i>' }]\ncues = [{ at = 0.5, post = '<b>&', to = 'all' }]",
    );
    let svg = outcome.report().timeline_svg();
    assert!(svg.contains(">a&lt;i&gt;</text>") && svg.contains(">&lt;b&gt;&amp;</text>"));
    assert!(!svg.contains("<i>") && !svg.contains("<b>"));
}
