//! Which slots are in use. The lowest free one is taken first, which keeps the voices close together.

/// A set of slots.
pub(super) struct SlotSet(Box<[u64]>);

impl SlotSet {
    pub fn new(slots: usize) -> Self {
        Self(vec![0; slots.div_ceil(64)].into())
    }

    #[inline]
    pub fn insert(&mut self, slot: usize) {
        self.0[slot / 64] |= 1 << (slot % 64);
    }

    #[inline]
    pub fn remove(&mut self, slot: usize) {
        self.0[slot / 64] &= !(1 << (slot % 64));
    }

    #[inline]
    pub fn contains(&self, slot: usize) -> bool {
        self.0[slot / 64] & 1 << (slot % 64) != 0
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The lowest slot that is absent, which may be past the last.
    pub fn first_absent(&self) -> usize {
        let full = self.0.iter().take_while(|&&word| word == u64::MAX).count();
        full * 64 + self.0.get(full).map_or(0, |word| word.trailing_ones() as usize)
    }

    /// The lowest slot in the set from `slot` on.
    #[inline]
    pub fn next_from(&self, mut slot: usize) -> Option<usize> {
        loop {
            let rest = self.0.get(slot / 64)? >> (slot % 64);
            if rest != 0 {
                return Some(slot + rest.trailing_zeros() as usize);
            }
            slot = (slot / 64 + 1) * 64;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(self.next_from(0), |slot| self.next_from(slot + 1))
    }
}
