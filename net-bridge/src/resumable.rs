//! The resumable one-shots that this machine has begun. They play on when it leaves, and are sent again if it returns.

use std::collections::VecDeque;

use cuewire_dsp::SessionTime;
use cuewire_model::{Handle, Id};

use crate::wire::{SoundId, WirePost};

const REMEMBERED: usize = 256;

#[derive(Default)]
pub(crate) struct Resumable(VecDeque<((SoundId, Id, SessionTime), Handle)>);

impl Resumable {
    /// Notes the play of a post, and gives another that it had here.
    pub fn replace(&mut self, post: &WirePost, handle: Handle) -> Option<Handle> {
        let key = (post.id, post.event, post.time);
        let earlier = self.0.iter().find(|known| known.0 == key).map(|known| known.1);
        self.0.truncate(REMEMBERED - 1);
        self.0.push_front((key, handle));
        earlier.filter(|&earlier| earlier != handle)
    }
}
