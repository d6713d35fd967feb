//! Runs each bus's effects and fader, from the leaves down to the master.

use arrayvec::ArrayVec;
use cuewire_dsp::mix::BusBuffers;
use cuewire_dsp::{CELL, Frame, Layout, MAX_CHANNELS, SampleRate};
use cuewire_model::bank::{Bank, Bus};
use cuewire_model::{Capacities, Id};
use cuewire_voices::bus_controls::{BusControls, CellGain, LINKS_PER_BUS, MASTER, send_targets};

use super::alignment::Lags;
use super::chain::{Chain, EffectPanic};
use super::ducks::LevelDucks;
use super::meters::Ballistics;
use super::{EffectSetup, Effects, Meters, block};

/// Why a bank's buses cannot be set up.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// The bank needs more of something than the engine was given room for.
    #[error(
        "the bank has {needed} {what}, and the engine has room for {room}: raise the capacity `{capacity}`"
    )]
    TooMany {
        /// Of what.
        what: &'static str,
        /// How many the bank has.
        needed: usize,
        /// How many fit.
        room: usize,
        /// The field of `Capacities` that sets that.
        capacity: &'static str,
    },
    /// A bus names an effect that the game has not registered.
    #[error(
        "bus `{}` uses the custom effect `{}`, which is not registered (registered: {registered:?})",
        bus.escape_debug(),
        effect.escape_debug()
    )]
    UnknownEffect {
        /// The bus.
        bus: String,
        /// The name that it uses.
        effect: String,
        /// The names that the game has registered.
        registered: Vec<String>,
    },
}

/// What the mix of a cell reads, and where it shows its levels.
#[derive(Clone, Copy)]
pub struct Controls<'a> {
    /// Its first frame.
    pub cell: Frame,
    /// Faders and routes.
    pub buses: &'a BusControls,
    /// A global parameter at its end.
    pub parameter: &'a dyn Fn(Id) -> f32,
    /// For any thread to read.
    pub meters: &'a Meters,
}

/// The effects of one bank's buses. It is built and dropped off the audio thread.
pub struct Graph {
    chains: Vec<Chain>,
    /// One for each chain, or none if nothing looks ahead.
    lags: Vec<Lags>,
    /// Frames by which the output is late.
    delay: usize,
    ducks: LevelDucks,
    ballistics: Ballistics,
    labelled: bool,
    /// No effect is awake and no meter shows anything.
    at_rest: bool,
    /// The last frame put out, and whether a new bank has cut into the sound since.
    last_frame: [f32; MAX_CHANNELS],
    cut: bool,
    panics: Vec<EffectPanic>,
}

impl Graph {
    /// Makes the bank's effects, and checks that the bank's mix fits the capacities.
    pub fn new(
        bank: &Bank,
        rate: SampleRate,
        layout: Layout,
        capacities: &Capacities,
        effects: &Effects,
    ) -> Result<Self, GraphError> {
        check_room(bank, capacities)?;
        let setup = EffectSetup { rate_hz: rate.0, layout, max_frames: CELL };
        let chains = bank
            .buses
            .iter()
            .map(|bus| Chain::new(bus, bank, &setup, effects))
            .collect::<Result<Vec<_>, _>>()?;
        let (lags, delay) =
            Lags::of(bank, &Vec::from_iter(chains.iter().map(Chain::delay)), layout.channels());
        Ok(Self {
            chains,
            lags: if delay > 0 { lags } else { Vec::new() },
            delay,
            ducks: LevelDucks::new(bank, rate),
            ballistics: Ballistics::new(rate),
            labelled: false,
            at_rest: false,
            last_frame: [0.0; MAX_CHANNELS],
            cut: false,
            panics: Vec::new(),
        })
    }

    /// Takes over from the graph of the bank before, whose unchanged effects move here with their tails.
    /// Does not allocate.
    pub fn inherit(&mut self, old: &mut Self) {
        (self.last_frame, self.cut) = (old.last_frame, old.cut);
        for old in &mut old.chains {
            let is_smooth =
                self.chains.iter_mut().find(|new| new.bus == old.bus).is_some_and(|new| new.inherit(old));
            self.cut |= old.sounded && !is_smooth;
        }
        for old in &mut old.lags {
            let was_awake = old.is_awake();
            self.cut |=
                !self.lags.iter_mut().find(|new| new.bus == old.bus).is_some_and(|new| new.inherit(old))
                    && was_awake;
        }
        if self.delay != old.delay || self.cut {
            self.lags.iter_mut().filter(|_| !old.at_rest).for_each(|lags| self.cut |= lags.ease_in(true));
        }
        self.cut |= !self.ducks.inherit(&old.ducks);
    }

