//! Sounds: containers, and the settings that any sound or event may have.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Amount, Hertz, Level, Metres, Pitch, Positive, Rate, Scope, Seconds, Share};
use crate::audio::Storage;

/// The name of a sound, the path of a file, "@silence", or a sound written in place. In a list, a file's name may have `*`.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(in crate::bank) enum Child {
    Named(String),
    Inline(Box<Sound>),
}

/// A container, or one file with settings.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct Sound {
    #[serde(flatten)]
    pub container: Container,
    #[serde(flatten)]
    pub settings: Settings,
}

#[derive(Deserialize, JsonSchema)]
pub(in crate::bank) struct Container {
    /// Plays one sound or file.
    pub play: Option<Child>,
    /// Plays one of these, drawn each time.
    #[schemars(length(min = 1, max = 256))]
    pub random: Option<Vec<Child>>,
    /// Plays one of these: all once per round, and never one twice in a row.
    #[schemars(length(min = 1, max = 256))]
    pub shuffle: Option<Vec<Child>>,
    /// Plays these in order: the next on each post, or all in turn if it is continuous.
    #[schemars(length(min = 1, max = 256))]
    pub sequence: Option<Vec<Child>>,
    /// Starts all of these on the same frame.
    #[schemars(length(min = 1, max = 256))]
    pub layers: Option<Vec<Child>>,
    /// Starts this again and again, with overlapping tails.
    pub repeat: Option<Child>,
    /// Crossfades these layers by a parameter.
    #[schemars(length(min = 1, max = 256))]
    pub blend: Option<Vec<BlendLayer>>,
    /// Plays the child for the value of what `by` names.
    pub switch: Option<BTreeMap<String, Child>>,

    /// For `random`: the odds of each child. Default even.
    pub weights: Option<Vec<Positive>>,
    /// For `random`: how many of the last picks cannot come again. Default 0.
    pub avoid_repeat: Option<u8>,
    /// Whether each emitter has its own place in a shuffle or sequence. Default "emitter".
    pub scope: Option<Scope>,
    /// For `sequence`. Default "forward".
    pub order: Option<Order>,
    /// For `sequence`: one post plays every step, with no gap. A list of segments does so unless this is false.
    pub continuous: Option<bool>,
    /// For a continuous sequence: seconds of silence between steps.
    pub delay: Option<Seconds>,
    /// For a continuous sequence: seconds by which steps overlap.
    pub crossfade: Option<Seconds>,
    /// For `repeat`: starts a second.
    pub rate_hz: Option<Rate>,
    /// For `repeat`, in place of `rate_hz`: the least and the most seconds between starts.
    pub interval: Option<[Seconds; 2]>,
    /// For `repeat`: how many starts. Default endless.
    #[schemars(range(min = 1))]
    pub count: Option<u32>,
    /// For `repeat`: a stop with no fade lets what has started play out. Default true.
    pub ring_out: Option<bool>,
    /// For `blend`: a parameter, or "distance". For `switch`: a switch, a state group, a parameter with `ranges`,
    /// or "room". For `music`: a switch or a state group.
    pub by: Option<String>,
    /// For a `switch` by a parameter: the lowest and the highest value of each case.
    pub ranges: Option<BTreeMap<String, [Amount; 2]>>,
    /// For `blend`: each layer's speed is the parameter over its `at`, as in an engine.
    pub follow_pitch: Option<bool>,
    /// For `switch`: the child for any other value. Default silence.
    pub default: Option<Child>,
    /// For `switch`: what a running play does when the value changes. Default "next_post".
    pub on_change: Option<OnChange>,
    /// For `switch`: seconds that a change takes. Default 0.1.
    pub fade: Option<Seconds>,
    /// For `switch`: a change waits for the next "beat", "bar" or multiple of this many beats.
    pub quantize: Option<Quantize>,

    /// With `bars`, makes it a segment of music. Beats a minute.
    #[schemars(range(min = 1, max = 1000))]
    pub tempo: Option<f64>,
    /// From a segment's downbeat to its exit. What follows in its files is a tail.
    #[schemars(range(min = 0.001, max = 100_000))]
    pub bars: Option<f64>,
    /// A segment's metre. Default 4.
    #[schemars(range(min = 1, max = 1000))]
    pub beats_per_bar: Option<u32>,
    /// The length of a segment's pick-up, before its first downbeat. Default 0.
    #[schemars(range(min = 0, max = 1000))]
    pub entry_beats: Option<f64>,
}

