//! Rests for something that has panicked, so that a panic that recurs costs little.

/// At 48 kHz, about 3 s. After this many cells with no panic, the next counts as the first.
const CALM_CELLS: u32 = 1024;

/// Each rest is twice as long as the one before.
pub(crate) struct Backoff {
    /// In cells.
    shortest: u32,
    longest: u32,
    rest_left: u32,
    calm_left: u32,
    in_a_row: u32,
}

impl Backoff {
    pub fn new(shortest: u32, longest: u32) -> Self {
        Self { shortest, longest, rest_left: 0, calm_left: 0, in_a_row: 0 }
    }

    /// Starts a rest, and tells how many panics there have been in a row.
    pub fn fail(&mut self) -> u32 {
        self.in_a_row = if self.calm_left > 0 { self.in_a_row.saturating_add(1) } else { 1 };
        self.rest_left =
            self.shortest.saturating_mul(2_u32.saturating_pow(self.in_a_row - 1)).min(self.longest);
        self.calm_left = CALM_CELLS;
        self.in_a_row
    }

    /// Call it once in each cell. Tells whether that is one of rest.
    #[inline]
    pub fn rests(&mut self) -> bool {
        let rests = self.rest_left > 0;
        let left = if rests { &mut self.rest_left } else { &mut self.calm_left };
        *left = left.saturating_sub(1);
        rests
    }
}
