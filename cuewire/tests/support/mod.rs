//! Banks from text with synthetic clips, and offline renders. Each test binary takes this in with
//! `#[path = "../support/mod.rs"] pub mod support;`.

use cuewire::{Bank, BankBuilder, Engine, EngineBuilder, Happened, Layout, Notice, Play, Renderer, Scene};

/// The rate of the clips and of the engine.
pub const RATE: u32 = 48_000;

/// A mono sine.
pub fn sine(hz: f64, amplitude: f32, frames: usize) -> Vec<f32> {
    let step = std::f64::consts::TAU * hz / f64::from(RATE);
    (0..frames).map(|frame| amplitude * (frame as f64 * step).sin() as f32).collect()
}

/// Mono samples that name their own frame: (frame + 1) / 65,536.
pub fn ramp(frames: usize) -> Vec<f32> {
    (1..=frames).map(|count| count as f32 / 65_536.0).collect()
}

/// A bank of this text, to which more clips can be added. These mono clips are there already:
/// `click` (one sample of 1), and a second each of `half` (0.5), [`ramp`] and `sine` (1 kHz at 0.5).
pub fn bank_builder(text: &str) -> BankBuilder {
    Bank::builder()
        .text("bank.toml", text)
        .clip("click", RATE, 1, &[1.0])
        .clip("half", RATE, 1, &[0.5; RATE as usize])
        .clip("ramp", RATE, 1, &ramp(RATE as usize))
        .clip("sine", RATE, 1, &sine(1000.0, 0.5, RATE as usize))
}

/// See [`bank_builder`].
pub fn bank(text: &str) -> Bank {
    bank_builder(text).build().unwrap()
}

/// Renders a scene's text, without its `bank` key, over a [`bank`].
pub fn render_scene(bank_text: &str, scene: &str) -> cuewire::Result<Vec<f32>> {
    Scene::from_toml("scene.toml", &format!("bank = 'bank.toml'\n{scene}"), bank(bank_text))?.render()
}

/// An offline engine with its renderer. It derefs to the engine.
pub struct Rig {
    /// The game's end.
    pub engine: Engine,
    /// The audio thread's end.
    pub renderer: Renderer,
}

impl Rig {
    /// In mono, where a 2D mono clip comes out as it is.
    pub fn mono(bank_text: &str) -> Self {
        Self::new(Engine::builder(bank(bank_text)).layout(Layout::Mono))
    }

    /// In stereo.
    pub fn stereo(bank_text: &str) -> Self {
        Self::new(Engine::builder(bank(bank_text)))
    }

    /// With any other settings.
    pub fn new(builder: EngineBuilder) -> Self {
        let (engine, renderer) = builder.offline().unwrap();
        Self { engine, renderer }
    }

    /// The next frames, interleaved. A render that allocates panics.
    pub fn render(&mut self, frames: usize) -> Vec<f32> {
        let mut samples = vec![f32::NAN; frames * self.engine.layout().channels()];
        self.renderer.render(&mut samples);
        samples
    }

    /// The unread notices.
    pub fn notices(&self) -> Vec<Notice> {
        std::iter::from_fn(|| self.engine.next_notice()).collect()
    }

    /// The unread notices about posts: the post, the frame and what happened.
    pub fn happenings(&self) -> Vec<(Play, u64, Happened)> {
        let about_posts = |notice| match notice {
            Notice::Play { play, frame, what, .. } => Some((play, frame.0, what)),
            _ => None,
        };
        self.notices().into_iter().filter_map(about_posts).collect()
    }
}

impl std::ops::Deref for Rig {
    type Target = Engine;
    fn deref(&self) -> &Engine {
        &self.engine
    }
}

/// One channel of interleaved samples.
pub fn channel(samples: &[f32], index: usize, channels: usize) -> Vec<f32> {
    samples.iter().skip(index).step_by(channels).copied().collect()
}

/// Where the samples are not zero.
pub fn sounding(samples: &[f32]) -> Vec<usize> {
    (0..samples.len()).filter(|&index| samples[index] != 0.0).collect()
}

/// The largest magnitude.
pub fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| peak.max(sample.abs()))
}

/// The root mean square.
pub fn rms(samples: &[f32]) -> f32 {
    (samples.iter().map(|&sample| f64::from(sample).powi(2)).sum::<f64>() / samples.len() as f64).sqrt()
        as f32
}

/// The largest change from one sample to the next.
pub fn largest_step(samples: &[f32]) -> f32 {
    samples.windows(2).fold(0.0, |largest, pair| largest.max((pair[1] - pair[0]).abs()))
}

/// Panics at the first sample that is further than `tolerance` from what is expected.
#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(actual.len(), expected.len(), "the lengths differ");
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= tolerance, "sample {index} is {actual}, not {expected}");
    }
}

/// The seeds that `CUEWIRE_SEEDS` names, as a count or a range, or else the first `usual`.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let Ok(text) = std::env::var("CUEWIRE_SEEDS") else { return 0..usual };
    let (first, end) = text.split_once("..").unwrap_or(("0", &text));
    first.parse().unwrap()..end.parse().unwrap()
}
