//! Seeded variation. Every draw is a function of integers, so a post sounds the same on every machine.

mod chooser;
mod order;
mod visits;

pub use chooser::{Chooser, EmitterMemory, Places};
pub use order::{Period, nth, turn_among};
pub use visits::{Visit, Visits};

/// The hash behind every draw and derived seed. Peers and recordings rely on its exact value.
#[inline]
pub fn mix_key(a: u64, b: u64) -> u64 {
    scramble(scramble(a).wrapping_add(b))
}

impl crate::bank::Settings {
    /// Whether its `chance` comes up for the sound with this key.
    #[inline]
    pub fn comes_up(&self, key: u64) -> bool {
        self.chance.is_none_or(|chance| Draw::Chance.share(key) < chance)
    }
}

/// The seed of what the action in this place posts.
pub fn seed_for_action(seed: u64, place: usize) -> u64 {
    Draw::Post.key(mix_key(seed, place as u64))
}

/// The handle of what it posts. No game mints one so large.
pub fn handle_for_action(handle: crate::Handle, place: usize) -> crate::Handle {
    crate::Handle(mix_key(handle.0, place as u64) >> 2 | 1 << 62)
}

/// Whether [`handle_for_action`] made it.
pub fn is_for_action(handle: crate::Handle) -> bool {
    handle.0 >> 62 == 1
}

/// One step of SplitMix64.
#[inline]
fn scramble(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

/// What a node draws. A child's key is its parent's mixed with its place, which never reaches these values.
#[derive(Clone, Copy)]
#[repr(u64)]
#[expect(missing_docs, reason = "each is named after its setting")]
pub enum Draw {
    Volume = 1 << 63,
    Pitch,
    Offset,
    Order,
    StartDelay,
    Chance,
    Interval,
    Direction,
    Distance,
    Post,
}

impl Draw {
    /// The key of this draw for a node.
    pub fn key(self, node_key: u64) -> u64 {
        mix_key(node_key, self as u64)
    }

    /// Evenly between 0 and 1.
    pub fn share(self, node_key: u64) -> f32 {
        ((self.key(node_key) >> 41) as f32 + 0.5) / (1 << 23) as f32
    }

    /// Evenly within plus or minus `spread`.
    pub fn within(self, node_key: u64, spread: f32) -> f32 {
        if spread == 0.0 { 0.0 } else { (2.0 * self.share(node_key) - 1.0) * spread }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_splitmix64_as_published() {
        assert_eq!(scramble(0), 0xe220_a839_7b1d_cdaf);
    }
}
