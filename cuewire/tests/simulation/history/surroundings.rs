//! Random cues for what each machine keeps for itself: its mix and its acoustics.

use serde_json::{Value as Json, json};

use super::bank::BUSES;
use super::draw::{Draw, merged};

/// A change that a tick can take back. Its fades are short, since they follow no shared clock.
pub fn mix(draw: &Draw, emitter: Json) -> Json {
    let (bus, volume_db) = (draw.pick(&BUSES), draw.number(-12.0, 3.0));
    let (cue, options) = match draw.whole(0, 8) {
        0 | 1 => {
            (json!({ "bus_volume": bus, "volume_db": volume_db }), json!({ "fade": draw.number(0.05, 0.6) }))
        }
        2 => (json!({ "player_volume": bus, "volume_db": volume_db }), json!({})),
        3 => (json!({ "mute": bus }), json!({ "on": false })),
        4 => (json!({ "solo": bus }), json!({ "on": false })),
        5 => {
            (json!({ "duck": bus, "volume_db": -9, "hold": 0.2 }), json!({ "attack": 0.02, "release": 0.2 }))
        }
        6 => (json!({ "clear_tails": "master" }), json!({})),
        7 => (json!({ "occlusion": emitter, "value": draw.number(0.0, 1.0) }), json!({})),
        _ => (json!({ "obstruction": emitter, "value": draw.number(0.0, 1.0) }), json!({})),
    };
    draw.with_some(cue, options)
}

pub fn pose(draw: &Draw, mut cue: Json, has_doppler: bool) -> Json {
    let facing = match draw.chance(0.5) {
        true => json!({ "forward": [1, 0, draw.number(-1.0, 1.0)], "up": [0, 1, 0] }),
        false => json!({ "rotation": [0, draw.number(-1.0, 1.0), 0, 1] }),
    };
    if draw.chance(0.3) {
        cue = merged(cue, facing);
    }
    if cue.get("room").is_none() {
        draw.sprinkle(&mut cue, 0.3, json!({ "teleport": true }));
        draw.sprinkle(&mut cue, if has_doppler { 0.5 } else { 0.0 }, json!({ "velocity": draw.position() }));
    }
    cue
}

pub fn listener(draw: &Draw, has_doppler: bool) -> Vec<Json> {
    let mut cue = pose(draw, json!({ "listener": draw.position() }), has_doppler);
    draw.sprinkle(&mut cue, 0.3, json!({ "distance_from": draw.position(), "index": 1 }));
    let is_removed = cue.get("index").is_some() && draw.chance(0.5);
    [cue].into_iter().chain(is_removed.then(|| json!({ "remove_listener": 1 }))).collect()
}

/// Cues that no tick takes back, in their order.
pub fn acoustics(draw: &Draw, emitter: Json, has_ambience: bool) -> Vec<Json> {
    let blocking = json!({ "volume_db": -6, "low_pass_hz": 900 });
    let cue = match draw.whole(0, 6) {
        0 => merged(json!({ "full_occlusion": true }), blocking),
        1 => merged(json!({ "full_obstruction": true }), blocking),
        2 => draw.with_some(json!({ "doppler": 2 }), json!({ "speed_of_sound": 200, "limit_cents": 300 })),
        3 => draw.with_some(
            json!({ "positions": [draw.position(), draw.position()], "emitter": emitter }),
            json!({ "combine": draw.pick(&["sources", "directions"]) }),
        ),
        _ => return rooms(draw, has_ambience),
    };
    vec![cue]
}

fn rooms(draw: &Draw, has_ambience: bool) -> Vec<Json> {
    let mut room = match draw.chance(0.5) {
        true => pose(draw, json!({ "room": "hut", "position": [0, 0, 0], "size": [5, 5, 5] }), false),
        false => json!({ "room": "hut", "position": [0, 0, 0], "radius": 3 }),
    };
    draw.sprinkle(&mut room, if has_ambience { 0.3 } else { 0.0 }, json!({ "ambience": "e0" }));
    let walls = json!({ "reverb": "hall", "reverb_db": -6, "walls_db": -12, "walls_low_pass_hz": 600 });
    let door = json!({ "width": 2, "openness": 0.5, "closed_db": -9, "closed_low_pass_hz": 800 });
    let change = [
        json!({ "openness": "door", "value": draw.number(0.0, 1.0) }),
        json!({ "remove_portal": "door" }),
        json!({ "remove_room": "hut" }),
    ];
    vec![
        draw.with_some(room, walls),
        draw.with_some(json!({ "portal": "door", "position": [2.5, 0, 0], "rooms": ["hut"] }), door),
        draw.pick(&change),
    ]
}
