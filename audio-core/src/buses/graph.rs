//! Runs each bus's effects and fader, from the leaves down to the master.

use cuewire_dsp::mix::BusBuffers;
use cuewire_dsp::{CELL, Frame, Layout, MAX_CHANNELS, SampleRate};
use cuewire_model::Capacities;
use cuewire_model::bank::{Bank, Bus};
use cuewire_voices::bus_controls::{BusControls, CellGain, LINKS_PER_BUS, MASTER, send_targets};

use super::chain::{Chain, EffectPanic};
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

/// The effects of one bank's buses. It is built and dropped off the audio thread.
pub struct Graph {
    chains: Vec<Chain>,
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
        Ok(Self {
            chains: bank
                .buses
                .iter()
                .map(|bus| Chain::new(bus, &setup, effects))
                .collect::<Result<_, _>>()?,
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
    }

    /// Mixes the buses into `out`, which takes a cell of interleaved frames, all finite. `bus controls` has adopted
    /// this graph's bank. Each bus's own output is left in `buffers`, as its stem: the caller clears them
    /// before the next cell's voices.
    pub fn process(
        &mut self,
        cell: Frame,
        bus_controls: &BusControls,
        buffers: &mut BusBuffers,
        meters: &Meters,
        out: &mut [f32],
    ) {
        let mut any_input = false;
        for &slot in bus_controls.order() {
            if !self.labelled {
                meters.label(slot, bus_controls.id_of(slot).unwrap_or_default());
            }
            if buffers.is_touched(slot.into()) {
                any_input = true;
                let input = buffers.bus_mut(slot.into());
                // Here a voice's NaN is still on its own bus.
                if block::sane_peak(input).is_none() {
                    block::mend(input);
                    meters.count_fault(slot);
                }
                block::scale(input, &bus_controls.input_gain(slot, cell));
            }
        }
        self.labelled = true;
        if any_input || !self.at_rest {
            let busy = |busy, &slot: &u16| self.run_bus(slot, cell, bus_controls, buffers, meters) | busy;
            self.at_rest = !bus_controls.order().iter().rev().fold(false, busy);
        }
        self.put_out(buffers, out);
    }

    /// Those of the last cell.
    pub(crate) fn take_panics(&mut self) -> impl Iterator<Item = EffectPanic> {
        self.panics.drain(..)
    }

    /// Tells whether the bus would have work in the next cell even without input.
    fn run_bus(
        &mut self,
        slot: u16,
        cell: Frame,
        bus_controls: &BusControls,
        buffers: &mut BusBuffers,
        meters: &Meters,
    ) -> bool {
        let index = usize::from(slot);
        let mut chain = bus_controls.bank_index(slot).and_then(|index| self.chains.get_mut(index));
        let ringing = chain.as_ref().is_some_and(|chain| chain.is_awake());
        let (mut level, mut power) = (0.0, 0.0);
        if ringing || buffers.is_touched(index) {
            let block = buffers.bus_mut(index);
            if let Some(chain) = &mut chain {
                // Effects move on the grid: a clearing starts with the first cell not before its frame.
                if bus_controls
                    .tails_cleared(slot)
                    .is_some_and(|frame| frame <= cell && cell - frame < CELL as u64)
                {
                    chain.clear_tails();
                }
                chain.process(block, slot, meters, &mut self.panics);
            }
            block::scale(block, &bus_controls.gain(slot, cell));
            level = block::sane_peak(block).unwrap_or_else(|| {
                meters.count_fault(slot);
                block::mend(block)
            });
            power = block::power(block);
        }
        if level > 0.0 {
            let parent = bus_controls.parent(slot).map(|parent| (parent, CellGain::Steady(1.0)));
            for (to, gain) in parent.into_iter().chain(bus_controls.sends(slot, cell)) {
                if matches!(gain, CellGain::Steady(0.0)) {
                    continue;
                }
                if let Some((block, sum)) = buffers.pair_mut(index, to.into()) {
                    block::add(sum, block, &gain);
                }
            }
        }
        let awake = chain.is_some_and(|chain| {
            chain.sounded = level > 0.0;
            chain.is_awake()
        });
        meters.feed(slot, level, power, self.ballistics) || awake
    }

    fn put_out(&mut self, buffers: &mut BusBuffers, out: &mut [f32]) {
        let master = usize::from(MASTER);
        if std::mem::take(&mut self.cut) {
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
