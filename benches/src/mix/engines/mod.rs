//! Each engine behind one trait, driven offline on the calling thread.

pub mod cuewire;
mod firewheel;
pub mod kira;
mod oddio;
pub mod openal;

use super::scene::{Position, Scene};
use crate::Result;

/// An engine that is playing a scene.
pub trait Player {
    /// Moves every voice of a moving scene.
    fn place(&mut self, positions: &[Position]) -> Result<()>;

    /// The next block, in interleaved stereo.
    fn render(&mut self, out: &mut [f32]);

    /// By this engine's own pan and distance laws, the power in both channels of a voice of power 1.
    fn power_at(&self, position: Position) -> f32;
}

/// How clips are stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Sixteen,
    Float,
}

/// An engine and its settings.
#[derive(Clone, Copy, PartialEq)]
pub enum Contestant {
    Cuewire(cuewire::Settings),
    Kira,
    Oddio,
    Firewheel,
    OpenAl { resampler: &'static str, depth: Depth },
}

impl Contestant {
    pub const OPENAL_LINEAR: Self = Self::OpenAl { resampler: "Linear", depth: Depth::Float };
    pub const OPENAL_SINC: Self = Self::OpenAl { resampler: "23rd order Sinc", depth: Depth::Float };

    /// Each peer at its fastest setting that interpolates. OpenAL Soft has two, for it alone keeps 16-bit clips.
    pub const PEERS: [Self; 5] = [
        Self::Kira,
        Self::Oddio,
        Self::Firewheel,
        Self::OPENAL_LINEAR,
        Self::OpenAl { resampler: "Linear", depth: Depth::Sixteen },
    ];

    pub fn is_ours(self) -> bool {
        matches!(self, Self::Cuewire(_))
    }

    pub fn name(self) -> String {
        let stored = |depth| if depth == Depth::Float { "float" } else { "16-bit" };
        match self {
            Self::Cuewire(ours) => format!("Cuewire {}, {}, {}", ours.quality, ours.simd, stored(ours.depth)),
            Self::Kira => "kira".into(),
            Self::Oddio => "oddio".into(),
            Self::Firewheel => "Firewheel".into(),
            Self::OpenAl { resampler, depth } => {
                format!(
                    "OpenAL Soft {}, {}",
                    if resampler == "Linear" { "linear" } else { "bsinc24" },
                    stored(depth)
                )
            }
        }
    }

    pub fn play(self, scene: &Scene) -> Result<Box<dyn Player>> {
        Ok(match self {
            Self::Cuewire(settings) => Box::new(cuewire::Cuewire::new(scene, settings)?),
            Self::Kira => Box::new(kira::Kira::new(scene)?),
            Self::Oddio => oddio::play(scene),
            Self::Firewheel => Box::new(firewheel::Firewheel::new(scene)?),
            Self::OpenAl { resampler, depth } => Box::new(openal::OpenAl::new(scene, resampler, depth)?),
        })
    }
}
