//! What the player reads and drives, apart from its own state.

use cuewire_dsp::Frame;
use cuewire_dsp::mix::{Gains, Mixer};
use cuewire_model::bank::{Bank, Event};
use cuewire_model::notice::{Happened, Notice};

use super::{Banks, Play, PlayheadReading, PlayheadWriter};
use crate::space::Panner;
use crate::store::{Place, PlayIndex};

/// Lent to the player for a cell.
pub struct Outlets<'a> {
    /// What plays are made from.
    pub banks: &'a Banks,
    /// With none, the player does all the same but makes no sound.
    pub mixer: Option<&'a mut Mixer>,
    /// For the engine's layout.
    pub panner: &'a Panner,
    /// Where playheads go, if anything reads them.
    pub playheads: Option<&'a mut PlayheadWriter>,
    /// Where notices go.
    pub notices: &'a mut dyn FnMut(Notice),
    /// Working space.
    pub gains: Gains,
}

impl<'a> Outlets<'a> {
    #[inline]
    pub(crate) fn bank(&self, slot: u8) -> &'a Bank {
        self.banks.get(slot)
    }

    /// The event of a play that has begun.
    #[inline]
    pub(crate) fn event(&self, play: &Play) -> &'a Event {
        &self.bank(play.source.bank).events[play.source.event.place() as usize]
    }

    pub(crate) fn publish(&mut self, play: PlayIndex, reading: Option<&PlayheadReading>) {
        if let Some(playheads) = &mut self.playheads {
            playheads.publish(play, reading);
        }
    }

    pub(crate) fn tell(&mut self, play: &Play, frame: Frame, what: Happened) {
        (self.notices)(Notice::Play {
            frame,
            handle: play.post.handle,
            event: play.post.event,
            origin: play.post.origin,
            what,
        });
    }
}
