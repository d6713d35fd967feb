//! Random containers, nested, with their settings.

use serde_json::{Map, Value as Json, json};

use super::bank::STATES;
use super::case::{Kind, Plan};
use super::clips::{LONG, MEDIUM, SHORT};
use super::draw::{Draw, merged};
use super::music::segment;

/// Both run from 0.5 to 2.
pub const PARAMETERS: [&str; 2] = ["p", "q"];
pub const SWITCHES: [&str; 2] = ["s", "t"];
pub const VALUES: [&str; 3] = ["x", "y", "z"];

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    /// It is over before the compared stretch, even if it begins with the last cue.
    Brief,
    Finite,
    Endless,
}

pub struct Sounds<'a> {
    draw: &'a Draw,
    kind: Kind,
    /// A session tells nobody where a 2D sound is.
    knows_distance: bool,
    named: Map<String, Json>,
}

impl<'a> Sounds<'a> {
    pub fn new(draw: &'a Draw, Plan { kind, is_spatial, .. }: Plan) -> Self {
        Self { draw, kind, knows_distance: kind != Kind::Session || is_spatial, named: Map::new() }
    }

    /// The bank's `sounds`.
    pub fn into_named(self) -> Json {
        self.named.into()
    }

    /// A table with one container, and at most `depth` levels of containers in all.
    pub fn sound(&mut self, length: Length, depth: usize) -> Json {
        let draw = self.draw;
        if length == Length::Endless && (depth == 0 || draw.chance(0.25)) {
            let mut sound = merged(self.sound(Length::Finite, depth), json!({ "loop": true }));
            // `loop` leaves a repeat as it is.
            sound.as_object_mut().unwrap().remove("count");
            return sound;
        }
        let below = depth.saturating_sub(1);
        let container = match if depth == 0 { 0 } else { draw.whole(0, 11) } {
            0 => json!({ "play": self.child(length, below) }),
            1 => self.random(length, below),
            2 => draw.with_some(
                json!({ "shuffle": self.children(length, below) }),
                json!({ "scope": draw.word("Scope") }),
            ),
            3..=5 => self.sequence(length, below),
            6 if length != Length::Brief && draw.chance(0.4) => {
                json!({ "layers": [self.segment(length, below)] })
            }
            6 => json!({ "layers": [self.child(length, below), self.child(length, below)] }),
            7 | 8 => self.repeat(length, below),
            9 => self.blend(length, below),
            _ => self.switch(length, below),
        };
        let mut sound = merged(self.settings(length), container);
        if sound.get("repeat").is_some() && draw.chance(0.4) {
            let rates = [[0.5, draw.number(4.0, 9.0)], [2.0, draw.number(4.0, 14.0)]];
            sound["curves"] = json!([{ "by": draw.pick(&PARAMETERS), "rate_hz": rates }]);
            sound.as_object_mut().unwrap().remove("rate_hz");
        } else if let Some(rate) = sound.get("rate_hz").and_then(Json::as_f64).filter(|_| draw.chance(0.3)) {
            sound["interval"] = json!([0.5 / rate, 1.2 / rate]);
            sound.as_object_mut().unwrap().remove("rate_hz");
        }
        sound
    }

    pub fn segment(&mut self, length: Length, depth: usize) -> Json {
        let layers =
            json!({ "layers": [self.child(Length::Finite, depth)], "loop": length == Length::Endless });
        segment(self.draw, merged(self.settings(length), layers))
    }

    /// A file, a sound's name or a sound in place.
    pub fn child(&mut self, length: Length, depth: usize) -> Json {
        let draw = self.draw;
        if depth == 0 && length != Length::Endless && draw.chance(0.75) {
            return json!(match length {
                Length::Finite if draw.chance(0.15) => LONG,
                Length::Finite if draw.chance(0.6) => draw.pick(&MEDIUM),
                _ => draw.pick(&SHORT),
            });
        }
        let sound = self.sound(length, draw.whole(0, depth));
        if draw.chance(0.9) {
            return sound;
        }
        let name = format!("n{}", self.named.len());
        self.named.insert(name.clone(), sound);
        name.into()
    }

    fn children(&mut self, length: Length, depth: usize) -> Vec<Json> {
        (0..self.draw.whole(2, 3)).map(|_| self.child(length, depth)).collect()
    }

    fn odds(&self, children: usize) -> Json {
        let weights: Vec<_> = (0..children).map(|_| self.draw.whole(1, 5)).collect();
        json!({ "weights": weights, "avoid_repeat": 1, "scope": self.draw.word("Scope") })
    }

    fn random(&mut self, length: Length, depth: usize) -> Json {
        let children = self.children(length, depth);
        self.draw.with_some(json!({ "random": children }), self.odds(children.len()))
    }

    fn sequence(&mut self, length: Length, depth: usize) -> Json {
        let draw = self.draw;
        let is_continuous = draw.chance(0.8);
        let goes_round = is_continuous && length == Length::Endless;
        let mut steps = self.children(if goes_round { Length::Finite } else { length }, depth);
        let mut sequence = draw.with_some(json!({}), json!({ "order": draw.word("Order") }));
        if goes_round && sequence.get("order").is_none() && draw.chance(0.3) {
            steps.push(self.child(length, depth));
        } else if goes_round {
            sequence["loop"] = json!(true);
        }
        if sequence["order"] == "random" {
            draw.sprinkle(&mut sequence, 0.4, self.odds(steps.len()));
        }
        if is_continuous {
            sequence["continuous"] = json!(true);
            sequence.as_object_mut().unwrap().remove("scope");
            let joint = draw.pick(&["delay", "crossfade"]);
            draw.sprinkle(&mut sequence, 0.6, json!({ joint: draw.number(0.01, 0.1) }));
        }
        merged(sequence, json!({ "sequence": steps }))
    }

