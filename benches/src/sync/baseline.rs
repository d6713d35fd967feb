//! The clock of most game netcode: the server's stamp plus half the round trip, smoothed.

use cuewire::internal::net::transport::{Dice, Link};

use super::Leads;
use super::pair::JOINS;

/// The weight of each new ping, once there have been this many.
const SMOOTHING: f64 = 1.0 / 16.0;
/// Cuewire's own pace: until each of these ages, the seconds between pings.
const PACE: [(f64, f64); 3] = [(1.5, 0.0125), (5.0, 0.05), (f64::INFINITY, 0.2)];
/// It is given this many seconds of pings before it counts.
const WARM_UP: f64 = 1.0;

/// How far apart two such clocks are, on the same links and with the same pings as a [`Pair`](super::pair::Pair).
pub fn leads(link: Link, seed: u64, seconds: f64) -> Leads {
    let [first, joiner] =
        [(0, 0.0), (1, JOINS)].map(|(peer, join)| errors(link, Dice::new(seed, peer), join, seconds));
    let lead = |&(time, error): &(f64, f64)| {
        let other = first[..first.partition_point(|earlier| earlier.0 <= time)].last()?;
        (time >= JOINS + WARM_UP).then_some((time, (error - other.1) * 1e3))
    };
    joiner.iter().filter_map(lead).collect()
}

/// The time of each answered ping, and the estimate's error after it, in seconds.
fn errors(link: Link, mut dice: Dice, join: f64, seconds: f64) -> Vec<(f64, f64)> {
    let skew = dice.between(-100e-6, 100e-6);
    let (mut time, mut estimate, mut errors) = (join, 0.0, Vec::new());
    while time < seconds {
        if let (Some(up), Some(down)) = (link.draw_delay(true, &mut dice), link.draw_delay(false, &mut dice))
        {
            let truth = skew * time;
            let weight = SMOOTHING.max(1.0 / (errors.len() + 1) as f64);
            estimate += weight * (truth + (up - down) / 2.0 - estimate);
            errors.push((time, estimate - truth));
        }
        time += PACE.iter().find(|pace| time - join < pace.0).map_or(1.0, |pace| pace.1);
    }
    errors
}
