//! Queues and subtitles.

use cuewire_model::Id;
use cuewire_model::bank::Queue;

use super::Compiler;
use crate::Place;
use crate::bank::format::{self, Subtitle};

pub(super) fn queue(
    compiler: &mut Compiler<'_, '_>,
    written: &format::Event,
    is_endless: bool,
    place: Place<'_>,
) -> Option<Queue> {
    let Some(name) = &written.queue else {
        let key =
            ["queue_timeout", "interrupts"].into_iter().find(|key| place.has(key) && !place.is_damaged())?;
        let problem = place.get(key).error(format!("`{key}` has no meaning without a `queue`"));
        return compiler.resolver.fail(problem.help("add `queue = \"NAME\"`"));
    };
    if is_endless {
        let problem = place.get("queue").error("an endless event would hold up its queue for good");
        return compiler.resolver.fail(problem.help("remove `queue` or `loop`"));
    }
    Some(Queue {
        id: Id::of(name),
        timeout: written.queue_timeout.map(|it| it.0),
        interrupts: written.interrupts,
    })
}

/// In the chosen language, or else in the first.
pub(super) fn subtitle(
    compiler: &mut Compiler<'_, '_>,
    written: &Subtitle,
    place: Place<'_>,
) -> Option<String> {
    let texts = match written {
        Subtitle::Plain(text) => return Some(text.clone()),
        Subtitle::ByLanguage(texts) => texts,
    };
    let languages = &compiler.bank.languages;
    for language in texts.keys().filter(|language| !languages.contains(language)) {
        let problem = place.get(language).error(format!("there is no language `{language}`"));
        let problem = problem.suggest(language, languages.iter().map(String::as_str));
        compiler.resolver.report(problem.help("add it to `languages`"));
    }
    let chosen =
        compiler.recipe.language.as_ref().filter(|it| languages.contains(it)).or(languages.first())?;
    if !texts.contains_key(chosen) && !place.is_damaged() {
        let problem = place.warning(format!("there is no subtitle in `{chosen}`"));
        compiler.resolver.report(problem.help(format!("add `subtitle.{chosen}`")));
    }
    std::iter::once(chosen).chain(languages).find_map(|language| texts.get(language)).cloned()
}
