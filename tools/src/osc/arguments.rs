//! From a message's arguments to a command's keys: first its unnamed values, then pairs of a key and a value.

use cuewire_assets::nearest;
use rosc::OscType;
use serde_json::{Map, Value as Json};

use super::shape::Shape;

/// Clients' names for things are kept, so their length is bounded.
const MAX_NAME_BYTES: usize = 1024;

/// `positional` names the keys that unnamed values fill.
pub(super) fn keys_of(
    args: &[OscType],
    command: &Shape,
    positional: &[&str],
) -> Result<Map<String, Json>, String> {
    let (mut args, mut keys) = (Arguments(args), Map::new());
    for (index, (key, shape)) in
        positional.iter().filter_map(|&key| Some((key, command.keys.get(key)?))).enumerate()
    {
        if shape.is_implied {
            // A button sends a 1 with its address, which is a value only where one is expected.
            args.take_if(|arg| {
                matches!(arg, OscType::Bool(true) | OscType::Inf)
                    || (positional.len() == 1 && flag(arg) == Some(true))
            });
            keys.insert(key.into(), true.into());
            continue;
        }
        // The first is a name of the user's, such as an event's, even if it is spelt like a key.
        let is_name = shape.text && shape.is_required && (index == 0 || !args.has_value_for_key(command));
        let is_key = |arg: &OscType| matches!(arg, OscType::String(text) if shape_at(command, text).is_ok());
        let fits = |arg: &OscType| {
            shape.is_required
                || shape.text
                || text(arg).is_none()
                || number(arg).is_some()
                || flag(arg).is_some()
        };
        match args.0.first() {
            Some(OscType::Inf) if !shape.is_required && !shape.flag => break,
            Some(arg) if is_name || (!is_key(arg) && fits(arg)) => {}
            _ => break,
        }
        let mut value = args.value(shape, key)?;
        // An unnamed list of names goes on until a key.
        if let (Json::Array(names), true) =
            (&mut value, shape.list.as_ref().is_some_and(|(items, _)| items.text))
        {
            names.extend(
                std::iter::from_fn(|| text(args.take_if(|arg| text(arg).is_some() && !is_key(arg))?))
                    .map(Json::from),
            );
        }
        keys.insert(key.into(), value);
    }
    while let Some(arg) = args.take_if(|_| true) {
        // Senders use `I` as an impulse, which adds nothing to the message that it triggers.
        if *arg == OscType::Inf {
            continue;
        }
        let Some(path) = text(arg) else {
            return Err(format!("expected the name of a key, not {}", described(arg)));
        };
        let (steps, shape) = shape_at(command, path)?;
        insert(&mut keys, &steps, args.value(shape, path)?)
            .ok_or_else(|| format!("`{path}` is given twice"))?;
    }
    match command.keys.iter().find(|(key, shape)| shape.is_required && !keys.contains_key(*key)) {
        Some((key, shape)) => Err(format!("`{key}` is missing; it takes {}", shape.expected())),
        None => Ok(keys),
    }
}

/// Follows a path such as `key.tick` or `parameters.rpm`.
fn shape_at<'a, 'p>(command: &'a Shape, path: &'p str) -> Result<(Vec<&'p str>, &'a Shape), String> {
    let (mut shape, mut steps, mut rest) = (command, Vec::new(), Some(path));
    while let Some(path) = rest {
        if let Some(inner) = &shape.any_key {
            steps.push(path);
            return Ok((steps, inner));
        }
        let (step, after) = path.split_once('.').map_or((path, None), |(step, after)| (step, Some(after)));
        let known = || shape.keys.keys().map(String::as_str);
        shape = shape.keys.get(step).ok_or_else(|| match nearest(step, known()) {
            Some(near) => format!("unknown key `{step}`; did you mean `{near}`?"),
            None => format!("unknown key `{step}`; there are: {}", known().collect::<Vec<_>>().join(", ")),
        })?;
        steps.push(step);
        rest = after;
    }
    Ok((steps, shape))
}

fn insert(table: &mut Map<String, Json>, steps: &[&str], value: Json) -> Option<()> {
    match steps {
        [] => None,
        [last] => table.insert((*last).into(), value).is_none().then_some(()),
        [first, rest @ ..] => {
            insert(table.entry(*first).or_insert(Map::new().into()).as_object_mut()?, rest, value)
        }
    }
}

struct Arguments<'a>(&'a [OscType]);

