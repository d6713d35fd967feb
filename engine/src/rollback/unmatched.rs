//! Posts that a rollback has taken out, for as long as a post in a nearby tick may turn out to repeat them.

use cuewire_model::Handle;
use cuewire_model::bank::{Bank, Event, Prediction};
use cuewire_model::command::{Command, Post};
use cuewire_model::rollback::{Edit, EntryId};
use cuewire_model::session::Key;

use super::entries::{Entry, Status};

pub(super) struct PredictedPost {
    post: Post,
    entry: Entry,
    /// The start of its tick.
    start: EntryId,
    /// Commands for it that were not given again. They stay in the log for as long as it does.
    commands: Vec<EntryId>,
    is_disowned: bool,
}

impl PredictedPost {
    pub fn handle(&self) -> Handle {
        self.post.handle
    }
}

pub(super) struct Unmatched {
    posts: Vec<PredictedPost>,
    /// In ticks.
    tolerance: u64,
    /// For the next correction.
    edits: Vec<Edit>,
}

fn retract(id: EntryId) -> Edit {
    Edit::Retract { id, play: None }
}

impl Unmatched {
    pub fn new() -> Self {
        Self { posts: Vec::new(), tolerance: 2, edits: Vec::new() }
    }

    pub fn set_tolerance(&mut self, ticks: u64) {
        self.tolerance = ticks;
    }

    /// Takes an entry that was undone, if it is a post.
    pub fn add(&mut self, entry: &Entry, start: EntryId) {
        self.posts.extend(entry.post().map(|post| PredictedPost {
            post: post.clone(),
            entry: entry.clone(),
            start,
            commands: Vec::new(),
            is_disowned: false,
        }));
    }

    /// The start of the oldest tick that has one.
    pub fn oldest(&self) -> Option<EntryId> {
        self.posts.iter().map(|earlier| earlier.start).min()
    }

    /// Takes out the one nearest in time that this post can stand for.
    pub fn find(&mut self, post: &Post, key: Option<Key>, tick: u64) -> Option<PredictedPost> {
        let within_tick = |key: Option<Key>| key.map(|key| (key.emitter, key.ordinal));
        let distance = |PredictedPost { post: old, entry, .. }: &PredictedPost| {
            let is_alike = (old.event, old.emitter, within_tick(entry.key))
                == (post.event, post.emitter, within_tick(key));
            let ticks = if key.is_some() && key == entry.key { 0 } else { entry.tick.abs_diff(tick) };
            (is_alike && ticks <= self.tolerance).then_some((ticks, old.position != post.position))
        };
        let posts = self.posts.iter().enumerate();
        let (_, nearest) = posts.filter_map(|(place, earlier)| Some((distance(earlier)?, place))).min()?;
        Some(self.posts.remove(nearest))
    }

    /// Lets a post stand for an earlier one: either that plays on as it sounds, or this takes its place.
    pub fn repeat(&mut self, earlier: PredictedPost, entry: &mut Entry, event: &Event) {
        self.edits.extend(earlier.commands.into_iter().map(retract));
        let (Some(id), Some(new), old) = (earlier.entry.id, entry.post(), &earlier.post) else { return };
        let containers = |post: &Post| post.picks.clone().into_iter().map(|picked| picked.chooser);
        let is_close = old.has_options_of(new) && containers(old).eq(containers(new));
        // A one-shot that is a little wrong is better than one heard twice, but a loop would stay wrong.
        let plays_on = match self.tolerance == 0 || entry.is_held || earlier.entry.is_held {
            true => old == new && entry.is_held == earlier.entry.is_held,
            false => is_close || !event.endless,
        };
        entry.status = Status::Reposted;
        if plays_on {
            (entry.id, entry.timed) = (Some(id), earlier.entry.timed);
        } else {
            self.edits.push(retract(id));
        }
    }

    /// Takes a command that was not given again.
    pub fn take_back(&mut self, id: EntryId, command: &Command) {
        let play = command.handle();
        match self.posts.iter_mut().find(|earlier| Some(earlier.post.handle) == play) {
            Some(earlier) => earlier.commands.push(id),
            None => self.edits.push(retract(id)),
        }
    }

    /// Gives up on those that no post in `next_tick` or later could repeat, and calls `cancel` for each that is
    /// not to be heard. The others sound on as phantoms.
    pub fn expire(&mut self, next_tick: u64, bank: &Bank, mut cancel: impl FnMut(Handle)) {
        let Self { posts, tolerance, edits } = self;
        posts.retain_mut(|PredictedPost { post, entry, commands, is_disowned, .. }| {
            let may_return = *tolerance > 0 && entry.tick.saturating_add(*tolerance) >= next_tick;
            let is_cosmetic = |event: &Event| event.net.prediction == Prediction::Cosmetic && !event.endless;
            if may_return || bank.events.get(post.event).is_some_and(is_cosmetic) {
                edits.extend(entry.id.filter(|_| !std::mem::replace(is_disowned, true)).map(Edit::Disown));
            } else {
                edits.extend(commands.drain(..).map(retract));
                edits.extend(entry.id.map(|id| Edit::Retract { id, play: Some(post.handle) }));
                cancel(post.handle);
            }
            may_return
        });
    }

    /// The edits that all this has called for.
    pub fn edits(&mut self) -> impl ExactSizeIterator<Item = Edit> {
        self.edits.drain(..)
    }
}
