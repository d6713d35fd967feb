//! A random script: posts, and the changes that reach them.

use serde_json::{Value as Json, json};

use super::bank::{BUSES, Event, STATES};
use super::case::{EACH, Kind, ONLY, Plan, TICKS_PER_SECOND};
use super::draw::{Draw, hundredths, merged};
use super::sounds::{Length, PARAMETERS, SWITCHES, VALUES};
use super::surroundings;

/// Seconds in which the cues fall.
pub const SPAN: f64 = 2.5;

pub fn script(draw: &Draw, plan: Plan, events: &[Event]) -> Vec<Json> {
    let mut script =
        Script { draw, plan, events, emitters: vec![json!(1), json!(2)], posts: vec![], cues: vec![] };
    script.begin();
    let mut times: Vec<f64> = (0..draw.whole(3, 12)).map(|_| draw.number(0.0, SPAN)).collect();
    times.sort_by(f64::total_cmp);
    for (index, &time) in times.iter().enumerate() {
        let at = plan.first_cue() + time;
        match draw.whole(0, 19) {
            _ if index == 0 => script.post(at, &events[0]),
            0..=4 => script.post(at, &draw.pick(events)),
            5..=11 => script.value(at),
            12..=14 => script.volume_or_pitch(at),
            15 | 16 => script.stop_or_pause(at),
            17 => script.space(at),
            18 => script.surroundings(at),
            _ => script.rarity(at),
        }
    }
    script.cues
}

struct Script<'a> {
    draw: &'a Draw,
    plan: Plan,
    events: &'a [Event],
    emitters: Vec<Json>,
    posts: Vec<Json>,
    cues: Vec<Json>,
}