    /// Frames by which its effects make the output late.
    pub fn delay(&self) -> usize {
        self.delay
    }

    /// Mixes the buses into `out`, which takes a cell of interleaved frames, all finite. The controls have adopted
    /// this graph's bank. Each bus's own output is left in `buffers`, as its stem: the caller clears them
    /// before the next cell's voices.
    pub fn process(&mut self, controls: Controls<'_>, buffers: &mut BusBuffers, out: &mut [f32]) {
        let Controls { cell, buses, meters, .. } = controls;
        let (mut any_input, gains_changed) =
            (false, self.ducks.advance(buses) || buses.levels_changed() || !self.labelled);
        for &slot in buses.order() {
            if gains_changed {
                let mut gains = buses.gains_by_name(slot);
                gains
                    .last_mut()
                    .into_iter()
                    .for_each(|ducking| *ducking = ducking.min(self.ducks.ends(slot)[1]));
                meters.set_gains(slot, gains);
            }
            if !self.labelled {
                meters.label(slot, buses.id_of(slot).unwrap_or_default());
            }
            let has_voices = buffers.is_touched(slot.into());
            if has_voices {
                let input = buffers.bus_mut(slot.into());
                // Here a voice's NaN is still on its own bus.
                if block::sane_peak(input).is_none() {
                    block::mend(input);
                    meters.count_fault(slot);
                }
                block::scale(input, &buses.input_gain(slot, cell));
            }
            let lag = buses.bank_index(slot).and_then(|index| self.lags.get_mut(index)?.input.as_mut());
            if let Some(lag) = lag.filter(|lag| has_voices || lag.is_awake()) {
                lag.delay(buffers.bus_mut(slot.into()), has_voices);
            }
            any_input |= buffers.is_touched(slot.into());
        }
        self.labelled = true;
        if any_input || !self.at_rest {
            let busy = |busy, &slot: &u16| self.run_bus(slot, controls, buffers) | busy;
            self.at_rest = !buses.order().iter().rev().fold(false, busy);
            self.ducks.listen(buses, buffers);
        }
        self.put_out(buffers, out);
    }

    /// Those of the last cell.
    pub(crate) fn take_panics(&mut self) -> impl Iterator<Item = EffectPanic> {
        self.panics.drain(..)
    }

    /// Tells whether the bus would have work in the next cell even without input.
    fn run_bus(&mut self, slot: u16, controls: Controls<'_>, buffers: &mut BusBuffers) -> bool {
        let Controls { cell, buses, meters, parameter } = controls;
        let (index, place) = (usize::from(slot), buses.bank_index(slot));
        let mut chain = place.and_then(|place| self.chains.get_mut(place));
        let output_of = |bus: Id| Some(buffers.bus(buses.slot_of(bus)?.into()));
        let ringing = chain.as_mut().is_some_and(|chain| chain.listen(&output_of) || chain.is_awake());
        let (mut level, mut power) = (0.0, 0.0);
        if ringing || buffers.is_touched(index) {
            let block = buffers.bus_mut(index);
            if let Some(chain) = &mut chain {
                // Effects move on the grid: a clearing starts with the first cell not before its frame.
                if buses.tails_cleared(slot).is_some_and(|frame| frame <= cell && cell - frame < CELL as u64)
                {
                    chain.clear_tails();
                }
                chain.process(block, (slot, meters), parameter, &mut self.panics);
                meters.set_reduction(slot, chain.reduction());
            }
            block::scale(block, &buses.gain(slot, cell, &|slot| self.ducks.gain(slot)));
            level = block::sane_peak(block).unwrap_or_else(|| {
                meters.count_fault(slot);
                block::mend(block)
            });
            power = block::power(block);
        }
        let awake = chain.is_some_and(|chain| {
            chain.sounded = level > 0.0;
            chain.is_awake()
        });
        let lags = place.and_then(|place| self.lags.get_mut(place));
        let is_held = lags.as_deref().is_some_and(Lags::is_awake);
        if level > 0.0 || is_held {
            pass_on((slot, level > 0.0), lags, &self.ducks, controls, buffers);
        }
        meters.feed(slot, level, power, self.ballistics) || awake || is_held
    }

