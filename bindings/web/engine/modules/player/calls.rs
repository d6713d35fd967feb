//! The page's calls, which are cues, and what it is told in return.

use std::collections::{BTreeMap, VecDeque};

use cuewire_engine::{Engine, Happened, Notice, Play};
use cuewire_tools::{Call, Caller, Cue};
use serde_json::{Map, Value as Json, json};

use crate::session::Session;
use cuewire_web::{Outcome, emit_json};

/// Plays that are over keep their names for as long as a status may list them.
const REMEMBERED: usize = 256;

pub struct Calls {
    caller: Caller,
    /// The page names each of its posts, so that it need not wait for a handle. Posts with one key are one play.
    names: BTreeMap<Play, Vec<String>>,
    over: VecDeque<Play>,
    answers: Vec<Json>,
}

impl Calls {
    pub fn new() -> Self {
        let mut caller = Caller::default();
        caller.forgets_plays = true;
        Self { caller, names: BTreeMap::new(), over: VecDeque::new(), answers: Vec::new() }
    }

    /// Each call is a verb, its keys, a number if the page waits for the answer, and how many of the floats are its own.
    pub fn make(
        &mut self,
        calls: &[u8],
        floats: &[[u8; 4]],
        engine: &Engine,
        session: &mut Session,
    ) -> Outcome {
        let (_batch, mut floats) = (engine.batch(), floats.iter().map(|&bytes| f32::from_le_bytes(bytes)));
        for (verb, keys, id, count) in
            serde_json::from_slice::<Vec<(&str, Map<String, Json>, Option<u32>, usize)>>(calls)?
        {
            let known = Call::VERBS.iter().find(|known| known.name == verb).ok_or("there is no such call")?;
            let cue = crate::bulk::cue(known, keys, floats.by_ref().take(count).collect());
            match cue.and_then(|cue| self.make_one(&cue, engine, session)) {
                Ok(_) if id.is_none() => {}
                Ok(value) => {
                    self.answers.push(json!({ "id": id, "value": value.map(|value| self.named(value)) }))
                }
                Err(error) => self.answers.push(json!({ "id": id, "error": format!("{verb}: {error}") })),
            }
        }
        Ok(())
    }

    fn make_one(&mut self, cue: &Cue, engine: &Engine, session: &mut Session) -> Outcome<Option<Json>> {
        let name = match &cue.call {
            Call::Host(host) => {
                return session.host(engine, |options| host.configure(options)).map(|()| None);
            }
            Call::Join(join) => {
                return session.join(engine, |options| join.configure(options)).map(|()| None);
            }
            Call::Post(post) => post.name.as_ref(),
            Call::PostLive(post) => Some(post.name()),
            _ => None,
        };
        let outcome = cue.apply(engine, &mut self.caller);
        match name.and_then(|name| Some((name, *self.caller.plays.get(name)?))) {
            Some((name, play)) if outcome.is_ok() => {
                self.names.entry(play).or_default().push(name.clone());
            }
            Some((name, _)) => drop(self.caller.plays.remove(name)),
            None => {}
        }
        Ok(outcome?)
    }

    /// With each play's name in place of its number.
    fn named(&self, mut value: Json) -> Json {
        self.rename(&mut value);
        value
    }

    fn rename(&self, value: &mut Json) {
        if let Some(play) = value.get_mut("play")
            && let Some(bits) = play.as_u64()
        {
            *play = self
                .names
                .get(&Play::from_bits(bits))
                .map_or_else(|| format!("#{bits}"), |all| all[0].clone())
                .into();
        }
        match value {
            Json::Array(items) => items.iter_mut().for_each(|item| self.rename(item)),
            Json::Object(items) => items.values_mut().for_each(|item| self.rename(item)),
            _ => {}
        }
    }

    pub fn report(&mut self, engine: &Engine) -> Outcome {
        let mut notices = Vec::new();
        while let Some(notice) = engine.next_notice() {
            notices.push(self.named(serde_json::to_value(&notice)?));
            if let Notice::Play { play, what: Happened::Finished(_) | Happened::Refused(_), .. } = notice {
                self.over.push_back(play);
            }
            if self.over.len() > REMEMBERED
                && let Some(play) = self.over.pop_front()
            {
                self.names.remove(&play).iter().flatten().for_each(|name| _ = self.caller.plays.remove(name));
            }
        }
        if notices.is_empty() && self.answers.is_empty() {
            return Ok(());
        }
        emit_json(&json!({ "notices": notices, "answers": std::mem::take(&mut self.answers) }))
    }
}
