//! Measures latency: posts a probe, hears it back through an input, and finds it by cross-correlation.

mod capture;

mod probe;
mod report;
mod tap;

use std::thread;
use std::time::{Duration, Instant};

use capture::Capture;

use cuewire_error::{Error, Result};
use probe::Search;
pub use probe::{load_clip, probe};
pub use report::{Report, Spread};
pub use tap::{Tap, TapLog};

use super::find::{self, Device};
use super::hosts::{self, Closing, Direction};

/// A probe that has not come back after this long was not heard.
const LISTENING: Duration = Duration::from_millis(1000);
/// It gives up if this many go unheard before any is heard.
const FIRST_TRIES: usize = 3;

/// Something that plays on a device.
pub trait Player {
    /// Plays the probe as soon as it can.
    fn post(&mut self) -> Result<()>;
    /// The xruns so far, if it counts them.
    fn xruns(&self) -> Option<u64>;
}

/// The devices that can capture now, on every host.
pub fn inputs() -> Vec<Device> {
    find::list(Direction::Input)
}

/// The names of the hosts in this build, each with whether it is there.
pub fn hosts() -> Vec<(String, bool)> {
    let is_there = |name: &str| matches!(hosts::connect(name, &Closing::default()), Some(Ok(_)));
    hosts::names().into_iter().map(|name| (name.clone(), is_there(&name))).collect()
}

/// Plays `probes` probes, which `log` sees going out, and listens on `input` or else the default one.
/// `go_on` is asked before each.
pub fn measure(
    player: &mut dyn Player,
    log: &mut TapLog,
    input: Option<&str>,
    probes: usize,
    go_on: &mut dyn FnMut() -> bool,
) -> Result<Report> {
    let mut capture = Capture::open(input)?;
    let template = probe(capture.input.rate_hz);
    let (mut trips, mut unheard) = (Vec::new(), 0);
    let earlier_xruns = player.xruns();
    log.forget();
    for number in 0..probes {
        if !go_on() || trips.is_empty() && unheard == FIRST_TRIES {
            break;
        }
        // Echoes die, and the golden ratio spreads the posts evenly over the callback's period.
        thread::sleep(Duration::from_secs_f64(0.04 + 0.05 * (number as f64 * 0.618_034).fract()));
        capture.forget();
        let posted = Instant::now();
        player.post()?;
        let mut search = Search::new(&template);
        let mut found = None;
        while found.is_none() && posted.elapsed() < LISTENING {
            thread::sleep(Duration::from_millis(10));
            found = search.advance(capture.samples());
        }
        match (log.onset_after(posted), found.and_then(|place| capture.arrival(place))) {
            (Some(onset), Some(arrival)) => trips.push(report::RoundTrip { posted, onset, arrival }),
            _ => unheard += 1,
        }
    }
    let xruns = player.xruns().zip(earlier_xruns).map(|(now, before)| now - before);
    Report::of(&trips, unheard, log.jitter_ms(), xruns, &capture.input.id).ok_or_else(|| {
        Error::setup(format_args!(
            "heard nothing on {}, so there is no figure. Connect the output to it with a cable, hold a microphone \
             to the speaker, or choose a monitor source with --input",
            capture.input.id
        ))
    })
}

/// From `earlier` to `later`, which may be before it.
fn milliseconds(earlier: Instant, later: Instant) -> f64 {
    (later.saturating_duration_since(earlier).as_secs_f64()
        - earlier.saturating_duration_since(later).as_secs_f64())
        * 1e3
}
