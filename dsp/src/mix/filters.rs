//! Each voice's low-pass and high-pass. Voices wait in batches, to be filtered side by side.

use super::Tone;
use super::kernels::svf::{FilterLanes, ROWS};
use super::kernels::{Kernels, Row};
use crate::cache::prefetch;
use crate::{MAX_CLIP_CHANNELS, SampleRate};

/// The cutoff of a filter that is not in use.
const BYPASS: f32 = 0.0;
/// As a part of the rate. A low-pass above it is bypassed, and a high-pass is held to it.
const HIGHEST: f32 = 0.49;
/// 5 Hz at 48 kHz. Lower ones would ring for seconds.
const LOWEST: f32 = 1e-4;
/// At 48 kHz a cutoff moves by at most this factor in a cell, which is an octave in 4.6 ms. Any faster, and it clicks.
const FASTEST_SWEEP: f32 = 1.5;
/// At a low rate too, since the weights move in a straight line within a cell.
const WIDEST_SWEEP: f32 = 3.0;
/// Where a low-pass and a high-pass come into use and leave it, since there they do next to nothing.
const OPEN_HZ: [f32; 2] = [24_000.0, 10.0];
/// A state below this (−180 dB) is at rest.
const INAUDIBLE: f32 = 1e-9;

const LOW_PASS: usize = 0;
const HIGH_PASS: usize = 1;

/// One filter of one channel.
#[derive(Clone, Copy)]
struct Filter {
    /// The cutoff at the start of the cell and the one that it is heading for, as parts of the rate.
    from: f32,
    to: f32,
    band: f32,
    low: f32,
}

impl Filter {
    fn is_used(&self) -> bool {
        self.from != BYPASS || self.to != BYPASS
    }

    /// The cutoff at the end of the cell.
    fn next(&self, open: f32, sweep: f32) -> f32 {
        let [from, to] = [self.from, self.to].map(|cutoff| if cutoff == BYPASS { open } else { cutoff });
        let next = to.max(from / sweep).min(from * sweep);
        if next == to { self.to } else { next }
    }

    fn is_ringing(&self) -> bool {
        self.band != 0.0 || self.low != 0.0
    }
}

/// Voices that need the same filters, with a row for each of their channels.
struct Batch {
    rows: [Row; ROWS],
    /// Each row's place in `Filters::filters`.
    owners: [usize; ROWS],
    count: usize,
}

/// A voice that has been through its filters.
pub(super) struct Filtered<'a> {
    pub slot: usize,
    pub rows: &'a mut [Row],
    /// It needs them in the next cell too.
    pub in_use: bool,
    pub ringing: bool,
}

pub(super) struct Filters {
    kernels: &'static dyn Kernels,
    /// By channel, then slot.
    filters: Box<[[Filter; 2]]>,
    slots: usize,
    per_hz: f32,
    /// The most that a cutoff is multiplied or divided by in a cell.
    sweep: f32,
    /// For the low-pass alone, the high-pass alone, and both: a filter that is not in use must not touch a bit.
    batches: Box<[Batch]>,
    lanes: Box<FilterLanes>,
    dry: Box<[Row]>,
}

impl Filters {
    pub const BATCHES: usize = 3;

    pub fn new(slots: usize, rate: SampleRate, kernels: &'static dyn Kernels) -> Self {
        // Not zeros, which the system would map only when the audio thread first wrote to them.
        let unused = Filter { from: HIGHEST, to: HIGHEST, band: 0.0, low: 0.0 };
        Self {
            kernels,
            filters: vec![[unused; 2]; MAX_CLIP_CHANNELS * slots].into(),
            slots,
            per_hz: 1.0 / rate.0 as f32,
            sweep: libm::powf(FASTEST_SWEEP, 48_000.0 / rate.0 as f32).min(WIDEST_SWEEP),
            batches: (0..Self::BATCHES)
                .map(|_| Batch { rows: [Row::SILENT; _], owners: [0; _], count: 0 })
                .collect(),
            lanes: Box::new(FilterLanes::REST),
            dry: vec![Row::SILENT; ROWS].into(),
        }
    }

    /// NaN is a bypass.
    #[inline]
    fn cutoffs(&self, tone: Tone) -> [f32; 2] {
        let (low, high) = (tone.low_pass_hz * self.per_hz, tone.high_pass_hz * self.per_hz);
        [
            if low < HIGHEST { low.max(LOWEST) } else { BYPASS },
            if high > 0.0 { high.clamp(LOWEST, HIGHEST) } else { BYPASS },
        ]
    }

    /// Tells whether the voice needs filtering.
    pub fn start(&mut self, slot: usize, channels: usize, tone: Tone) -> bool {
        let filters =
            self.cutoffs(tone).map(|cutoff| Filter { from: cutoff, to: cutoff, band: 0.0, low: 0.0 });
        (0..channels).for_each(|channel| self.filters[channel * self.slots + slot] = filters);
        filters.iter().any(Filter::is_used)
    }

