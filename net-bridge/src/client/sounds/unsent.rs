//! The game's changes to loops, which go to the server in batches.

use cuewire_dsp::HostTime;

use super::table::Table;
use crate::client::context::Context;
use crate::wire::{Adjustment, SoundId, Timing, Up};

/// Seconds between batches.
const INTERVAL: f64 = 1.0 / 30.0;

struct Change {
    id: SoundId,
    adjustment: Adjustment,
    /// It has not been made here, since the server is to give it its moment.
    defers: bool,
}

#[derive(Default)]
pub(super) struct UnsentChanges {
    waiting: Vec<Change>,
    next_batch: Option<HostTime>,
}

impl UnsentChanges {
    /// It takes the place of an earlier change to the same thing.
    pub fn add(&mut self, id: SoundId, adjustment: Adjustment, defers: bool) {
        // A fade sets out from the level before it, which must not be lost.
        let is_fade = matches!(adjustment, Adjustment::Volume(_, fade) if fade > 0.0);
        let is_spent = |earlier: Adjustment| {
            earlier.subject() == adjustment.subject()
                && !(is_fade && matches!(earlier, Adjustment::Volume(_, 0.0)))
        };
        self.waiting.retain(|earlier| earlier.id != id || !is_spent(earlier.adjustment));
        self.waiting.push(Change { id, adjustment, defers });
    }

    pub fn forget(&mut self, id: SoundId) {
        self.waiting.retain(|change| change.id != id);
    }

    /// If their batch is due, or `anyway`.
    pub fn send(&mut self, cx: &mut Context, table: &Table, anyway: bool) {
        if self.waiting.is_empty() || Some(cx.now.host) < self.next_batch && !anyway {
            return;
        }
        if !cx.connected {
            return self.apply_here(cx, table);
        }
        self.next_batch = Some(cx.now.host.plus_seconds(INTERVAL));
        for Change { id, adjustment, defers } in self.waiting.drain(..) {
            let id = cx.on_wire(id);
            cx.say(if defers {
                Up::AdjustAt(id, adjustment, Timing::SOON)
            } else {
                Up::Adjust(id, adjustment)
            });
        }
    }

    /// For when there is no server to give them a moment.
    pub fn apply_here(&mut self, cx: &mut Context, table: &Table) {
        for Change { id, adjustment, .. } in self.waiting.drain(..).filter(|change| change.defers) {
            table.get(id).inspect(|sound| cx.command(adjustment.command(sound.handle)));
        }
    }
}
