//! Thread CPU time, and a player with the clock of its scene.

use std::fmt;

use cpu_time::ThreadTime;

use super::engines::Player;
use super::scene::{CLIP_RMS, MOVE_FRAMES, Position, RATE, Scene};
use crate::Result;

/// Untimed frames before each run, which bring the engine's clips and state back into the caches.
const WARM_FRAMES: usize = 8 * MOVE_FRAMES;
const RUN_FRAMES: usize = 16 * MOVE_FRAMES;
/// An engine that is further than this from its expected level is not playing the scene.
pub const LEVEL_TOLERANCE_DB: f64 = 0.5;

/// The nanoseconds of this thread's CPU time that `work` takes.
pub fn cpu_nanoseconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = ThreadTime::now();
    work()?;
    Ok(start.elapsed().as_nanos() as f64)
}

/// One figure from each round.
#[derive(Clone, Default)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    pub fn quantile(&self, part: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((sorted.len() - 1) as f64 * part).round() as usize]
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// Round by round, so that a change in the machine's speed cancels.
    pub fn over(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(this, other)| this / other).collect())
    }
}

impl fmt::Display for Samples {
    /// The median and the quartiles.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [low, median, high] = [0.25, 0.5, 0.75].map(|part| self.quantile(part));
        let digits = if median < 10.0 { 2 } else { usize::from(median < 100.0) };
        write!(f, "{median:.digits$} ({low:.digits$} to {high:.digits$})")
    }
}

/// A scene being played and timed.
pub struct Run<'a, P: ?Sized = dyn Player> {
    scene: &'a Scene,
    pub player: Box<P>,
    frame: usize,
    /// Nanoseconds per voice and frame.
    pub costs: Samples,
    heard_energy: f64,
    expected_energy: f64,
}

impl<'a, P: Player + ?Sized> Run<'a, P> {
    pub fn new(scene: &'a Scene, player: Box<P>) -> Self {
        Self { scene, player, frame: 0, costs: Samples::default(), heard_energy: 0.0, expected_energy: 0.0 }
    }

    /// Where the voices are at the start of each of the next stretches between moves.
    pub fn next_positions(&mut self, stretches: usize) -> Vec<Vec<Position>> {
        let scene = self.scene;
        let stretch = |_| {
            let seconds = self.frame as f32 / RATE as f32;
            self.frame += MOVE_FRAMES;
            let voices = scene.voices.iter();
            voices
                .map(|voice| if scene.is_moving() { voice.position(seconds) } else { voice.direction() })
                .collect()
        };
        (0..stretches).map(stretch).collect()
    }

    /// Plays on, and gives the nanoseconds that the moves and the rendering took, the output and the positions.
    pub fn play(&mut self, frames: usize) -> Result<(f64, Vec<f32>, Vec<Vec<Position>>)> {
        let positions = self.next_positions(frames / MOVE_FRAMES);
        // Not zeros, whose pages would be mapped inside the timing.
        let mut out = vec![1.0; 2 * frames];
        let nanoseconds = cpu_nanoseconds(|| {
            for (stretch, positions) in out.chunks_mut(2 * MOVE_FRAMES).zip(&positions) {
                if self.scene.is_moving() {
                    self.player.place(positions)?;
                }
                stretch.chunks_mut(2 * self.scene.block).for_each(|block| self.player.render(block));
            }
            Ok(())
        })?;
        Ok((nanoseconds, out, positions))
    }

    /// Takes one more sample of the cost and the level.
    pub fn round(&mut self) -> Result<()> {
        self.play(WARM_FRAMES)?;
        let (nanoseconds, out, positions) = self.play(RUN_FRAMES)?;
        self.costs.0.push(nanoseconds / (RUN_FRAMES * self.scene.voices.len()) as f64);
        self.heard_energy += out.iter().map(|&sample| f64::from(sample).powi(2)).sum::<f64>();
        for (voice, &position) in
            positions.iter().flat_map(|positions| self.scene.voices.iter().zip(positions))
        {
            let power = (voice.gain * CLIP_RMS).powi(2) * self.player.power_at(position);
            self.expected_energy += f64::from(power) * MOVE_FRAMES as f64;
        }
        Ok(())
    }

    /// How far the output was from the sum of the voices' powers, in decibels.
    pub fn level(&self) -> f64 {
        10.0 * (self.heard_energy / self.expected_energy).log10()
    }

    /// The same, where too far is an error.
    pub fn checked_level(&self, name: &str) -> Result<f64> {
        let error = self.level();
        if error.abs() <= LEVEL_TOLERANCE_DB {
            Ok(error)
        } else {
            Err(format!(
                "{name} played `{}` {error:+.2} dB from the expected level",
                self.scene.workload.name()
            )
            .into())
        }
    }
}

/// Times the runs in turn, round after round.
pub fn interleave<P: Player + ?Sized>(runs: &mut [Run<'_, P>], rounds: usize) -> Result<()> {
    (0..rounds).try_for_each(|_| runs.iter_mut().try_for_each(Run::round))
}
