//! The manual's bank reference is complete, and its examples are right.

use std::collections::BTreeSet;

use serde_json::Value;

use super::built;

fn reference() -> String {
    std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/banks.md")).unwrap()
}

fn collect_words<'a>(rule: &'a Value, words: &mut BTreeSet<&'a str>) {
    match rule {
        Value::Array(rules) => rules.iter().for_each(|rule| collect_words(rule, words)),
        Value::Object(keywords) => {
            let keys = rule["properties"].as_object().into_iter().flatten();
            words.extend(keys.map(|(key, _)| key.as_str()));
            words.extend(
                rule["enum"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .chain([&rule["const"]])
                    .filter_map(Value::as_str),
            );
            keywords.values().for_each(|rule| collect_words(rule, words));
        }
        _ => {}
    }
}

#[test]
fn every_key_and_choice_is_in_the_reference() {
    let (schema, reference) = (cuewire_assets::bank::schema(), reference());
    let mut words = BTreeSet::new();
    collect_words(schema.json(), &mut words);
    assert!(words.contains("outer_low_pass_hz") && words.contains("ping_pong") && words.contains("stop_bus"));
    let missing: Vec<_> =
        words.into_iter().filter(|word| !reference.contains(&format!("`{word}`"))).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn every_example_is_a_bank_without_warnings() {
    let reference = reference();
    let examples: Vec<_> =
        reference.split("```toml").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(examples.len() >= 5);
    for example in examples {
        assert_eq!(built(example).warnings, []);
    }
}
