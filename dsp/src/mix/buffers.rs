//! One cell of every bus.

use crate::CELL;

/// Floats in a cache line.
const LINE: usize = 16;

type Plane = [f32; CELL];

/// A cell of planar samples for each bus. A bus that nothing wrote to is silent and costs nothing to clear.
#[derive(Debug)]
pub struct BusBuffers {
    /// The planes start at `first`, on a cache line.
    samples: Box<[f32]>,
    first: usize,
    touched: Box<[bool]>,
    channels: usize,
}

impl BusBuffers {
    /// Silent buses.
    pub fn new(buses: usize, channels: usize) -> Self {
        let samples = vec![0.0; buses * channels * CELL + LINE].into_boxed_slice();
        let first = samples.as_ptr().align_offset(LINE * size_of::<f32>()).min(LINE);
        Self { samples, first, touched: vec![false; buses].into(), channels }
    }

    /// The number of buses.
    #[inline]
    pub fn buses(&self) -> usize {
        self.touched.len()
    }

    /// The number of channels in each.
    #[inline]
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// A bus's channels.
    #[inline]
    pub fn bus(&self, bus: usize) -> &[Plane] {
        self.samples[self.span(bus)].as_chunks().0
    }

    /// A bus's channels, to write to. Marks it as touched.
    #[inline]
    pub fn bus_mut(&mut self, bus: usize) -> &mut [Plane] {
        self.touched[bus] = true;
        let span = self.span(bus);
        self.samples[span].as_chunks_mut().0
    }

    /// A stereo bus's channels, to write to. Marks it as touched.
    #[inline(always)]
    pub(super) fn stereo_mut(&mut self, bus: usize) -> Option<&mut [Plane; 2]> {
        let samples = self.samples.get_mut(self.first + bus * 2 * CELL..).filter(|_| self.channels == 2)?;
        *self.touched.get_mut(bus)? = true;
        samples.as_chunks_mut().0.first_chunk_mut()
    }

    /// One bus to read and another to write to, which is marked as touched. `None` if they are the same.
    #[inline]
    pub fn pair_mut(&mut self, from: usize, to: usize) -> Option<(&[Plane], &mut [Plane])> {
        let spans = [self.span(from), self.span(to)];
        let [source, target] = self.samples.get_disjoint_mut(spans).ok()?;
        self.touched[to] = true;
        Some((source.as_chunks().0, target.as_chunks_mut().0))
    }

    /// Whether a bus may hold anything but zeros.
    #[inline]
    pub fn is_touched(&self, bus: usize) -> bool {
        self.touched[bus]
    }

    /// Silences one bus.
    #[inline]
    pub fn clear_bus(&mut self, bus: usize) {
        if std::mem::take(&mut self.touched[bus]) {
            let span = self.span(bus);
            self.samples[span].fill(0.0);
        }
    }

    /// Silences every bus.
    pub fn clear(&mut self) {
        (0..self.buses()).for_each(|bus| self.clear_bus(bus));
    }

    #[inline]
    fn span(&self, bus: usize) -> std::ops::Range<usize> {
        let length = self.channels * CELL;
        self.first + bus * length..self.first + (bus + 1) * length
    }
}
