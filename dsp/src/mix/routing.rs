//! Each voice's pan and sends, as they stand and as they will at the end of the cell.

use super::controls::tame;
use super::kernels::{Kernels, Row};
use super::{BusBuffers, Gains, Route};
use crate::MAX_CLIP_CHANNELS;

type Sends = [(u16, f32); 3];

pub(super) struct Routing {
    kernels: &'static dyn Kernels,
    /// By clip channel, then slot, then output, so that the gains of mono voices lie close together.
    gains: Box<[[f32; 2]]>,
    sends: Box<[[Sends; 2]]>,
    outputs: usize,
    buses: usize,
}

impl Routing {
    pub fn new(slots: usize, buses: usize, outputs: usize, kernels: &'static dyn Kernels) -> Self {
        // Not zeros, which the system would map only when the audio thread first wrote to them.
        let gains = vec![[1.0; 2]; MAX_CLIP_CHANNELS * slots * outputs].into();
        Self { kernels, gains, sends: vec![[[(0, 1.0); 3]; 2]; slots].into(), outputs, buses }
    }

    /// A bus that does not exist stands for the master.
    pub fn checked(&self, bus: u16) -> u16 {
        if usize::from(bus) < self.buses { bus } else { 0 }
    }

    #[inline]
    fn span(&self, slot: usize, channel: usize) -> std::ops::Range<usize> {
        let first = (channel * self.sends.len() + slot) * self.outputs;
        first..first + self.outputs
    }

    #[inline]
    pub fn set_gains(&mut self, slot: usize, channels: usize, gains: &Gains) {
        for channel in 0..channels {
            let span = self.span(slot, channel);
            match &mut self.gains[span] {
                [left, right] => {
                    (left[1], right[1]) = (tame(gains.get(channel, 0)), tame(gains.get(channel, 1)))
                }
                pairs => {
                    (0..).zip(pairs).for_each(|(output, pair)| pair[1] = tame(gains.get(channel, output)))
                }
            }
        }
    }

    /// The same where the outputs are harmonics.
    #[inline]
    pub fn set_field(&mut self, slot: usize, channels: usize, gains: &Gains) {
        for channel in 0..channels {
            let (span, row) = (self.span(slot, channel), gains.field().get(channel).unwrap_or(&[0.0; _]));
            self.gains[span].iter_mut().zip(row).for_each(|(pair, &gain)| pair[1] = tame(gain));
        }
    }

    /// Ends the ramps of the gains.
    #[inline]
    pub fn settle_gains(&mut self, slot: usize, channels: usize) {
        for channel in 0..channels {
            let span = self.span(slot, channel);
            match &mut self.gains[span] {
                [left, right] => (left[0], right[0]) = (left[1], right[1]),
                pairs => pairs.iter_mut().for_each(|pair| pair[0] = pair[1]),
            }
        }
    }

    #[inline]
    pub fn set_sends(&mut self, slot: usize, route: &Route) {
        self.sends[slot][1] = route.sends.map(|(bus, factor)| (self.checked(bus), tame(factor)));
    }

    /// Ends the ramps of the sends, and tells whether any is in use.
    #[inline]
    pub fn settle_sends(&mut self, slot: usize) -> bool {
        let [from, to] = &mut self.sends[slot];
        *from = *to;
        to.iter().any(|&(_, factor)| factor != 0.0)
    }

    /// The settled gains of a mono voice, if the output is stereo.
    #[inline(always)]
    pub fn stereo_gains(&self, slot: usize) -> Option<[f32; 2]> {
        let [left, right] = self.gains.as_chunks().0.get(slot).filter(|_| self.outputs == 2)?;
        Some([left[1], right[1]])
    }

    /// The largest gain of a voice.
    pub fn peak(&self, slot: usize, channels: usize) -> f32 {
        let pairs = (0..channels).flat_map(|channel| &self.gains[self.span(slot, channel)]);
        pairs.fold(0.0, |peak, pair| pair[0].abs().max(peak))
    }

    /// Adds a voice's rows to one bus, times a factor that ramps over the cell.
    #[inline]
    pub fn add(&self, slot: usize, rows: &[Row], scale: [f32; 2], bus: u16, buses: &mut BusBuffers) {
        if scale != [0.0; 2] && usize::from(bus) < buses.buses() {
            let planes = buses.bus_mut(bus.into());
            for (channel, row) in rows.iter().enumerate() {
                self.kernels.spread(row, &self.gains[self.span(slot, channel)], scale, planes);
            }
        }
    }

    /// Adds them to its sends. A send that changes its bus fades out of one and into the other.
    pub fn add_sends(&self, slot: usize, rows: &[Row], level: f32, buses: &mut BusBuffers) {
        let [from, to] = &self.sends[slot];
        for (&(old_bus, old), &(bus, new)) in from.iter().zip(to) {
            if old_bus == bus {
                self.add(slot, rows, [old * level, new * level], bus, buses);
            } else {
                self.add(slot, rows, [old * level, 0.0], old_bus, buses);
                self.add(slot, rows, [0.0, new * level], bus, buses);
            }
        }
    }
}
