//! What befalls one machine and not the other.

use serde_json::{Value as Json, json};

use super::bank::{BUSES, Event};
use super::case::{Kind, Plan, TICKS_PER_SECOND, Trouble};
use super::draw::{Draw, hundredths, merged};
use super::script::SPAN;

pub fn troubles(draw: &Draw, plan: Plan, events: &[Event]) -> Vec<Trouble> {
    let first = plan.first_cue();
    match plan.kind {
        Kind::Seek => (0..3).map(|_| Trouble::Seek(draw.number(0.0, SPAN + 1.0))).collect(),
        Kind::Rollback => rollbacks(draw),
        Kind::Absence | Kind::Session => {
            let mut from = first + draw.number(-0.3, SPAN - 0.5);
            let next = |index| {
                let until = hundredths(from + draw.number(0.1, 1.6));
                let trouble = match plan.kind {
                    Kind::Session => in_session(draw, plan, events, index == 0, hundredths(from), until),
                    _ => absence(draw, plan, events, hundredths(from), until),
                };
                // A peer that is cut off for good cannot leave, or be put in a group.
                let is_long = matches!(trouble, Trouble::Incident { over, .. } if over > from + 10.0);
                from = until + draw.number(0.05, 0.5) + if is_long { 12.0 } else { 0.0 };
                trouble
            };
            (0..draw.pick(&[1, 1, 1, 2])).map(next).collect()
        }
    }
}

/// They may overlap, but none goes further back than the one before it.
fn rollbacks(draw: &Draw) -> Vec<Trouble> {
    let (mut from, mut at, mut rollbacks) = (1, 0, Vec::new());
    while f64::from(at) < (SPAN + 0.3) * TICKS_PER_SECOND {
        at += draw.whole(2, 16) as u32;
        rollbacks.push(Trouble::Rollback { from, at });
        from = draw.whole(from.max(at.saturating_sub(4)) as usize, at as usize + 1) as u32;
    }
    rollbacks
}

fn pair(from: f64, going: Json, until: f64, coming: Json) -> Trouble {
    let cues = vec![merged(going, json!({ "at": from })), merged(coming, json!({ "at": until }))];
    Trouble::Cues { cues, over: until }
}

/// The machine does not hear its plays for a while.
fn absence(draw: &Draw, plan: Plan, events: &[Event], from: f64, until: f64) -> Trouble {
    let (going, coming) = if plan.is_locked && draw.chance(0.8) {
        let (suffix, target) = match draw.whole(0, 4) {
            0 => ("event", json!(draw.pick(events).name)),
            1 => ("emitter", json!(1)),
            2 => ("bus", json!(draw.pick(&BUSES))),
            _ => ("all", json!(true)),
        };
        (json!({ format!("pause_{suffix}"): target }), json!({ format!("resume_{suffix}"): target }))
    } else if plan.is_spatial {
        (
            json!({ "listener": [0, 0, 200], "teleport": true }),
            json!({ "listener": [0, 0, 0], "teleport": true }),
        )
    } else {
        (json!({ "mute": "master" }), json!({ "mute": "master", "on": false }))
    };
    let by = if plan.kind == Kind::Session { json!({ "by": "ben" }) } else { json!({}) };
    pair(from, merged(going, by.clone()), until, merged(coming, by))
}

fn in_session(draw: &Draw, plan: Plan, events: &[Event], is_first: bool, from: f64, until: f64) -> Trouble {
    let length = hundredths(until - from);
    let incident = |key: &str, value: f64, over: f64| Trouble::Incident {
        incident: json!({ "at": from, "peer": "ben", key: value }),
        over,
    };
    // Resends back off, so a link needs as long again to recover.
    let partition = |length: f64| incident("partition", length, from + 2.0 * length);
    // What a peer posts while it is out of the session stays its own.
    if plan.poster == Some("ben") {
        return if draw.chance(0.25) { incident("partition", 7.0, from + 12.0) } else { partition(length) };
    }
    let by_ben = |cue: Json| merged(cue, json!({ "by": "ben" }));
    match draw.whole(0, 9) {
        0..=5 if plan.has_level => pair(
            from,
            by_ben(json!({ "leave_scene": "cave" })),
            until,
            by_ben(json!({ "enter_scene": "cave" })),
        ),
        0 if plan.is_spatial => {
            let hears_from = |position: [i32; 3]| json!({ "peer_listeners": "ben", "positions": [position] });
            pair(from, hears_from([0, 0, 200]), until, hears_from([0, 0, 0]))
        }
        6 if plan.is_locked => pair(
            from,
            by_ben(json!({ "latency_offset": 0.05 })),
            until,
            by_ben(json!({ "latency_offset": 0 })),
        ),
        9 if plan.is_locked => {
            Trouble::Cues { cues: vec![by_ben(json!({ "at": from, "resync": true }))], over: from + 1.0 }
        }
        0..=4 if plan.is_spatial => absence(draw, plan, events, from, until),
        0..=3 if plan.is_locked => absence(draw, plan, events, from, until),
        4 if plan.is_locked => incident("xrun_ms", draw.number(20.0, 300.0).round(), from + 0.5),
        5 if plan.is_locked => incident("suspend", length, until + length + 2.0),
        0..=6 if is_first => Trouble::Join(hundredths(until + draw.number(0.0, 0.8))),
        7 if draw.chance(0.1) => incident("partition", 7.0, from + 12.0),
        7 => partition(length),
        8 if draw.chance(0.5) => pair(
            from,
            json!({ "hide": 1, "from": "ben" }),
            until,
            json!({ "hide": 1, "from": "ben", "on": false }),
        ),
        _ => {
            let kick = draw.with_some(json!({ "kick": "ben" }), json!({ "reason": "idle" }));
            let going = if is_first && draw.chance(0.3) { kick } else { by_ben(json!({ "leave": true })) };
            pair(from, going, until, by_ben(json!({ "join": "server" })))
        }
    }
}
