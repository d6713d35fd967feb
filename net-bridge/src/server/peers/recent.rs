//! A peer's latest one-shots and who got them, for a stop to follow.

use std::collections::VecDeque;

use cuewire_model::session::PeerId;

/// In two rings, since this is most of what the server keeps for a peer. A peer's id fits in twelve bits.
#[derive(Debug, Default)]
pub(super) struct Recent {
    /// Each one's number, and how many of `receivers` are its own.
    posts: VecDeque<(u16, u16)>,
    receivers: VecDeque<u16>,
}

impl Recent {
    /// Forgets the oldest if there are `most` already.
    pub fn push(&mut self, number: u16, receivers: &[PeerId], most: usize) {
        if self.posts.len() >= most
            && let Some((_, count)) = self.posts.pop_front()
        {
            self.receivers.drain(..usize::from(count));
        }
        self.posts.push_back((number, receivers.len() as u16));
        self.receivers.extend(receivers.iter().map(|peer| peer.0 as u16));
    }

    /// Of the latest with this number.
    pub fn receivers_of(&self, number: u16) -> Vec<PeerId> {
        let mut end = self.receivers.len();
        for &(other, count) in self.posts.iter().rev() {
            let start = end - usize::from(count);
            if other == number {
                return self.receivers.range(start..end).map(|&peer| PeerId(peer.into())).collect();
            }
            end = start;
        }
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_the_latest_has_its_own_receivers() {
        let (mut recent, receivers) =
            (Recent::default(), |number| Vec::from_iter((number..2 * number).map(PeerId)));
        (0..10).for_each(|number| recent.push(number as u16, &receivers(number), 3));
        assert_eq!(recent.receivers_of(6), []);
        (7..10).for_each(|number| assert_eq!(recent.receivers_of(number as u16), receivers(number)));
    }
}
