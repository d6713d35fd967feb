//! `like`: an event takes the keys that it lacks from another.

use rustc_hash::FxHashMap;

use super::compile::is_inherited;
use super::files::File;
use crate::Problems;

/// The most events in a line that are each like the next.
const MAX_LINE: usize = 16;

/// Writes out every event that has `like`.
pub(super) fn resolve(files: &mut [File], problems: &mut Problems) {
    let alike = |(place, file): (usize, &File)| {
        let events = file.content.events.iter().filter(|event| event.1.like.is_some());
        events.map(|event| (place, event.0.clone())).collect::<Vec<_>>()
    };
    let alike: Vec<_> = files.iter().enumerate().flat_map(alike).collect();
    if alike.is_empty() {
        return;
    }
    let homes: FxHashMap<String, usize> = (files.iter().enumerate())
        .flat_map(|(place, file)| file.content.events.keys().map(move |name| (name.clone(), place)))
        .collect();
    let mut ready = Vec::new();
    for (home, name) in alike {
        let place = files[home].document.root().get("events").get(&name).get("like");
        let base_of = |&(home, name): &(usize, &String)| {
            let base = files[home].content.events[name].like.as_ref()?;
            Some((*homes.get(base)?, base))
        };
        let line: Vec<_> = std::iter::successors(Some((home, &name)), base_of).take(MAX_LINE + 2).collect();
        let base = files[home].content.events[&name].like.clone().unwrap_or_default();
        if line.len() == 1 {
            let problem = place.error(format!("there is no event `{base}`"));
            problems.push(problem.suggest(&base, homes.keys().map(String::as_str)).help("name an event"));
        } else if let Some(length) = line.iter().skip(1).position(|step| *step == line[0]) {
            let names: Vec<&str> = line[..length + 2].iter().map(|step| step.1.as_str()).collect();
            let problem =
                place.error(format!("events are like each other in a cycle: {}", names.join(" → ")));
            problems.push(problem.help("write one of them out"));
        } else if line.len() > MAX_LINE + 1 {
            let problem = place.error(format!("`like` leads through more than {MAX_LINE} events"));
            problems.push(problem.help("name one that is written out"));
        } else {
            ready.push((line.len(), home, name.clone(), base));
        }
    }
    // Each base is written out before what is like it.
    ready.sort();
    for (_, home, name, base) in ready {
        let [own, other] = [(home, &name), (homes[&base], &base)]
            .map(|(home, name)| files[home].document.root().get("events").get(name));
        let keys = other.copy_keys(|key| is_inherited(key, own));
        let File { document, content, .. } = &mut files[home];
        document.add_keys(["events", &name], keys);
        let place = document.root().get("events").get(&name);
        match serde_json::from_value(place.to_json()) {
            Ok(event) => drop(content.events.insert(name, event)),
            Err(error) => problems.push(place.error(error.to_string())),
        }
    }
}
