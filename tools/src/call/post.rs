//! The call that posts an event.

use std::collections::BTreeMap;

use cuewire_dsp::{Cents, Decibels};
use cuewire_engine::{Audience, Engine, Play};
use cuewire_error::{Error, Result};
use cuewire_model::session::{Key, Peer};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Apply, Caller, EmitterName};

/// Plays an event.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Post {
    /// The event.
    pub post: String,
    /// What later cues call this post.
    pub name: Option<String>,
    /// The emitter that it follows.
    pub emitter: Option<EmitterName>,
    /// Where it is, if it has no emitter or until that has been placed.
    pub position: Option<[f32; 3]>,
    /// Added to the event's level.
    #[serde(default)]
    pub volume_db: f32,
    /// Added to the event's pitch.
    #[serde(default)]
    pub pitch_cents: f32,
    /// Parameters of its own, by name.
    #[serde(default)]
    pub parameters: BTreeMap<String, f32>,
    /// Switches of its own, by name.
    #[serde(default)]
    pub switches: BTreeMap<String, String>,
    /// It starts where it would be had it been posted this many seconds earlier.
    #[serde(default)]
    #[schemars(range(min = 0, max = 1e8))]
    pub age: f64,
    /// Who hears it: "local", "all", a list of peers, { all_but = PEER } or { group = NAME }.
    pub to: Option<To>,
    /// A networked loop: the server keeps it, for joiners, until it is stopped.
    #[serde(default)]
    pub lasting: bool,
    /// The game's own identity for it.
    pub key: Option<PostKey>,
    /// How many keyed posts of its kind came before it.
    pub count: Option<u64>,
    /// The scene (a level) that it belongs to.
    pub scene: Option<String>,
    /// Whether each machine draws its own variation, in place of what the event says.
    pub independent: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`to` takes \"local\", \"all\", a list of peers, `all_but` or `group`")]
pub enum To {
    Word(Word),
    Peers(Vec<String>),
    Some(Selection),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Word {
    Local,
    All,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Selection {
    /// Everyone but this peer.
    AllBut(String),
    /// The members of this group.
    Group(String),
}

/// Posts of one event with one key are one sound.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PostKey {
    /// The simulation tick on which it happened.
    pub tick: u64,
    /// Whatever made the sound, by any number that all machines agree on.
    #[serde(default)]
    pub emitter: u32,
    /// Tells apart posts that share the tick and the emitter.
    #[serde(default)]
    pub ordinal: u32,
}

impl To {
    /// The peers that it names.
    pub fn peers(&self) -> &[String] {
        match self {
            Self::Peers(names) => names,
            Self::Some(Selection::AllBut(name)) => std::slice::from_ref(name),
            _ => &[],
        }
    }

    /// `peers` is where a list of them is kept.
    pub(super) fn audience<'a>(&'a self, peers: &'a mut Vec<Peer>) -> Audience<'a> {
        peers.extend(self.peers().iter().map(|name| Peer::from(name.as_str())));
        match self {
            Self::Word(Word::Local) => Audience::Local,
            Self::Word(Word::All) => Audience::All,
            Self::Peers(_) => Audience::Peers(peers),
            Self::Some(Selection::AllBut(_)) => Audience::AllBut(peers[0]),
            Self::Some(Selection::Group(name)) => Audience::Group(name),
        }
    }
}

impl Apply for Post {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        let Self {
            post: ref event,
            ref name,
            ref emitter,
            position,
            volume_db,
            pitch_cents,
            ref parameters,
            ref switches,
            age,
            ref to,
            lasting,
            key,
            count,
            ref scene,
            independent,
        } = *self;
        let mut peers = Vec::new();
        let audience =
            to.as_ref().filter(|_| !caller.is_alone).map_or(Audience::Local, |to| to.audience(&mut peers));
        let mut post = engine.event(event).to(audience).age(age);
        post = post.volume(Decibels(volume_db)).pitch(Cents(pitch_cents));
        post = parameters.iter().fold(post, |post, (name, value)| post.parameter(name, *value));
        post = switches.iter().fold(post, |post, (name, value)| post.switch(name, value));
        if let Some(emitter) = emitter {
            post = post.emitter(caller.emitter(engine, emitter));
        }
        if let Some(position) = position {
            post = post.position(position);
        }
        if let Some(PostKey { tick, emitter, ordinal }) = key {
            post = post.key(Key { tick, emitter, ordinal });
        }
        if let Some(count) = count {
            post = post.count(count);
        }
        post = scene.iter().fold(post, |post, scene| post.scene(scene));
        post = independent.into_iter().fold(post, |post, independent| post.independent(independent));
        let posted: Result<Play, Error> = if lasting { post.post_loop() } else { post.post() };
        if let Some(name) = name {
            match posted {
                Ok(play) => drop(caller.plays.insert(name.clone(), play)),
                // Later cues that use the name are no new mistake. They touch nothing.
                Err(_) => drop(caller.plays.entry(name.clone()).or_insert(Play::from_bits(0))),
            }
        }
        caller.reply(json!({ "play": posted? }))
    }
}
