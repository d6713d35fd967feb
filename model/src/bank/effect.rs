//! Bus effects as a bank writes them. These comments are what editors show beside each key.

use arrayvec::ArrayVec;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;

/// An effect on a bus.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema, serde::Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[schemars(deny_unknown_fields, transform = RecursiveTransform(without_rounded_default))]
pub enum Effect {
    /// A resonant filter.
    Filter {
        /// Default "low_pass".
        #[serde(default)]
        mode: FilterMode,
        /// Where it acts.
        #[serde(default = "from_a_curve")]
        #[schemars(range(min = 1, max = 192_000))]
        cutoff_hz: f32,
        /// Default 0.
        #[serde(default)]
        #[schemars(range(min = 0, max = 1))]
        resonance: f32,
        /// From dry to wet. Default 1.
        #[serde(default = "whole::<1>")]
        #[schemars(range(min = 0, max = 1))]
        mix: f32,
    },
    /// One band of equalisation.
    Eq {
        /// Default "bell".
        #[serde(default)]
        shape: EqShape,
        /// Where it acts.
        #[serde(default = "from_a_curve")]
        #[schemars(range(min = 1, max = 192_000))]
        frequency_hz: f32,
        /// The boost or cut.
        #[serde(default = "from_a_curve")]
        #[schemars(range(min = -48, max = 48))]
        gain_db: f32,
        /// Higher is narrower. Default 0.707.
        #[serde(default = "flat_q")]
        #[schemars(range(min = 0.01, max = 100))]
        q: f32,
    },
    /// Echoes.
    Delay {
        /// Seconds between echoes.
        #[serde(default = "from_a_curve")]
        #[schemars(range(min = 0.001, max = 10))]
        time: f32,
        /// The level of each echo against the one before. Default -6.
        #[serde(default = "whole::<-6>")]
        #[schemars(range(min = -200, max = -0.1))]
        feedback_db: f32,
        /// From dry to wet. Default 0.5.
        #[serde(default = "fraction::<1, 2>")]
        #[schemars(range(min = 0, max = 1))]
        mix: f32,
    },
    /// Clipping.
    Distortion {
        /// Clips hard instead of softly.
        #[serde(default)]
        hard: bool,
        /// The gain into the clipper.
        #[serde(default = "from_a_curve")]
        #[schemars(range(min = -48, max = 48))]
        drive_db: f32,
        /// From dry to wet. Default 1.
        #[serde(default = "whole::<1>")]
        #[schemars(range(min = 0, max = 1))]
        mix: f32,
    },
    /// Lowers what is loud.
    Compressor {
        /// The level from which it acts.
        #[serde(default = "from_a_curve")]
        #[schemars(range(min = -200, max = 0))]
        threshold_db: f32,
        /// Decibels in for each decibel out, above the threshold. Default 4.
        #[serde(default = "whole::<4>")]
        #[schemars(range(min = 1, max = 1000))]
        ratio: f32,
        /// Seconds. Default 0.01.
        #[serde(default = "fraction::<1, 100>")]
        #[schemars(range(min = 0, max = 86_400))]
        attack: f32,
        /// Seconds. Default 0.1.
        #[serde(default = "fraction::<1, 10>")]
        #[schemars(range(min = 0, max = 86_400))]
        release: f32,
        /// Gain afterwards. Default 0.
        #[serde(default)]
        #[schemars(range(min = -200, max = 48))]
        makeup_db: f32,
        /// The width of the range about the threshold in which it sets in gradually. Default 0.
        #[serde(default)]
        #[schemars(range(min = 0, max = 48))]
        knee_db: f32,
        /// The bus whose output it listens to, in place of its own input.
        side_chain: Option<String>,
        /// Lowers all channels alike, by the loudest. Default: true with a `side_chain`, and else false.
        link: Option<bool>,
        /// From dry to wet. Default 1.
        #[serde(default = "whole::<1>")]
        #[schemars(range(min = 0, max = 1))]
        mix: f32,
    },
    /// Reverberation.
    Reverb {
        /// Seconds in which it falls 60 dB. Default 1.5.
        #[serde(default = "fraction::<3, 2>")]
        #[schemars(range(min = 0.05, max = 60))]
        decay: f32,
        /// From a closet to a hall. Default 0.5.
        #[serde(default = "fraction::<1, 2>")]
        #[schemars(range(min = 0, max = 1))]
        size: f32,
        /// How much sooner high frequencies die. Default 0.5.
        #[serde(default = "fraction::<1, 2>")]
        #[schemars(range(min = 0, max = 1))]
        damping: f32,
        /// Seconds before it begins. Default 0.
        #[serde(default)]
        #[schemars(range(min = 0, max = 1))]
        pre_delay: f32,
        /// The level of the first echoes, which fill the gap before it builds up. Default: none.
        #[serde(default = "whole::<-200>")]
        #[schemars(range(min = -200, max = 12))]
        early_reflections_db: f32,
        /// From dry to wet. Default 1, as a bus that is fed by sends needs.
        #[serde(default = "whole::<1>")]
        #[schemars(range(min = 0, max = 1))]
        mix: f32,
    },
    /// Keeps peaks under a ceiling.
    Limiter {
        /// Default -1.
        #[serde(default = "whole::<-1>")]
        #[schemars(range(min = -60, max = 0))]
        ceiling_db: f32,
        /// Seconds. Default 0.1.
        #[serde(default = "fraction::<1, 10>")]
        #[schemars(range(min = 0, max = 86_400))]
        release: f32,
        /// Keeps the peaks between samples under the ceiling too.
        #[serde(default)]
        true_peak: bool,
        /// Seconds by which it delays the mix, to lower it ahead of a peak. Default 0, or 0.002 with `true_peak`.
        #[schemars(range(min = 0, max = 0.05))]
        look_ahead: Option<f32>,
    },
    /// The sound of a real space or device.
    Convolution {
        /// A file of its impulse response, with 1, 2 or 4 channels, and at most 30 s long.
        impulse: String,
        /// From dry to wet. Default 1.
        #[serde(default = "whole::<1>")]
        #[schemars(range(min = 0, max = 1))]
        mix: f32,
    },
    /// An effect that the game supplies.
    Custom {
        /// The name under which the game registers it.
        name: String,
    },
}

