//! The child that an order gives on its nth turn, found without the turns before it.

use super::mix_key;
pub use crate::bank::Period;
use crate::bank::{MAX_CHILDREN, NodeIndex, Order};

/// The place among `children` on turn `turn` of the run that `key` names.
pub fn nth(order: &Order, children: usize, key: u64, turn: u64) -> usize {
    drawn(order, children, Keys { key, period: Period(u64::MAX) }, turn)
}

/// A child's turn on its parent's `turn`. A sound that stands among the children several times takes one for each.
pub fn turn_among(children: impl Iterator<Item = NodeIndex> + Clone, place: usize, turn: u64) -> u64 {
    let child = children.clone().nth(place);
    let count =
        |within: usize| children.clone().take(within).filter(|&other| Some(other) == child).count() as u64;
    turn.wrapping_mul(count(usize::MAX)).wrapping_add(count(place))
}

impl Period {
    /// About this many turns.
    const TURNS: u64 = 960;

    /// A whole number of the order's rounds. Where it can be, that number divides by most small ones, so that
    /// sequences under this one keep their order.
    pub fn of(order: &Order, children: usize) -> Self {
        let round = Self::round(order, children);
        Self(round * if round <= 8 { 120 * (8 / round) } else { (Self::TURNS / round).max(2) })
    }

    /// A whole number of the order's rounds, near `turns` if two are no more.
    pub fn near(turns: u64, order: &Order, children: usize) -> Self {
        let round = Self::round(order, children);
        Self(round * (turns / round).max(2))
    }

    fn round(order: &Order, children: usize) -> u64 {
        let count = children as u64;
        match *order {
            Order::PingPong => (2 * count - 2).max(1),
            Order::Random { avoid_repeat, .. } if 2 * u64::from(avoid_repeat) < count => {
                block_length(avoid_repeat.into())
            }
            _ => count,
        }
    }

    /// Its length.
    pub fn turns(self) -> u64 {
        self.0
    }

    /// The turn whose draws this one takes.
    pub fn wrap(self, turn: u64) -> u64 {
        if turn < self.0 { turn } else { self.0 + turn % self.0 }
    }

    /// As [`nth`] with draws that recur. What an order promises holds across the joins too.
    pub fn nth(self, order: &Order, children: usize, key: u64, turn: u64) -> usize {
        drawn(order, children, Keys { key, period: self }, turn)
    }
}

/// The keys of one run's draws.
#[derive(Clone, Copy)]
struct Keys {
    key: u64,
    period: Period,
}

impl Keys {
    fn of_turn(self, turn: u64) -> u64 {
        mix_key(self.key, self.period.wrap(turn))
    }

    fn of_round(self, round: u64, count: u64) -> u64 {
        mix_key(self.key, self.period.wrap(round * count) / count)
    }
}

fn block_length(avoid: u64) -> u64 {
    (3 * avoid).max(16)
}

fn drawn(order: &Order, children: usize, key: Keys, turn: u64) -> usize {
    let count = children.min(MAX_CHILDREN) as u64;
    if count < 2 {
        return 0;
    }
    let place = match order {
        Order::Forward => turn % count,
        Order::Reverse => count - 1 - turn % count,
        Order::PingPong => {
            let place = turn % (2 * count - 2);
            place.min(2 * count - 2 - place)
        }
        Order::Shuffle => shuffled(count, key, turn),
        Order::Random { weights, avoid_repeat } => match u64::from(*avoid_repeat).min(count - 1) {
            0 => weighted(count, weights, key.of_turn(turn), &[false; MAX_CHILDREN]),
            avoid if 2 * avoid < count => between_anchors(count, weights, avoid, key, turn),
            avoid => within_groups(count, avoid, key, turn),
        },
    };
    place as usize
}

fn below(key: u64, limit: u64) -> u64 {
    ((u128::from(key) * u128::from(limit)) >> 64) as u64
}

fn permutation(count: u64, key: u64) -> [u8; MAX_CHILDREN] {
    let mut places = std::array::from_fn(|place| place as u8);
    for last in 1..count {
        places.swap(last as usize, below(mix_key(key, last), last + 1) as usize);
    }
    places
}

fn shuffled(count: u64, key: Keys, turn: u64) -> u64 {
    if count == 2 {
        return (key.key ^ turn) & 1;
    }
    let (round, place) = (turn / count, (turn % count) as usize);
    let mut places = permutation(count, key.of_round(round, count));
    // The swap leaves a round's last place alone, so no round depends on more than the one before.
    if round > 0
        && place < 2
        && places[0] == permutation(count, key.of_round(round - 1, count))[count as usize - 1]
    {
        places.swap(0, 1);
    }
    u64::from(places[place])
}