    /// Tells whether the voice needs filtering.
    #[inline]
    pub fn set(&mut self, slot: usize, channels: usize, tone: Tone) -> bool {
        let cutoffs = self.cutoffs(tone);
        for channel in 0..channels {
            let [low, high] = &mut self.filters[channel * self.slots + slot];
            [low.to, high.to] = cutoffs;
        }
        self.filters[slot].iter().any(Filter::is_used)
    }

    #[inline]
    pub fn prefetch(&self, slot: usize) {
        prefetch(&self.filters[slot]);
    }

    /// The batch for a voice that needs filtering.
    #[inline]
    pub fn batch_of(&self, slot: usize) -> usize {
        let [low, high] = &self.filters[slot];
        if high.is_used() { HIGH_PASS + usize::from(low.is_used()) } else { LOW_PASS }
    }

    #[inline]
    pub fn has_room(&self, batch: usize, channels: usize) -> bool {
        self.batches[batch].count + channels <= ROWS
    }

    /// Adds a voice to a batch with room, and gives the rows to fill.
    #[inline]
    pub fn admit(&mut self, batch: usize, slot: usize, channels: usize) -> &mut [Row] {
        let Batch { rows, owners, count } = &mut self.batches[batch];
        let span = *count..*count + channels;
        *count = span.end;
        for (channel, owner) in owners[span.clone()].iter_mut().enumerate() {
            *owner = channel * self.slots + slot;
        }
        &mut rows[span]
    }

    /// Filters a batch, and hands on its voices in the order in which they came.
    pub fn flush(&mut self, batch: usize, mut deliver: impl FnMut(Filtered<'_>)) {
        if self.batches[batch].count == 0 {
            return;
        }
        if batch != HIGH_PASS {
            self.run(batch, LOW_PASS);
        }
        if batch != LOW_PASS {
            self.run(batch, HIGH_PASS);
        }
        let Batch { rows, owners, count } = &mut self.batches[batch];
        let mut rows = &mut rows[..];
        for owners in owners[..std::mem::take(count)].chunk_by(|_, &next| next >= self.slots) {
            let slot = owners[0];
            let in_use = self.filters[slot].iter().any(Filter::is_used);
            let ringing = owners.iter().any(|&owner| self.filters[owner].iter().any(Filter::is_ringing));
            let (own, rest) = rows.split_at_mut(owners.len());
            deliver(Filtered { slot, rows: own, in_use, ringing });
            rows = rest;
        }
    }

    /// Runs one of the two filters over a batch. One that comes into use or leaves it is crossfaded.
    fn run(&mut self, batch: usize, which: usize) {
        let Batch { rows, owners, count } = &mut self.batches[batch];
        let (owners, lanes) = (&owners[..*count], &mut *self.lanes);
        let (open, mut ends) = ((OPEN_HZ[which] * self.per_hz).clamp(LOWEST, HIGHEST), [BYPASS; ROWS]);
        for (lane, &owner) in owners.iter().enumerate() {
            let mut filter = self.filters[owner][which];
            if filter.from != filter.to {
                filter.to = filter.next(open, self.sweep);
            }
            ends[lane] = filter.to;
            if filter.from == BYPASS {
                // In the state that lets the first sample through, which leaves the least to settle.
                let low = if which == LOW_PASS { rows[lane].samples[0] } else { 0.0 };
                filter = Filter { from: filter.to, low, band: 0.0, ..filter };
                self.dry[lane] = rows[lane];
            } else if filter.to == BYPASS {
                filter.to = filter.from;
                self.dry[lane] = rows[lane];
            }
            (lanes.from[lane], lanes.to[lane]) = (filter.from, filter.to);
            (lanes.band[lane], lanes.low[lane]) = (filter.band, filter.low);
        }
        // Leftovers in the idle lanes of the last vector would decay into denormals.
        for (lane, row) in (*count..count.next_multiple_of(16)).zip(&mut rows[*count..]) {
            (lanes.band[lane], lanes.low[lane]) = (0.0, 0.0);
            row.samples.fill(0.0);
        }

        match which {
            LOW_PASS => self.kernels.low_pass(lanes, rows, *count),
            _ => self.kernels.high_pass(lanes, rows, *count),
        }

        for (lane, &owner) in owners.iter().enumerate() {
            let filter = &mut self.filters[owner][which];
            let (band, low, end) = (lanes.band[lane], lanes.low[lane], ends[lane]);
            let alive = end != BYPASS && (INAUDIBLE..f32::INFINITY).contains(&(band.abs() + low.abs()));
            if filter.from == BYPASS {
                rows[lane].fade_in_over(&self.dry[lane]);
            } else if end == BYPASS {
                self.dry[lane].fade_in_over(&rows[lane]);
                rows[lane] = self.dry[lane];
            }
            (filter.band, filter.low) = if alive { (band, low) } else { (0.0, 0.0) };
            filter.from = end;
        }
    }
}
