//! A hash map for keys that are mostly handed out, and used, in order.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

/// Keeps each run of keys in neighbouring buckets, so that going through them misses the cache once a run.
pub type SerialMap<Key, Value> = HashMap<Key, Value, BuildHasherDefault<SerialHasher>>;

const RUN: u64 = 16;

/// For keys that are one integer.
#[derive(Clone, Copy, Debug, Default)]
pub struct SerialHasher(u64);

impl Hasher for SerialHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u64(&mut self, key: u64) {
        self.0 = self.0.rotate_left(8) ^ key;
    }

    #[inline]
    fn finish(&self) -> u64 {
        // The table takes its bucket from the lowest bits, and tells neighbours apart by the highest.
        let run = u128::from(self.0 / RUN) * 0x9e37_79b9_7f4a_7c15;
        ((run >> 64) as u64 ^ (run as u64).rotate_left(26)).wrapping_add((self.0 % RUN) * (1 << 57 | 1))
    }
}
