//! Random segments, playlists and transitions. No bar lasts a second.

use serde_json::{Map, Value as Json, json};

use super::bank::STATES;
use super::draw::{Draw, merged};
use super::sounds::{Length, SWITCHES, Sounds, VALUES};

/// Makes a sound that ends a segment.
pub fn segment(draw: &Draw, mut sound: Json) -> Json {
    for key in ["start_delay", "vary_start_delay", "chance"] {
        sound.as_object_mut().unwrap().remove(key);
    }
    let grid = json!({ "tempo": draw.pick(&[250.0, 300.0, 277.7]), "bars": draw.whole(1, 2) });
    let options = json!({ "beats_per_bar": draw.whole(2, 3), "entry_beats": draw.pick(&[0.5, 1.0]) });
    draw.with_some(merged(sound, grid), options)
}

fn piece(draw: &Draw, sounds: &mut Sounds<'_>, depth: usize) -> Json {
    if depth == 0 || draw.chance(0.6) {
        let child = if draw.chance(0.4) { json!("d.wav") } else { sounds.child(Length::Finite, depth) };
        return segment(draw, json!({ "layers": [child] }));
    }
    let [first, second] = [(); 2].map(|()| piece(draw, sounds, depth - 1));
    match draw.pick(&["sequence", "shuffle", "random", "repeat"]) {
        "repeat" => json!({ "repeat": first, "count": draw.whole(1, 3) }),
        kind => json!({ kind: [first, second] }),
    }
}

/// The keys that make an event music.
pub fn music(draw: &Draw, sounds: &mut Sounds<'_>) -> Json {
    let (by, values) =
        if draw.chance(0.25) { ("g", &STATES[..]) } else { (draw.pick(&SWITCHES), &VALUES[..]) };
    let looped = |value: &&str| {
        (value.to_string(), merged(piece(draw, sounds, 2), json!({ "loop": draw.chance(0.9) })))
    };
    let cases: Map<_, _> = values[..2].iter().map(looped).collect();
    let rule = |_| {
        let mut rule =
            draw.with_some(json!({}), json!({ "exit": draw.word("Exit"), "enter": draw.word("Enter") }));
        let options = json!({
            "from": draw.pick(values), "to": draw.pick(values), "bridge": piece(draw, sounds, 1),
            "fade_out": draw.fade(), "fade_in": draw.fade(),
        });
        draw.sprinkle(&mut rule, 0.3, options);
        rule
    };
    json!({ "by": by, "music": cases, "transitions": Vec::from_iter((0..draw.whole(0, 3)).map(rule)) })
}
