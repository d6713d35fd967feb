//! The filters from each harmonic to each ear.

use std::f64::consts::PI;

use super::HARMONICS;
use crate::SampleRate;

/// The rate at which a head is kept.
pub(super) const RATE_HZ: f64 = 48_000.0;
pub(super) const TAPS: usize = 128;
/// Zero crossings on either side of the sinc that takes it to another rate.
const LOBES: f64 = 12.0;

/// See the module's description.
#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    /// By harmonic, then tap, then ear.
    pub(super) taps: Vec<[f32; 2]>,
}

impl Head {
    /// The length of [`Self::to_bytes`].
    pub const BYTES: usize = HARMONICS * TAPS * size_of::<[f32; 2]>();

    /// A KEMAR manikin, from the measurements of Bill Gardner and Keith Martin, MIT Media Lab, 1994.
    /// `./x head` derives the file.
    pub fn built_in() -> Self {
        Self::of(include_bytes!("kemar.f32"))
    }

    /// None unless they are what [`Self::to_bytes`] could give.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let head = Self::of(bytes);
        (bytes.len() == Self::BYTES && head.taps.as_flattened().iter().all(|tap| tap.abs() < 1e3))
            .then_some(head)
    }

    fn of(bytes: &[u8]) -> Self {
        let pairs = bytes.as_chunks::<4>().0.as_chunks::<2>().0;
        Self { taps: pairs.iter().map(|pair| pair.map(f32::from_le_bytes)).collect() }
    }

    /// Its taps, in little-endian order.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.taps.as_flattened().iter().flat_map(|tap| tap.to_le_bytes()).collect()
    }

    /// Each harmonic's filter at a rate, with the same response.
    pub(crate) fn filters_at(&self, rate: SampleRate) -> Vec<Vec<[f32; 2]>> {
        let step = RATE_HZ / rate.hz();
        if step == 1.0 {
            return self.taps.chunks(TAPS).map(<[_]>::to_vec).collect();
        }
        let band = 1.0 / step.max(1.0);
        let mut filters = vec![vec![[0.0; 2]; libm::ceil(TAPS as f64 / step) as usize]; HARMONICS];
        let (reach, length) = ((LOBES / band / step) as isize, filters[0].len() as isize);
        for (new, old) in (-reach..length).flat_map(|new| (0..TAPS).map(move |old| (new, old))) {
            let lobes = (new as f64 * step - old as f64) * band;
            if lobes.abs() < LOBES {
                let sinc = if lobes == 0.0 { 1.0 } else { libm::sin(PI * lobes) / (PI * lobes) };
                let weight = (sinc * (0.5 + 0.5 * libm::cos(PI * lobes / LOBES)) * band * step) as f32;
                for (filter, taps) in filters.iter_mut().zip(self.taps.chunks(TAPS)) {
                    // What rings ahead of the first tap joins it, which keeps the level.
                    let sum = &mut filter[new.max(0) as usize];
                    *sum = [sum[0] + taps[old][0] * weight, sum[1] + taps[old][1] * weight];
                }
            }
        }
        filters
    }
}