fn weighted(count: u64, weights: &[u32], key: u64, barred: &[bool; MAX_CHILDREN]) -> u64 {
    let weight = |place: u64| match barred[place as usize] {
        true => 0,
        false => u64::from(weights.get(place as usize).copied().unwrap_or(1)),
    };
    let ticket = below(key, (0..count).map(weight).sum());
    let mut passed = 0;
    (0..count)
        .find(|&place| {
            passed += weight(place);
            passed > ticket
        })
        .unwrap_or(0)
}

/// Each block of turns opens with `avoid` anchors that depend on nothing before them. The turns between avoid
/// both the picks behind and the anchors ahead, which always leaves a child.
fn between_anchors(count: u64, weights: &[u32], avoid: u64, key: Keys, turn: u64) -> u64 {
    const LONGEST: usize = 2 * MAX_CHILDREN;
    let length = block_length(avoid);
    let (block, wanted) = (turn / length, (turn % length) as usize);
    let (length, avoid) = (length as usize, avoid as usize);
    let mut picks = [0_u8; LONGEST];
    let mut draw = |place: usize, behind: std::ops::Range<usize>, ahead: std::ops::Range<usize>| {
        let mut barred = [false; MAX_CHILDREN];
        behind.chain(ahead).for_each(|other| barred[usize::from(picks[other])] = true);
        let turn = (block * length as u64).wrapping_add(place as u64);
        picks[place] = weighted(count, weights, key.of_turn(turn), &barred) as u8;
    };
    for anchor in length..length + avoid {
        draw(anchor, length..anchor, 0..0);
    }
    for place in 0..=wanted {
        draw(place, place.saturating_sub(avoid)..place, length..place + avoid + 1);
    }
    u64::from(picks[wanted])
}

/// With few children to spare, each round shuffles them only within groups too small to bring one back early.
fn within_groups(count: u64, avoid: u64, key: Keys, turn: u64) -> u64 {
    let (size, place) = (count - avoid, turn % count);
    let first = place / size * size;
    let group = permutation(size.min(count - first), key.of_turn(turn - place + first));
    u64::from(permutation(count, key.key)[first as usize + usize::from(group[(place - first) as usize])])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(order: &Order, children: usize, key: u64, turns: u64) -> Vec<usize> {
        (0..turns).map(|turn| nth(order, children, key, turn)).collect()
    }

    #[test]
    fn sequences_go_forward_backward_and_there_and_back() {
        assert_eq!(run(&Order::Forward, 3, 0, 5), [0, 1, 2, 0, 1]);
        assert_eq!(run(&Order::Reverse, 3, 0, 5), [2, 1, 0, 2, 1]);
        assert_eq!(run(&Order::PingPong, 3, 0, 7), [0, 1, 2, 1, 0, 1, 2]);
    }

    #[test]
    fn a_shuffle_plays_everything_once_a_round_with_no_repeat_across_the_join() {
        for children in 2..8 {
            let picks = run(&Order::Shuffle, children, 7, 200 * children as u64);
            assert!(picks.windows(2).all(|pair| pair[0] != pair[1]));
            assert!(picks.chunks(children).all(|round| (0..children).all(|child| round.contains(&child))));
        }
    }

    #[test]
    fn none_of_the_last_n_comes_again() {
        for children in [2, 3, 4, 5, 9, 14, 40] {
            for avoid in 1..children {
                let order = Order::Random { weights: Vec::new(), avoid_repeat: avoid as u8 };
                let picks = run(&order, children, avoid as u64, 600);
                assert!(
                    picks.windows(avoid + 1).all(|last| !last[..avoid].contains(&last[avoid])),
                    "{order:?}"
                );
                assert!((0..children).all(|child| picks.contains(&child)));
            }
        }
    }

    #[test]
    fn a_looping_order_recurs_and_repeats_no_child_at_the_joins() {
        let random = |avoid_repeat| Order::Random { weights: Vec::new(), avoid_repeat };
        for (order, children) in [(Order::Shuffle, 3), (Order::Shuffle, 11), (random(1), 3), (random(3), 5)] {
            let period = Period::of(&order, children);
            let length = period.turns() as usize;
            for key in 0..8 {
                let picks: Vec<_> =
                    (0..4 * length as u64).map(|turn| period.nth(&order, children, key, turn)).collect();
                assert!(picks.windows(2).all(|pair| pair[0] != pair[1]), "{order:?}");
                assert_eq!(picks[2 * length..3 * length], picks[3 * length..], "{order:?}");
            }
        }
    }

    #[test]
    fn weights_set_the_odds() {
        let picks = run(&Order::Random { weights: vec![1, 3], avoid_repeat: 0 }, 2, 1, 10_000);
        assert!((7_350..7_650).contains(&picks.iter().sum::<usize>()));
    }
}
