//! The game's open batches, and the commands that they hold back.
//!
//! A command waits for the batches that its thread had open when it was sent, or for all that were open if its
//! thread had none. Later batches never hold it, so batches that keep overlapping still go out.

use cuewire_model::command::{Command, Plays, Scope, Subject};
use cuewire_model::{EmitterId, Handle};
use rustc_hash::FxHashSet;

use crate::queue::Tagged;
use crate::thinning::ThinnedQueue;

/// Names an open batch. Later ones are greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BatchId(u64);

impl BatchId {
    /// The one to be opened after it.
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Thread(usize);

impl Thread {
    /// `std::thread::current` may allocate, and leaves a destructor that keeps a library from being unloaded.
    fn current() -> Self {
        thread_local!(static MARK: u8 = const { 0 });
        MARK.with(|mark| Self(std::ptr::from_ref(mark).addr()))
    }
}

/// The batches that a command waits for: those up to `newest`, of one thread or of all.
#[derive(Debug)]
struct Holders {
    thread: Option<Thread>,
    newest: BatchId,
}

/// Commands about one of these keep their order, whichever threads sent them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Topic {
    Play(Handle),
    Emitter(EmitterId),
    Value(Subject),
}

/// Nothing for a command that keeps its order against all others.
fn topics((tag, timed): &Tagged) -> Option<[Topic; 2]> {
    let topic = match timed.command {
        _ if tag.is_some() => return None,
        Command::Post(ref post) => {
            let play = Topic::Play(post.handle);
            return Some([play, post.emitter.map_or(play, Topic::Emitter)]);
        }
        Command::Emitter(emitter, _)
        | Command::DestroyEmitter(emitter)
        | Command::SetParameter { scope: Scope::Emitter(emitter), .. }
        | Command::SetSwitch { scope: Scope::Emitter(emitter), .. } => Topic::Emitter(emitter),
        Command::Stop { plays, .. } | Command::Pause(plays) | Command::Resume(plays) => match plays {
            Plays::Handle(handle) => Topic::Play(handle),
            _ => return None,
        },
        ref other => other.handle().map(Topic::Play).or_else(|| other.subject().map(Topic::Value))?,
    };
    Some([topic; 2])
}

#[derive(Debug)]
pub(crate) struct Batches {
    /// Oldest first.
    open: Vec<(BatchId, Thread)>,
    held: ThinnedQueue<Holders>,
    /// Of the commands that stay, while a batch is being closed.
    topics: FxHashSet<Topic>,
}

impl Batches {
    pub fn new(held_room: usize, most_edits: usize) -> Self {
        let held = ThinnedQueue::new(held_room, most_edits);
        Self { open: Vec::with_capacity(64), held, topics: FxHashSet::default() }
    }

    #[inline]
    pub fn any_open(&self) -> bool {
        !self.open.is_empty()
    }

    #[inline]
    pub fn held(&self) -> usize {
        self.held.len()
    }

    pub fn dropped(&self) -> u64 {
        self.held.dropped()
    }

    pub fn reserve(&mut self) {
        self.held.reserve();
    }

    pub fn open(&mut self, batch: BatchId) {
        self.open.push((batch, Thread::current()));
    }

    pub fn hold(&mut self, command: Tagged) {
        let current = Thread::current();
        let thread = self.open.iter().any(|open| open.1 == current).then_some(current);
        let newest = self.open.last().map(|open| open.0).unwrap_or_default();
        self.held.push(Holders { thread, newest }, command);
    }

    /// Hands over what no longer waits for a batch, or for an earlier command that does.
    pub fn close(&mut self, batch: BatchId, release: impl FnMut(Tagged)) {
        self.open.retain(|open| open.0 != batch);
        self.topics.clear();
        let (mut any_stays, mut all_stay) = (false, false);
        let stays = |holders: &Holders, command: &Tagged| {
            let is_held = self.open.iter().any(|&(batch, thread)| {
                batch <= holders.newest && holders.thread.is_none_or(|own| own == thread)
            });
            if !(is_held || any_stays) {
                return false;
            }
            any_stays = true;
            let Some(topics) = topics(command).filter(|_| !all_stay) else {
                all_stay = true;
                return true;
            };
            let stays = is_held || topics.iter().any(|topic| self.topics.contains(topic));
            if stays {
                self.topics.extend(topics);
            }
            stays
        };
        self.held.take_unless(stays, release);
    }
}
