//! Names what the schemas of banks and cues allow, and what a file uses of that.
//!
//! A key is named by its table, as `Event.instances` or `Cue.post.age`, and a word by its enum, as `Sync=locked`.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use cuewire::Scene;
use cuewire::internal::assets::bank;
use serde_json::Value as Json;

static BANK: LazyLock<Json> = LazyLock::new(|| bank::schema().json().clone());
static SCENE: LazyLock<Json> = LazyLock::new(|| Scene::schema().json().clone());

/// Any cue may have these, so they are named once.
const COMMON_KEYS: [&str; 5] = ["at", "by", "start", "quantize", "tick"];

pub type Names = BTreeSet<String>;

fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn constants(rule: &Json) -> impl Iterator<Item = &Json> {
    rule.get("const").into_iter().chain(list(&rule["enum"])).filter(|word| word.is_string())
}

/// The values of an enum of the bank.
pub fn words(definition: &str) -> Vec<Json> {
    let rule = &BANK["definitions"][definition];
    [rule].into_iter().chain(list(&rule["oneOf"])).flat_map(constants).cloned().collect()
}

pub fn all_names() -> Names {
    let mut names = Names::new();
    Walk { root: &BANK, names: &mut names, entered: Names::new() }.visit(&BANK, "Bank", None);
    Walk { root: &SCENE, names: &mut names, entered: Names::new() }.visit(
        &SCENE["properties"]["cues"],
        "",
        None,
    );
    names
}

pub fn add_used_names(bank: &Json, cues: &Json, names: &mut Names) {
    Walk { root: &BANK, names, entered: Names::new() }.visit(&BANK, "Bank", Some(bank));
    Walk { root: &SCENE, names, entered: Names::new() }.visit(&SCENE["properties"]["cues"], "", Some(cues));
}

struct Walk<'a> {
    root: &'a Json,
    names: &'a mut Names,
    entered: Names,
}

impl Walk<'_> {
    /// With no value it takes every branch.
    fn visit(&mut self, rule: &Json, path: &str, value: Option<&Json>) {
        if let Some((_, name)) = rule["$ref"].as_str().and_then(|target| target.rsplit_once('/'))
            && (value.is_some() || self.entered.insert(name.into()))
        {
            self.visit(&self.root["definitions"][name], name, value);
        }
        for word in constants(rule).filter(|&word| value.is_none_or(|value| value == word)) {
            self.names.insert(format!("{path}={}", word.as_str().unwrap()));
        }
        for (key, inner) in rule["properties"].as_object().into_iter().flatten() {
            let is_common = path.starts_with("Cue.") && COMMON_KEYS.contains(&key.as_str());
            let part = value.map(|value| value.get(key));
            if part != Some(None) {
                let name = format!("{}.{key}", if is_common { "Cue" } else { path });
                self.visit(inner, &name, part.flatten());
                self.names.insert(name);
            }
        }
        for inner in
            [&rule["items"], &rule["additionalProperties"]].into_iter().filter(|inner| inner.is_object())
        {
            match value {
                None => self.visit(inner, path, None),
                Some(Json::Array(items)) => items.iter().for_each(|item| self.visit(inner, path, Some(item))),
                Some(Json::Object(table)) => {
                    table.values().for_each(|item| self.visit(inner, path, Some(item)))
                }
                Some(_) => {}
            }
        }
        self.visit_branches(rule, path, value);
    }

    /// A table among alternatives is named by its `type`, or else by its leading key.
    fn visit_branches(&mut self, rule: &Json, path: &str, value: Option<&Json>) {
        let branches = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|key| list(&rule[key]));
        let (mut tables, others): (Vec<_>, Vec<_>) =
            branches.partition(|branch| branch.get("required").is_some());
        others.into_iter().for_each(|branch| self.visit(branch, path, value));
        if let Some(value) = value {
            tables.retain(|table| {
                list(&table["required"]).iter().all(|key| value.get(key.as_str().unwrap()).is_some())
                    && table["properties"]["type"].get("const").is_none_or(|name| *name == value["type"])
            });
            // One cue's verb may be another's option.
            let unknown = |table: &&Json| {
                value
                    .as_object()
                    .unwrap()
                    .keys()
                    .filter(|&key| table["properties"].get(key).is_none())
                    .count()
            };
            tables = tables.into_iter().min_by_key(unknown).into_iter().collect();
        }
        for table in tables {
            let label = table["properties"]["type"].get("const").unwrap_or(&table["required"][0]);
            self.visit(table, &format!("{path}.{}", label.as_str().unwrap()), value);
        }
    }
}
