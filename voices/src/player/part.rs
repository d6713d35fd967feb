//! A running container or clip.

use cuewire_dsp::mix::{Slot, Tone};
use cuewire_dsp::{LoopRegion, Speakers};
use cuewire_model::bank::NodeIndex;
use serde::{Deserialize, Serialize};

use super::fade::Fade;
use super::playhead::{Fine, Playhead};
use super::tuning::Tuning;

/// A part announces its end to its parent `lead` frames early, so that a sequence can start its next step in
/// time. It is removed once it has really ended and has no children left.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(C)]
pub(super) struct Part {
    pub role: Role,
    /// A clip's position; a container's timer, in frames since its start.
    pub playhead: Playhead,
    pub tuning: Tuning,
    /// It has nothing to do before this time.
    pub due: i64,
    pub parent: Option<u32>,
    /// None for the root, which runs the event's actions.
    pub node: Option<NodeIndex>,
    /// Its place among its parent's layers.
    pub place: u8,
    /// Keys its draws and its children's.
    pub key: u64,
    pub start: Fine,
    /// The latest end that it or its children have announced.
    pub end: Fine,
    pub fade: Fade,
    /// It is cut off at this time, when its fade out is over.
    pub deadline: i64,
    pub lead: u32,
    pub children: u32,
    /// Children that have not announced their end.
    pub open: u32,
    /// It may yet start children; of a clip, it has not ended.
    pub goes_on: bool,
    pub announced: bool,
    /// Its play has been stopped, and it or a repeat under it lets its shots end.
    pub rings_out: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Role {
    /// The root, with the place of the next action.
    Script(u8),
    Clip(Clip),
    /// Starts all its children at once.
    Group,
    Chain(Chain),
    Repeat(Repeat),
    Switch(Switch),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Clip {
    /// Absent also when the mixer had no slot, or there is no mixer.
    #[serde(skip)]
    pub slot: Option<Slot>,
    pub voiced: bool,
    /// It plays its post's live source.
    pub is_live: bool,
    pub speakers: Speakers,
    /// As the mixer last heard it.
    pub tone: Tone,
    /// Clip frames per output frame, before any pitch.
    pub natural_speed: f64,
    /// The part's `due` holds for any step up to this.
    pub step_ceiling: u64,
    /// A place in the bank's clips.
    pub index: u32,
    pub frames: u64,
    pub looping: Option<LoopRegion>,
    /// Markers and loop ends before this frame have been reported.
    pub reported: i64,
    /// The ramp of a start in mid-clip.
    pub entry: Fade,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Chain {
    pub steps: u64,
    pub step_start: Fine,
    pub round_start: Fine,
    /// The timer's reading at the next step, and the frames by which that overlaps the last.
    pub next: Option<(Fine, u32)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Repeat {
    pub starts: u64,
    /// The rate at which the timer runs in real time.
    pub nominal_hz: f64,
    pub period: Fine,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Switch {
    pub child: Option<NodeIndex>,
    pub restarts: u64,
    /// The timer's reading at the grid line that a change waits for.
    pub change: Option<Fine>,
    /// The next change takes no fade and waits for no line.
    pub at_once: bool,
}
