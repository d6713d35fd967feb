//! A random bank: its values, its buses, and its events with their rules and actions.

use serde_json::{Map, Value as Json, json};

use super::case::{Kind, Plan};
use super::clips::LONG;
use super::draw::{Draw, merged};
use super::music::music;
use super::sounds::{Length, PARAMETERS, SWITCHES, Sounds, VALUES};

pub const BUSES: [&str; 2] = ["sfx", "music"];
pub const STATES: [&str; 2] = ["calm", "tense"];

#[derive(Clone)]
pub struct Event {
    pub name: String,
    pub length: Length,
    pub is_queued: bool,
}

pub fn bank(draw: &Draw, plan: Plan) -> (Json, Vec<Event>) {
    let length = |index| match draw.whole(0, 3) {
        // A pause holds a one-shot back for good, and its actions with it. Only a server would not wait.
        _ if index == 0 || (plan.is_locked && plan.kind != Kind::Session) => Length::Endless,
        0 => Length::Brief,
        1 if !plan.is_locked => Length::Finite,
        _ => Length::Endless,
    };
    // A machine's queue takes only what is within its range.
    let is_out_of_earshot = plan.kind == Kind::Absence && plan.is_spatial;
    let events: Vec<_> = (0..draw.whole(1, 3))
        .map(|index| Event {
            name: format!("e{index}"),
            length: length(index),
            is_queued: draw.chance(0.25) && !is_out_of_earshot,
        })
        .collect();
    let mut writer =
        Writer { draw, plan, events: &events, sounds: Sounds::new(draw, plan), has_music: draw.chance(0.25) };
    let tables: Map<_, _> = events.iter().map(|event| (event.name.clone(), writer.event(event))).collect();
    let mut bank = json!({
        "events": tables,
        "buses": writer.buses(),
        "parameters": { "p": writer.parameter(), "q": writer.parameter() },
        "switches": { "s": writer.switch(), "t": writer.switch() },
        "states": { "g": writer.states() },
    });
    draw.sprinkle(
        &mut bank,
        0.2,
        json!({ "format": 1, "quality": draw.word("Quality"), "clips": clips(draw) }),
    );
    bank["events"]["base"] = json!({ "play": "a.wav", "volume_db": -2 });
    bank["sounds"] = writer.sounds.into_named();
    (bank, events)
}

fn clips(draw: &Draw) -> Json {
    json!({
        "d.wav": draw.with_some(json!({ "loop_points": [0.1, 0.43] }), json!({ "markers": { "hit": 0.2 } })),
        "e.wav": draw.with_some(json!({ "loop_points_frames": [1001, 5000] }), json!({ "markers_frames": { "hit": 9 } })),
        LONG: { "stream": draw.chance(0.3) },
    })
}

struct Writer<'a> {
    draw: &'a Draw,
    plan: Plan,
    events: &'a [Event],
    sounds: Sounds<'a>,
    /// The first event is music.
    has_music: bool,
}