    fn put_out(&mut self, buffers: &mut BusBuffers, out: &mut [f32]) {
        let master = usize::from(MASTER);
        if std::mem::take(&mut self.cut) {
            self.lags.iter_mut().for_each(|lags| _ = lags.ease_in(false));
            // The step that a changed route or order of effects would make is spread over the cell.
            for (channel, last) in buffers.bus_mut(master).iter_mut().zip(self.last_frame) {
                let step = [[last - channel[0]; CELL]];
                block::add(std::slice::from_mut(channel), &step, &block::line(1.0, 0.0));
            }
        }
        if !buffers.is_touched(master) {
            out.fill(0.0);
            self.last_frame = [0.0; MAX_CHANNELS];
            return;
        }
        let channels = buffers.bus(master);
        if let [left, right] = channels {
            for (frame, (&left, &right)) in out.as_chunks_mut().0.iter_mut().zip(left.iter().zip(right)) {
                *frame = [left, right];
            }
        } else {
            for (index, frame) in out.chunks_exact_mut(channels.len()).enumerate() {
                frame.iter_mut().zip(channels).for_each(|(sample, channel)| *sample = channel[index]);
            }
        }
        self.last_frame.iter_mut().zip(channels).for_each(|(last, channel)| *last = channel[CELL - 1]);
    }
}

/// Adds a bus's output to its parent and to the buses that it sends to.
fn pass_on(
    (slot, sounds): (u16, bool),
    lags: Option<&mut Lags>,
    ducks: &LevelDucks,
    Controls { cell, buses, .. }: Controls<'_>,
    buffers: &mut BusBuffers,
) {
    let (index, ducked) = (usize::from(slot), |slot| ducks.gain(slot));
    let (output_lag, send_lags) =
        lags.map_or((None, &mut [][..]), |lags| (lags.output.as_mut(), &mut lags.sends));
    let add = |buffers: &mut BusBuffers, to: u16, gain: &CellGain| {
        buffers.pair_mut(index, to.into()).into_iter().for_each(|(block, sum)| block::add(sum, block, gain));
    };
    if let Some(parent) = buses.parent(slot).filter(|_| sounds && output_lag.is_none()) {
        add(buffers, parent, &CellGain::Steady(1.0));
    }
    for (to, gain) in buses.sends(slot, cell, &ducked) {
        if let Some((_, lag)) = send_lags.iter_mut().find(|lag| Some(lag.0) == buses.id_of(to)) {
            let mut late: ArrayVec<[f32; CELL], MAX_CHANNELS> = buffers.bus(index).iter().copied().collect();
            block::scale(&mut late, &gain);
            if lag.delay(&mut late, sounds) {
                block::add(buffers.bus_mut(to.into()), &late, &CellGain::Steady(1.0));
            }
        } else if sounds && !matches!(gain, CellGain::Steady(0.0)) {
            add(buffers, to, &gain);
        }
    }
    // In place, so that the stems of a bus's children stay in time with one another.
    if let Some((lag, parent)) = output_lag.zip(buses.parent(slot))
        && lag.delay(buffers.bus_mut(index), sounds)
    {
        add(buffers, parent, &CellGain::Steady(1.0));
    }
}

fn check_room(bank: &Bank, capacities: &Capacities) -> Result<(), GraphError> {
    let buses = (capacities.buses as usize).clamp(1, usize::from(u16::MAX) / LINKS_PER_BUS);
    let total = |count: fn(&Bus) -> usize| bank.buses.iter().map(count).sum();
    let needs = [
        ("buses", bank.buses.len(), buses, "buses"),
        ("sends between buses", total(|bus| send_targets(bus).count()), buses * LINKS_PER_BUS, "buses"),
        ("ducking rules", total(|bus| bus.ducked_by.len()), buses * LINKS_PER_BUS, "buses"),
        ("state groups", bank.states.len(), capacities.values as usize, "values"),
    ];
    match needs.into_iter().find(|&(_, needed, room, _)| needed > room) {
        Some((what, needed, room, capacity)) => Err(GraphError::TooMany { what, needed, room, capacity }),
        None => Ok(()),
    }
}