impl<'a> Arguments<'a> {
    fn take_if(&mut self, wanted: impl FnOnce(&OscType) -> bool) -> Option<&'a OscType> {
        let (first, rest) = self.0.split_first().filter(|(first, _)| wanted(first))?;
        self.0 = rest;
        Some(first)
    }

    /// Whether the next argument is a key with a value after it, rather than a name before another key.
    fn has_value_for_key(&self, command: &Shape) -> bool {
        self.0.get(1).is_some_and(|next| text(next).is_none_or(|next| shape_at(command, next).is_err()))
    }

    fn value(&mut self, shape: &Shape, key: &str) -> Result<Json, String> {
        let refuse = |given: String| format!("`{key}` takes {}, not {given}", shape.expected());
        let arg = self.0.first().ok_or_else(|| refuse("nothing".into()))?;
        let is_compound = shape.list.is_some() || shape.is_table();
        let value = match (arg, &shape.list) {
            (OscType::Array(array), Some((items, _))) => {
                let (mut inside, mut list) = (Arguments(&array.content), Vec::new());
                while !inside.0.is_empty() {
                    list.push(inside.value(items, key)?);
                }
                Some(list.into())
            }
            (OscType::String(json), _) if is_compound && json.starts_with(['[', '{']) => {
                Some(serde_json::from_str(json).map_err(|cause| refuse(format!("faulty JSON: {cause}")))?)
            }
            _ => plain(arg, shape),
        };
        match (value, &shape.list) {
            (Some(value), _) if longest_text(&value) > MAX_NAME_BYTES => {
                Err(refuse(format!("a text of {} bytes", longest_text(&value))))
            }
            (Some(value), _) => {
                self.0 = &self.0[1..];
                Ok(value)
            }
            // A list may also be given as its items, one after another.
            (None, Some((items, length))) => {
                let mut list = Vec::new();
                let goes_on = |args: &Self| args.0.first().is_some_and(|arg| number(arg).is_some());
                while length.is_none_or(|length| list.len() < length) && (list.is_empty() || goes_on(self)) {
                    let arg = self.0.first().map(described).unwrap_or_default();
                    list.push(self.value(items, key).map_err(|_| refuse(arg))?);
                }
                match length {
                    Some(length) if list.len() < *length => Err(refuse(list.len().to_string())),
                    _ => Ok(list.into()),
                }
            }
            (None, None) => Err(refuse(described(arg))),
        }
    }
}

fn longest_text(value: &Json) -> usize {
    match value {
        Json::String(text) => text.len(),
        Json::Array(items) => items.iter().map(longest_text).max().unwrap_or(0),
        Json::Object(keys) => keys.values().map(longest_text).max().unwrap_or(0),
        _ => 0,
    }
}

/// One argument as whichever plain type `shape` takes. Many senders have only floats, or only strings.
fn plain(arg: &OscType, shape: &Shape) -> Option<Json> {
    let as_text =
        |text: &str| shape.text && (shape.words.is_empty() || shape.words.iter().any(|word| word == text));
    if let Some(text) = text(arg).filter(|text| as_text(text)) {
        return Some(text.into());
    }
    let whole = match arg {
        OscType::Long(whole) => Some(Json::from(*whole)),
        OscType::String(text) if text.parse::<u64>().is_ok() => text.parse::<u64>().ok().map(Json::from),
        _ => number(arg)
            .filter(|number| number.fract() == 0.0 && number.abs() < 9e18)
            .map(|number| (number as i64).into()),
    };
    let real = number(arg).filter(|number| number.is_finite());
    (whole.clone().filter(|_| shape.integer))
        .or(real.filter(|_| shape.number).map(Json::from))
        .or(flag(arg).filter(|_| shape.flag).map(Json::from))
        .or(whole.map(|whole| whole.to_string()).filter(|name| as_text(name)).map(Json::from))
}

fn text(arg: &OscType) -> Option<&str> {
    if let OscType::String(text) = arg { Some(text) } else { None }
}

fn number(arg: &OscType) -> Option<f64> {
    match arg {
        OscType::Int(number) => Some((*number).into()),
        OscType::Long(number) => Some(*number as f64),
        // By way of its shortest decimal, so that 0.1 s is as many frames as it is in a scene.
        OscType::Float(number) if number.fract() != 0.0 => number.to_string().parse().ok(),
        OscType::Float(number) => Some((*number).into()),
        OscType::Double(number) => Some(*number),
        OscType::String(text) => text.parse().ok(),
        _ => None,
    }
}

fn flag(arg: &OscType) -> Option<bool> {
    match arg {
        OscType::Bool(flag) => Some(*flag),
        OscType::Inf => Some(true),
        _ => text(arg).and_then(|text| text.parse().ok()).or(match number(arg) {
            Some(0.0) => Some(false),
            Some(1.0) => Some(true),
            _ => None,
        }),
    }
}

fn described(arg: &OscType) -> String {
    match (arg, number(arg)) {
        (OscType::String(text), _) => format!("`{}`", text.chars().take(60).collect::<String>()),
        (_, Some(number)) => number.to_string(),
        (OscType::Bool(flag), _) => flag.to_string(),
        (OscType::Inf, _) => "infinity".into(),
        (OscType::Array(_), _) => "an array".into(),
        _ => "an argument of that type".into(),
    }
}