impl Writer<'_> {
    fn event(&mut self, event: &Event) -> Json {
        let (draw, length) = (self.draw, event.length);
        let depth = if length == Length::Brief { 1 } else { draw.pick(&[1, 1, 2, 2, 3]) };
        let mut table = match draw.chance(if length == Length::Brief { 0.8 } else { 0.25 }) {
            _ if self.has_music && event.name == "e0" => music(draw, &mut self.sounds),
            true => {
                merged(self.sounds.settings(length), json!({ "actions": self.actions(event, depth - 1) }))
            }
            false if length != Length::Brief && draw.chance(0.06) => self.sounds.segment(length, depth - 1),
            false => self.sounds.sound(length, depth),
        };
        draw.sprinkle(&mut table, 0.6, json!({ "bus": draw.pick(&BUSES) }));
        let options = json!({
            "fade_in": draw.fade(), "fade_out": draw.fade(), "quality": draw.word("Quality"),
            "priority": draw.whole(30, 70), "on_destroy": draw.word("OnDestroy"),
        });
        draw.sprinkle(&mut table, 0.15, options);
        let id = if draw.chance(0.5) {
            json!(format!("old_{}", event.name))
        } else {
            json!(draw.whole(1, 1 << 30))
        };
        draw.sprinkle(
            &mut table,
            0.05,
            json!({ "id": id, "persistent": true, "like": "base", "subtitle": "Hello" }),
        );
        if length != Length::Endless && event.is_queued {
            let options = json!({ "queue_timeout": draw.number(0.1, 1.0), "interrupts": true });
            table = draw.with_some(merged(table, json!({ "queue": "barks" })), options);
        }
        if length == Length::Brief && self.has_music && draw.chance(0.7) {
            table["stinger"] = draw.with_some(json!({ "over": "e0" }), json!({ "on": draw.word("Exit") }));
        }
        if self.plan.is_spatial || draw.chance(0.3) {
            table = merged(table, self.space());
        }
        merged(merged(table, self.limits(length)), self.session_rules(length))
    }

    fn space(&self) -> Json {
        let (draw, mut space) = (self.draw, json!({ "range": [2, self.draw.whole(12, 30)] }));
        let cone = draw.with_some(
            json!({ "inner_degrees": 60, "outer_degrees": 200 }),
            json!({ "outer_volume_db": -6, "outer_low_pass_hz": 900 }),
        );
        let options = json!({
            "attenuation": if draw.chance(0.75) { draw.word("Falloff") } else { json!([[2, 1], [9, 0.3]]) },
            "spread": if draw.chance(0.5) { json!(0.5) } else { json!([[0, 1], [9, 0]]) },
            "far_low_pass_hz": 700, "cone": cone, "doppler": draw.number(0.0, 2.0),
        });
        draw.sprinkle(&mut space, 0.2, options);
        space
    }

    fn limits(&self, length: Length) -> Json {
        let (draw, kind, mut limits) = (self.draw, self.plan.kind, json!({}));
        let has_one_listener = matches!(kind, Kind::Rollback | Kind::Seek);
        let ending = if has_one_listener { draw.word("WhenVirtual") } else { json!("keep_time") };
        draw.sprinkle(&mut limits, 0.1, json!({ "when_virtual": ending }));
        // A machine limits what is within its own range, unless a server decides.
        let is_local = length != Length::Endless || kind == Kind::Absence && self.plan.is_spatial;
        if draw.chance(0.6) || (is_local && !has_one_listener) {
            return limits;
        }
        let options = json!({
            "instances": draw.whole(1, 2), "instances_per_emitter": 1,
            "cooldown": draw.number(0.1, 1.0), "cooldown_per_emitter": draw.number(0.1, 1.5),
        });
        draw.sprinkle(&mut limits, 0.4, options);
        if limits.get("instances").or(limits.get("instances_per_emitter")).is_some() {
            // With no server to decide, what is quietest or farthest depends on where the listener is.
            limits["at_limit"] = match kind {
                Kind::Absence => json!(draw.pick(&["refuse", "steal_oldest"])),
                _ => draw.word("AtLimit"),
            };
        }
        limits
    }

    fn session_rules(&self, length: Length) -> Json {
        let (draw, kind, mut rules) = (self.draw, self.plan.kind, json!({}));
        // A cosmetic post is not taken back, so it must be over in time.
        let prediction = match length == Length::Brief || kind != Kind::Session && length == Length::Endless {
            true => draw.word("Prediction"),
            false => json!(draw.pick(&["predicted", "confirmed"])),
        };
        let options = json!({
            "prediction": prediction, "sync": draw.word("Sync"), "variation": draw.word("Variation"),
            "when_late": draw.word("WhenLate"), "snapshot": draw.chance(0.5), "unreliable": true,
            "before_entity": draw.word("BeforeEntity"), "on_owner_leave": draw.word("OnOwnerLeave"),
        });
        draw.sprinkle(&mut rules, 0.15, options);
        if kind == Kind::Session {
            let guards = json!({ "server_only": true, "max_post_rate_hz": 1, "max_post_distance": 5 });
            draw.sprinkle(&mut rules, 0.03, guards);
        }
        if kind == Kind::Session && length != Length::Brief {
            // These are the keys by which a designer lets machines differ.
            for key in ["variation", "snapshot", "unreliable", "sync"] {
                rules.as_object_mut().unwrap().remove(key);
            }
            rules["when_late"] = json!("catch_up");
            match length {
                Length::Finite => rules["resume_seconds"] = json!(60),
                _ => rules["sync"] = json!(draw.pick(&["join", "join", "locked"])),
            }
        }
        if self.plan.is_locked && length == Length::Endless {
            rules["sync"] = json!("locked");
        }
        rules
    }

    fn actions(&mut self, event: &Event, depth: usize) -> Vec<Json> {
        let (draw, length) = (self.draw, event.length);
        let mut actions = vec![self.playing_action(length, depth)];
        if draw.chance(0.3) {
            actions.push(self.playing_action(if draw.chance(0.5) { length } else { Length::Brief }, 0));
        }
        actions.extend((0..draw.whole(0, 2)).map(|_| self.other_action()));
        for action in &mut actions {
            draw.sprinkle(action, 0.35, json!({ "delay": draw.number(0.02, 0.5) }));
        }
        // Only a later event, so that there is no cycle. The delay gives it one moment on every peer.
        let later = self.events.last().filter(|last| last.name != event.name && draw.chance(0.4));
        actions.extend(later.map(|later| json!({ "post": later.name, "delay": draw.number(0.3, 0.5) })));
        actions
    }

    fn playing_action(&mut self, length: Length, depth: usize) -> Json {
        let draw = self.draw;
        let loops = length == Length::Endless && draw.chance(0.4);
        let child = self.sounds.child(if loops { Length::Finite } else { length }, depth);
        let mut action = match draw.whole(0, 5) {
            0 => json!({ "crossfade": child, "from": draw.pick(self.events).name }),
            1 => json!({ "crossfade": child, "from_bus": draw.pick(&BUSES) }),
            _ => json!({ "play": child }),
        };
        if action.get("crossfade").is_some() {
            draw.sprinkle(&mut action, 0.4, json!({ "scope": draw.word("Scope") }));
        }
        if loops {
            action["loop"] = json!(true);
        }
        draw.with_some(merged(action, self.sounds.settings(length)), json!({ "fade": draw.fade() }))
    }

    fn other_action(&self) -> Json {
        let draw = self.draw;
        let (event, bus) = (draw.pick(self.events).name, draw.pick(&BUSES));
        let scope = json!({ "scope": draw.word("Scope") });
        let stopping = merged(scope.clone(), json!({ "fade": draw.fade() }));
        let (action, options) = match draw.whole(0, if self.plan.may_pause() { 11 } else { 7 }) {
            0 => (json!({ "stop": event }), stopping),
            1 => (json!({ "stop_bus": bus }), stopping),
            2 | 3 => {
                (json!({ "set_parameter": draw.pick(&PARAMETERS), "value": draw.number(0.5, 2.0) }), scope)
            }
            4 | 5 => (json!({ "set_switch": draw.pick(&SWITCHES), "value": draw.pick(&VALUES) }), scope),
            6 => (json!({ "set_state": "g", "value": draw.pick(&STATES) }), json!({})),
            7 => (
                json!({ "duck": bus, "volume_db": -9, "hold": 0.2 }),
                json!({ "attack": 0.02, "release": 0.2 }),
            ),
            8 => (json!({ "pause": event }), scope),
            9 => (json!({ "pause_bus": bus }), scope),
            10 => (json!({ "resume": event }), scope),
            _ => (json!({ "resume_bus": bus }), scope),
        };
        draw.with_some(action, options)
    }

    fn buses(&self) -> Json {
        let draw = self.draw;
        let (mut sfx, mut music, mut hall) = (json!({}), json!({}), json!({}));
        let curve = match draw.chance(0.5) {
            true => json!({ "by": "p", "volume_db": [[0.5, -12], [2, 0]] }),
            false => json!({ "by": "q", "sends_db": { "hall": [[0.5, -12], [2, 0]] } }),
        };
        let ducking = draw.with_some(
            json!({ "bus": "sfx", "volume_db": -6 }),
            json!({ "attack": 0.02, "hold": 0.1, "release": 0.2, "threshold_db": -60 }),
        );
        let options = json!({ "volume_db": -4, "sends_db": { "hall": -9 }, "curves": [curve], "parent": "hall", "when_paused": draw.word("WhenPaused") });
        draw.sprinkle(&mut sfx, 0.12, options);
        draw.sprinkle(&mut music, 0.1, json!({ "ducked_by": [ducking], "effects": [self.effect()] }));
        if draw.chance(0.03) {
            music["effects"] =
                json!([{ "type": "compressor", "threshold_db": -24, "release": 0.03, "side_chain": "sfx" }]);
        }
        draw.sprinkle(&mut hall, 0.1, json!({ "mute": true, "effects": [self.effect()] }));
        if self.plan.kind == Kind::Seek {
            draw.sprinkle(&mut sfx, 0.3, json!({ "voices": draw.whole(1, 3) }));
        }
        json!({ "sfx": sfx, "music": music, "hall": hall })
    }

    /// Its memory is short, since a machine has no tail of what it did not play.
    fn effect(&self) -> Json {
        let draw = self.draw;
        let (effect, options) = match draw
            .whole(0, if matches!(self.plan.kind, Kind::Session | Kind::Seek) { 6 } else { 7 })
        {
            0 => (
                json!({ "type": "filter", "cutoff_hz": 300 }),
                json!({ "mode": draw.word("FilterMode"), "resonance": 0.1, "curves": [{ "by": "p", "mix": [[0.5, 0], [2, 1]] }], "mix": 0.5 }),
            ),
            1 => (
                json!({ "type": "eq", "frequency_hz": 300, "gain_db": 3 }),
                json!({ "shape": draw.word("EqShape"), "q": 1 }),
            ),
            2 => (json!({ "type": "delay", "time": 0.02 }), json!({ "feedback_db": -12, "mix": 0.3 })),
            3 => (json!({ "type": "distortion", "drive_db": 6 }), json!({ "hard": true, "mix": 0.5 })),
            4 => (
                json!({ "type": "compressor", "threshold_db": -12, "release": 0.03 }),
                json!({ "ratio": 2, "attack": 0.02, "makeup_db": 2, "mix": 0.5, "link": true, "knee_db": 6 }),
            ),
            5 => (
                json!({ "type": "reverb", "decay": 0.2, "mix": 0.2 }),
                json!({ "size": 0.2, "damping": 0.8, "pre_delay": 0.01, "early_reflections_db": -6 }),
            ),
            6 => (json!({ "type": "convolution", "impulse": "a.wav", "mix": 0.0002 }), json!({})),
            _ => (
                json!({ "type": "limiter", "release": 0.03 }),
                json!({ "ceiling_db": -6, "true_peak": true, "look_ahead": 0.01 }),
            ),
        };
        draw.with_some(effect, options)
    }

    /// A value that is not replicated is each machine's own, so in a session all are.
    fn replicated(&self, mut value: Json, may_have_owner: bool) -> Json {
        let draw = self.draw;
        if self.plan.kind == Kind::Session {
            let mut rules =
                draw.with_some(json!({}), json!({ "rate_hz": draw.whole(5, 40), "snapshot": true }));
            if may_have_owner {
                draw.sprinkle(&mut rules, 0.7, json!({ "set_by": draw.word("SetBy"), "to": "all" }));
            }
            value["replicate"] = if draw.chance(0.5) { json!(true) } else { rules };
        }
        value
    }

    fn parameter(&self) -> Json {
        let draw = self.draw;
        let options = json!({ "default": draw.number(0.5, 2.0), "rise": draw.number(0.05, 0.6), "fall": draw.number(0.05, 0.6) });
        self.replicated(draw.with_some(json!({ "range": [0.5, 2] }), options), true)
    }

    fn switch(&self) -> Json {
        self.replicated(self.draw.with_some(json!({ "values": VALUES }), json!({ "default": "y" })), true)
    }

    fn states(&self) -> Json {
        let draw = self.draw;
        let [calm, tense] = STATES.map(|_| {
            let options = json!({
                "buses_db": { draw.pick(&BUSES): draw.number(-12.0, 0.0) },
                "parameters": { draw.pick(&PARAMETERS): draw.number(-0.5, 0.8) },
                "transition": draw.number(0.0, 0.6),
            });
            draw.with_some(json!({}), options)
        });
        let options = json!({ "default": "calm", "transition": draw.number(0.0, 0.6) });
        self.replicated(draw.with_some(json!({ "values": { "calm": calm, "tense": tense } }), options), false)
    }
}
