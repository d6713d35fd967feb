//! What each engine's resampler does to a sine.

use std::f64::consts::PI;

use rustfft::FftPlanner;
use rustfft::num_complex::Complex;

use super::engines::cuewire::Settings;
use super::engines::{Contestant, Depth};
use super::scene::{RATE, Scene};
use super::{Options, verdict};
use crate::Result;

const POINTS: usize = 8192;
/// The bins to each side of a tone that hold all of it, even where an engine's pitch is a little off.
const SKIRT: usize = 14;

/// The power in each bin of the left channel.
struct Spectrum(Vec<f64>);

impl Spectrum {
    fn of(contestant: Contestant, scene: &Scene) -> Result<Self> {
        let mut player = contestant.play(scene)?;
        let mut out = vec![0.0; 3 * POINTS];
        out.chunks_mut(2 * scene.block).for_each(|block| player.render(block));
        let window = |index: usize| (PI * index as f64 / POINTS as f64).sin().powi(8);
        let settled = out[POINTS..].iter().step_by(2).enumerate();
        let mut bins: Vec<_> =
            settled.map(|(index, &sample)| Complex::from(f64::from(sample) * window(index))).collect();
        FftPlanner::new().plan_fft_forward(POINTS).process(&mut bins);
        Ok(Self(bins[..=POINTS / 2].iter().map(Complex::norm_sqr).collect()))
    }

    fn bin(hz: f64) -> usize {
        (hz / f64::from(RATE) * POINTS as f64).round() as usize
    }

    fn total(&self) -> f64 {
        self.0.iter().sum()
    }

    /// Removes the tone at this frequency, and gives its power.
    fn take(&mut self, hz: f64) -> f64 {
        let bins = self.0.iter_mut().enumerate().filter(|(bin, _)| bin.abs_diff(Self::bin(hz)) <= SKIRT);
        bins.map(|(_, power)| std::mem::take(power)).sum()
    }

    /// The power of the strongest tone up to this frequency.
    fn strongest_below(&self, hz: f64) -> f64 {
        let peak = (0..=Self::bin(hz)).max_by(|&a, &b| self.0[a].total_cmp(&self.0[b])).unwrap_or(0);
        self.0[peak.saturating_sub(SKIRT)..=peak + SKIRT].iter().sum()
    }
}

fn decibels(power: f64, reference: f64) -> f64 {
    10.0 * (power / reference).log10()
}

pub fn run(options: &Options) -> Result<()> {
    let ours = |quality| Contestant::Cuewire(Settings { quality, depth: Depth::Float, ..Settings::usual() });
    println!("\n## Resamplers, in dB\n");
    println!(
        "| Engine | SINAD at 1, 10, 15 kHz | Flatness to 15 kHz | Alias of 15 kHz at pitch 2 | Worst alias or image | Targets |"
    );
    println!("|---|---|---|---|---|---|");
    let whole = Contestant::Cuewire(Settings::usual());
    let is_repeat = |one: &Contestant| matches!(one, Contestant::OpenAl { depth: Depth::Sixteen, .. });
    for contestant in
        options.field([ours("high"), whole, ours("fast")], true).into_iter().filter(|it| !is_repeat(it))
    {
        let tone = |hz: usize, pitch| Spectrum::of(contestant, &Scene::tone(44_100, hz / 10, 4410, pitch));
        let reference = tone(200, 1.0)?.take(200.0);
        let mut sinads = Vec::new();
        for hz in [1000, 10_000, 15_000] {
            let mut spectrum = tone(hz, 1.0)?;
            sinads.push(decibels(spectrum.take(hz as f64), spectrum.total()));
        }
        let alias = decibels(tone(15_000, 2.0)?.total(), reference);
        let (flatness, spur) = sweep(contestant, reference)?;
        let met = sinads.iter().all(|&sinad| sinad >= 80.0) && flatness <= 0.1 && spur <= -70.0;
        let targets = if [ours("high"), whole].contains(&contestant) {
            format!("80, 0.1, −70: {}", verdict(met))
        } else {
            String::new()
        };
        let sinads: Vec<_> = sinads.iter().map(|sinad| format!("{sinad:.0}")).collect();
        println!(
            "| {} | {} | {flatness:.2} | {alias:.0} | {spur:.0} | {targets} |",
            contestant.name(),
            sinads.join(", ")
        );
    }
    Ok(())
}

/// Over three clip rates, pitches from 0.25 to 4 and tones up to 0.34 of the clip's rate: the largest error in the
/// level of a tone that lands at or below 15 kHz, and the strongest other tone at or below 18 kHz.
fn sweep(contestant: Contestant, reference: f64) -> Result<(f64, f64)> {
    let (mut flatness, mut spur) = (0.0, f64::NEG_INFINITY);
    for clip_rate in [11_025, 44_100, RATE] {
        for pitch in (-10..=10).map(|fifths| (fifths as f32 / 5.0).exp2()) {
            for cycles in [51, 103, 157, 203, 251, 299, 340] {
                let mut spectrum = Spectrum::of(contestant, &Scene::tone(clip_rate, cycles, 1000, pitch))?;
                let hz = cycles as f64 / 1000.0 * f64::from(clip_rate) * f64::from(pitch);
                let level = decibels(spectrum.take(hz), reference);
                if hz <= 15_000.0 {
                    flatness = level.abs().max(flatness);
                }
                spur = decibels(spectrum.strongest_below(18_000.0), reference).max(spur);
            }
        }
    }
    Ok((flatness, spur))
}