    /// Its child is brief: what rings out after a stop is a one-shot, which no snapshot holds.
    fn repeat(&mut self, length: Length, depth: usize) -> Json {
        let draw = self.draw;
        let mut repeat = json!({ "repeat": self.child(Length::Brief, depth.min(1)) });
        repeat["rate_hz"] = json!(draw.number(if length == Length::Brief { 6.0 } else { 1.5 }, 11.0));
        match length {
            Length::Brief => repeat["count"] = json!(draw.whole(1, 3)),
            Length::Finite => repeat["count"] = json!(draw.pick(&[2, 5, 40])),
            Length::Endless => {}
        }
        draw.with_some(repeat, json!({ "ring_out": draw.chance(0.5) }))
    }

    fn blend(&mut self, length: Length, depth: usize) -> Json {
        let draw = self.draw;
        let layers = [0.8, 1.6].map(|at| {
            let is_segment = length != Length::Brief && draw.chance(0.15);
            merged(
                if is_segment { self.segment(length, depth) } else { self.sound(length, depth) },
                json!({ "at": at }),
            )
        });
        draw.with_some(
            json!({ "blend": layers, "by": draw.pick(&PARAMETERS) }),
            json!({ "follow_pitch": true }),
        )
    }

    fn switch(&mut self, length: Length, depth: usize) -> Json {
        let draw = self.draw;
        let (group, values) = match draw.whole(0, 19) {
            0 if self.kind != Kind::Session => ("perspective", ["own", "other"]),
            // Rooms are each machine's own, and no tick takes one back.
            1 if self.kind == Kind::Seek => ("room", ["hut", "cave"]),
            2..=4 => ("g", STATES),
            5..=7 => (draw.pick(&PARAMETERS), ["low", "high"]),
            _ => (draw.pick(&SWITCHES), [VALUES[0], VALUES[1]]),
        };
        let cases: Map<_, _> =
            values.map(|value| (value.to_owned(), self.child(length, depth))).into_iter().collect();
        let mut switch = json!({ "by": group, "switch": cases });
        if PARAMETERS.contains(&group) {
            switch["ranges"] = json!({ "low": [0.5, 1], "high": [1, 1.6] });
        }
        if draw.chance(0.6) {
            switch["default"] = if draw.chance(0.1) { json!("@silence") } else { self.child(length, 0) };
        }
        draw.sprinkle(&mut switch, 0.9, json!({ "on_change": draw.word("OnChange") }));
        if switch.get("on_change").is_some_and(|rule| rule != "next_post") && length != Length::Brief {
            draw.sprinkle(&mut switch, 0.4, json!({ "fade": draw.fade(), "quantize": draw.grid_line() }));
        }
        switch
    }

    /// What any sound, event or playing action may have.
    pub fn settings(&mut self, length: Length) -> Json {
        let (draw, mut settings) = (self.draw, json!({}));
        if draw.chance(0.4) {
            return settings;
        }
        let options = json!({
            "volume_db": draw.number(-9.0, 3.0), "vary_db": draw.number(1.0, 4.0),
            "pitch_cents": draw.whole(0, 700) as f64 - 200.0, "vary_cents": draw.whole(20, 200),
            "offset": draw.number(0.01, 0.04), "vary_offset": draw.number(0.01, 0.04),
        });
        draw.sprinkle(&mut settings, 0.13, options);
        let rarer = json!({
            "low_pass_hz": draw.whole(200, 2000), "high_pass_hz": draw.whole(30, 60), "flat": true, "stream": true,
            "sends_db": { "hall": draw.number(-12.0, 0.0) },
        });
        draw.sprinkle(&mut settings, 0.03, rarer);
        let kit = json!({
            "start_delay": draw.number(0.01, 0.1), "vary_start_delay": draw.number(0.01, 0.1),
            "chance": draw.number(0.5, 0.95), "scatter": [1, draw.number(1.0, 4.0)],
        });
        draw.sprinkle(&mut settings, 0.06, kit);
        if draw.chance(0.25) {
            settings["curves"] = json!([self.curve()]);
        }
        if settings.get("vary_db").is_some() && settings.get("volume_db").is_some() {
            settings["memory"] = json!("compressed");
        }
        if length != Length::Brief && draw.chance(0.1) {
            settings["release"] = self.child(Length::Brief, 1);
        }
        settings
    }

    fn curve(&self) -> Json {
        let draw = self.draw;
        let (by, inputs) = if draw.chance(0.15) && self.knows_distance {
            ("distance", [0.0, 10.0])
        } else {
            (draw.pick(&PARAMETERS), [0.5, 2.0])
        };
        let line = |least, most| json!(inputs.map(|input| [input, draw.number(least, most).round()]));
        // Like Doppler, a pitch that follows the distance depends on where a listener has been.
        let may_bend = by != "distance" || self.kind == Kind::Seek;
        match draw.whole(0, 9) {
            0..=4 if may_bend => json!({ "by": by, "pitch_cents": line(-300.0, 600.0) }),
            5 => draw.with_some(
                json!({ "by": by, "low_pass_hz": line(200.0, 2000.0) }),
                json!({ "scale": draw.word("Scale") }),
            ),
            6 if draw.chance(0.5) => json!({ "by": by, "high_pass_hz": line(30.0, 60.0) }),
            7 => json!({ "by": by, "sends_db": { "hall": line(-18.0, 0.0) } }),
            _ => json!({ "by": by, "volume_db": line(-18.0, 0.0) }),
        }
    }
}
