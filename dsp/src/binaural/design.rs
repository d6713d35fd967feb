//! Fits a head's filters to measured responses, by magnitude least squares.
//!
//! Third order cannot follow the phase of high notes, and listeners do not use it. So above a cutoff only levels are fitted.

use std::f64::consts::{PI, TAU};

use num_complex::Complex64 as Complex;

use super::head::{RATE_HZ, TAPS};
use super::{HARMONICS, Head, harmonics};

/// The fit is made at this many directions, spread evenly.
const DIRECTIONS: usize = 700;
/// The cosine of 12°. With no measurement that near, a direction takes the nearest as its own.
const NEAR: f32 = 0.978;
const LENGTH: usize = 2 * TAPS;
const BINS: usize = LENGTH / 2 + 1;
/// The last bin whose phase is fitted: 1.5 kHz.
const CUTOFF: usize = 8;
/// Taps before a sound would reach the middle of the head, which is time enough for the nearer ear.
const LEAD: f64 = 20.0;
/// Of a measurement, this many seconds count from where the first of them begins. What comes later is a room.
const SECONDS: f64 = 0.012;
/// Times that the filters are cut to their length and fitted again.
const ROUNDS: usize = 6;
/// Bands that the loudspeaker lacked are raised no further than to this share of the strongest band's power.
const FLOOR: f64 = 1e-4;

/// What the two ears receive of an impulse from one direction.
#[derive(Clone, Copy, Debug)]
pub struct Measurement<'a> {
    /// Ahead, left and up, of length 1.
    pub direction: [f32; 3],
    /// Left and right. Every sample is finite.
    pub ears: [&'a [f32]; 2],
    /// Frames by which each is late.
    pub delays: [f32; 2],
}

/// By direction, then bin.
type Responses = Vec<[Complex; BINS]>;
/// By harmonic, then bin.
type Spectra = [[Complex; BINS]; HARMONICS];

fn turn(angle: f64) -> Complex {
    let (sine, cosine) = libm::sincos(angle);
    Complex::new(cosine, sine)
}

fn size(value: Complex) -> f64 {
    value.norm_sqr().sqrt()
}

fn phase(value: Complex) -> Complex {
    if value.norm_sqr() > 1e-200 { value / size(value) } else { Complex::new(1.0, 0.0) }
}

/// A head whose mean power over all directions is flat, and that of a stereo pan. None if all is silent.
pub fn design(measurements: &[Measurement<'_>], rate_hz: f64) -> Option<Head> {
    let (directions, chosen): (Vec<_>, Vec<_>) = (0..DIRECTIONS)
        .map(|index| nearest(index, measurements))
        .collect::<Option<Vec<_>>>()?
        .into_iter()
        .unzip();
    let mut ears = responses(&chosen, rate_hz)?;
    equalise(&mut ears);
    let fit = Fit::new(&directions);
    let mut filters = ears.each_ref().map(|ear| fit.of(ear));
    // Fitting loses some of the power of high notes.
    let power = |bin| filters.iter().map(|ear| fit.power(ear, bin)).sum::<f64>();
    let scales: [f64; BINS] = std::array::from_fn(|bin| 1.0 / power(bin).max(0.25).sqrt());
    filters
        .as_flattened_mut()
        .iter_mut()
        .for_each(|it| it.iter_mut().zip(scales).for_each(|(bin, scale)| *bin *= scale));
    let [left, right] = filters.map(|ear| ear.map(|spectrum| fit.taps(&spectrum)));
    let pairs = left.as_flattened().iter().zip(right.as_flattened());
    Head::from_bytes(
        &Head { taps: pairs.map(|(&left, &right)| [left as f32, right as f32]).collect() }.to_bytes(),
    )
}

/// One point of a Fibonacci spiral, or the measured direction close to it.
fn nearest<'a>(index: usize, measurements: &[Measurement<'a>]) -> Option<([f32; 3], Measurement<'a>)> {
    let up = 1.0 - (2 * index + 1) as f64 / DIRECTIONS as f64;
    let round = turn(index as f64 * PI * (3.0 - 5.0_f64.sqrt())) * (1.0 - up * up).sqrt();
    let point = [round.re, round.im, up].map(|it| it as f32);
    let cosine = |it: &Measurement<'_>| it.direction.iter().zip(point).map(|(a, b)| a * b).sum::<f32>();
    let best = measurements.iter().max_by(|a, b| cosine(a).total_cmp(&cosine(b)))?;
    Some((if cosine(best) > NEAR { best.direction } else { point }, *best))
}

