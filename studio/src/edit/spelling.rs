//! New keys and values, written as the manual writes them.

use serde_json::{Map, Value as Json};

/// The keys that say what a table is come first.
const LEADING: [&str; 14] = [
    "type", "at", "by", "from", "to", "play", "random", "shuffle", "sequence", "layers", "repeat", "blend",
    "switch", "music",
];

pub(super) fn key(parts: &[&str]) -> String {
    let part = |part: &&str| {
        let is_bare = part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        if is_bare && !part.is_empty() { part.to_string() } else { value(&(*part).into()) }
    };
    parts.iter().map(part).collect::<Vec<_>>().join(".")
}

/// On one line.
pub(super) fn value(json: &Json) -> String {
    match json {
        Json::Array(items) => format!("[{}]", items.iter().map(value).collect::<Vec<_>>().join(", ")),
        Json::Object(table) if table.is_empty() => "{}".into(),
        Json::Object(table) => {
            let pairs = ordered(table).map(|(name, item)| format!("{} = {}", key(&[name]), value(item)));
            format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
        }
        // JSON's escapes are all TOML's too, which needs one more.
        scalar => scalar.to_string().replace('\u{7f}', "\\u007F"),
    }
}

/// A pair on lines of its own. A list of tables has one on each line.
pub(super) fn pair(indent: &str, parts: &[&str], json: &Json) -> String {
    match json.as_array().filter(|items| items.iter().any(Json::is_object)) {
        Some(items) => {
            let lines: String = items.iter().map(|item| format!("{indent}    {},\n", value(item))).collect();
            format!("{indent}{} = [\n{lines}{indent}]", key(parts))
        }
        None => format!("{indent}{} = {}", key(parts), value(json)),
    }
}

pub(super) fn section(header: &str, table: &Map<String, Json>) -> String {
    ordered(table).fold(header.into(), |text, (name, item)| text + "\n" + &pair("", &[name], item))
}

fn ordered(table: &Map<String, Json>) -> impl Iterator<Item = (&str, &Json)> {
    let mut entries: Vec<_> = table.iter().map(|(name, item)| (name.as_str(), item)).collect();
    entries.sort_by_key(|entry| LEADING.iter().position(|name| *name == entry.0).unwrap_or(LEADING.len()));
    entries.into_iter()
}
