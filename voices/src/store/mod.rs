//! Collections that are sized once and then never allocate.

mod heap;
mod index;
mod lists;
mod pool;
mod set;

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::mem::MaybeUninit;

pub use heap::Heap;
pub use index::{CommandIndex, EmitterIndex, EventIndex, PartIndex, Place, PlayIndex, ReplayIndex};
pub use lists::{List, Lists};
pub use pool::Pool;
pub use set::Set;

/// No item.
pub const NONE: u32 = u32::MAX;

/// Makes room for `capacity` items, and touches it so that the audio thread meets no page fault.
pub fn reserve<T>(items: &mut Vec<T>, capacity: usize) {
    items.reserve_exact(capacity.saturating_sub(items.len()));
    items.spare_capacity_mut().fill_with(MaybeUninit::zeroed);
}

/// Makes room for `capacity` entries. A table that stays under half full clears its tombstones in place.
pub fn reserve_map<K: Eq + Hash, V>(map: &mut HashMap<K, V, impl BuildHasher>, capacity: usize) {
    map.reserve((2 * capacity + 2).saturating_sub(map.len()));
}

/// The entry for `index` in a table that grows, within its reserved room, as indices come into use.
fn entry<T: Clone>(table: &mut Vec<T>, index: u32, vacant: T) -> &mut T {
    /// Above any capacity. An index from a forged checkpoint fails its bounds check instead of taking gigabytes.
    const MOST: u32 = 1 << 22;
    if table.len() <= index as usize && index < MOST {
        table.resize(index as usize + 1, vacant);
    }
    &mut table[index as usize]
}
