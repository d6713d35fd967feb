//! Makes a failing case as small as it can be while it still fails in the same way.

use std::mem::discriminant;

use cuewire::Bank;
use serde_json::{Value as Json, json};

use super::case::{Case, ONLY};
use super::run::{Failure, Runner};

/// Without these the machines would be allowed to differ, or the case would mean something else.
const KEPT_IN_BANK: [&str; 5] = ["sync", "replicate", "resume_seconds", "when_late", "delay"];
const KEPT_IN_CUES: [&str; 6] = ["at", "lasting", "to", "scene", "by", ONLY];
const KEPT_IN_SETUP: [&str; 6] = ["channels", "layout", "kill_cam_window", "peers", "name", "listener"];

pub fn shrink(runner: &Runner, mut case: Case, mut failure: Failure) -> (Case, Failure) {
    let original = runner.bank(&case).ok();
    let still_fails = |smaller: &Case, failure: &Failure| {
        let is_fair = same_events_loop(original.as_ref()?, &runner.bank(smaller).ok()?);
        is_fair.then(|| runner.check(smaller).err())?.filter(|new| discriminant(new) == discriminant(failure))
    };
    loop {
        let (before, mut next) = (case.clone(), 0);
        // After a success it goes on from the same place in the list, which has just become shorter.
        while let Some((index, smaller, new)) = (simpler_cases(&case).into_iter().enumerate().skip(next))
            .find_map(|(index, smaller)| still_fails(&smaller, &failure).map(|new| (index, smaller, new)))
        {
            (next, case, failure) = (index, smaller, new);
        }
        if case == before {
            return (case, failure);
        }
    }
}

/// Other rules hold for a one-shot than for a loop.
fn same_events_loop(original: &Bank, smaller: &Bank) -> bool {
    let loops = |bank: &Bank, name: &str| {
        bank.compiled().events.iter().find(|event| *event.name == *name).map(|event| event.endless)
    };
    smaller.events().all(|name| loops(smaller, name) == loops(original, name))
}

fn simpler_cases(case: &Case) -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |change: &dyn Fn(&mut Case)| {
        cases.push(case.clone());
        change(cases.last_mut().unwrap());
    };
    for size in [16, 4, 1].into_iter().filter(|&size| size == 1 || 3 * size < case.cues.len()) {
        for end in (size..=case.cues.len()).rev().step_by(size) {
            add(&|case| drop(case.cues.drain(end - size..end)));
        }
    }
    for index in 0..case.troubles.len() {
        add(&|case| drop(case.troubles.remove(index)));
    }
    for bank in simpler(&case.bank, &KEPT_IN_BANK) {
        add(&|case| case.bank = bank.clone());
    }
    for (index, cue) in case.cues.iter().enumerate() {
        let mut kept = KEPT_IN_CUES.to_vec();
        // A networked one-shot is in step only if it is scheduled.
        if cue.get("to").is_some() && cue.get("lasting").is_none() {
            kept.extend(["start", "quantize"]);
        }
        for simpler in simpler(cue, &kept) {
            add(&|case| case.cues[index] = simpler.clone());
        }
    }
    for setup in simpler(&case.setup, &KEPT_IN_SETUP).into_iter().filter(|setup| is_even(setup, &case.setup))
    {
        add(&|case| case.setup = setup.clone());
    }
    cases
}

/// Both peers are left, and no link is faster one way.
fn is_even(setup: &Json, original: &Json) -> bool {
    let peers = |setup: &Json| setup["peers"].as_array().cloned().unwrap_or_default();
    peers(setup).len() == peers(original).len()
        && peers(setup).iter().all(|peer| peer["link"]["up_ms"] == peer["link"]["down_ms"])
}

/// The value with one key or item less, a container replaced by a child, or a number rounded.
fn simpler(value: &Json, kept: &[&str]) -> Vec<Json> {
    let mut all = Vec::new();
    match value {
        Json::Object(table) => {
            for key in table.keys().filter(|key| !kept.contains(&key.as_str())) {
                let mut less = table.clone();
                less.remove(key);
                all.push(less.into());
            }
            all.extend(without_container(value));
            for (key, inner) in table {
                let choices = match key.as_str() {
                    "replicate" if inner != true => vec![json!(true)],
                    "to" | "listener" => vec![],
                    _ => simpler(inner, kept),
                };
                all.extend(choices.into_iter().map(|inner| replaced(value, key, inner)));
            }
        }
        Json::Array(items) => {
            for index in (0..items.len()).filter(|&index| items.len() > 1 && !items[index].is_number()) {
                all.push([&items[..index], &items[index + 1..]].concat().into());
            }
            for (index, item) in items.iter().enumerate() {
                all.extend(simpler(item, kept).into_iter().map(|item| replaced(value, index, item)));
            }
        }
        Json::Number(number) => {
            let number = number.as_f64().unwrap();
            let rounded = if number.abs() < 3.0 { (number * 10.0).round() / 10.0 } else { number.round() };
            all.extend((rounded != number).then(|| json!(rounded)));
        }
        _ => {}
    }
    all
}

fn replaced(whole: &Json, place: impl serde_json::value::Index, part: Json) -> Json {
    let mut whole = whole.clone();
    whole[place] = part;
    whole
}

/// The sound with each of its children played in place of its container.
fn without_container(sound: &Json) -> Vec<Json> {
    const CONTAINERS: [&str; 7] = ["random", "shuffle", "sequence", "layers", "repeat", "blend", "switch"];
    const OPTIONS: &str = "weights avoid_repeat scope order continuous delay crossfade rate_hz count ring_out by \
        follow_pitch default on_change fade quantize";
    let Some(container) =
        CONTAINERS.into_iter().find(|&key| sound.get(key).is_some() && sound.get("value").is_none())
    else {
        // A table that only plays something is that thing.
        return sound
            .get("play")
            .filter(|_| sound.as_object().unwrap().len() == 1)
            .into_iter()
            .cloned()
            .collect();
    };
    let mut children: Vec<Json> = match &sound[container] {
        Json::Array(children) => children.clone(),
        Json::Object(cases) if container == "switch" => cases.values().cloned().collect(),
        child => vec![child.clone()],
    };
    children.iter_mut().filter_map(Json::as_object_mut).for_each(|layer| drop(layer.remove("at")));
    let mut rest = sound.as_object().unwrap().clone();
    rest.retain(|key, _| key != container && !OPTIONS.split_whitespace().any(|option| option == key));
    let looped = replaced(&rest.clone().into(), "loop", json!(true));
    let plain = children.iter().map(|child| replaced(&rest.clone().into(), "play", child.clone()));
    let endless = children
        .iter()
        .filter(|_| container == "repeat")
        .map(|child| replaced(&looped, "play", child.clone()));
    plain.chain(endless).collect()
}
