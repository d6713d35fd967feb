//! Events that post others: no cycle, and no avalanche.

use cuewire_model::bank::{ActionKind, Bank};

use super::Compiler;
use crate::Place;

/// The most posts that one post leads to.
const MAX_POSTS: usize = 256;

/// `places` has one for each of the bank's events.
pub(super) fn check(compiler: &mut Compiler<'_, '_>, places: &[Place<'_>]) {
    for (event, place) in places.iter().enumerate() {
        let (mut trail, mut count) = (vec![event], 0);
        let name = |event: &usize| compiler.bank.events[*event].name.as_str();
        if stays_small(&compiler.bank, &mut trail, &mut count) {
            continue;
        }
        let problem = match trail.last() {
            _ if count > MAX_POSTS => place
                .get("actions")
                .error(format!("`{}` leads to more than {MAX_POSTS} posts", name(&event)))
                .help("post fewer events, or use a `repeat`"),
            Some(&last) if last == event => {
                let cycle = Vec::from_iter(trail.iter().map(name)).join(" → ");
                let problem =
                    place.get("actions").error(format!("events post each other in a cycle: {cycle}"));
                problem.help("remove one of the posts; to go round, use `repeat`")
            }
            // It only leads to a cycle, which is reported where it is.
            _ => continue,
        };
        compiler.resolver.report(problem);
    }
}

/// Follows the posts of the last event on the trail, and leaves the trail where it gives up.
pub(super) fn stays_small(bank: &Bank, trail: &mut Vec<usize>, count: &mut usize) -> bool {
    let actions = trail.last().map_or(&[][..], |&event| &bank.events[event].actions);
    for action in actions {
        let ActionKind::Post(posted) = action.kind else { continue };
        let Some(posted) = bank.events.index_of(posted) else { continue };
        let is_cycle = trail.contains(&posted);
        trail.push(posted);
        *count += 1;
        if is_cycle || *count > MAX_POSTS || !stays_small(bank, trail, count) {
            return false;
        }
        trail.pop();
    }
    true
}
