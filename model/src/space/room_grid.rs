//! Which rooms may hold a point, in time that hardly grows with their number.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// Each axis is cut into slices this many metres thick.
const SLICE: f32 = 8.0;
/// Slices this many apart share one set of rooms, so that the world needs no bounds.
const SETS: i64 = 64;

/// For each axis and slice, a bit for each room that reaches into it.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct RoomGrid {
    bits: Box<[u64]>,
    /// Of each set.
    words: usize,
}

crate::clone_in_place!(RoomGrid { bits, words });

#[inline]
fn slice_of(place: f32) -> i64 {
    // Moved up so that the cast rounds down; far beyond that, it saturates and keeps the order.
    (f64::from(place) / f64::from(SLICE) + 1e9) as i64
}

impl RoomGrid {
    pub fn new(rooms: usize) -> Self {
        let words = rooms.div_ceil(64);
        Self { bits: vec![0; 3 * SETS as usize * words].into(), words }
    }

    #[inline]
    fn start(&self, axis: usize, slice: i64) -> usize {
        (axis * SETS as usize + (slice & (SETS - 1)) as usize) * self.words
    }

    /// Enters or removes a room that reaches no further than this from its centre.
    pub fn set(&mut self, slot: u16, centre: Vec3, reach: f32, is_there: bool) {
        let (word, bit) = (usize::from(slot / 64), 1 << (slot % 64));
        for axis in 0..3 {
            for slice in (slice_of(centre[axis] - reach)..=slice_of(centre[axis] + reach)).take(SETS as usize)
            {
                let bits = &mut self.bits[self.start(axis, slice) + word];
                *bits = if is_there { *bits | bit } else { *bits & !bit };
            }
        }
    }

    /// In order, among the first `used` slots.
    #[inline]
    pub fn near(&self, point: Vec3, used: usize) -> impl Iterator<Item = u16> {
        let [x, y, z] = [0, 1, 2].map(|axis| self.start(axis, slice_of(point[axis])));
        (0..used.div_ceil(64)).flat_map(move |word| {
            let mut bits = self.bits[x + word] & self.bits[y + word] & self.bits[z + word];
            std::iter::from_fn(move || {
                let lowest = (bits != 0).then(|| bits.trailing_zeros())?;
                bits &= bits - 1;
                Some((64 * word as u32 + lowest) as u16)
            })
        })
    }
}
