//! Delays that keep every way to the output as long as the longest, when some effect looks ahead.

use cuewire_dsp::CELL;
use cuewire_dsp::effects::DelayLine;
use cuewire_model::Id;
use cuewire_model::bank::Bank;
use cuewire_voices::bus_controls::send_targets;

use super::block::{self, Block};

/// A delay of all channels.
pub(super) struct Lag {
    lines: Vec<DelayLine>,
    /// Frames until all that it holds is silence.
    holds_for: usize,
    /// A new bank has put it in the way of a sound, which must not come out of it with a step.
    eases_in: bool,
}

impl Lag {
    fn new(frames: usize, channels: usize) -> Option<Self> {
        let lines = || (0..channels).map(|_| DelayLine::new(frames)).collect();
        (frames > 0).then(|| Self { lines: lines(), holds_for: 0, eases_in: false })
    }

    fn frames(&self) -> usize {
        self.lines[0].frames()
    }

    pub fn is_awake(&self) -> bool {
        self.holds_for > 0
    }

    /// Delays a cell, and tells whether it may then hold sound.
    pub fn delay(&mut self, block: &mut Block, sounds: bool) -> bool {
        if self.eases_in {
            block::scale(block, &block::line(0.0, 1.0));
        }
        let sounds_then = sounds || self.is_awake();
        self.holds_for = if sounds { self.frames() } else { self.holds_for.saturating_sub(CELL) };
        self.lines
            .iter_mut()
            .zip(block)
            .filter(|_| sounds_then)
            .for_each(|(line, channel)| line.delay(channel));
        sounds_then
    }
}

/// One bus's delays.
#[derive(Default)]
pub(super) struct Lags {
    pub bus: Id,
    /// On its own voices, which wait for the buses that feed it.
    pub input: Option<Lag>,
    /// On the way to its parent, and to the buses that it sends to.
    pub output: Option<Lag>,
    pub sends: Vec<(Id, Lag)>,
}

impl Lags {
    /// One for each of the bank's buses, whose effects are late by `delays`. Also gives the frames by which the output is.
    pub fn of(bank: &Bank, delays: &[usize], channels: usize) -> (Vec<Self>, usize) {
        let mut arrivals = vec![0; delays.len()];
        let place = |bus: Id| bank.buses.index_of(bus).unwrap_or(0);
        for (index, bus) in bank.buses.iter().enumerate().rev() {
            for to in bus.parent.into_iter().chain(send_targets(bus)).map(place) {
                arrivals[to] = arrivals[to].max(arrivals[index] + delays[index]);
            }
        }
        let lags = bank.buses.iter().enumerate().map(|(index, bus)| {
            let lag_to = |to: Id| {
                Lag::new(arrivals[place(to)].saturating_sub(arrivals[index] + delays[index]), channels)
            };
            let mut targets = Vec::from_iter(send_targets(bus));
            targets.sort_unstable();
            targets.dedup();
            Self {
                bus: bus.id,
                input: Lag::new(arrivals[index], channels),
                output: bus.parent.and_then(lag_to),
                sends: targets.into_iter().filter_map(|to| Some((to, lag_to(to)?))).collect(),
            }
        });
        (lags.collect(), arrivals.first().zip(delays.first()).map_or(0, |(arrival, own)| arrival + own))
    }

    fn all(&self) -> impl Iterator<Item = (Option<Id>, &Lag)> {
        self.input
            .iter()
            .chain(&self.output)
            .map(|lag| (None, lag))
            .chain(self.sends.iter().map(|(to, lag)| (Some(*to), lag)))
    }

    pub fn is_awake(&self) -> bool {
        self.all().any(|(_, lag)| lag.is_awake())
    }

    /// Tells whether there is any to ease in.
    pub fn ease_in(&mut self, eases_in: bool) -> bool {
        let all =
            self.input.iter_mut().chain(&mut self.output).chain(self.sends.iter_mut().map(|it| &mut it.1));
        all.fold(false, |_, lag| {
            lag.eases_in = eases_in && !lag.is_awake();
            true
        })
    }

    /// Takes what the old ones hold, if they are as long. Tells whether they were.
    pub fn inherit(&mut self, old: &mut Self) -> bool {
        let [own, others] = [&*self, &*old].map(|lags| lags.all().map(|(to, lag)| (to, lag.frames())));
        let is_same = own.eq(others) && self.input.is_some() == old.input.is_some();
        if is_same {
            std::mem::swap(self, old);
        }
        is_same
    }
}
