//! The addresses: one for each kind of cue, and a few for the connection itself.

use std::collections::BTreeMap;

use cuewire_assets::{Printable, Schema, nearest};
use rosc::{OscMessage, OscType};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use super::arguments::keys_of;
use super::pattern::Pattern;
use super::shape::Shape;
use crate::call::{Call, Cue, Verb, Yes};

/// The cues that change nothing.
const QUESTIONS: &[&str] = &[
    "status",
    "time",
    "playhead",
    "gains",
    "music_position",
    "meter",
    "output",
    "rays",
    "session_status",
    "session_loops",
    "live_status",
];
/// Those that act when they are called, whatever moment they are given.
const UNTIMED: &[&str] = &[
    "load_bank",
    "unload_bank",
    "reload_banks",
    "language",
    "finish_recording",
    "host",
    "join",
    "leave",
    "enter_scene",
    "leave_scene",
    "publish",
    "claim",
    "owner",
    "hide",
    "add_to_group",
    "remove_from_group",
    "peer_listeners",
    "kick",
    "playout_delay",
    "latency_offset",
    "resync",
    "supply_time",
    "push",
    "end_live",
];
/// The most addresses that one pattern may match. It keeps `/*` from giving every command there is.
const MAX_MATCHES: usize = 32;
/// A scene's keys, whose place is taken by the time tag and the daemon itself.
const SCENE_KEYS: [&str; 2] = ["at", "by"];

/// A command to the server rather than to the engine.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum DaemonCommand {
    Sync {
        #[serde(rename = "sync")]
        _sync: Yes,
    },
    Subscribe {
        subscribe: Topic,
        rate_hz: Option<f64>,
    },
    Unsubscribe {
        unsubscribe: Topic,
    },
    Keep {
        keep: bool,
    },
    Timeout {
        timeout: f64,
    },
    Meters {
        #[serde(rename = "meters")]
        _meters: Yes,
    },
    Bank {
        #[serde(rename = "bank")]
        _bank: Yes,
    },
    Clients {
        #[serde(rename = "clients")]
        _clients: Yes,
    },
}

/// The unnamed values of each of [`DaemonCommand`], in its order.
const OWN_POSITIONAL: [&[&str]; 8] = [
    &["sync", "reply_id"],
    &["subscribe", "rate_hz"],
    &["unsubscribe"],
    &["keep"],
    &["timeout"],
    &["meters"],
    &["bank"],
    &["clients"],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Topic {
    Notices,
    Meters,
    Status,
}

#[derive(Debug)]
pub(super) enum Command {
    Cue(Cue),
    DaemonCommand(DaemonCommand),
}

#[derive(Debug)]
pub(super) struct Request {
    pub command: Command,
    /// The shared set of names that it uses in place of its sender's own.
    pub namespace: Option<String>,
}

impl Command {
    pub fn changes_the_engine(&self) -> bool {
        matches!(self, Self::Cue(cue) if !QUESTIONS.contains(&cue.call.verb()))
    }

    /// Whether the engine can be given it early, with its frame.
    pub fn can_be_scheduled(&self) -> bool {
        self.changes_the_engine() && matches!(self, Self::Cue(cue) if !UNTIMED.contains(&cue.call.verb()))
    }
}

/// What an answer to a message says of it.
#[derive(Clone, Debug, Default)]
pub(super) struct Label {
    pub address: String,
    /// 0 unless the sender gave one.
    pub reply_id: i32,
}

impl Label {
    pub fn of(message: &OscMessage) -> Self {
        Self { address: message.addr.chars().take(256).collect(), reply_id: stated_id(&message.args) }
    }
}

struct Route {
    /// Absent for one of [`DaemonCommand`].
    verb: Option<&'static Verb>,
    positional: &'static [&'static str],
    shape: Shape,
}

pub(super) struct Routes(BTreeMap<String, Route>);

