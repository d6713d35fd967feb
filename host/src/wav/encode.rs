//! Samples to bytes.

use cuewire_model::variation::mix_key;

/// How a WAV file stores its samples.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WavFormat {
    /// The engine's output, bit for bit. It never clips.
    #[default]
    Float32,
    /// 24-bit integers, rounded.
    Int24,
    /// 16-bit integers with triangular dither. Exact silence stays silent.
    Int16,
}

impl WavFormat {
    pub(super) fn bytes(self) -> usize {
        match self {
            Self::Float32 => 4,
            Self::Int24 => 3,
            Self::Int16 => 2,
        }
    }

    /// Appends `samples`, the first of which is the file's sample number `first`.
    pub(super) fn encode(self, samples: &[f32], first: u64, out: &mut Vec<u8>) {
        match self {
            Self::Float32 => out.extend(samples.iter().flat_map(|sample| sample.to_le_bytes())),
            Self::Int24 => {
                for &sample in samples {
                    let level = (sample * 8_388_608.0).round().clamp(-8_388_608.0, 8_388_607.0) as i32;
                    out.extend(&level.to_le_bytes()[..3]);
                }
            }
            Self::Int16 => {
                for (&sample, number) in samples.iter().zip(first..) {
                    let noise = if sample == 0.0 { 0.0 } else { dither(number) };
                    out.extend(((f64::from(sample) * 32_768.0 + noise).round() as i16).to_le_bytes());
                }
            }
        }
    }
}

/// Within one step either way. It depends only on the sample's place, so a file is the same however it is written.
fn dither(number: u64) -> f64 {
    let bits = mix_key(0xd17e, number);
    (f64::from(bits as u32) - f64::from((bits >> 32) as u32)) / 4_294_967_296.0
}
