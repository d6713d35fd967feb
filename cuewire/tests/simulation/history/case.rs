//! One comparison, and the scenes that it stands for.

use serde_json::{Value as Json, json};

use super::draw::{hundredths, merged};

pub const TICKS_PER_SECOND: f64 = 20.0;
/// A cue's `by`, for one that both peers make.
pub const EACH: &str = "each";
/// The key of a cue in a tick. It is in the `"predicted"` run of its tick, in the `"true"` one, or in `"both"`.
pub const ONLY: &str = "only";
/// Seconds from the last cue or trouble to the compared stretch: enough for a delayed action, a glide, a release
/// sound and a joiner's clock.
const SETTLING: f64 = 2.5;
/// Seconds that are compared, at the end.
pub const COMPARED: f64 = 1.0;
const LONGEST_BAR: f64 = 1.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// `ben` joins late, is culled, pauses or loses the link, and `ana` does not.
    Session,
    /// One machine is out of earshot, muted or paused for a while, or is not.
    Absence,
    /// One machine mispredicts and rolls back, or predicts rightly.
    Rollback,
    /// A recording is played from some moment, or from its start.
    Seek,
}

/// What the bank, the script and the troubles must agree on.
#[derive(Clone, Copy)]
pub struct Plan {
    pub kind: Kind,
    /// Every loop is locked. Others stand still in a pause, and follow their own device's clock.
    pub is_locked: bool,
    /// Every event is 3D, so a listener can leave them all behind.
    pub is_spatial: bool,
    /// Every post belongs to a level.
    pub has_level: bool,
    /// The client that posts, besides the server.
    pub poster: Option<&'static str>,
}

impl Plan {
    /// By then the peers' clocks have settled.
    pub fn first_cue(self) -> f64 {
        if self.kind == Kind::Session { 1.5 } else { 0.3 }
    }