impl Routes {
    pub fn new() -> Self {
        let (cues, own) = (Schema::of::<Cue>(), Schema::of::<DaemonCommand>());
        let mut routes = BTreeMap::new();
        let mut add = |verb, positional: &'static [&'static str], schema: &Schema, index: usize| {
            let mut shape = Shape::of(schema, &schema.json()["anyOf"][index]);
            shape.keys.retain(|key, _| !SCENE_KEYS.contains(&key.as_str()));
            shape.keys.insert("reply_id".into(), Shape { integer: true, ..Shape::default() });
            shape.keys.insert("namespace".into(), Shape { text: true, ..Shape::default() });
            routes.insert(format!("/{}", positional[0]), Route { verb, positional, shape });
        };
        OWN_POSITIONAL.iter().enumerate().for_each(|(index, positional)| add(None, positional, &own, index));
        Call::VERBS
            .iter()
            .enumerate()
            .for_each(|(index, verb)| add(Some(verb), verb.positional, &cues, index));
        Self(routes)
    }

    fn addresses(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).chain(["/net/post"])
    }

    /// The addresses that a pattern matches, in alphabetical order.
    pub fn matching(&self, pattern: &str) -> Result<Vec<String>, String> {
        let pattern = Pattern::parse(pattern)?;
        let mut found =
            Vec::from_iter(self.addresses().filter(|&address| pattern.matches(address)).map(str::to_owned));
        found.sort();
        match found.len() {
            0 => Err("the pattern matches no address".into()),
            1..=MAX_MATCHES => Ok(found),
            count => Err(format!("the pattern matches {count} addresses, over the limit of {MAX_MATCHES}")),
        }
    }

    pub fn parse(&self, message: &OscMessage) -> (Label, Result<Request, String>) {
        let mut label = Label::of(message);
        // An error quotes what was sent, and its reader may print it.
        let request = self.request(message, &mut label).map_err(|cause| Printable(&cause).to_string());
        (label, request)
    }

    fn request(&self, message: &OscMessage, label: &mut Label) -> Result<Request, String> {
        let is_networked = message.addr == "/net/post";
        let route = self.0.get(if is_networked { "/post" } else { &message.addr }).ok_or_else(|| {
            // A cue is named as its method is, without any `set_`.
            let near = match message.addr.replacen("/set_", "/", 1).as_str() {
                "/post_loop" => Some("/post EVENT lasting true"),
                "/fade_out" => Some("/stop PLAY fade SECONDS"),
                address => nearest(address, self.addresses()),
            };
            let near = near.map(|near| format!("; did you mean `{near}`?"));
            format!("there is no address `{}`{}", label.address, near.unwrap_or_default())
        })?;
        let mut keys = keys_of(&message.args, &route.shape, route.positional)?;
        if let Some(id) = keys.remove("reply_id") {
            label.reply_id =
                serde_json::from_value(id).map_err(|_| "`reply_id` takes a number of 32 bits")?;
        }
        let namespace = keys.remove("namespace").and_then(|name| Some(name.as_str()?.to_owned()));
        if is_networked {
            keys.entry("to").or_insert("all".into());
        }
        let command = match route.verb {
            Some(verb) => verb.cue(keys).map(Command::Cue),
            None => serde_json::from_value(Json::Object(keys)).map(Command::DaemonCommand),
        };
        Ok(Request { command: command.map_err(|cause| cause.to_string())?, namespace })
    }
}

/// Found without understanding the rest, so that an error about the rest can carry it.
fn stated_id(args: &[OscType]) -> i32 {
    let id = args.windows(2).rev().find_map(|pair| match pair {
        [OscType::String(key), OscType::Int(id)] if key == "reply_id" => Some(*id),
        [OscType::String(key), OscType::Float(id)] if key == "reply_id" => Some(*id as i32),
        _ => None,
    });
    id.unwrap_or(0)
}

/// A line for each address, with its unnamed values and its other keys.
pub fn usage() -> Vec<String> {
    let line = |(address, route): (&String, &Route)| {
        let unnamed = route.positional.iter().filter_map(|&key| Some((key, route.shape.keys.get(key)?)));
        let unnamed = unnamed.filter(|(_, shape)| !shape.is_implied).map(|(key, shape)| {
            let word = match &shape.list {
                Some((_, Some(3))) if key == "position" || key == route.positional[0] => "X Y Z".into(),
                Some((_, Some(length))) => format!("{}×{length}", key.to_uppercase()),
                Some(_) => format!("{}...", key.to_uppercase()),
                _ if !shape.words.is_empty() => shape.words.join("|"),
                _ if key != route.positional[0] => key.to_uppercase(),
                _ if matches!(key, "host" | "join") => "ADDRESS".into(),
                _ if key.ends_with("_bank") => "FILE".into(),
                _ => (if shape.text {
                    "NAME"
                } else if shape.flag {
                    "BOOL"
                } else {
                    "NUMBER"
                })
                .into(),
            };
            if shape.is_required { format!(" {word}") } else { format!(" [{word}]") }
        });
        let is_common = |key: &str| ["reply_id", "namespace", "start", "quantize"].contains(&key);
        let named: Vec<&str> = route
            .shape
            .keys
            .keys()
            .map(String::as_str)
            .filter(|key| !route.positional.contains(key) && !is_common(key))
            .collect();
        let named = if named.is_empty() { String::new() } else { format!("  ({})", named.join(", ")) };
        format!("{address}{}{named}", String::from_iter(unnamed))
    };
    let mut lines: Vec<String> = Routes::new().0.iter().map(line).collect();
    lines.extend(lines.iter().find(|line| line.starts_with("/post ")).map(|post| format!("/net{post}")));
    lines.sort();
    lines
}

#[cfg(test)]
mod tests;
