//! Scenes in mono, over clips whose samples say what is playing.

use std::sync::LazyLock;

use cuewire::simulate::{Outcome, Simulation};
use cuewire::{Bank, Notice, Rejection, Scene, SessionNotice};

use crate::support::RATE;

/// Three peers on a wired network, there from the start.
pub const TRIO: &str = "peers = [{ name = 'ana' }, { name = 'bo' }, { name = 'cy' }]";
/// The same across the Internet.
pub const FAR_TRIO: &str =
    "peers = [{ name = 'ana', link = 'wan' }, { name = 'bo', link = 'wan' }, { name = 'cy', link = 'wan' }]";
/// A link of 50 ms each way, with no jitter or loss.
pub const STEADY: &str = "{ up_ms = 50, down_ms = 50 }";

/// The clips are `click`, one sample of 1; `c1` to `c4`, one sample of 0.1 to 0.4; `d1`, `d2` and `d4`, a steady 0.1, 0.2 and 0.4
/// for four seconds; and `clock`, ten seconds in which a sample is a tenth of its own time.
pub fn bank(text: &str) -> Bank {
    let mut builder = Bank::builder().text("bank.toml", text).clip("click", RATE, 1, &[1.0]);
    for tenths in 1..=4u8 {
        let (level, steady) = (f32::from(tenths) / 10.0, format!("d{tenths}"));
        builder = builder.clip(&format!("c{tenths}"), RATE, 1, &[level]);
        if text.contains(&steady) {
            builder = builder.clip(&steady, RATE, 1, &vec![level; 4 * RATE as usize]);
        }
    }
    if text.contains("clock") {
        builder = builder.clip("clock", RATE, 1, &CLOCK);
    }
    builder.build().unwrap()
}

static CLOCK: LazyLock<Vec<f32>> =
    LazyLock::new(|| (0..10 * RATE).map(|frame| (f64::from(frame) / f64::from(10 * RATE)) as f32).collect());

/// In `text`, STEADY stands for that link.
pub fn scene(bank_text: &str, seconds: f64, peers: &str, text: &str) -> Scene {
    let text = format!("bank = 'bank.toml'\nchannels = 1\nseconds = {seconds}\n{peers}\n{text}")
        .replace("STEADY", STEADY);
    Scene::from_toml("scene.toml", &text, bank(bank_text)).unwrap()
}

pub fn play(bank_text: &str, seconds: f64, peers: &str, text: &str) -> Heard {
    Heard(scene(bank_text, seconds, peers, text).simulate().unwrap())
}

pub fn finish(simulation: Simulation<'_>) -> Heard {
    Heard(simulation.finish().unwrap())
}

/// `count` cues from a template, in which AT is the time of each and NTH its place.
pub fn every(first: f64, step: f64, count: u32, template: &str) -> String {
    let cue = |nth: u32| {
        template
            .replace("AT", &format!("{:.4}", first + step * f64::from(nth)))
            .replace("NTH", &nth.to_string())
    };
    (0..count).map(|nth| cue(nth) + ",\n").collect()
}

pub struct Heard(pub Outcome);

impl Heard {
    pub fn samples(&self, peer: &str) -> &[f32] {
        self.0.samples(peer).unwrap()
    }

    /// The time and the value of every sample that is not 0.
    pub fn clicks(&self, peer: &str) -> Vec<(f64, f32)> {
        let timed = self
            .samples(peer)
            .iter()
            .zip(0u32..)
            .map(|(&sample, frame)| (f64::from(frame) / f64::from(RATE), sample));
        timed.filter(|click| click.1 != 0.0).collect()
    }

    /// Each click's value in tenths, which names its clip.
    pub fn tenths(&self, peer: &str) -> Vec<u32> {
        self.clicks(peer).iter().map(|click| (click.1 * 10.0).round() as u32).collect()
    }

    pub fn level(&self, peer: &str, seconds: f64) -> f32 {
        self.samples(peer)[(seconds * f64::from(RATE)) as usize]
    }

    /// When the first sound comes at or after this time.
    pub fn onset(&self, peer: &str, from: f64) -> f64 {
        self.clicks(peer)
            .iter()
            .find(|click| click.0 >= from)
            .unwrap_or_else(|| panic!("{peer} is silent from {from} s"))
            .0
    }

    /// Checks the level at each of some times.
    #[track_caller]
    pub fn expect(&self, peer: &str, levels: &[(f64, f32)]) {
        for &(seconds, expected) in levels {
            let level = self.level(peer, seconds);
            assert!((level - expected).abs() < 2e-3, "{peer} hears {level} at {seconds} s, not {expected}");
        }
    }

    /// Checks that the level never leaves `expected` between two times.
    #[track_caller]
    pub fn expect_steady(&self, peer: &str, from: f64, to: f64, expected: f32) {
        let times = (0u32..).map(|step| from + f64::from(step) / 2000.0).take_while(|&seconds| seconds < to);
        self.expect(peer, &times.map(|seconds| (seconds, expected)).collect::<Vec<_>>());
    }

    pub fn news(&self, peer: &str) -> Vec<SessionNotice> {
        let of_session = |(_, notice): &(f64, Notice)| {
            if let Notice::Session(news) = notice { Some(news.clone()) } else { None }
        };
        self.0.notices(peer).unwrap().iter().filter_map(of_session).collect()
    }

    pub fn rejections(&self, peer: &str) -> Vec<Rejection> {
        let rejection = |(_, notice): &(f64, Notice)| {
            if let Notice::Rejected { why, .. } = notice { Some(why.clone()) } else { None }
        };
        self.0.notices(peer).unwrap().iter().filter_map(rejection).collect()
    }

    pub fn posts_received(&self, peer: &str) -> u64 {
        self.0.report().peers[peer].posts_received
    }
}

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}
