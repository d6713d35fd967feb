//! The session's cooldowns. Posts hold one another up only if they are for the same peers.

use std::collections::VecDeque;

use cuewire_dsp::SessionTime;
use cuewire_model::bank::Event;
use cuewire_model::rules::Cooldowns;
use cuewire_model::{EmitterId, Id};

use crate::wire::{Audience, WirePost};

/// The audience that was used least lately loses its cooldowns beyond this many.
const MAX_AUDIENCES: usize = 256;
/// For each audience.
const MAX_COOLDOWNS: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct SharedCooldowns(VecDeque<(Audience, Option<Id>, Cooldowns)>);

impl SharedCooldowns {
    /// Whether a post at `time` is far enough from the last. With `begins`, the next is measured from this one.
    pub fn allow(
        &mut self,
        event: &Event,
        post: &WirePost,
        audience: &Audience,
        [time, now]: [SessionTime; 2],
        begins: bool,
    ) -> bool {
        if event.limit.cooldown == 0.0 && event.emitter_limit.cooldown == 0.0 {
            return true;
        }
        let place = self.0.iter().position(|known| (&known.0, known.1) == (audience, post.scene));
        let new = || (audience.clone(), post.scene, Cooldowns::new(1e9, MAX_COOLDOWNS));
        let mut entry = place.and_then(|place| self.0.remove(place)).unwrap_or_else(new);
        let (emitter, posted) = (post.entity.map(EmitterId::entity), time.plus_seconds(-post.age()).0.into());
        let allowed = !entry.2.refuses(event, emitter, posted);
        if allowed && begins {
            entry.2.begin(event, emitter, post.id.as_handle(), posted, now.0.into());
        }
        self.0.truncate(MAX_AUDIENCES - 1);
        self.0.push_front(entry);
        allowed
    }

    pub fn forget(&mut self, entity: u32) {
        self.0.iter_mut().for_each(|entry| entry.2.forget(EmitterId::entity(entity)));
    }
}