impl Effect {
    /// The numbers that a curve can set, by key. One that the bank has left to a curve is NaN until it is compiled.
    pub fn numbers(&mut self) -> ArrayVec<(&'static str, &mut f32), 8> {
        macro_rules! keys {
            ($($kind:ident: $($key:ident)*;)*) => {
                match self {
                    $(Self::$kind { $($key,)* .. } => [$((stringify!($key), $key)),*].into_iter().collect(),)*
                }
            };
        }
        keys! {
            Filter: cutoff_hz resonance mix;
            Eq: frequency_hz gain_db q;
            Delay: time feedback_db mix;
            Distortion: drive_db mix;
            Compressor: threshold_db ratio attack release makeup_db knee_db mix;
            Reverb: decay size damping pre_delay early_reflections_db mix;
            Limiter: ceiling_db release;
            Convolution: mix;
            Custom: ;
        }
    }
}

/// The shapes of a filter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FilterMode {
    /// Keeps what is below the cutoff.
    #[default]
    LowPass,
    /// Keeps what is above it.
    HighPass,
    /// Keeps what is near it.
    BandPass,
    /// Removes what is near it.
    Notch,
}

/// The shapes of a band.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EqShape {
    /// Around the frequency.
    #[default]
    Bell,
    /// Below it.
    LowShelf,
    /// Above it.
    HighShelf,
}

fn whole<const N: i16>() -> f32 {
    N.into()
}

fn fraction<const ABOVE: i16, const BELOW: i16>() -> f32 {
    f32::from(ABOVE) / f32::from(BELOW)
}

fn from_a_curve() -> f32 {
    f32::NAN
}

fn flat_q() -> f32 {
    std::f32::consts::FRAC_1_SQRT_2
}

/// JSON would show 0.1 as 0.10000000149, and each key's comment gives its default anyway.
fn without_rounded_default(schema: &mut Schema) {
    if schema.get("default").is_some_and(|default| default.is_number()) {
        schema.remove("default");
    }
}
