//! The ambisonic field of each bus of a binaural mixer, and its way to the two ears.

use super::kernels::{Kernels, Row};
use super::routing::Routing;
use super::{BusBuffers, Gains, Route};
use crate::binaural::{HARMONICS, Head};
use crate::{CELL, SampleRate};

pub(super) struct Field {
    kernels: &'static dyn Kernels,
    routing: Routing,
    /// By slot: it has gains here as the cell starts, and as it ends.
    in_use: Box<[[bool; 2]]>,
    sums: BusBuffers,
    /// By harmonic, each with its last tap first.
    filters: Vec<Vec<[f32; 2]>>,
    /// By bus, then harmonic: as many frames as a filter has taps, less one, and then a cell.
    past: Box<[f32]>,
    /// By bus: the frames for which its filters still ring.
    ringing: Box<[usize]>,
}

impl Field {
    pub fn new(
        slots: usize,
        buses: usize,
        head: &Head,
        rate: SampleRate,
        kernels: &'static dyn Kernels,
    ) -> Self {
        let mut filters = head.filters_at(rate);
        filters.iter_mut().for_each(|filter| filter.reverse());
        Self {
            kernels,
            routing: Routing::new(slots, buses, HARMONICS, kernels),
            in_use: vec![[false; 2]; slots].into(),
            sums: BusBuffers::new(buses, HARMONICS),
            // Not zeros, which the system would map only when the audio thread first wrote to them.
            past: vec![1.0; buses * HARMONICS * (filters[0].len() - 1 + CELL)].into(),
            filters,
            ringing: vec![0; buses].into(),
        }
    }

    /// Tells whether the voice is in the field.
    pub fn start(&mut self, slot: usize, channels: usize, gains: &Gains, route: &Route) -> bool {
        self.set_gains(slot, channels, gains);
        self.routing.set_sends(slot, route);
        self.settle(slot, channels)
    }

    #[inline]
    pub fn set_gains(&mut self, slot: usize, channels: usize, gains: &Gains) {
        self.routing.set_field(slot, channels, gains);
        self.in_use[slot][1] = !gains.field().is_empty();
    }

    #[inline]
    pub fn set_sends(&mut self, slot: usize, route: &Route) {
        self.routing.set_sends(slot, route);
    }

    fn settle(&mut self, slot: usize, channels: usize) -> bool {
        self.routing.settle_gains(slot, channels);
        self.routing.settle_sends(slot);
        self.in_use[slot] = [self.in_use[slot][1]; 2];
        self.in_use[slot][1]
    }

    /// Adds a voice's cell, and tells whether it stays in the field.
    pub fn add(&mut self, slot: usize, rows: &[Row], level: f32, bus: u16) -> bool {
        if self.in_use[slot] != [false; 2] {
            self.routing.add(slot, rows, [level; 2], bus, &mut self.sums);
            self.routing.add_sends(slot, rows, level, &mut self.sums);
        }
        self.settle(slot, rows.len())
    }

    pub fn peak(&self, slot: usize, channels: usize) -> f32 {
        self.routing.peak(slot, channels)
    }

    /// Adds what the ears receive of each bus's field to that bus.
    pub fn decode(&mut self, buses: &mut BusBuffers) {
        let kept = self.filters[0].len() - 1;
        let pasts = self.past.chunks_mut(HARMONICS * (kept + CELL));
        for (bus, (past, ringing)) in pasts.zip(&mut self.ringing).enumerate() {
            let sounds = self.sums.is_touched(bus);
            let Some(ears) = (sounds || *ringing > 0).then(|| buses.stereo_mut(bus)).flatten() else {
                continue;
            };
            if *ringing == 0 {
                past.fill(0.0);
            }
            *ringing = if sounds { kept } else { ringing.saturating_sub(CELL) };
            for ((past, cell), filter) in
                past.chunks_mut(kept + CELL).zip(self.sums.bus(bus)).zip(&self.filters)
            {
                past.copy_within(CELL.., 0);
                past[kept..].copy_from_slice(cell);
                self.kernels.filter_to_ears(past, filter, ears);
            }
            self.sums.clear_bus(bus);
        }
    }
}
