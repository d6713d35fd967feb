//! A type's JSON Schema, and the questions that checking asks of it.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value as Json;

use super::tree::{Node, Value};
use crate::problem::either;

/// The keys, types and ranges of a file format.
#[derive(Clone, Debug)]
pub struct Schema(Json);

impl Schema {
    /// The schema of a type, in draft 7, which editors' TOML support reads.
    pub fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(remove_null));
        Self(settings.into_generator().into_root_schema_for::<T>().to_value())
    }

    /// As JSON.
    pub fn json(&self) -> &Json {
        &self.0
    }

    /// Adds `rule` and every rule that it includes. All of them apply.
    pub(super) fn gather<'a>(&'a self, rule: &'a Json, rules: &mut Vec<&'a Json>) {
        rules.push(rule);
        let target = rule["$ref"].as_str().map(|path| match path.rsplit_once('/') {
            Some((_, name)) => &self.0["definitions"][name],
            None => &self.0,
        });
        for included in target.into_iter().chain(list(&rule["allOf"])) {
            self.gather(included, rules);
        }
    }

    /// The alternatives that `rule` stands for, each as the rules that apply to it.
    pub fn alternatives<'a>(&'a self, rule: &'a Json) -> Vec<Vec<&'a Json>> {
        let mut rules = Vec::new();
        self.gather(rule, &mut rules);
        let mut all = vec![rules.clone()];
        for branches in
            rules.iter().flat_map(|rule| [&rule["oneOf"], &rule["anyOf"]]).filter_map(Json::as_array)
        {
            let branches: Vec<_> = branches.iter().flat_map(|branch| self.alternatives(branch)).collect();
            all = all
                .iter()
                .flat_map(|so_far| branches.iter().map(move |branch| [&so_far[..], branch].concat()))
                .collect();
        }
        all
    }
}

/// TOML has no null: an optional key is left out.
fn remove_null(schema: &mut schemars::Schema) {
    let Some(rule) = schema.as_object_mut() else { return };
    if rule.get("default").is_some_and(Json::is_null) {
        rule.remove("default");
    }
    if let Some(Json::Array(types)) = rule.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = &types[..] {
            rule["type"] = only.clone();
        }
    }
    if let Some(Json::Array(values)) = rule.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Json::Array(branches)) = rule.get_mut("anyOf") {
        branches.retain(|branch| branch["type"] != "null");
    }
}

pub(super) fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// The first of `rules` to give this keyword.
pub(super) fn keyword<'a>(rules: &[&'a Json], name: &str) -> Option<&'a Json> {
    rules.iter().find_map(|rule| rule.get(name))
}

/// The only values that `rules` allow; none if they do not list any.
pub(super) fn constants<'a>(rules: &[&'a Json]) -> impl Iterator<Item = &'a Json> {
    rules.iter().flat_map(|rule| rule.get("const").into_iter().chain(list(&rule["enum"])))
}

pub(super) fn required<'a>(rules: &[&'a Json]) -> impl Iterator<Item = &'a str> {
    rules.iter().flat_map(|rule| list(&rule["required"])).filter_map(Json::as_str)
}

pub(super) fn property<'a>(rules: &[&'a Json], key: &str) -> Option<&'a Json> {
    rules.iter().find_map(|rule| rule["properties"].get(key))
}

pub(super) fn keys<'a>(rules: &[&'a Json]) -> impl Iterator<Item = &'a str> {
    rules
        .iter()
        .filter_map(|rule| rule["properties"].as_object())
        .flat_map(|keys| keys.keys())
        .map(String::as_str)
}

fn types<'a>(rules: &[&'a Json]) -> Vec<&'a str> {
    let named = keyword(rules, "type").unwrap_or(&Json::Null);
    named.as_str().into_iter().chain(list(named).iter().filter_map(Json::as_str)).collect()
}

pub(super) fn wants_integer(rules: &[&Json]) -> bool {
    keyword(rules, "type").is_some_and(|name| name == "integer")
}

/// Whether `node` is of the type that `rules` ask for, and one of their constants if they have any.
pub(super) fn admits(rules: &[&Json], node: &Node) -> bool {
    let types = types(rules);
    let is = |name| types.is_empty() || types.contains(&name);
    let right_type = match node.value {
        Value::Bool(_) => is("boolean"),
        Value::Integer(_) => is("number") || is("integer"),
        Value::Float(number) => is("number") || (is("integer") && number.fract() == 0.0),
        Value::Text(_) => is("string"),
        Value::List(_) => is("array"),
        Value::Table(_) => is("object"),
        Value::Unusable(_) => false,
    };
    let mut constants = constants(rules).peekable();
    right_type && (constants.peek().is_none() || constants.any(|constant| *constant == node.to_json()))
}

/// The range that `rules` allow a number, with what its Rust type can hold as the outer bound.
pub(super) fn bounds(rules: &[&Json]) -> (f64, f64) {
    let (least, most) = match keyword(rules, "format").and_then(Json::as_str) {
        Some("float") => (f32::MIN.into(), f32::MAX.into()),
        Some("int32") => (i32::MIN.into(), i32::MAX.into()),
        Some("uint32") => (0.0, u32::MAX.into()),
        Some("int64" | "int") => (i64::MIN as f64, i64::MAX as f64),
        Some("uint64" | "uint") => (0.0, u64::MAX as f64),
        _ => (f64::MIN, f64::MAX),
    };
    let given = |name| keyword(rules, name).and_then(Json::as_f64);
    (given("minimum").unwrap_or(least), given("maximum").unwrap_or(most))
}

/// What the alternatives take, in words.
pub(super) fn expected(alternatives: &[Vec<&Json>]) -> String {
    let (mut words, mut kinds) = (Vec::new(), Vec::new());
    for rules in alternatives {
        let before = words.len();
        words.extend(constants(rules).map(Json::to_string));
        for name in types(rules).into_iter().filter(|_| words.len() == before) {
            let kind = match name {
                "boolean" => "true or false",
                "integer" => "a whole number",
                "number" => "a number",
                "string" => "text in quotes",
                "array" => "a list",
                _ => "a table",
            };
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
    }
    let words = either(&words.iter().map(String::as_str).collect::<Vec<_>>()).replace('`', "");
    kinds.extend((!words.is_empty()).then_some(words.as_str()));
    kinds.join(", or ")
}
