//! What Cuewire's own tools need from an engine, and a game does not.

use crossbeam_channel::Receiver;
use cuewire_audio_core::Setup;
use cuewire_dsp::HostTime;
use cuewire_model::Id;

use super::Shared;
use crate::record::Recorder;
use crate::{Name, Notice};

/// It may change in any release.
#[derive(Clone, Copy)]
pub struct Internals<'a>(&'a Shared);

impl<'a> Internals<'a> {
    pub(super) fn new(shared: &'a Shared) -> Self {
        Self(shared)
    }

    /// What its host clock reads.
    pub fn now(self) -> HostTime {
        self.0.now()
    }

    /// Tells it the time. From the first call on, its host clock moves only by this.
    pub fn set_time(self, now: HostTime) {
        self.0.clock.set(now);
    }

    /// When the latest callback implies that the first frame was heard.
    pub fn first_frame_heard(self) -> Option<HostTime> {
        self.0.first_frame_heard()
    }

    /// Its rate, layout, capacities and first frame.
    pub fn setup(self) -> &'a Setup {
        &self.0.setup
    }

    /// Whether it has frames, as all but an inert engine do.
    pub fn has_audio(self) -> bool {
        self.0.status.is_some()
    }

    /// How many commands have been sent to the audio thread, and how many it has taken.
    pub fn commands_sent_and_taken(self) -> Option<(u64, u64)> {
        self.0.control().audio().sent_and_taken()
    }

    /// Sends what has been waiting for room, and takes in what the audio thread has said.
    pub fn catch_up(self) {
        self.0.control().catch_up();
    }

    /// A copy of every later notice.
    pub fn listen(self) -> Receiver<Notice> {
        self.0.control().inbox().listen()
    }

    /// The name of an event; empty if no bank of this engine has had it.
    pub fn event_name(self, event: Id) -> Name {
        self.0.control().inbox().event_name(event)
    }

    /// The corners that a play was last found to bend round, from the listener on, in the engine's coordinates.
    #[cfg(feature = "geometry")]
    pub fn corners(self, play: crate::Play) -> Vec<[f32; 3]> {
        self.0.geometry.corners(play.0).into_iter().map(Into::into).collect()
    }

    /// One round of what a live engine does on its own thread.
    pub fn do_upkeep(self) {
        self.0.do_upkeep();
    }

    /// For a render, which can be made again: an earlier recording comes back unless this one is finished well.
    pub fn keep_recording_only_if_finished(self) {
        self.0.recorder.iter().for_each(Recorder::keep_only_if_finished);
    }
}
