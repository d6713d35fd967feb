//! The languages that a bank's files declare.

use crate::Problems;
use crate::bank::files::File;

/// Files that each declare them must agree, but a pack may add others, after those before it.
pub(super) fn languages(files: &[File], problems: &mut Problems) -> Vec<String> {
    let mut all = Vec::new();
    let mut found: Option<(&File, &Vec<String>)> = None;
    for (file, languages) in files.iter().filter_map(|file| Some((file, file.content.languages.as_ref()?))) {
        let place = file.document.root().get("languages");
        for (index, name) in languages.iter().enumerate() {
            let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
            if name.is_empty() || !is_plain || languages[..index].contains(name) {
                let problem = place.at(index).error(format!("`{name}` cannot be a language here"));
                problems.push(problem.help("name each once, with letters, digits, `-` and `_`"));
            }
        }
        if let Some((first, _)) = found.filter(|(first, known)| *known != languages && !file.replaces(first))
        {
            let there = first.document.root().get("languages");
            let problem = place.error(format!("other `languages` are given at {there}"));
            problems.push(problem.help("give them once, or in the same way in both files"));
        }
        found = Some((file, languages));
        all.extend(Vec::from_iter(languages.iter().filter(|name| !all.contains(*name)).cloned()));
    }
    all
}
