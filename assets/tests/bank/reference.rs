//! The manual's bank reference is complete, and its examples are right.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{AnySound, BankInputs, built, problems_of, recipe};

fn reference() -> String {
    std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/banks.md")).unwrap()
}

fn examples() -> Vec<String> {
    reference()
        .split("```toml")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once("```")?.0.to_owned()))
        .collect()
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
    let examples = examples();
    assert!(examples.len() >= 5);
    for example in examples {
        assert_eq!(built(&example).warnings, []);
    }
}

#[test]
fn an_example_with_any_word_changed_gives_a_bank_or_errors_with_lines() {
    let others = ["", "0", "-1", "1e39", "[]", "{}", "true", "'master'", "\u{e9}", "play", "loop", "by"];
    let mut refused = 0;
    for example in examples() {
        let is_word = |letter: char| letter.is_alphanumeric() || "_\"".contains(letter);
        let words = example.split(|letter| !is_word(letter)).filter(|word| !word.is_empty());
        for (word, other) in words.zip(others.iter().cycle()) {
            let start = word.as_ptr() as usize - example.as_ptr() as usize;
            let text = format!("{}{other}{}", &example[..start], &example[start + word.len()..]);
            let problems = problems_of(&BankInputs { with_audio: false, ..recipe(&text, AnySound) });
            assert!(
                problems.iter().all(|problem| problem.line().is_some() && problem.suggestion().is_some()),
                "{problems:?}"
            );
            refused += usize::from(!problems.is_empty());
        }
    }
    assert!(refused > 100);
}
