//! A project as the page sees it.

use serde_json::{Value as Json, json};

use super::file::BankFile;
use super::{Direction, Project};
use crate::edit;

const MOST_PROBLEMS: usize = 200;

/// What each file says: `null` while it is not TOML.
pub fn contents(project: &Project) -> Json {
    let file = |(name, file): (&String, &BankFile)| {
        let mut entry = json!({ "name": name, "editable": project.source().holds(&file.path) });
        entry["says"] = edit::read(file.current()).unwrap_or_default();
        entry
    };
    let mut contents = json!({
        "revision": project.revision,
        "root": project.loader.roots().first().map(|root| project.source().name_of(root)),
        "folder": project.source().folder().to_string_lossy(),
        // A pack has events, but no file that says them.
        "events": project.bank().events().filter(|_| project.files.is_empty()).collect::<Json>(),
    });
    (contents["files"], contents["sounds"]) = (project.files.iter().map(file).collect(), sounds(project));
    contents
}

/// The hash of each sound file, by its name.
pub fn sounds(project: &Project) -> Json {
    let sounds = project.bank().built().sounds();
    sounds.map(|(path, loaded)| (project.source().name_of(path), format!("{:x}", loaded.hash))).collect()
}

/// What the page's frame shows.
pub fn summary(project: &Project) -> Json {
    let names = |is: fn(&BankFile) -> bool| {
        Json::from_iter(project.files.iter().filter(|it| is(it.1)).map(|it| it.0.as_str()))
    };
    let problems = project.fault.as_ref().map_or(project.bank().warnings(), |fault| &fault.problems);
    let problem = |problem: &cuewire::Problem| {
        let mut described = json!(problem);
        described["file"] = project.source().name_of(problem.file()).into();
        described
    };
    json!({
        "revision": project.revision,
        "unsaved": names(BankFile::is_unsaved),
        "conflicts": names(BankFile::is_in_conflict),
        "can_undo": project.history.next(Direction::Undo).is_some(),
        "can_redo": project.history.next(Direction::Redo).is_some(),
        "fault": project.fault.as_ref().map(|fault| fault.problems.first().map_or(fault.to_string(), |it| it.message().into())),
        "problems": problems.iter().take(MOST_PROBLEMS).map(problem).collect::<Json>(),
        "unheard": project.unheard,
    })
}