impl Script<'_> {
    fn is_session(&self) -> bool {
        self.plan.kind == Kind::Session
    }

    fn tempo(&self) -> Json {
        let tempo = self.draw.pick(&[200.0, 240.0, 277.7]);
        self.draw.with_some(json!({ "tempo": tempo }), json!({ "beats_per_bar": self.draw.whole(2, 3) }))
    }

    fn begin(&mut self) {
        self.cues.push(merged(self.tempo(), json!({ "at": 0 })));
        if self.draw.chance(0.05) {
            let axes = ["right_handed_y_up", "left_handed_y_up", "right_handed_z_up", "left_handed_z_up"];
            self.push_everywhere(0.0, json!({ "coordinates": self.draw.pick(&axes), "units_per_metre": 2 }));
        }
        if self.draw.chance(0.15) {
            self.acoustics(0.0, json!(1));
        }
        // A local emitter's id, and so its draws, depend on how many were made before it.
        if matches!(self.plan.kind, Kind::Absence | Kind::Seek) {
            self.emitters[1] = json!("car");
        }
        if !self.is_session() {
            for emitter in self.emitters.iter().filter(|_| self.draw.chance(0.8)) {
                self.cues.push(json!({ "at": 0, "emitter": emitter, "position": self.draw.position() }));
            }
        }
    }

    /// Adds a cue of the game's simulation, which may be mispredicted. One about a post goes where that went.
    fn push(&mut self, at: f64, mut cue: Json, about: Option<&Json>) {
        let draw = self.draw;
        cue["at"] = json!(hundredths(at));
        if self.plan.kind == Kind::Rollback {
            cue["at"] = json!((at * TICKS_PER_SECOND).round() / TICKS_PER_SECOND);
            // The first post is real, so that there is something to compare.
            let only = match self.posts.is_empty() {
                true => draw.pick(&["true", "both", "both"]),
                false => draw.pick(&["predicted", "true", "predicted", "true", "both"]),
            };
            let inherited = about.map(|post| &post[ONLY]).filter(|only| *only != "both");
            cue[ONLY] = inherited.cloned().unwrap_or(json!(only));
        }
        if let Some(owner) = about.and_then(|post| post.get("by")).filter(|_| draw.chance(0.7)) {
            cue["by"] = owner.clone();
        }
        self.cues.push(cue);
    }

    /// Adds a cue that every machine's game makes for itself, outside any tick.
    fn push_everywhere(&mut self, at: f64, cue: Json) {
        let by = if self.is_session() { json!({ "by": EACH }) } else { json!({}) };
        self.cues.push(merged(merged(cue, by), json!({ "at": hundredths(at) })));
    }

    fn scheduled(&self, at: f64, mut cue: Json, share: f64) -> Json {
        let draw = self.draw;
        if draw.chance(share) {
            match draw.chance(0.5) {
                true => cue["start"] = json!(hundredths(at + draw.number(0.1, 0.7))),
                false => cue["quantize"] = draw.grid_line(),
            }
        }
        cue
    }

    fn post(&mut self, at: f64, event: &Event) {
        let draw = self.draw;
        let mut post = json!({ "post": event.name, "name": format!("p{}", self.posts.len()) });
        match draw.whole(0, 4) {
            0 | 1 => post["emitter"] = draw.pick(&self.emitters),
            2 if !self.plan.is_spatial => {}
            _ => post["position"] = draw.position(),
        }
        let key = json!({ "tick": self.cues.len() });
        let options = json!({
            "volume_db": draw.number(-9.0, 3.0), "pitch_cents": draw.whole(0, 600) as f64 - 200.0,
            "parameters": { draw.pick(&PARAMETERS): draw.number(0.5, 2.0) },
            "switches": { draw.pick(&SWITCHES): draw.pick(&VALUES) },
            "age": draw.pick(&[0.07, 0.9, 3.3, 61.0]), "independent": !self.is_session() && draw.chance(0.5),
            "key": draw.with_some(key, json!({ "emitter": 7, "ordinal": 1 })),
        });
        draw.sprinkle(&mut post, 0.12, options);
        if post.get("key").is_some() {
            draw.sprinkle(&mut post, 0.5, json!({ "count": draw.whole(0, 9) }));
        }
        if self.is_session() {
            post = merged(post, self.routing(event));
        } else {
            draw.sprinkle(&mut post, 0.05, json!({ "to": "local" }));
        }
        // Each peer starts an unscheduled one-shot when it arrives.
        let must_wait = self.is_session() && event.length == Length::Finite;
        self.push(at, self.scheduled(at, post, if must_wait { 1.0 } else { 0.25 }), None);
        self.posts.extend(self.cues.last().cloned());
    }

    fn routing(&self, event: &Event) -> Json {
        let draw = self.draw;
        let mut routing = match event.length {
            Length::Endless => json!({ "lasting": true }),
            _ => json!({ "to": "all" }),
        };
        // A joiner enters its group late, and until then has another queue.
        let has_queue = self.events.iter().any(|event| event.is_queued);
        let audiences =
            [json!(["ana", "ben"]), if has_queue { json!("all") } else { json!({ "group": "team" }) }];
        draw.sprinkle(&mut routing, 0.12, json!({ "to": draw.pick(&audiences) }));
        if self.plan.has_level {
            routing["scene"] = json!("cave");
        }
        if let Some(poster) = self.plan.poster.filter(|_| draw.chance(0.6)) {
            routing["by"] = json!(poster);
            draw.sprinkle(&mut routing, 0.05, json!({ "to": { "all_but": "server" } }));
        }
        routing
    }

    /// Where a value is set, and the post if it is set on one.
    fn scope(&self) -> (Json, Option<Json>) {
        let (draw, post) = (self.draw, self.draw.pick(&self.posts));
        match draw.whole(0, 4) {
            0 => (json!({ "play": post["name"] }), Some(post)),
            1 => (json!({ "emitter": draw.pick(&self.emitters) }), None),
            _ => (json!({}), None),
        }
    }

    fn value(&mut self, at: f64) {
        let (draw, (mut scope, about)) = (self.draw, self.scope());
        if let Some(poster) = self.plan.poster.filter(|_| scope.get("emitter").is_some() && draw.chance(0.5))
        {
            scope["by"] = json!(poster);
        }
        let cue = match draw.whole(0, 11) {
            0..=3 => {
                let cue = json!({ "parameter": draw.pick(&PARAMETERS), "value": draw.number(0.4, 2.1) });
                draw.with_some(merged(cue, scope), json!({ "glide": draw.number(0.0, 0.6) }))
            }
            4..=8 => merged(json!({ "switch": draw.pick(&SWITCHES), "value": draw.pick(&VALUES) }), scope),
            9 => merged(json!({ "unset": draw.pick(&["p", "q", "s", "t"]) }), scope),
            _ if draw.chance(0.25) => return self.push(at, json!({ "leave_state": "g" }), None),
            _ => {
                let cue = json!({ "state": "g", "value": draw.pick(&STATES) });
                return self.push(at, self.scheduled(at, cue, 0.2), None);
            }
        };
        self.push(at, self.scheduled(at, cue, 0.2), about.as_ref());
    }

    fn volume_or_pitch(&mut self, at: f64) {
        let (draw, post) = (self.draw, self.draw.pick(&self.posts));
        let cue = match draw.chance(0.5) {
            true => json!({ "pitch": post["name"], "pitch_cents": draw.whole(0, 900) as f64 - 300.0 }),
            false => draw.with_some(
                json!({ "volume": post["name"], "volume_db": draw.number(-30.0, 3.0) }),
                json!({ "fade": draw.fade() }),
            ),
        };
        self.push(at, self.scheduled(at, cue, 0.1), Some(&post));
    }

    fn stop_or_pause(&mut self, at: f64) {
        let (draw, post) = (self.draw, self.draw.pick(&self.posts));
        let (suffix, target) = match draw.whole(0, 7) {
            0 => ("_event", json!(draw.pick(self.events).name)),
            1 => ("_emitter", draw.pick(&self.emitters)),
            2 => ("_bus", json!(draw.pick(&BUSES))),
            3 => ("_all", json!(true)),
            _ => ("", post["name"].clone()),
        };
        let (about, cue) =
            (suffix.is_empty().then_some(&post), |verb| json!({ format!("{verb}{suffix}"): target }));
        if self.plan.may_pause() && draw.chance(0.5) {
            self.push(at, cue("pause"), about);
            if draw.chance(0.8) {
                self.push(at + draw.number(0.05, 0.6), cue("resume"), about);
            }
        } else {
            let mut stop = cue("stop");
            draw.sprinkle(&mut stop, 0.7, json!({ "fade": draw.fade() }));
            self.push(at, self.scheduled(at, stop, 0.2), about);
        }
    }

    fn space(&mut self, at: f64) {
        let (draw, post) = (self.draw, self.draw.pick(&self.posts));
        let position = if draw.chance(0.15) { json!([50, 0, 0]) } else { draw.position() };
        let placing = json!({ "emitter": draw.pick(&self.emitters), "position": position });
        let placing = surroundings::pose(draw, placing, self.plan.kind == Kind::Seek);
        match draw.whole(0, 5) {
            0 if post.get("position").is_some() => {
                self.push(at, json!({ "position": position, "play": post["name"] }), Some(&post));
            }
            1 => self.push(at, json!({ "emitters": [placing] }), None),
            2 | 3 if self.emitters.len() > 1 => {
                let index = draw.whole(0, 1);
                // A session's game must place an entity again before it uses its id again.
                let emitter = if self.is_session() {
                    self.emitters.remove(index)
                } else {
                    self.emitters[index].clone()
                };
                self.push(at, json!({ "destroy_emitter": emitter }), None);
            }
            _ => self.push(at, placing, None),
        }
    }

    fn acoustics(&mut self, at: f64, emitter: Json) {
        // An ambience starts when its own listener comes near.
        let has_ambience = matches!(self.plan.kind, Kind::Rollback | Kind::Seek);
        let cues = surroundings::acoustics(self.draw, emitter, has_ambience);
        cues.into_iter().for_each(|cue| self.push_everywhere(at, cue));
    }

    fn surroundings(&mut self, at: f64) {
        let (draw, emitter) = (self.draw, self.draw.pick(&self.emitters));
        let cues = match draw.whole(0, 3) {
            0 => {
                surroundings::acoustics(draw, emitter, matches!(self.plan.kind, Kind::Rollback | Kind::Seek))
            }
            // The listener of a spatial case is its troubles' to move.
            1 if !self.plan.is_spatial => surroundings::listener(draw, self.plan.kind == Kind::Seek),
            _ if self.is_session() => vec![surroundings::mix(draw, emitter)],
            _ => return self.push(at, surroundings::mix(draw, emitter), None),
        };
        cues.into_iter().for_each(|cue| self.push_everywhere(at, cue));
    }

    fn rarity(&mut self, at: f64) {
        let draw = self.draw;
        match (draw.whole(0, 3), self.plan.poster) {
            (0, _) => self.flurry(at),
            // In a session each machine has its own speed, which only locked loops ignore.
            (1 | 2, _) if draw.chance(0.5) && (!self.is_session() || self.plan.is_locked) => {
                let cue = json!({ "bus_speed": draw.pick(&["sfx", "music", "master"]), "speed": draw.number(0.6, 1.5) });
                let cue = draw.with_some(cue, json!({ "fade": draw.number(0.05, 0.6) }));
                if self.is_session() { self.push_everywhere(at, cue) } else { self.push(at, cue, None) }
            }
            (1, Some(poster)) => {
                let cue = json!({ "owner": draw.pick(&self.emitters) });
                self.push(at, draw.with_some(cue, json!({ "peer": poster })), None);
            }
            (2, _) if self.is_session() => self.push_everywhere(at, json!({ "playout_delay": 0.2 })),
            _ => self.push(at, self.tempo(), None),
        }
    }

    /// More changes than a history holds.
    fn flurry(&mut self, at: f64) {
        let (draw, post) = (self.draw, self.draw.pick(&self.posts));
        let kind = draw.whole(0, 2);
        for step in 0..40 {
            let cue = match kind {
                0 => json!({ "pitch": post["name"], "pitch_cents": draw.whole(0, 400) }),
                1 => json!({ "parameter": "p", "value": draw.number(0.5, 2.0), "play": post["name"] }),
                _ => json!({ "switch": "s", "value": VALUES[step % 2], "play": post["name"] }),
            };
            self.push(at + 0.02 * step as f64, cue, Some(&post));
        }
    }
}
