//! Queues and subtitles.

use cuewire::{Frame, Happened, Notice, Reason};

use crate::{A, B, C, D, RAMP, rig, runs, story};

const BARKS: &str = "languages = ['en', 'de']
    events.a = { play = 'a', queue = 'squad', subtitle = { en = 'Contact!', de = 'Kontakt!' } }
    events.b = { play = 'b', queue = 'squad', subtitle = '<b>' }
    events.c = { play = 'c', queue = 'squad', priority = 60 }
    events.d = { play = 'd', queue = 'squad', priority = 60, interrupts = true }
    events.brief = { play = 'd', queue = 'squad', queue_timeout = 0.01 }
    events.other = { play = 'd', queue = 'radio' }";

fn heard(posts: &[(u64, &str)]) -> Vec<(f32, usize)> {
    let mut rig = rig(BARKS);
    posts.iter().for_each(|&(frame, event)| _ = rig.at(Frame(frame)).post(event).unwrap());
    runs(&rig.render(4000))
}

#[test]
fn barks_take_turns_by_priority_and_then_by_arrival() {
    assert_eq!(
        heard(&[(0, "b"), (10, "a"), (20, "b"), (30, "c")]),
        [(B, 1000), (C, 1000), (A, 1000), (B, 1000)]
    );
    assert_eq!(heard(&[(0, "a"), (0, "other")]), [(A + D, 1000), (0.0, 3000)]);
}

#[test]
fn one_that_interrupts_cuts_a_lesser_one_short() {
    let cut = heard(&[(0, "a"), (100, "d")]);
    assert_eq!((cut[0], &cut[cut.len() - 2..]), ((A, 100), &[(D, 1000 - RAMP), (0.0, 2900)][..]));
    assert_eq!(heard(&[(0, "c"), (100, "d")]), [(C, 1000), (D, 1000), (0.0, 2000)]);
}

#[test]
fn one_that_has_waited_too_long_is_refused() {
    let mut rig = rig(BARKS);
    let [_, early, late] =
        [(0, "a"), (100, "brief"), (600, "brief")].map(|(at, event)| rig.at(Frame(at)).post(event).unwrap());
    rig.render(4000);
    let happenings = rig.happenings();
    assert_eq!(story(&happenings, early), [(580, Happened::Refused(Reason::QueueTimeout))]);
    assert_eq!(story(&happenings, late), [(1000, Happened::Started), (2000, Happened::Finished(None))]);
}

#[test]
fn a_subtitle_comes_when_its_line_does_and_in_the_chosen_language() {
    let mut rig = rig(BARKS);
    let mut told = Vec::new();
    for language in ["en", "de"] {
        rig.set_language(language).unwrap();
        ["b", "a", "c"].into_iter().for_each(|event| _ = rig.post(event).unwrap());
        rig.render(48_000);
        told.extend(rig.notices().into_iter().filter_map(|notice| match notice {
            Notice::Subtitle { time, text, .. } => Some(format!("{:.0} {text}", time.seconds() * 48e3)),
            _ => None,
        }));
    }
    assert_eq!(told, ["0 <b>", "2000 Contact!", "48000 <b>", "50000 Kontakt!"]);
}
