//! How plays end in a resimulation, so that the game's notices tell the true story.

use cuewire_dsp::Frame;
use cuewire_model::Handle;
use cuewire_model::command::Post;
use cuewire_model::notice::{Happened, Notice, Reason};
use cuewire_voices::player::Player;
use rustc_hash::FxHashMap;

pub(super) struct Endings {
    /// The notice that ends each play, and whether the game has had none about it.
    notices: FxHashMap<Handle, (Notice, bool)>,
    capacity: usize,
}

/// The notice of a post that was taken back before any player saw it.
pub(super) fn never_began(post: &Post, frame: Frame) -> Notice {
    let Post { handle, event, origin, .. } = *post;
    Notice::Play { frame, handle, event, origin, what: Happened::Refused(Reason::RolledBack) }
}

fn with(mut notice: Notice, now: Frame, happened: Happened) -> Notice {
    if let Notice::Play { frame, what, .. } = &mut notice {
        (*frame, *what) = (now, happened);
    }
    notice
}

impl Endings {
    pub fn new(capacity: usize) -> Self {
        Self { notices: FxHashMap::with_capacity_and_hasher(capacity, Default::default()), capacity }
    }

    /// Follows a post that has been put in the past, where it may be over before the live player learns of it.
    pub fn expect(&mut self, post: &Post) {
        if self.notices.len() < self.capacity {
            self.notices.insert(post.handle, (never_began(post, Frame(0)), true));
        }
    }

    /// Takes a trailing player's notice.
    pub fn hear(&mut self, notice: Notice, live: &Player) {
        let Notice::Play { handle, what: Happened::Finished(_) | Happened::Refused(_), .. } = notice else {
            return;
        };
        if let Some(known) = self.notices.get_mut(&handle) {
            known.0 = notice;
        } else if live.has(handle) && self.notices.len() < self.capacity {
            self.notices.insert(handle, (notice, false));
        }
    }

    /// Gives the true reason to a notice that says that a play was rolled back, if it did happen and has ended.
    pub fn explain(&self, notice: Notice) -> Notice {
        let Notice::Play { frame, handle, what, .. } = notice else { return notice };
        let Some(&(Notice::Play { what: truth, .. }, _)) = self.notices.get(&handle) else { return notice };
        let what = match (what, truth) {
            (Happened::Finished(Some(Reason::RolledBack)), Happened::Refused(why)) => {
                Happened::Finished(Some(why))
            }
            (Happened::Finished(Some(Reason::RolledBack)), _)
            | (Happened::Refused(Reason::RolledBack), Happened::Refused(_)) => truth,
            _ => what,
        };
        with(notice, frame, what)
    }

    /// Reports the new posts that were over before the live player took the result over, and starts afresh.
    pub fn report(&mut self, live: &Player, tell: &mut dyn FnMut(Notice)) {
        for (handle, (notice, is_new)) in self.notices.drain() {
            let Notice::Play { what, .. } = notice else { continue };
            if is_new && !live.has(handle) {
                if matches!(what, Happened::Finished(_)) {
                    tell(with(notice, live.cell(), Happened::Started));
                }
                tell(with(notice, live.cell(), what));
            }
        }
    }
}
