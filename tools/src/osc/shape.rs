//! What a key of a command takes, worked out from the command's schema.

use std::collections::BTreeMap;

use cuewire_assets::Schema;
use serde_json::Value as Json;

/// Deeper than any command's keys go.
const MAX_DEPTH: usize = 6;

/// All that a value may be.
#[derive(Default)]
pub(super) struct Shape {
    pub text: bool,
    /// The only texts allowed, if they are few.
    pub words: Vec<String>,
    pub integer: bool,
    pub number: bool,
    pub flag: bool,
    /// It can only be true, so it need not be given.
    pub is_implied: bool,
    /// Its items, and how many there are if that is fixed.
    pub list: Option<(Box<Shape>, Option<usize>)>,
    pub keys: BTreeMap<String, Shape>,
    /// For a table whose keys are the bank's names.
    pub any_key: Option<Box<Shape>>,
    /// The table that holds it needs it.
    pub is_required: bool,
}

impl Shape {
    pub fn of(schema: &Schema, rule: &Json) -> Self {
        let mut shape = Self::default();
        shape.allow(schema, rule, 0);
        shape
    }

    fn allow(&mut self, schema: &Schema, rule: &Json, depth: usize) {
        let each = |json: &'_ Json| json.as_array().cloned().unwrap_or_else(|| vec![json.clone()]);
        for rule in schema.alternatives(rule).into_iter().flatten().filter(|_| depth < MAX_DEPTH) {
            let constants = [each(&rule["enum"]), each(&rule["const"])].concat();
            self.words.extend(constants.iter().filter_map(|word| Some(word.as_str()?.to_owned())));
            self.is_implied |= rule["const"] == true;
            let is = |name: &str| each(&rule["type"]).iter().any(|kind| kind == name);
            self.text |= is("string");
            self.integer |= is("integer");
            self.number |= is("number");
            self.flag |= is("boolean");
            if is("array") {
                let length = rule["minItems"].as_u64().filter(|&least| rule["maxItems"] == least);
                let (items, _) =
                    self.list.get_or_insert_with(|| (Box::default(), length.map(|count| count as usize)));
                each(&rule["items"]).iter().for_each(|rule| items.allow(schema, rule, depth + 1));
            }
            for (key, inner) in rule["properties"].as_object().into_iter().flatten() {
                let shape = self.keys.entry(key.clone()).or_default();
                shape.allow(schema, inner, depth + 1);
                shape.is_required |= each(&rule["required"]).iter().any(|name| name == key);
            }
            if rule["additionalProperties"].is_object() {
                self.any_key.get_or_insert_default().allow(schema, &rule["additionalProperties"], depth + 1);
            }
        }
    }

    pub fn is_table(&self) -> bool {
        !self.keys.is_empty() || self.any_key.is_some()
    }

    /// In words, for an error.
    pub fn expected(&self) -> String {
        let list = self.list.as_ref().map(|(items, length)| match length {
            Some(length) if items.number => format!("{length} numbers"),
            _ => "a list".to_owned(),
        });
        let text = if self.words.is_empty() {
            "a name".to_owned()
        } else {
            format!("`{}`", self.words.join("`, `"))
        };
        let kinds = [
            self.text.then_some(text),
            self.number.then(|| "a number".into()),
            (self.integer && !self.number).then(|| "a whole number".into()),
            self.flag.then(|| "true or false".into()),
            list,
            self.is_table().then(|| "a table, as `KEY.INNER VALUE`".into()),
        ];
        kinds.into_iter().flatten().collect::<Vec<_>>().join(" or ")
    }
}
