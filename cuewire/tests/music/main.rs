//! Segments, transitions and stingers, in audio whose every beat says which segment and which beat it is.

mod checks;
mod notices;
mod segments;
#[cfg(feature = "net")]
mod sharing;
mod stingers;
#[path = "../support/mod.rs"]
pub mod support;
mod transitions;

use cuewire::{Bank, BankBuilder, Engine, Frame, Layout, Scene};
use support::{RATE, Rig};

/// Each beat has one sample, this many frames after its line, where no fade of a cut reaches.
const AFTER: usize = 1000;
/// A clip's letter and its seconds a beat. Beat n of the clip in place p is the sample (n + 1) × 32^p / 2^20.
const CLIPS: [(char, f64); 4] = [('c', 0.5), ('f', 1.0), ('b', 0.5), ('s', 0.5)];

/// `calm` is two bars of 4 at 120. `fight` is a pick-up and a bar of 3 at 60. `fill` is a bar of 2 at 120.
const SEGMENTS: &str = "switches.mood = { values = ['calm', 'fight', 'none'], replicate = true }
    sounds.calm = { play = 'c8', tempo = 120, bars = 2, loop = true }
    sounds.fight = { play = 'f4', tempo = 60, beats_per_bar = 3, bars = 1, entry_beats = 1, loop = true }
    sounds.fill = { play = 'b2', tempo = 120, beats_per_bar = 2, bars = 1 }
    events.hit.play = 's1'\n";

/// A bank with the clips that its text names: `c8` is eight beats of `c`.
fn builder(text: &str) -> BankBuilder {
    let mut bank = support::bank_builder(text);
    for (place, (letter, seconds)) in CLIPS.into_iter().enumerate() {
        for count in (1..=12).filter(|count| text.contains(&format!("'{letter}{count}'"))) {
            let beat = frames(seconds);
            let mut samples = vec![0.0; count * beat];
            (0..count)
                .for_each(|n| samples[n * beat + AFTER] = ((n + 1) << (5 * place)) as f32 / 1_048_576.0);
            bank = bank.clip(&format!("{letter}{count}"), RATE, 1, &samples);
        }
    }
    bank
}

/// [`SEGMENTS`], and the event `score` with these further keys.
fn score(keys: &str) -> String {
    format!("{SEGMENTS}[events.score]\nby = 'mood'\nmusic.calm = 'calm'\nmusic.fight = 'fight'\n{keys}")
}

fn bank(text: &str) -> Bank {
    builder(text).build().unwrap()
}

fn rig(text: &str) -> Rig {
    Rig::new(Engine::builder(bank(text)).layout(Layout::Mono))
}

fn frames(seconds: f64) -> usize {
    (seconds * f64::from(RATE)).round() as usize
}

fn at(rig: &Rig, seconds: f64) -> Engine {
    rig.at(Frame(frames(seconds) as u64))
}

fn scene(bank_text: &str, text: &str) -> Scene {
    Scene::from_toml("scene.toml", &format!("bank = 'bank.toml'\nchannels = 1\n{text}"), bank(bank_text))
        .unwrap()
}

/// What `score` plays from 0 s with these changes of mood.
fn play(bank_text: &str, changes: &[(f64, &str)], seconds: f64) -> Vec<f32> {
    let mut rig = rig(bank_text);
    rig.post("score").unwrap();
    for &(time, value) in changes {
        at(&rig, time).set_switch(cuewire::Scope::Global, "mood", value).unwrap();
    }
    rig.render(frames(seconds))
}

/// Each beat at full level from a time on, as `seconds:c3`, or `seconds:c3+f0` for two at once. Any other sample
/// that is not silent shows as itself.
fn beats(samples: &[f32], from: f64) -> String {
    let describe = |frame: usize| {
        let (seconds, code) = ((frame - AFTER) as f64 / f64::from(RATE), samples[frame] * 1_048_576.0);
        let parts = CLIPS.iter().enumerate().map(|(place, clip)| (clip.0, code as usize >> (5 * place) & 31));
        let parts: Vec<_> =
            parts.filter(|part| part.1 > 0).map(|(letter, n)| format!("{letter}{}", n - 1)).collect();
        format!("{seconds}:{}", if code.fract() == 0.0 { parts.join("+") } else { code.to_string() })
    };
    let sounding = support::sounding(samples).into_iter().filter(|&frame| frame >= frames(from).max(AFTER));
    sounding.map(describe).collect::<Vec<_>>().join(" ")
}
