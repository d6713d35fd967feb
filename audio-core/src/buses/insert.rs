//! One effect on a bus: its dry and wet mix, its sleep, the clearing of its tail, and its faults.

use arrayvec::ArrayVec;
use cuewire_dsp::{CELL, MAX_CHANNELS, SampleRate};
use cuewire_model::bank::Effect;
use cuewire_voices::bus_controls::CellGain;

use super::BusEffect;
use super::block::{self, Block};
use crate::backoff::Backoff;
use crate::guard::{self, Panic};

/// −120 dB. A tail ends here.
const QUIET: f32 = 1e-6;
/// Long enough for voices stopped on the same frame to have faded, or they would start a new tail.
const CLEARING_SECONDS: f64 = 0.015;

/// The cells for which one that has panicked is bypassed: at 48 kHz from 85 ms to 11 s.
const RESTS: (u32, u32) = (32, 4096);

/// How an effect's output stands to its input.
#[derive(Clone, Copy, Debug)]
pub(super) enum Role {
    /// It is the input reshaped, with no tail worth clearing. The two are in phase, so they blend by amplitude.
    Shaper { mix: f32 },
    /// It is a tail alone, to be mixed with the input.
    Wet { dry: f32, wet: f32 },
    /// It replaces the input, and may have a tail in it.
    Custom,
}

impl Role {
    /// At equal power, since a tail is not in phase with the input.
    pub fn wet(mix: f32) -> Self {
        let mix = mix.clamp(0.0, 1.0);
        Self::Wet { dry: (1.0 - mix).sqrt(), wet: mix.sqrt() }
    }
}

/// The steps of clearing a tail without a click.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Clearing {
    No,
    /// The cells still to go.
    FadingOut(u32),
    FadingIn,
}

/// What the effect did wrong. The block is as it came in.
pub(super) enum Fault {
    /// It put out NaN or infinity.
    NotFinite,
    Panicked(Panic),
}

pub(super) struct Insert {
    pub settings: Effect,
    effect: Box<dyn BusEffect>,
    role: Role,
    memory_frames: u64,
    /// The frames of quiet after which it sleeps; none while it is asleep.
    awake_for: Option<u64>,
    clearing: Clearing,
    clearing_cells: u32,
    backoff: Backoff,
    /// It has panicked since it last ran.
    is_broken: bool,
}

impl Insert {
    pub fn new(settings: Effect, effect: Box<dyn BusEffect>, role: Role, rate: SampleRate) -> Self {
        let memory_frames = rate.frames(effect.memory_seconds().into());
        Self {
            settings,
            effect,
            role,
            memory_frames,
            awake_for: (memory_frames == u64::MAX).then_some(memory_frames),
            clearing: Clearing::No,
            backoff: Backoff::new(RESTS.0, RESTS.1),
            is_broken: false,
            clearing_cells: rate.frames(CLEARING_SECONDS).div_ceil(CELL as u64).max(2) as u32,
        }
    }

    pub fn is_awake(&self) -> bool {
        self.awake_for.is_some()
    }

    /// Starts to fade out what it holds.
    pub fn clear_tail(&mut self) {
        let has_tail = self.is_awake() && !matches!(self.role, Role::Shaper { .. });
        if has_tail && !matches!(self.clearing, Clearing::FadingOut(_)) {
            self.clearing = Clearing::FadingOut(self.clearing_cells);
        }
    }

    /// Runs on a block whose peak is `peak`, and gives the new peak. In silence it runs until its tail ends.
    pub fn process(&mut self, block: &mut Block, peak: f32) -> Result<f32, Fault> {
        if peak == 0.0 && !self.is_awake() {
            return Ok(0.0);
        }
        if self.backoff.rests() {
            return Ok(peak);
        }
        let input: ArrayVec<[f32; CELL], MAX_CHANNELS> = block.iter().copied().collect();
        guard::catch(|| self.run(block, &input, peak)).unwrap_or_else(|panic| {
            block.copy_from_slice(&input);
            self.backoff.fail();
            self.is_broken = true;
            Err(Fault::Panicked(panic))
        })
    }

    pub fn is_games(&self) -> bool {
        matches!(self.role, Role::Custom)
    }

    fn run(&mut self, block: &mut Block, input: &Block, peak: f32) -> Result<f32, Fault> {
        if std::mem::take(&mut self.is_broken) {
            self.sleep();
            self.clearing = if self.is_games() { Clearing::FadingIn } else { Clearing::No };
        }
        if self.clearing == Clearing::FadingIn {
            block::scale(block, &block::line(0.0, 1.0));
        }
        let mut channels: ArrayVec<&mut [f32], MAX_CHANNELS> =
            block.iter_mut().map(|row| &mut row[..]).collect();
        self.effect.process(&mut channels);
        drop(channels);
        let Some(own_peak) = block::sane_peak(block) else {
            block.copy_from_slice(input);
            self.sleep();
            return Err(Fault::NotFinite);
        };
        self.blend(block, input);
        if peak > 0.0 || own_peak >= QUIET {
            self.awake_for = Some(self.memory_frames);
        } else {
            self.awake_for = self.awake_for.and_then(|frames| frames.checked_sub(CELL as u64));
            if !self.is_awake() {
                self.sleep();
            }
        }
        Ok(cuewire_dsp::effects::peak(block.as_flattened()))
    }

    fn sleep(&mut self) {
        self.effect.clear();
        self.awake_for = (self.memory_frames == u64::MAX).then_some(self.memory_frames);
        self.clearing = Clearing::No;
    }

    /// Mixes the input back in. While a custom effect is being cleared, the input stands in for it.
    fn blend(&mut self, block: &mut Block, input: &Block) {
        let share = |cells: u32| cells as f32 / self.clearing_cells as f32;
        let (kept, stand_in) = match self.clearing {
            Clearing::No => ([1.0; 2], [0.0; 2]),
            Clearing::FadingOut(cells) => {
                let kept = [share(cells), share(cells - 1)];
                (kept, kept.map(|kept| 1.0 - kept))
            }
            Clearing::FadingIn => ([1.0; 2], [1.0, 0.0]),
        };
        let (dry, wet) = match self.role {
            Role::Wet { dry, wet } => (CellGain::Steady(dry), wet),
            Role::Custom => (block::line(stand_in[0], stand_in[1]), 1.0),
            Role::Shaper { mix: 1.0.. } => return,
            Role::Shaper { mix } => (CellGain::Steady(1.0 - mix), mix),
        };
        block::scale(block, &block::line(kept[0] * wet, kept[1] * wet));
        block::add(block, input, &dry);
        self.clearing = match self.clearing {
            Clearing::FadingOut(1) => {
                self.effect.clear();
                Clearing::FadingIn
            }
            Clearing::FadingOut(cells) => Clearing::FadingOut(cells - 1),
            Clearing::No | Clearing::FadingIn => Clearing::No,
        };
    }
}
