//! The running plays that need attention, and when.

use cuewire_dsp::Frame;
use cuewire_model::clone_in_place;
use serde::{Deserialize, Serialize};

use crate::store::{Heap, PlayIndex, Set};

/// A steady play is in none of them, and costs nothing.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Queues {
    steps: Heap<PlayIndex>,
    /// Plays whose voices must be decided before time moves on.
    pub unsettled: Set<PlayIndex>,
    /// Plays to be refreshed at the next grid point.
    pub restless: Set<PlayIndex>,
}

clone_in_place!(Queues { steps, unsettled, restless });

impl Queues {
    pub fn reserve(&mut self, plays: usize) {
        self.steps.reserve(plays);
        self.unsettled.reserve(plays);
        self.restless.reserve(plays);
    }

    /// Sets when a play next has something to do. `sequence` orders the plays of one frame.
    pub fn wake(&mut self, play: PlayIndex, frame: Frame, sequence: u64) {
        match frame {
            Frame::NEVER => self.steps.remove(play),
            frame => self.steps.set(play, (frame.0, sequence)),
        }
    }

    /// The play that has something to do first, and when.
    #[inline]
    pub fn first_step(&self) -> Option<(Frame, PlayIndex)> {
        self.steps.first().map(|((frame, _), play)| (Frame(frame), play))
    }

    pub fn is_due(&self, play: PlayIndex, now: Frame) -> bool {
        self.steps.due(play).is_some_and(|(frame, _)| frame <= now.0)
    }

    pub fn forget(&mut self, play: PlayIndex) {
        self.steps.remove(play);
        self.unsettled.remove(play);
        self.restless.remove(play);
    }
}
