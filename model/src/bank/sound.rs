//! Clips, and the settings of any sound.

use std::sync::Arc;

use cuewire_dsp::{Ambisonics, Cents, Decibels, LoopRegion, Pcm, Speakers};
use serde::{Deserialize, Serialize};

use super::{Curve, NodeKind};
use crate::Id;

/// A place in [`Bank::nodes`](super::Bank::nodes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NodeIndex(pub u32);

/// A place in [`Bank::clips`](super::Bank::clips).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ClipIndex(pub u32);

/// A sound file with its loop and markers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clip {
    /// The file as the bank names it.
    pub name: String,
    /// Absent in a bank opened without audio, whose clips end as they start.
    #[serde(skip)]
    pub pcm: Option<Arc<Pcm>>,
    /// Used only when the clip loops; the whole clip if absent. It lies inside the clip.
    pub loop_region: Option<LoopRegion>,
    /// In order of frame.
    pub markers: Vec<Marker>,
    /// The bank says that its channels are an AmbiX field.
    pub is_ambisonic: bool,
}

impl Clip {
    /// What its channels are, given what its file says.
    pub fn speakers(&self, labelled: Speakers) -> Speakers {
        let is_relabelled = self.is_ambisonic && labelled.ambisonics().is_none();
        is_relabelled
            .then(|| Speakers::field(Ambisonics::AmbiX, labelled.count()))
            .flatten()
            .unwrap_or(labelled)
    }

    /// Whether its samples are read as it plays.
    pub fn is_streamed(&self) -> bool {
        self.pcm.as_ref().is_some_and(|pcm| matches!(pcm.samples, cuewire_dsp::Samples::External(_)))
    }

    /// The name by which a bank plays a post's live source.
    pub const LIVE: &str = "@live";
}

/// A named frame of a clip, reported when a play passes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Marker {
    /// Its name.
    pub name: String,
    /// The id of its name.
    pub id: Id,
    /// Its frame in the clip.
    pub frame: u64,
}

/// A clip or a container. Several parents may share one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    /// The id of the sound's name, under which a poster keeps its place in a shuffle or sequence.
    pub id: Id,
    /// What it plays.
    pub kind: NodeKind,
    /// How it and its children sound.
    pub settings: Settings,
}

/// Settings that add up from an event down to its clips.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// Added to the level.
    pub volume: Decibels,
    /// Added to the pitch.
    pub pitch: Cents,
    /// The level is drawn evenly within plus or minus this.
    pub vary_volume: Decibels,
    /// The pitch is drawn evenly within plus or minus this.
    pub vary_pitch: Cents,
    /// Clips start this many seconds in.
    pub offset: f64,
    /// Up to this many seconds more are drawn evenly.
    pub vary_offset: f64,
    /// It starts this many seconds late.
    pub start_delay: f64,
    /// Up to this many seconds more are drawn evenly.
    pub vary_start_delay: f64,
    /// The odds that it plays at all, if it may not.
    pub chance: Option<f32>,
    /// It sounds from a drawn direction, between these many metres away.
    pub scatter: Option<[f32; 2]>,
    /// The lowest cutoff on the way down wins.
    pub low_pass_hz: Option<f32>,
    /// The highest cutoff on the way down wins.
    pub high_pass_hz: Option<f32>,
    /// A continuous sequence starts again; a repeat is unchanged; the rest pass it down to their clips.
    pub looping: bool,
    /// Plays in 2D although the event has a range.
    pub flat: bool,
    /// Played when the play is stopped while this sound is running.
    pub release: Option<NodeIndex>,
    /// Fixed sends, by bus. One clip feeds at most [`MAX_SENDS`] buses through these and curves.
    pub sends: Vec<(Id, Decibels)>,
    /// Settings driven by parameters.
    pub curves: Vec<Curve>,
}

/// How many buses an event's sends may feed.
pub const MAX_SENDS: usize = 2;
