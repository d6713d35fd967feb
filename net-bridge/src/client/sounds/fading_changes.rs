//! Changes to this machine's fading loops. A stopped loop is not announced again, so a server that has missed them
//! is told when its snapshot brings the loop.

use super::Sounds;
use super::table::Sound;
use crate::client::context::Context;
use crate::wire::{Adjustment, SoundId, Start, Up};

#[derive(Default)]
pub(super) struct FadingChanges(Vec<(Sound, Adjustment)>);

impl Sounds {
    pub(super) fn note_fading_change(&mut self, cx: &Context, id: SoundId, adjustment: Adjustment) {
        let (table, now) = (&self.table, cx.now.session);
        let Some(&sound) = table.get(id).filter(|it| it.is_fading(now) && it.owner == cx.me()) else {
            return;
        };
        let fades = |it: &Sound| {
            table.id_of(it.handle).and_then(|id| table.get(id)).is_some_and(|it| it.is_fading(now))
        };
        let changes = &mut self.fading_changes.0;
        changes.retain(|(other, earlier)| {
            fades(other) && (other.handle != sound.handle || earlier.subject() != adjustment.subject())
        });
        changes.push((sound, adjustment));
    }

    pub(super) fn repeat_fading_changes(&self, cx: &mut Context, start: &mut Start) {
        let name = (start.post.event, cx.seed_of(&start.post));
        for &(_, adjustment) in self.fading_changes.0.iter().filter(|(it, _)| (it.event, it.seed) == name) {
            let known = start.post.clone();
            adjustment.apply_to(&mut start.post);
            if start.post != known {
                cx.say(Up::Adjust(start.post.id, adjustment));
            }
        }
    }
}
