//! One effect on a bus: its dry and wet mix, its sleep, the clearing of its tail, and its faults.

use std::sync::Arc;

use arrayvec::ArrayVec;
use cuewire_dsp::{CELL, MAX_CHANNELS, Pcm};
use cuewire_model::Id;
use cuewire_model::bank::{Bank, BusInsert};

use super::block::{self, Block};
use super::curves::Curves;
use super::effects::{self, Processor, Recipe};
use super::{EffectSetup, Effects};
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

    /// The gains of the input and of the effect's output.
    fn shares(self) -> [f32; 2] {
        match self {
            Self::Shaper { mix } => [1.0 - mix, mix],
            Self::Wet { dry, wet } => [dry, wet],
            Self::Custom => [0.0, 1.0],
        }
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

/// What an effect was made from. Where a new bank has the same, the effect plays on.
pub(super) struct Settings {
    insert: BusInsert,
    impulse: Option<Arc<Pcm>>,
}

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        let [own, others] = [self, other]
            .map(|it| (&it.insert.effect, &it.insert.curves, it.impulse.as_ref().map(Arc::as_ptr)));
        own == others
    }
}

pub(super) struct Insert {
    pub settings: Settings,
    effect: Box<dyn Processor>,
    curves: Curves,
    role: Role,
    /// Those of its role at the end of the last cell.
    shares: [f32; 2],
    /// Its side chain sounds in this cell.
    is_driven: bool,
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
    /// Fails with the name of a custom effect that is not registered.
    pub fn new(
        insert: &BusInsert,
        bank: &Bank,
        setup: &EffectSetup,
        custom: &Effects,
    ) -> Result<Self, String> {
        let (rate, curves) = (setup.rate(), Curves::new(insert, setup.rate()));
        let (most, impulse) = (curves.most(), insert.impulse.and_then(|clip| bank.clip(clip).pcm.clone()));
        let has_curves = !insert.curves.is_empty();
        let recipe = Recipe { effect: &insert.effect, most: &most, has_curves, impulse: impulse.as_deref() };
        let (effect, role) = (effects::make(recipe, setup, custom)?, effects::role(&insert.effect));
        let memory_frames = rate.frames(effect.memory_seconds().into());
        Ok(Self {
            settings: Settings { insert: insert.clone(), impulse },
            effect,
            curves,
            role,
            shares: role.shares(),
            is_driven: false,
            memory_frames,
            awake_for: (memory_frames == u64::MAX).then_some(memory_frames),
            clearing: Clearing::No,
            backoff: Backoff::new(RESTS.0, RESTS.1),
            is_broken: false,
            clearing_cells: rate.frames(CLEARING_SECONDS).div_ceil(CELL as u64).max(2) as u32,
        })
    }

    /// Frames by which it is late.
    pub fn delay(&self) -> usize {
        self.effect.delay()
    }

    /// The gain to which it has lowered the last cell.
    pub fn reduction(&self) -> f32 {
        if self.is_awake() { self.effect.reduction() } else { 1.0 }
    }

    /// Takes its side chain's output for this cell, and tells whether that sounds.
    pub fn listen<'a>(&mut self, output_of: &dyn Fn(Id) -> Option<&'a Block>) -> bool {
        if let Some(side_chain) = self.settings.insert.side_chain.and_then(output_of) {
            self.effect.listen(side_chain);
            self.is_driven = cuewire_dsp::effects::peak(side_chain.as_flattened()) > 0.0;
        }
        self.is_driven
    }

    /// Moves its numbers on by a cell.
    fn follow(&mut self, parameter: &dyn Fn(Id) -> f32) {
        let at_once = !self.is_awake();
        if let Some(effect) = self.curves.advance(parameter, at_once) {
            self.effect.follow(effect, at_once);
            self.role = effects::role(effect);
            if at_once {
                self.shares = self.role.shares();
            }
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
    pub fn process(
        &mut self,
        block: &mut Block,
        peak: f32,
        parameter: &dyn Fn(Id) -> f32,
    ) -> Result<f32, Fault> {
        if peak == 0.0 && !self.is_awake() && !self.is_driven {
            return Ok(0.0);
        }
        if self.backoff.rests() {
            return Ok(peak);
        }
        let input: ArrayVec<[f32; CELL], MAX_CHANNELS> = block.iter().copied().collect();
        self.follow(parameter);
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
        if peak > 0.0 || own_peak >= QUIET || self.is_driven {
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
        let [dry, wet] = self.role.shares();
        let [was_dry, was_wet] = std::mem::replace(&mut self.shares, [dry, wet]);
        let dry = match self.role {
            Role::Custom => block::line(stand_in[0], stand_in[1]),
            Role::Shaper { mix: 1.0.. } if was_wet >= 1.0 => return,
            Role::Shaper { .. } | Role::Wet { .. } => block::line(was_dry, dry),
        };
        block::scale(block, &block::line(kept[0] * was_wet, kept[1] * wet));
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
