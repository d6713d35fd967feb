//! NEON's operations.
#![expect(unsafe_code)]

use std::arch::aarch64::*;

pub type Floats = float32x4_t;
pub type Words = uint32x4_t;
pub type Weights = int16x8_t;

#[inline(always)]
pub fn splat(value: f32) -> Floats {
    // SAFETY: every 64-bit ARM CPU has NEON.
    unsafe { vdupq_n_f32(value) }
}

#[inline(always)]
pub fn load(from: &[f32]) -> Floats {
    // SAFETY: the slice is as long as the load.
    unsafe { vld1q_f32(from[..4].as_ptr()) }
}

#[inline(always)]
pub fn load_i16(from: &[i16]) -> Floats {
    // SAFETY: the slice is as long as the load.
    unsafe { vcvtq_f32_s32(vmovl_s16(vld1_s16(from[..4].as_ptr()))) }
}

#[inline(always)]
pub fn store(floats: Floats, to: &mut [f32]) {
    // SAFETY: the slice is as long as the store.
    unsafe { vst1q_f32(to[..4].as_mut_ptr(), floats) }
}

#[inline(always)]
pub fn add(a: Floats, b: Floats) -> Floats {
    // SAFETY: every 64-bit ARM CPU has NEON.
    unsafe { vaddq_f32(a, b) }
}

#[inline(always)]
pub fn sub(a: Floats, b: Floats) -> Floats {
    // SAFETY: every 64-bit ARM CPU has NEON.
    unsafe { vsubq_f32(a, b) }
}

#[inline(always)]
pub fn mul(a: Floats, b: Floats) -> Floats {
    // SAFETY: every 64-bit ARM CPU has NEON.
    unsafe { vmulq_f32(a, b) }
}

#[inline(always)]
pub fn div(a: Floats, b: Floats) -> Floats {
    // SAFETY: every 64-bit ARM CPU has NEON.
    unsafe { vdivq_f32(a, b) }
}

/// Their lanes by turns.
#[inline(always)]
pub fn zip(a: Floats, b: Floats) -> [Floats; 2] {
    // SAFETY: every 64-bit ARM CPU has NEON.
    unsafe { [vzip1q_f32(a, b), vzip2q_f32(a, b)] }
}

/// The sums of neighbours.
#[inline(always)]
pub fn add_pairs(a: Floats, b: Floats) -> Floats {
    // SAFETY: every 64-bit ARM CPU has NEON.
    unsafe { vpaddq_f32(a, b) }
}

/// The first lane in all.
#[inline(always)]
pub fn first(floats: Floats) -> Floats {
    // SAFETY: every 64-bit ARM CPU has NEON.
    unsafe { vdupq_laneq_f32::<0>(floats) }
}

#[inline(always)]
pub fn words(words: [u32; 4]) -> Words {
    // SAFETY: the array is as long as the load.
    unsafe { vld1q_u32(words.as_ptr()) }
}

#[inline(always)]
pub fn add_words(a: Words, b: Words) -> Words {
    // SAFETY: every 64-bit ARM CPU has NEON.
    unsafe { vaddq_u32(a, b) }
}

#[inline(always)]
pub fn signed(words: Words) -> Floats {
    // SAFETY: every 64-bit ARM CPU has NEON.
    unsafe { vcvtq_f32_s32(vreinterpretq_s32_u32(words)) }
}

#[inline(always)]
pub fn multiply_bits(floats: Floats, by: u32) -> Words {
    // SAFETY: every 64-bit ARM CPU has NEON.
    unsafe { vmulq_n_u32(vreinterpretq_u32_f32(floats), by) }
}

#[inline(always)]
pub fn look_up(table: Floats, bytes: Words) -> Floats {
    // SAFETY: every 64-bit ARM CPU has NEON.
    unsafe { vreinterpretq_f32_u8(vqtbl1q_u8(vreinterpretq_u8_f32(table), vreinterpretq_u8_u32(bytes))) }
}

#[inline(always)]
pub fn look_up_in_two(low: Floats, high: Floats, bytes: Words) -> Floats {
    // SAFETY: every 64-bit ARM CPU has NEON.
    unsafe {
        let table = uint8x16x2_t(vreinterpretq_u8_f32(low), vreinterpretq_u8_f32(high));
        vreinterpretq_f32_u8(vqtbl2q_u8(table, vreinterpretq_u8_u32(bytes)))
    }
}

/// Eight weights, part of the way to the next phase.
#[inline(always)]
pub fn blend(weights: &[i16], rises: &[i16], blend: u32) -> Weights {
    // SAFETY: each slice is as long as its load.
    unsafe {
        vaddq_s16(
            vld1q_s16(weights[..8].as_ptr()),
            vqrdmulhq_n_s16(vld1q_s16(rises[..8].as_ptr()), blend as i16),
        )
    }
}

/// The exact sums of eight taps' products. Neighbours are joined only at the end.
#[derive(Clone, Copy)]
pub struct Sums(int32x4_t, int32x4_t);

impl Sums {
    #[inline(always)]
    pub fn zero() -> Self {
        // SAFETY: every 64-bit ARM CPU has NEON.
        unsafe { Self(vdupq_n_s32(0), vdupq_n_s32(0)) }
    }

    #[inline(always)]
    pub fn add(&mut self, samples: &[i16], weights: Weights) {
        // SAFETY: the slice is as long as the load.
        unsafe {
            let samples = vld1q_s16(samples[..8].as_ptr());
            self.0 = vmlal_s16(self.0, vget_low_s16(samples), vget_low_s16(weights));
            self.1 = vmlal_high_s16(self.1, samples, weights);
        }
    }

    #[inline(always)]
    pub fn columns(self) -> Floats {
        // SAFETY: every 64-bit ARM CPU has NEON.
        unsafe { vcvtq_f32_s32(vpaddq_s32(self.0, self.1)) }
    }
}
