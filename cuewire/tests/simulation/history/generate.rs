//! The case of a seed.

use serde_json::{Value as Json, json};

use super::case::{Case, Kind, Plan};
use super::draw::Draw;
use super::sounds::Length;
use super::{bank, extras, script, troubles};

pub fn case(seed: u64) -> Case {
    use Kind::{Absence, Rollback, Seek, Session};
    let draw = &Draw::new(seed);
    let kind = [Session, Rollback, Absence, Session, Rollback, Seek, Session][(seed % 7) as usize];
    let goes_away = matches!(kind, Session | Absence);
    let poster = draw.pick(&[None, None, None, None, Some("ana"), Some("ana"), Some("ben")]);
    let plan = Plan {
        kind,
        is_locked: goes_away && draw.chance(0.3),
        is_spatial: goes_away && draw.chance(if kind == Session { 0.25 } else { 0.6 }),
        has_level: kind == Session && draw.chance(0.08),
        poster: poster.filter(|_| kind == Session),
    };
    let (bank, events) = bank::bank(draw, plan);
    let mut setup =
        json!({ "seed": draw.whole(0, 999), "channels": draw.pick(&[1, 1, 1, 2]), "voices": 128 });
    if kind == Session {
        setup["peers"] = json!([peer(draw, "ana"), peer(draw, "ben")]);
        // Culling keeps a flat part from a peer that is out of range, on purpose.
        let has_flat_part = bank.to_string().contains("\"flat\"");
        setup["culling"] = json!((plan.is_spatial || draw.chance(0.2)) && !has_flat_part);
        // A host's stop of many plays takes one-shots on its own machine alone.
        let has_long_one_shot = events.iter().any(|event| event.length == Length::Finite);
        if plan.poster.is_none() && draw.chance(0.2) && !has_long_one_shot {
            setup["peers"][0] = json!({ "name": "ana", "host": true, "listener": [0, 0, 0] });
        }
    }
    let cues = script::script(draw, plan, &events);
    let troubles = troubles::troubles(draw, plan, &events);
    let mut case = Case { rate: super::clips::RATE, kind, bank, setup, cues, troubles };
    extras::add(draw, plan, &mut case);
    case
}

/// Its link is as fast up as down, since no clock can see a difference.
fn peer(draw: &Draw, name: &str) -> Json {
    let (mut peer, delay) = (json!({ "name": name, "listener": [0, 0, 0] }), draw.whole(2, 60));
    let link = json!({ "up_ms": delay, "down_ms": delay, "jitter_ms": 0.5 });
    let link = draw.with_some(link, json!({ "loss": 0.02, "duplicate": 0.02 }));
    let options =
        json!({ "link": link, "latency_ms": draw.whole(1, 40), "block_frames": draw.pick(&[100, 256]) });
    draw.sprinkle(&mut peer, 0.4, options);
    peer
}