fn responses(chosen: &[Measurement<'_>], rate_hz: f64) -> Option<[Responses; 2]> {
    let all = || chosen.iter().flat_map(|it| it.ears);
    let peak = all().flatten().fold(0.0, |peak, sample| sample.abs().max(peak));
    let onset = all().filter_map(|ear| ear.iter().position(|sample| sample.abs() > 0.1 * peak)).min()?;
    let (first, frames) = (onset.saturating_sub((0.001 * rate_hz) as usize), (SECONDS * rate_hz) as usize);
    // Above what was measured, the last band goes on.
    let speed = |bin: usize| -TAU * (bin as f64 * RATE_HZ / LENGTH as f64 / rate_hz).min(0.45);
    let turns: Vec<[Complex; BINS]> =
        (0..frames).map(|frame| std::array::from_fn(|bin| turn(speed(bin) * frame as f64))).collect();
    let response = |samples: &[f32], delay: f32| {
        let mut sums = [Complex::default(); BINS];
        for (&sample, turns) in samples.iter().skip(first).zip(&turns) {
            sums.iter_mut().zip(turns).for_each(|(sum, turn)| *sum += turn * f64::from(sample / peak));
        }
        std::array::from_fn(|bin| sums[bin] * turn(speed(bin) * f64::from(delay)))
    };
    Some([0, 1].map(|ear| chosen.iter().map(|it| response(it.ears[ear], it.delays[ear])).collect()))
}

/// Takes out the level and the phase that all directions share, which are the loudspeaker's and the ear canal's.
fn equalise(ears: &mut [Responses; 2]) {
    let power =
        |bin: usize| ears.iter().flatten().map(|it| it[bin].norm_sqr()).sum::<f64>() / DIRECTIONS as f64;
    let powers: [f64; BINS] = std::array::from_fn(power);
    let floor = FLOOR * powers.iter().fold(0.0, |most, power| power.max(most));
    for (bin, power) in powers.into_iter().enumerate().skip(1) {
        let common = phase(ears.iter().flatten().map(|it| it[bin]).sum());
        let factor = common.conj() * turn(-TAU * LEAD * bin as f64 / LENGTH as f64) / power.max(floor).sqrt();
        ears.iter_mut().flatten().for_each(|it| it[bin] *= factor);
    }
    ears.iter_mut().flatten().for_each(|it| it[0] = Complex::new(0.5_f64.sqrt(), 0.0));
}

struct Fit {
    /// By direction.
    gains: Vec<[f64; HARMONICS]>,
    /// What each direction's response adds to the best fit.
    inverse: Vec<[f64; HARMONICS]>,
    turns: [Complex; LENGTH],
}

impl Fit {
    fn new(directions: &[[f32; 3]]) -> Self {
        let gains = Vec::from_iter(directions.iter().map(|&it| harmonics(it).map(f64::from)));
        let product = |row: usize, column: usize| gains.iter().map(|it| it[row] * it[column]).sum::<f64>();
        let mut normal: [[f64; HARMONICS]; HARMONICS] =
            std::array::from_fn(|row| std::array::from_fn(|column| product(row, column)));
        let mut inverse = gains.clone();
        // Gauss and Jordan. The directions cover the sphere, so the diagonal is far the largest and needs no pivots.
        for (pivot, row) in (0..HARMONICS).flat_map(|pivot| (0..HARMONICS).map(move |row| (pivot, row))) {
            let share = if row == pivot {
                1.0 - 1.0 / normal[pivot][pivot]
            } else {
                normal[row][pivot] / normal[pivot][pivot]
            };
            normal[row] = std::array::from_fn(|column| normal[row][column] - share * normal[pivot][column]);
            inverse.iter_mut().for_each(|it| it[row] -= share * it[pivot]);
        }
        Self { gains, inverse, turns: std::array::from_fn(|n| turn(TAU * n as f64 / LENGTH as f64)) }
    }

    fn heard(&self, spectra: &Spectra, bin: usize) -> Vec<Complex> {
        let column = spectra.each_ref().map(|spectrum| spectrum[bin]);
        self.gains
            .iter()
            .map(|gains| column.iter().zip(gains).map(|(value, gain)| value * gain).sum())
            .collect()
    }

    fn power(&self, spectra: &Spectra, bin: usize) -> f64 {
        self.heard(spectra, bin).iter().map(Complex::norm_sqr).sum::<f64>() / DIRECTIONS as f64
    }

    fn of(&self, ear: &Responses) -> Spectra {
        let (mut spectra, lead) =
            ([[Complex::default(); BINS]; HARMONICS], turn(-TAU * LEAD / LENGTH as f64));
        for round in 0..ROUNDS {
            for bin in 0..BINS {
                // At first each bin takes its phases from the one below, and later from the filters as they were cut.
                let (from, step) =
                    if round == 0 { (bin.max(1) - 1, lead) } else { (bin, Complex::new(1.0, 0.0)) };
                let mut column = [Complex::default(); HARMONICS];
                for ((wanted, heard), inverse) in
                    ear.iter().zip(self.heard(&spectra, from)).zip(&self.inverse)
                {
                    let target =
                        if bin <= CUTOFF { wanted[bin] } else { phase(heard) * step * size(wanted[bin]) };
                    column.iter_mut().zip(inverse).for_each(|(sum, share)| *sum += target * share);
                }
                spectra.iter_mut().zip(column).for_each(|(spectrum, value)| spectrum[bin] = value);
            }
            spectra = spectra.map(|spectrum| self.spectrum(&self.taps(&spectrum)));
        }
        spectra
    }

    /// The first half of a spectrum's signal, faded out at its end.
    fn taps(&self, spectrum: &[Complex; BINS]) -> [f64; TAPS] {
        std::array::from_fn(|tap| {
            let sides = |bin: usize| if bin.is_multiple_of(BINS - 1) { 1.0 } else { 2.0 };
            let sum: f64 =
                (0..BINS).map(|bin| sides(bin) * (spectrum[bin] * self.turns[bin * tap % LENGTH]).re).sum();
            sum / LENGTH as f64 * ((TAPS - tap) as f64 / 8.0).min(1.0)
        })
    }

    fn spectrum(&self, taps: &[f64; TAPS]) -> [Complex; BINS] {
        std::array::from_fn(|bin| {
            (0..TAPS).map(|tap| self.turns[bin * tap % LENGTH].conj() * taps[tap]).sum()
        })
    }
}