/// A sound, with the value at which it is heard alone.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct BlendLayer {
    /// The value of the parameter at which this layer is heard alone.
    pub at: Amount,
    #[serde(flatten)]
    pub sound: Sound,
}

#[derive(Deserialize, JsonSchema)]
pub(in crate::bank) struct Settings {
    /// Added to the level.
    pub volume_db: Option<Level>,
    /// Added to the pitch; 1,200 make an octave.
    pub pitch_cents: Option<Pitch>,
    /// The level is drawn within plus or minus this.
    #[schemars(range(min = 0, max = 48))]
    pub vary_db: Option<f32>,
    /// The pitch is drawn within plus or minus this.
    #[schemars(range(min = 0, max = 4800))]
    pub vary_cents: Option<f32>,
    /// Clips start this many seconds in.
    pub offset: Option<Seconds>,
    /// Up to this many seconds more are drawn.
    pub vary_offset: Option<Seconds>,
    /// It starts this many seconds late.
    pub start_delay: Option<Seconds>,
    /// Up to this many seconds more are drawn.
    pub vary_start_delay: Option<Seconds>,
    /// The odds that it plays at all. Default 1.
    pub chance: Option<Share>,
    /// It sounds from a drawn direction, between these many metres from its emitter, or else from the listener.
    pub scatter: Option<[Metres; 2]>,
    /// Cuts what is above this.
    pub low_pass_hz: Option<Hertz>,
    /// Cuts what is below this.
    pub high_pass_hz: Option<Hertz>,
    /// Plays until it is stopped.
    #[serde(default, rename = "loop")]
    pub looping: bool,
    /// Reads its files as they play, instead of holding them in memory.
    #[serde(default)]
    pub stream: bool,
    /// "compressed" keeps its files in memory as they are, and decodes them as they play.
    pub memory: Option<Memory>,
    /// Plays in 2D although the event has a range.
    #[serde(default)]
    pub flat: bool,
    /// Played when this is stopped.
    pub release: Option<Child>,
    /// Copies to other buses, with the level of each.
    #[serde(default)]
    pub sends_db: BTreeMap<String, Level>,
    /// Settings that follow parameters.
    #[serde(default)]
    #[schemars(length(max = 16))]
    pub curves: Vec<Curve>,
}

/// Pairs of an input and an output, in rising order of input.
#[derive(Deserialize, JsonSchema)]
pub(in crate::bank) struct Points(#[schemars(length(min = 1, max = 256))] pub Vec<[Amount; 2]>);

/// Settings as functions of one parameter.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct Curve {
    /// The parameter, or "distance".
    pub by: String,
    /// How its cutoffs move between points. Default "linear".
    pub scale: Option<Scale>,
    /// Added to the level.
    pub volume_db: Option<Points>,
    /// Added to the pitch.
    pub pitch_cents: Option<Points>,
    /// The low-pass cutoff.
    pub low_pass_hz: Option<Points>,
    /// The high-pass cutoff.
    pub high_pass_hz: Option<Points>,
    /// The starts a second of a `repeat`.
    pub rate_hz: Option<Points>,
    /// The level sent to each of these buses.
    #[serde(default)]
    pub sends_db: BTreeMap<String, Points>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::bank) enum Scale {
    /// By equal numbers of hertz.
    Linear,
    /// By equal ratios, as the ear hears them.
    Octaves,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::bank) enum Order {
    /// First to last.
    Forward,
    /// Last to first.
    Reverse,
    /// There and back, without repeating the ends.
    PingPong,
    /// Shuffled in each round; or drawn, if there are `weights` or `avoid_repeat`.
    Random,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::bank) enum OnChange {
    /// It plays on.
    NextPost,
    /// The new child fades in at the age of the old one.
    Crossfade,
    /// The old child fades out, and the new one starts from its top.
    Restart,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(in crate::bank) enum Quantize {
    Line(GridLine),
    Beats(Positive),
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::bank) enum GridLine {
    Beat,
    Bar,
}

impl Settings {
    /// What it asks for the files under it, if anything.
    pub fn storage(&self) -> Option<Storage> {
        self.memory.map(|Memory::Compressed| Storage::Compressed).or(self.stream.then_some(Storage::Streamed))
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(in crate::bank) enum Memory {
    /// Encoded, as in its file.
    Compressed,
}
