//! Each engine behind one trait, driven offline on the calling thread.

pub mod cuewire;
mod firewheel;
pub mod kira;
mod oddio;
pub mod openal;

use self::openal::api::Api;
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
    OpenAl { library: &'static Api, resampler: &'static str, depth: Depth },
}

impl Contestant {
    pub fn openal_linear(library: &'static Api, depth: Depth) -> Self {
        Self::OpenAl { library, resampler: "Linear", depth }
    }

    pub fn openal_sinc(library: &'static Api) -> Self {
        Self::OpenAl { library, resampler: "23rd order Sinc", depth: Depth::Float }
    }

    pub fn is_sinc(self) -> bool {
        matches!(self, Self::OpenAl { resampler, .. } if resampler != "Linear")
    }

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
            Self::OpenAl { library, depth, .. } => {
                let resampler = if self.is_sinc() { "bsinc24" } else { "linear" };
                format!("OpenAL Soft {} {resampler}, {}", library.version, stored(depth))
            }
        }
    }

    pub fn play(self, scene: &Scene) -> Result<Box<dyn Player>> {
        Ok(match self {
            Self::Cuewire(settings) => Box::new(cuewire::Cuewire::new(scene, settings)?),
            Self::Kira => Box::new(kira::Kira::new(scene)?),
            Self::Oddio if scene.channels == 2 => oddio::play_stereo(scene),
            Self::Oddio => oddio::play(scene),
            Self::Firewheel => Box::new(firewheel::Firewheel::new(scene)?),
            Self::OpenAl { library, resampler, depth } => {
                Box::new(openal::OpenAl::new(library, scene, resampler, depth)?)
            }
        })
    }
}
