//! Speaker labels, for clips and for outputs.

use serde::{Deserialize, Serialize};

/// The most speakers in a clip or an output.
pub const MAX_CHANNELS: usize = 8;
/// The most channels in a clip, which an ambisonic one has.
pub const MAX_CLIP_CHANNELS: usize = 16;

/// How the channels of a sound field are ordered and scaled. The value is a bit that no WAV channel mask has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Ambisonics {
    /// ACN and SN3D.
    AmbiX = 1 << 30,
    /// Furse and Malham's, as in `.amb` files.
    FuMa = 1 << 29,
}

const FIELD_BITS: u32 = Ambisonics::AmbiX as u32 | Ambisonics::FuMa as u32;

/// A channel's label. The value is its bit in a WAV channel mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Speaker {
    /// Front left.
    Left = 0x1,
    /// Front right.
    Right = 0x2,
    /// Front centre, and the one channel of a mono clip.
    Centre = 0x4,
    /// Low-frequency effects.
    Lfe = 0x8,
    /// Behind, to the left.
    BackLeft = 0x10,
    /// Behind, to the right.
    BackRight = 0x20,
    /// Straight behind.
    BackCentre = 0x100,
    /// Beside, to the left.
    SideLeft = 0x200,
    /// Beside, to the right.
    SideRight = 0x400,
}

impl Speaker {
    /// Every label, in channel order.
    pub const ALL: [Self; 9] = [
        Self::Left,
        Self::Right,
        Self::Centre,
        Self::Lfe,
        Self::BackLeft,
        Self::BackRight,
        Self::BackCentre,
        Self::SideLeft,
        Self::SideRight,
    ];
}

/// A set of labels, as a WAV channel mask. Channels are always stored in the order of their bits.
///
/// With a bit of [`Ambisonics`] the other bits only count the channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Speakers(pub u32);

impl Speakers {
    /// One centre channel.
    pub const MONO: Self = Self(0x4);
    /// Left and right.
    pub const STEREO: Self = Self(0x3);

    /// The customary labels for an unlabelled file of 1 to 8 channels.
    pub fn for_count(channels: usize) -> Option<Self> {
        [0x4, 0x3, 0x7, 0x33, 0x37, 0x3f, 0x70f, 0x63f].get(channels.checked_sub(1)?).map(|&mask| Self(mask))
    }

    /// A sound field, if the format has one of so many channels.
    pub fn field(format: Ambisonics, channels: usize) -> Option<Self> {
        let is_mixed_order = format == Ambisonics::FuMa && matches!(channels, 1..=8 | 11);
        (matches!(channels, 4 | 9 | 16) || is_mixed_order)
            .then(|| Self(format as u32 | ((1 << channels) - 1)))
    }

    /// The same as [`Self::for_count`], but 9 or 16 channels can only be a field.
    pub fn of_clip(channels: usize) -> Option<Self> {
        Self::for_count(channels).or_else(|| Self::field(Ambisonics::AmbiX, channels))
    }

    /// Its format, if it is a sound field.
    #[inline]
    pub fn ambisonics(self) -> Option<Ambisonics> {
        [Ambisonics::AmbiX, Ambisonics::FuMa].into_iter().find(|&format| self.0 & format as u32 != 0)
    }

    /// Whether a clip can have these.
    pub fn is_possible(self) -> bool {
        match self.ambisonics() {
            Some(format) => Self::field(format, self.count()) == Some(self),
            None => (1..=MAX_CHANNELS).contains(&self.count()),
        }
    }

    /// The number of channels.
    #[inline]
    pub fn count(self) -> usize {
        (self.0 & !FIELD_BITS).count_ones() as usize
    }

    /// The labels, in channel order.
    pub fn iter(self) -> impl Iterator<Item = Speaker> {
        Speaker::ALL.into_iter().filter(move |&speaker| self.0 & speaker as u32 != 0)
    }

    /// The channel that carries `speaker`, if one does.
    #[inline]
    pub fn channel_of(self, speaker: Speaker) -> Option<usize> {
        let bit = speaker as u32;
        (self.0 & bit != 0).then(|| (self.0 & (bit - 1)).count_ones() as usize)
    }
}

/// The speakers that an engine mixes for. Channels are in WAV order.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Layout {
    /// One channel.
    Mono,
    /// Left, right.
    #[default]
    Stereo,
    /// Left, right, back left, back right.
    Quad,
    /// Left, right, centre, LFE, back left, back right.
    Surround51,
    /// Left, right, centre, LFE, back left, back right, side left, side right.
    Surround71,
    /// Left and right ear, for headphones. 3D sounds are heard ahead, behind, above and below.
    Binaural,
}

impl Layout {
    /// The layout of 1, 2, 4, 6 or 8 speakers.
    pub fn from_channels(channels: usize) -> Option<Self> {
        [Self::Mono, Self::Stereo, Self::Quad, Self::Surround51, Self::Surround71]
            .into_iter()
            .find(|layout| layout.channels() == channels)
    }

    /// The number of channels.
    #[inline]
    pub fn channels(self) -> usize {
        self.speakers().count()
    }

    #[doc(hidden)]
    #[inline]
    pub fn speakers(self) -> Speakers {
        Speakers(match self {
            Self::Mono => 0x4,
            Self::Stereo | Self::Binaural => 0x3,
            Self::Quad => 0x33,
            Self::Surround51 => 0x3f,
            Self::Surround71 => 0x63f,
        })
    }
}
