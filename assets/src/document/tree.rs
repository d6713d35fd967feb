//! A parsed file in which every value remembers its place.

use std::sync::Arc;

use serde_json::Value as Json;
use toml::Spanned;
use toml::de::DeValue;
use unicode_normalization::UnicodeNormalization;

use super::Lines;

/// Dotted keys can nest without limit, and the walks over the tree recurse.
const MAX_NESTING: usize = 96;

#[derive(Clone, Debug)]
pub(super) struct Node {
    /// The byte at which its key, or else its value, starts.
    pub(super) offset: u32,
    /// A mistake inside it has been reported and dropped, so what it lacks is no news.
    pub(super) damaged: bool,
    /// The file that it was copied from, if it was.
    pub(super) origin: Option<Arc<Lines>>,
    pub(super) value: Value,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(String),
    List(Vec<Node>),
    /// In order of key.
    Table(Vec<(String, Node)>),
    /// Something that no key takes, and what to call it.
    Unusable(&'static str),
}

/// Names are compared in Unicode normal form C, whichever form the editor saved.
pub fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

impl Node {
    /// `duplicates` gets the offset of each key that differs from another only in its normal form.
    pub(super) fn new(parsed: &DeValue<'_>, offset: usize, depth: usize, duplicates: &mut Vec<u32>) -> Self {
        let mut child =
            |value: &Spanned<DeValue<'_>>, at| Self::new(value.get_ref(), at, depth + 1, duplicates);
        let value = match parsed {
            _ if depth > MAX_NESTING => Value::Unusable("something nested too deeply"),
            DeValue::String(text) => Value::Text(composed(text)),
            DeValue::Boolean(flag) => Value::Bool(*flag),
            DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                .map_or(Value::Unusable("a number that is too large"), Value::Integer),
            DeValue::Float(number) => match number.as_str().parse::<f64>() {
                Ok(number) if number.is_finite() => Value::Float(number),
                _ => Value::Unusable("a number that is not finite"),
            },
            DeValue::Datetime(_) => Value::Unusable("a date or a time of day"),
            DeValue::Array(items) => {
                Value::List(items.iter().map(|item| child(item, item.span().start)).collect())
            }
            DeValue::Table(table) => {
                let mut entries: Vec<(String, Self)> = table
                    .iter()
                    .map(|(key, value)| (composed(key.get_ref()), child(value, key.span().start)))
                    .collect();
                entries.sort_by(|a, b| (&a.0, a.1.offset).cmp(&(&b.0, b.1.offset)));
                entries.dedup_by(|later, first| {
                    let same = later.0 == first.0;
                    duplicates.extend(same.then_some(later.1.offset));
                    same
                });
                Value::Table(entries)
            }
        };
        Self { offset: offset as u32, damaged: false, origin: None, value }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        let Value::Table(entries) = &self.value else { return None };
        entries.binary_search_by(|entry| entry.0.as_str().cmp(key)).ok().map(|index| &entries[index].1)
    }

    pub(super) fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Value::Table(entries) = &mut self.value else { return None };
        entries.binary_search_by(|entry| entry.0.as_str().cmp(key)).ok().map(|index| &mut entries[index].1)
    }

    pub(super) fn to_json(&self) -> Json {
        match &self.value {
            Value::Bool(flag) => Json::from(*flag),
            Value::Integer(number) => {
                serde_json::Number::from_i128(*number).map_or(Json::from(*number as f64), Json::Number)
            }
            Value::Float(number) => Json::from(*number),
            Value::Text(text) => Json::from(text.as_str()),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Table(entries) => {
                entries.iter().map(|(key, node)| (key.clone(), node.to_json())).collect()
            }
            Value::Unusable(_) => Json::Null,
        }
    }

    /// What to call it in a message.
    pub(super) fn described(&self) -> String {
        match &self.value {
            Value::Bool(flag) => flag.to_string(),
            Value::Integer(number) => number.to_string(),
            Value::Float(number) => format!("{number:?}"),
            Value::Text(text) => format!("the text \"{}\"", text.chars().take(60).collect::<String>()),
            Value::List(items) => format!("a list of {}", items.len()),
            Value::Table(_) => "a table".into(),
            Value::Unusable(what) => (*what).into(),
        }
    }
}
