//! Effects that the game brings.

use std::fmt;
use std::sync::Arc;

use cuewire_dsp::{Layout, SampleRate};
use cuewire_model::Id;

/// An effect of the game's own, which a bank puts on a bus by name.
///
/// It is made and dropped off the audio thread. Its methods are called on the audio thread, where they must
/// not allocate, lock or wait. If it puts out NaN or infinity, its bus is silent for that block (the
/// master skips the effect instead), the fault is counted, and [`Self::clear`] is called. If it panics, the
/// game gets a notice, and the effect is bypassed for a while and then cleared and tried again.
pub trait BusEffect: Send {
    /// Changes a block in place. There is a slice for each channel, all of one length, which is at most
    /// [`EffectSetup::max_frames`]. Every sample that comes in is finite.
    fn process(&mut self, channels: &mut [&mut [f32]]);

    /// The longest, in seconds, that it can stay quiet and then sound again with no new input, as an echo
    /// does. Once its input is silent and its output has been under −120 dB for this long, it is cleared and
    /// not called until sound returns. Infinity keeps it running, as a noise generator needs. Asked once.
    fn memory_seconds(&self) -> f32 {
        0.0
    }

    /// Forgets any sound that it holds.
    fn clear(&mut self) {}
}

/// What an effect is being made for.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct EffectSetup {
    /// The engine's frames a second, which never change.
    pub rate_hz: u32,
    /// The engine's speakers, in the order of the channels.
    pub layout: Layout,
    /// The most frames in a block.
    pub max_frames: usize,
}

impl EffectSetup {
    pub(super) fn rate(&self) -> SampleRate {
        SampleRate(self.rate_hz)
    }
}

type Factory = dyn Fn(&EffectSetup) -> Box<dyn BusEffect> + Send + Sync;

/// The makers of the game's effects, by name.
#[derive(Clone, Default)]
pub struct Effects(Vec<(String, Arc<Factory>)>);

impl Effects {
    /// Adds a maker, in place of any with this name. It is called for each use in each bank that is loaded.
    pub fn register<E: BusEffect + 'static>(
        &mut self,
        name: &str,
        make: impl Fn(&EffectSetup) -> E + Send + Sync + 'static,
    ) {
        self.0.retain(|(known, _)| Id::of(known) != Id::of(name));
        self.0.push((name.to_owned(), Arc::new(move |setup| Box::new(make(setup)))));
    }

    pub(super) fn make(&self, name: &str, setup: &EffectSetup) -> Option<Box<dyn BusEffect>> {
        self.0.iter().find(|(known, _)| Id::of(known) == Id::of(name)).map(|(_, make)| make(setup))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }
}

impl fmt::Debug for Effects {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.names()).finish()
    }
}
