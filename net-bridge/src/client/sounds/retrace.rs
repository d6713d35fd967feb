//! Moving a play to where the server's history puts it.

use cuewire_dsp::SessionTime;
use cuewire_model::bank::Sync;
use cuewire_model::command::{Command, Scope};
use cuewire_model::history::Changed;

use super::table::Sound;
use crate::client::context::Context;
use crate::wire::Past;

/// A glide that ended this many seconds before a history was sent has been in an earlier one.
const SETTLED: f64 = 6.0;

pub(super) struct Retrace {
    /// The time as of which it holds.
    at: SessionTime,
    past: Box<Past>,
    /// When it is done a second time.
    again: Option<SessionTime>,
}

impl Retrace {
    pub fn new(at: SessionTime, past: Box<Past>) -> Self {
        Self { at, past, again: None }
    }

    /// Does it if it is due, and says whether it has more to do.
    pub fn advance(&mut self, cx: &mut Context, sound: &Sound) -> bool {
        // A clock that has slept is behind, and would lose the changes that it has yet to reach.
        if !cx.now.in_time || cx.now.heard() < self.again.unwrap_or(self.at) {
            return true;
        }
        let (traits, changes, age) =
            (cx.bank.traits(sound.event), self.past.history.changes(), self.past.age_at(self.at));
        let scopes =
            [Some(Scope::Play(sound.handle)), sound.emitter.map(Scope::Emitter), Some(Scope::Global)];
        // A change that it lacks will bring another history after it.
        let is_stale = cx.is_ahead_of(self.at, |scope, group| {
            scopes.contains(&Some(scope)) && traits.inputs().switches.contains(&group)
        });
        let due = cx.now.heard().plus_seconds(cx.now.period);
        let lacks_stop = sound.stopped.is_some_and(|time| self.at < time && time <= due);
        if traits.sync() == Sync::Free || is_stale || lacks_stop {
            return false;
        }
        cx.recall(sound.handle, changes, self.past.score.as_deref());
        cx.command(Command::Retrace { handle: sound.handle, age, at: self.at });
        // A glide runs here from when word of it came, and takes the play off its course until it is over.
        let glides = changes.iter().filter_map(|change| match change.what {
            Changed::Glide { seconds, .. } if seconds > 0.0 => Some((change.age, f64::from(seconds))),
            _ => None,
        });
        let longest =
            glides.filter(|(since, seconds)| since + seconds + SETTLED > age).map(|it| it.1).reduce(f64::max);
        self.again = longest
            .filter(|_| self.again.is_none())
            .map(|seconds| cx.now.heard().plus_seconds(seconds + 0.05));
        self.again.is_some()
    }
}