    /// A pause is one machine's own, and a trouble's resume would end the script's too.
    pub fn may_pause(self) -> bool {
        self.kind != Kind::Session && !self.is_locked
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Trouble {
    Join(f64),
    Cues {
        cues: Vec<Json>,
        over: f64,
    },
    Incident {
        incident: Json,
        over: f64,
    },
    /// The server goes `at` one time, and the `heir` has `hosted` in its place at another.
    Migration {
        at: f64,
        hosted: f64,
        is_crash: bool,
        heir: &'static str,
    },
    /// In ticks.
    Rollback {
        from: u32,
        at: u32,
    },
    Seek(f64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub kind: Kind,
    pub rate: u32,
    pub bank: Json,
    /// The scene's own keys.
    pub setup: Json,
    pub cues: Vec<Json>,
    pub troubles: Vec<Trouble>,
}

impl Case {
    /// The scene with its troubles.
    pub fn scene(&self) -> Json {
        let (mut scene, mut cues) = (self.setup.clone(), self.arrangements());
        match self.kind {
            Kind::Rollback => cues.extend(self.ticks(true)),
            _ => cues.extend(self.cues.iter().flat_map(for_each_peer)),
        }
        let mut incidents = Vec::new();
        for trouble in &self.troubles {
            match trouble {
                Trouble::Join(at) => scene["peers"][1]["join"] = json!(at),
                Trouble::Cues { cues: more, .. } => cues.extend_from_slice(more),
                Trouble::Incident { incident, .. } => incidents.push(incident.clone()),
                &Trouble::Migration { at, hosted, is_crash, heir } => {
                    cues.splice(..0, self.change_of_host(hosted, heir));
                    match is_crash {
                        true => incidents.push(json!({ "at": at, "peer": "server", "partition": 100 })),
                        false => cues.push(json!({ "at": at, "leave": true })),
                    }
                }
                Trouble::Rollback { .. } | Trouble::Seek(_) => {}
            }
        }
        // A peer with a `join` cue and no time would wait for the cue.
        let joins_again = |cue: &Json| cue.get("join").is_some_and(|address| address == "server");
        if cues.iter().any(joins_again) && scene["peers"][1].get("join").is_none() {
            scene["peers"][1]["join"] = json!(0);
        }
        self.finish(merged(scene, json!({ "incidents": incidents })), cues)
    }

    fn change_of_host(&self, at: f64, heir: &str) -> Vec<Json> {
        let is_ben_late = self.troubles.iter().any(|trouble| matches!(trouble, Trouble::Join(_)));
        let mut cues = vec![json!({ "at": 0, "host": "", "migrate": true })];
        for peer in ["cy", "ana", "ben"].into_iter().filter(|&peer| peer != "ben" || !is_ben_late) {
            let verb = if peer == heir { "host" } else { "join" };
            cues.push(json!({ "at": 0, "by": peer, "join": "", "linger": 20 }));
            cues.push(json!({ "at": at, "by": peer, verb: "", "migrate": true }));
        }
        cues
    }

    /// The scene without them, where that takes a second run.
    pub fn truth(&self) -> Option<Json> {
        match self.kind {
            Kind::Absence => Some(self.finish(self.setup.clone(), self.cues.clone())),
            Kind::Rollback => Some(self.finish(self.setup.clone(), self.ticks(false))),
            Kind::Session | Kind::Seek => None,
        }
    }

    /// The same length of scene, as it would be heard had nothing been changed or put right.
    pub fn without_history(&self) -> Json {
        let mut case = self.clone();
        if self.kind == Kind::Rollback {
            for cue in case.cues.iter_mut().filter(|cue| cue.get(ONLY).is_some_and(|only| only != "both")) {
                cue[ONLY] = json!(if cue[ONLY] == "true" { "predicted" } else { "true" });
            }
        } else {
            case.cues.retain(|cue| cue["at"] == 0 || cue.get("post").is_some());
        }
        merged(case.truth().unwrap_or_else(|| case.scene()), json!({ "seconds": self.seconds() }))
    }

    fn finish(&self, scene: Json, mut cues: Vec<Json>) -> Json {
        cues.sort_by(|a, b| at(a).total_cmp(&at(b)));
        merged(
            scene,
            json!({ "bank": "bank.toml", "rate": self.rate, "seconds": self.seconds(), "cues": cues }),
        )
    }

    /// By then every cue has taken effect.
    pub fn last_cue(&self) -> f64 {
        let wait = |cue: &Json| if cue.get("quantize").is_some() { LONGEST_BAR } else { 0.0 };
        self.cues.iter().map(|cue| cue["start"].as_f64().unwrap_or(at(cue)) + wait(cue)).fold(0.0, f64::max)
    }

    fn seconds(&self) -> f64 {
        let troubles = self.troubles.iter().map(|trouble| match *trouble {
            Trouble::Join(over) | Trouble::Seek(over) => over,
            Trouble::Cues { over, .. } | Trouble::Incident { over, .. } => over,
            Trouble::Migration { hosted, .. } => hosted,
            Trouble::Rollback { at, .. } => f64::from(at) / TICKS_PER_SECOND,
        });
        hundredths(troubles.fold(self.last_cue(), f64::max) + SETTLING + COMPARED)
    }

    /// What a session's script takes for granted. It follows from the script, so that shrinking cannot lose it.
    fn arrangements(&self) -> Vec<Json> {
        let (mut cues, text) = (Vec::new(), json!(self.cues).to_string());
        if self.kind != Kind::Session {
            return cues;
        }
        for entity in [1, 2].into_iter().filter(|entity| text.contains(&format!("emitter\":{entity}"))) {
            cues.push(json!({ "at": 0, "emitter": entity, "position": [entity, 0, -3] }));
            cues.push(json!({ "at": 0, "publish": entity }));
        }
        let joined = self.troubles.iter().flat_map(|trouble| match trouble {
            Trouble::Join(at) => vec![*at],
            Trouble::Cues { cues, .. } => {
                cues.iter().filter(|cue| cue.get("join").is_some()).map(at).collect()
            }
            _ => vec![],
        });
        for (peer, at) in [("ana", 0.0), ("ben", 0.0)].into_iter().chain(joined.map(|at| ("ben", at))) {
            if text.contains("\"scene\"") && at == 0.0 {
                cues.push(json!({ "at": 0, "by": peer, "enter_scene": "cave" }));
            }
            if text.contains("\"group\"") {
                cues.push(json!({ "at": hundredths(at + 0.8), "add_to_group": "team", "peer": peer }));
            }
        }
        cues
    }

    /// The cues with their ticks. A misprediction lasts until the first rollback over its tick, and there is none
    /// where no rollback would put it right.
    fn ticks(&self, mispredicts: bool) -> Vec<Json> {
        let spans = self.troubles.iter().filter_map(|trouble| match *trouble {
            Trouble::Rollback { from, at } => Some(from..=at),
            _ => None,
        });
        let spans: Vec<_> = spans.collect();
        let tick = |cue: &Json| (at(cue) * TICKS_PER_SECOND).round() as u32;
        let in_tick = |cue: &Json| {
            let mut cue = merged(cue.clone(), json!({ "tick": tick(cue) }));
            cue.as_object_mut().unwrap().remove(ONLY);
            cue
        };
        let mut script: Vec<_> = self.cues.iter().collect();
        script.sort_by(|a, b| at(a).total_cmp(&at(b)));
        // With a tolerance, a sound that is a little wrong is meant to play on.
        let mut cues = vec![json!({ "at": 0, "rollback_tolerance": 0 }), json!({ "at": 0, "begin_tick": 0 })];
        for &cue in &script {
            let is_guessed = mispredicts && spans.iter().any(|span| span.contains(&tick(cue)));
            match cue.get(ONLY) {
                None => cues.push(cue.clone()),
                Some(only) if only == if is_guessed { "true" } else { "predicted" } => {}
                Some(_) => cues.push(in_tick(cue)),
            }
        }
        for (index, span) in spans.iter().enumerate() {
            let mut batch = vec![json!({ "begin_tick": span.end() })];
            if mispredicts {
                let is_true = |cue: &&&Json| cue.get(ONLY).is_some_and(|only| only != "predicted");
                batch.push(json!({ "roll_back": span.start() }));
                batch.extend(
                    script
                        .iter()
                        .filter(is_true)
                        .filter(|cue| span.contains(&tick(cue)))
                        .map(|cue| in_tick(cue)),
                );
                batch.extend([json!({ "begin_tick": span.end() }), json!({ "end_rollback": true })]);
            }
            batch.push(match spans.get(index + 1) {
                Some(next) => json!({ "confirm_tick": (next.start() - 1).min(*span.end()) }),
                None => json!({ "forget_ticks": true }),
            });
            let now = f64::from(*span.end()) / TICKS_PER_SECOND;
            cues.extend(batch.into_iter().map(|cue| merged(cue, json!({ "at": now }))));
        }
        cues
    }
}

fn at(cue: &Json) -> f64 {
    cue["at"].as_f64().unwrap()
}

fn for_each_peer(cue: &Json) -> Vec<Json> {
    match cue["by"] == EACH {
        true => ["ana", "ben"].map(|peer| merged(cue.clone(), json!({ "by": peer }))).into(),
        false => vec![cue.clone()],
    }
}
