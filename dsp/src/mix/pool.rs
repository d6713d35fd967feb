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

    #[inline]
    pub fn words(&self) -> usize {
        self.0.len()
    }

    /// The slots that are now in one word of the set, which may change meanwhile.
    #[inline]
    pub fn in_word(&self, word: usize) -> impl Iterator<Item = usize> + use<> {
        let mut rest = self.0[word];
        std::iter::from_fn(move || {
            let slot = (rest != 0).then(|| word * 64 + rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(slot)
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..self.words()).flat_map(|word| self.in_word(word))
    }
}
