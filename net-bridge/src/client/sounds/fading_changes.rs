//! Changes to this machine's fading loops. A stopped loop is not announced again, so a server that has missed them
//! is told when its snapshot brings the loop.

use cuewire_dsp::SessionTime;

use super::table::Sound;
use super::{PARTING_FADE, Sounds};
use crate::client::context::Context;
use crate::wire::{Adjustment, SoundId, Start, Timing, Up};

#[derive(Clone, Copy)]
pub(super) enum FadingChange {
    Adjust(Adjustment),
    /// A further stop, whose fade ends then.
    End(SessionTime),
}

impl FadingChange {
    fn replaces(self, earlier: Self) -> bool {
        match (self, earlier) {
            (Self::Adjust(this), Self::Adjust(earlier)) => this.subject() == earlier.subject(),
            (Self::End(_), Self::End(_)) => true,
            _ => false,
        }
    }
}

/// Each with its loop as it was before it.
#[derive(Default)]
pub(super) struct FadingChanges(Vec<(Sound, FadingChange)>);

impl Sounds {
    pub(super) fn note_fading_change(&mut self, cx: &Context, id: SoundId, change: FadingChange) {
        let is_kept = |it: &Sound| it.is_fading(cx.now.session) && self.table.id_of(it.handle).is_some();
        if let Some(&sound) = self.table.get(id).filter(|it| is_kept(it) && it.owner == cx.me()) {
            let changes = &mut self.fading_changes.0;
            changes.retain(|(it, earlier)| {
                is_kept(it) && !(it.handle == sound.handle && change.replaces(*earlier))
            });
            changes.push((sound, change));
        }
    }

    pub(super) fn repeat_fading_changes(&self, cx: &mut Context, start: &mut Start) {
        let (name, now) = ((start.post.event, cx.seed_of(&start.post)), cx.now.session);
        for (_, change) in self.fading_changes.0.iter().filter(|(it, _)| (it.event, it.seed) == name) {
            match *change {
                FadingChange::Adjust(adjustment) => {
                    let known = start.post.clone();
                    adjustment.apply_to(&mut start.post);
                    if start.post != known {
                        cx.say(Up::Adjust(start.post.id, adjustment));
                    }
                }
                FadingChange::End(time) => {
                    let fade = PARTING_FADE.max(time.seconds_since(now) as f32);
                    cx.say(Up::Stop(start.post.id, fade, Timing::Now(now)));
                }
            }
        }
    }
}
