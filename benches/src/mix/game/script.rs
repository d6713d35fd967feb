//! What the game plays: 76 moving loops, 4 streams, and 300 shots a second that last about 0.3 s.

use crate::mix::scene::{MOVE_FRAMES, Position, RATE, Random, Voice, noise};

pub const EMITTERS: usize = 76;
pub const STREAMS: usize = 4;
/// Buses of sounds. Two more hold the reverbs.
pub const GROUPS: usize = 10;
/// The clips in each group's shuffle.
pub const VARIANTS: usize = 4;
pub const GAIN: f32 = 0.1;
pub const SEND_DB: f32 = -18.0;
pub const VARY_CENTS: f32 = 200.0;
const POSTS_PER_SECOND: usize = 300;
const SHOT_SECONDS: f32 = 0.31;
/// Most of a game's clips are at the two common rates.
const RATES: [u32; 7] = [44_100, 48_000, 44_100, 22_050, 48_000, 44_100, 96_000];

pub struct Clip {
    pub rate: u32,
    pub channels: usize,
    /// Interleaved.
    pub samples: Vec<f32>,
}

pub struct Script {
    /// Two for each group.
    pub loops: Vec<Clip>,
    /// By group, then variant; and then one more for each group, which every third group adds as a second layer.
    pub shots: Vec<Clip>,
    pub streams: Vec<Clip>,
    /// Each is in the group of its place, and has a loop.
    pub emitters: Vec<Voice>,
    dice: Random,
    frame: usize,
}

/// What the game does in one of its frames.
pub struct Turn {
    /// By emitter: its position and velocity.
    pub poses: Vec<[Position; 2]>,
    pub shots: Vec<Shot>,
}

/// Peers have no containers, so they are told what was drawn.
pub struct Shot {
    pub emitter: usize,
    pub variant: usize,
    pub pitch: f32,
}

impl Shot {
    /// Places among [`Script::shots`].
    pub fn clips(&self) -> impl Iterator<Item = usize> {
        let group = self.emitter % GROUPS;
        std::iter::once(group * VARIANTS + self.variant).chain(second_layer(group))
    }
}

pub fn second_layer(group: usize) -> Option<usize> {
    (group % 3 == 1).then_some(GROUPS * VARIANTS + group)
}

impl Script {
    pub fn new() -> Self {
        let mut dice = Random(4);
        let mut clips = |count: usize, seconds: f32, is_stream: bool| -> Vec<Clip> {
            let clip = |index: usize| {
                let rate = RATES[index % if is_stream { 2 } else { RATES.len() }];
                let channels = if is_stream || index % 5 == 4 { 2 } else { 1 };
                Clip { rate, channels, samples: noise(&mut dice, (seconds * rate as f32) as usize, channels) }
            };
            (0..count).map(clip).collect()
        };
        let (loops, streams) = (clips(2 * GROUPS, 3.0, false), clips(STREAMS, 20.0, true));
        let shots = clips(GROUPS * (VARIANTS + 1), SHOT_SECONDS, false);
        let emitter = |index: usize| Voice {
            clip: index % loops.len(),
            offset: dice.between(0.0, 60_000.0) as usize,
            gain: GAIN,
            pitch: dice.between(0.7, 1.6),
            pan: dice.between(-1.0, 1.0),
            distance: dice.between(3.0, 12.0),
        };
        Self { emitters: (0..EMITTERS).map(emitter).collect(), loops, shots, streams, dice, frame: 0 }
    }

    /// Moves on by [`MOVE_FRAMES`].
    pub fn next_turn(&mut self) -> Turn {
        let posts_by = |frame: usize| frame * POSTS_PER_SECOND / RATE as usize;
        let (seconds, before) = (self.frame as f32 / RATE as f32, posts_by(self.frame));
        self.frame += MOVE_FRAMES;
        let pose = |voice: &Voice| {
            let [here, later] = [seconds, seconds + 0.05].map(|time| voice.position(time));
            [here, std::array::from_fn(|axis| (later[axis] - here[axis]) / 0.05)]
        };
        let shot = |_| Shot {
            emitter: self.dice.between(0.0, EMITTERS as f32) as usize,
            variant: self.dice.between(0.0, VARIANTS as f32) as usize,
            pitch: (self.dice.between(-VARY_CENTS, VARY_CENTS) / 1200.0).exp2(),
        };
        Turn {
            shots: (before..posts_by(self.frame)).map(shot).collect(),
            poses: self.emitters.iter().map(pose).collect(),
        }
    }

    /// The mean number of voices on an emitter.
    pub fn voices_on(emitter: usize) -> f32 {
        let layers = 1 + second_layer(emitter % GROUPS).iter().len();
        1.0 + (POSTS_PER_SECOND * layers) as f32 * SHOT_SECONDS / EMITTERS as f32
    }
}
