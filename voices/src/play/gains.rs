//! The gains between a play's loudest clip and its bus, as plain words that any thread can read.

use arrayvec::ArrayVec;
use cuewire_dsp::Decibels;
use cuewire_model::Id;

/// What sets a gain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named after its setting")]
pub enum PlayGain {
    /// By the id of its name.
    Sound(Id),
    /// By the id of the parameter; the default one for distance.
    Curve(Id),
    /// Likewise.
    Blend(Id),
    Event,
    Variation,
    Post,
    Fade,
    Distance,
    Cone,
    Occlusion,
    Obstruction,
    Geometry,
    Rooms,
    Panning,
    /// All that found no room in a list.
    Other,
}

impl PlayGain {
    fn all(id: Id) -> [Self; 15] {
        use PlayGain::*;
        let [sound, curve, blend] = [Sound(id), Curve(id), Blend(id)];
        [
            sound,
            curve,
            blend,
            Event,
            Variation,
            Post,
            Fade,
            Distance,
            Cone,
            Occlusion,
            Obstruction,
            Geometry,
            Rooms,
            Panning,
            Other,
        ]
    }
}

/// Those that change the level, in order from the clip.
#[derive(Clone, Debug, Default)]
pub struct GainList(pub ArrayVec<(PlayGain, Decibels), { Self::WORDS }>);

impl GainList {
    pub(super) const WORDS: usize = 12;
    /// Levels are kept in 24 bits, in steps of this part of a decibel.
    const STEPS: f32 = 4096.0;

    pub(crate) fn add(&mut self, what: PlayGain, level: Decibels) {
        let has_room = self.0.len() + 1 < Self::WORDS || self.0.iter().any(|entry| entry.0 == what);
        let what = if has_room { what } else { PlayGain::Other };
        match self.0.iter_mut().find(|entry| entry.0 == what) {
            Some(entry) => entry.1.0 += level.0,
            None if level.0.abs() >= 1.0 / Self::STEPS => self.0.push((what, level)),
            None => {}
        }
    }

    pub(super) fn words(&self) -> [u64; Self::WORDS] {
        let word = |&(what, level): &(PlayGain, Decibels)| {
            let id = if let PlayGain::Sound(id) | PlayGain::Curve(id) | PlayGain::Blend(id) = what {
                id
            } else {
                Id(0)
            };
            let kind = PlayGain::all(id).iter().position(|&other| other == what).unwrap_or(0) as u32;
            let steps = libm::roundf(level.0.clamp(-2000.0, 2000.0) * Self::STEPS) as i32;
            u64::from(id.0) << 32 | u64::from((steps << 8) as u32 | (kind + 1))
        };
        std::array::from_fn(|place| self.0.get(place).map_or(0, word))
    }

    pub(super) fn from_words(words: [u64; Self::WORDS]) -> Self {
        let entry = |word: u64| {
            let what =
                *PlayGain::all(Id((word >> 32) as u32)).get(usize::from(word as u8).checked_sub(1)?)?;
            Some((what, Decibels((word as i32 >> 8) as f32 / Self::STEPS)))
        };
        Self(words.into_iter().filter_map(entry).collect())
    }
}
