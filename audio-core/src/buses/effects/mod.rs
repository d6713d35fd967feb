//! Makes the effects that a bank names. Each clamps its settings to what it is stable with.

mod compressor;
mod convolution;
mod delay;
mod distortion;
mod filter;
mod limiter;
mod reverb;

use cuewire_dsp::Pcm;
use cuewire_model::bank::Effect;

use super::block::Block;
use super::insert::Role;
use super::{BusEffect, EffectSetup, Effects};

/// A follower has recovered after this many of its time constants.
const TIME_CONSTANTS: f32 = 8.0;

/// What a bus can ask of an effect, beyond what a game's can do.
pub(super) trait Processor: BusEffect {
    /// Moves to new numbers over the next cell; or while it holds no sound, at once.
    fn follow(&mut self, _: &Effect, _at_once: bool) {}

    /// Takes the side chain for the next cell.
    fn listen(&mut self, _: &Block) {}

    /// The gain to which it has lowered the last cell.
    fn reduction(&self) -> f32 {
        1.0
    }

    /// Frames by which it is late.
    fn delay(&self) -> usize {
        0
    }
}

/// What an effect is made from.
#[derive(Clone, Copy)]
pub(super) struct Recipe<'a> {
    pub effect: &'a Effect,
    /// The same with each number as high as its curve goes.
    pub most: &'a Effect,
    pub has_curves: bool,
    pub impulse: Option<&'a Pcm>,
}

/// Fails with the name of a custom effect that is not registered.
pub(super) fn make<'a>(
    recipe: Recipe<'a>,
    setup: &EffectSetup,
    custom: &Effects,
) -> Result<Box<dyn Processor>, &'a str> {
    Ok(match recipe.effect {
        Effect::Filter { .. } | Effect::Eq { .. } => filter::make(recipe, setup),
        Effect::Delay { .. } => delay::make(recipe, setup),
        Effect::Distortion { .. } => distortion::make(recipe),
        Effect::Compressor { .. } => compressor::make(recipe, setup),
        Effect::Reverb { .. } => reverb::make(recipe, setup),
        Effect::Limiter { .. } => limiter::make(recipe, setup),
        Effect::Convolution { .. } => convolution::make(recipe, setup),
        Effect::Custom { name } => Box::new(CustomEffect(custom.make(name, setup).ok_or(name.as_str())?)),
    })
}

pub(super) fn role(effect: &Effect) -> Role {
    match *effect {
        Effect::Filter { mix, .. } | Effect::Distortion { mix, .. } | Effect::Compressor { mix, .. } => {
            Role::Shaper { mix }
        }
        Effect::Eq { .. } | Effect::Limiter { .. } => Role::Shaper { mix: 1.0 },
        Effect::Delay { mix, .. } | Effect::Reverb { mix, .. } | Effect::Convolution { mix, .. } => {
            Role::wet(mix)
        }
        Effect::Custom { .. } => Role::Custom,
    }
}

struct CustomEffect(Box<dyn BusEffect>);

impl BusEffect for CustomEffect {
    fn process(&mut self, channels: &mut [&mut [f32]]) {
        self.0.process(channels);
    }

    fn memory_seconds(&self) -> f32 {
        self.0.memory_seconds()
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}

impl Processor for CustomEffect {}

/// Takes an effect apart as the kind that its module is for, which `make` has seen to.
macro_rules! numbers_of {
    ($effect:expr, $kind:ident { $($key:ident),* }) => {
        let &Effect::$kind { $($key,)* .. } = $effect else { unreachable!("an effect keeps its kind") };
    };
}
use numbers_of;
