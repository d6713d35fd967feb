//! Spectra of real signals, by a complex transform of half their length.

use symphonia_core::dsp::complex::Complex;
use symphonia_core::dsp::fft::{Fft, Ifft};

/// Bins are worked on in groups of this many, which compilers turn into vector instructions.
const LANES: usize = 8;

/// The real parts of some neighbouring bins, and their imaginary parts.
pub(super) type Group = [[f32; LANES]; 2];

/// Adds the product of two spectra to a third.
pub(super) fn add_product(sum: &mut [Group], a: &[Group], b: &[Group]) {
    sum.iter_mut().zip(a).zip(b).for_each(|((sum, a), b)| add_group(sum, a, b));
}

/// Inlined, it is vectorised across groups, with shuffles that make it three times slower.
#[inline(never)]
fn add_group([re, im]: &mut Group, [a_re, a_im]: &Group, [b_re, b_im]: &Group) {
    (0..LANES).for_each(|n| re[n] += a_re[n] * b_re[n] - a_im[n] * b_im[n]);
    (0..LANES).for_each(|n| im[n] += a_re[n] * b_im[n] + a_im[n] * b_re[n]);
}

/// For signals of twice a number of frames.
pub(super) struct RealFft {
    forward: Fft,
    inverse: Ifft,
    /// Half of each bin's turn, times −i.
    twiddles: Vec<Complex<f32>>,
    pairs: Vec<Complex<f32>>,
    bins: Vec<Complex<f32>>,
}

impl RealFft {
    /// The first transform of each size allocates a table, so make one before the audio thread does.
    pub fn new(half: usize) -> Self {
        let twiddle = |bin: usize| {
            let (sine, cosine) = libm::sincos(std::f64::consts::PI * bin as f64 / half as f64);
            Complex::new(-0.5 * sine as f32, -0.5 * cosine as f32)
        };
        let zeros = vec![Complex::default(); half];
        let twiddles = (0..=half).map(twiddle).collect();
        Self {
            forward: Fft::new(half),
            inverse: Ifft::new(half),
            twiddles,
            pairs: zeros.clone(),
            bins: zeros,
        }
    }

    /// The length of a spectrum.
    pub fn groups(&self) -> usize {
        self.pairs.len() / LANES + 1
    }

    pub fn forward(&mut self, signal: &[f32], spectrum: &mut [Group]) {
        let half = self.pairs.len();
        self.pairs
            .iter_mut()
            .zip(signal.as_chunks().0)
            .for_each(|(pair, &[even, odd])| *pair = Complex::new(even, odd));
        self.forward.fft(&self.pairs, &mut self.bins);
        for (bin, twiddle) in self.twiddles.iter().enumerate() {
            // The length is a power of two.
            let (own, mirror) = (self.bins[bin & (half - 1)], self.bins[(half - bin) & (half - 1)].conj());
            let (value, [re, im]) =
                ((own + mirror) * 0.5 + twiddle * (own - mirror), &mut spectrum[bin / LANES]);
            (re[bin % LANES], im[bin % LANES]) = (value.re, value.im);
        }
    }

    /// Gives the second half of the signal.
    pub fn inverse(&mut self, spectrum: &[Group], signal: &mut [f32]) {
        let half = self.pairs.len();
        let at = |bin: usize| {
            Complex::new(spectrum[bin / LANES][0][bin % LANES], spectrum[bin / LANES][1][bin % LANES])
        };
        for (bin, (value, twiddle)) in self.bins.iter_mut().zip(&self.twiddles).enumerate() {
            let (own, mirror) = (at(bin), at(half - bin).conj());
            *value = (own + mirror) * 0.5 + twiddle.conj() * (own - mirror);
        }
        self.inverse.ifft(&self.bins, &mut self.pairs);
        signal
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(&self.pairs[half / 2..])
            .for_each(|(two, pair)| *two = [pair.re, pair.im]);
    }
}
