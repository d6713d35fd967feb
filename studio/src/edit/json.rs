//! Changes to what a file says.

use serde::Deserialize;
use serde_json::{Map, Value as Json};

use crate::error::{Error, Result};

/// Sounds go 16 deep, and each takes two steps.
const DEEPEST: usize = 64;

/// One step of a path.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Step {
    Key(String),
    Index(usize),
}

/// Makes the tables on the way, adds to a list at its length, and with `null` removes.
pub fn set(root: &mut Json, path: &[Step], value: Json) -> Result<()> {
    let missing = || Error::new("that place is not in the file");
    let (last, way) = path.split_last().filter(|_| path.len() <= DEEPEST).ok_or_else(missing)?;
    let mut place = root;
    for step in way {
        place = match (place, step) {
            (Json::Object(table), Step::Key(key)) if value.is_null() && !table.contains_key(key) => {
                return Ok(());
            }
            (Json::Object(table), Step::Key(key)) => table.entry(key).or_insert(Map::new().into()),
            (Json::Array(list), &Step::Index(index)) => list.get_mut(index).ok_or_else(missing)?,
            _ => return Err(missing()),
        };
    }
    match (place, last) {
        (Json::Object(table), Step::Key(key)) if value.is_null() => drop(table.remove(key)),
        (Json::Object(table), Step::Key(key)) => drop(table.insert(key.clone(), value)),
        (Json::Array(list), &Step::Index(index)) if index < list.len() && value.is_null() => {
            drop(list.remove(index))
        }
        (Json::Array(list), &Step::Index(index)) if index < list.len() => list[index] = value,
        (Json::Array(list), &Step::Index(index)) if index == list.len() => list.push(value),
        _ => return Err(missing()),
    }
    Ok(())
}

/// `theirs`, with what `mine` has changed since `base`. A list counts as one value. `null` stands for none.
pub fn merged(base: &Json, mine: &Json, theirs: &Json) -> Json {
    match (mine, theirs) {
        _ if mine == base => theirs.clone(),
        (Json::Object(my_keys), Json::Object(their_keys)) => {
            let keys = my_keys.keys().chain(their_keys.keys().filter(|key| !my_keys.contains_key(*key)));
            let entries = keys.map(|key| (key.clone(), merged(&base[key], &mine[key], &theirs[key])));
            entries.filter(|entry| !entry.1.is_null()).collect::<Map<_, _>>().into()
        }
        _ => mine.clone(),
    }
}

/// Whether TOML can say it.
pub(super) fn check(value: &Json) -> Result<()> {
    fn fits(value: &Json, room: usize) -> bool {
        match value {
            Json::Null => false,
            Json::Array(list) => room > 0 && list.iter().all(|item| fits(item, room - 1)),
            Json::Object(table) => room > 0 && table.values().all(|item| fits(item, room - 1)),
            _ => true,
        }
    }
    let refusal = || Error::new(format_args!("a value is missing, or lies over {DEEPEST} deep"));
    (value.is_object() && fits(value, DEEPEST)).then_some(()).ok_or_else(refusal)
}
