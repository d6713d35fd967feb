//! The operations of WebAssembly's SIMD128.
#![expect(unsafe_code)]

use std::arch::wasm32::*;

pub type Floats = v128;
pub type Words = v128;
pub type Weights = v128;

#[inline(always)]
pub fn splat(value: f32) -> Floats {
    f32x4_splat(value)
}

#[inline(always)]
pub fn load(from: &[f32]) -> Floats {
    // SAFETY: the slice is as long as the load.
    unsafe { v128_load(from[..4].as_ptr().cast()) }
}

#[inline(always)]
pub fn load_i16(from: &[i16]) -> Floats {
    // SAFETY: the slice is as long as the load.
    unsafe { f32x4_convert_i32x4(i32x4_load_extend_i16x4(from[..4].as_ptr())) }
}

#[inline(always)]
pub fn store(floats: Floats, to: &mut [f32]) {
    // SAFETY: the slice is as long as the store.
    unsafe { v128_store(to[..4].as_mut_ptr().cast(), floats) }
}

#[inline(always)]
pub fn add(a: Floats, b: Floats) -> Floats {
    f32x4_add(a, b)
}

#[inline(always)]
pub fn sub(a: Floats, b: Floats) -> Floats {
    f32x4_sub(a, b)
}

#[inline(always)]
pub fn mul(a: Floats, b: Floats) -> Floats {
    f32x4_mul(a, b)
}

#[inline(always)]
pub fn div(a: Floats, b: Floats) -> Floats {
    f32x4_div(a, b)
}

/// Their lanes by turns.
#[inline(always)]
pub fn zip(a: Floats, b: Floats) -> [Floats; 2] {
    [i32x4_shuffle::<0, 4, 1, 5>(a, b), i32x4_shuffle::<2, 6, 3, 7>(a, b)]
}

/// The sums of neighbours.
#[inline(always)]
pub fn add_pairs(a: Floats, b: Floats) -> Floats {
    f32x4_add(i32x4_shuffle::<0, 2, 4, 6>(a, b), i32x4_shuffle::<1, 3, 5, 7>(a, b))
}

/// The first lane in all.
#[inline(always)]
pub fn first(floats: Floats) -> Floats {
    i32x4_shuffle::<0, 0, 0, 0>(floats, floats)
}

#[inline(always)]
pub fn words(words: [u32; 4]) -> Words {
    u32x4(words[0], words[1], words[2], words[3])
}

#[inline(always)]
pub fn add_words(a: Words, b: Words) -> Words {
    i32x4_add(a, b)
}

#[inline(always)]
pub fn signed(words: Words) -> Floats {
    f32x4_convert_i32x4(words)
}

#[inline(always)]
pub fn multiply_bits(floats: Floats, by: u32) -> Words {
    i32x4_mul(floats, u32x4_splat(by))
}

#[inline(always)]
pub fn look_up(table: Floats, bytes: Words) -> Floats {
    i8x16_swizzle(table, bytes)
}

#[inline(always)]
pub fn look_up_in_two(low: Floats, high: Floats, bytes: Words) -> Floats {
    // A place outside a table gives 0.
    v128_or(i8x16_swizzle(low, bytes), i8x16_swizzle(high, i8x16_sub(bytes, i8x16_splat(16))))
}

/// Eight weights, part of the way to the next phase.
#[inline(always)]
pub fn blend(weights: &[i16], rises: &[i16], blend: u32) -> Weights {
    // SAFETY: each slice is as long as its load.
    unsafe {
        let rises = i16x8_q15mulr_sat(v128_load(rises[..8].as_ptr().cast()), u32x4_splat(blend));
        i16x8_add(v128_load(weights[..8].as_ptr().cast()), rises)
    }
}

/// The exact sums of eight taps' products, in four columns.
#[derive(Clone, Copy)]
pub struct Sums(v128);

impl Sums {
    #[inline(always)]
    pub fn zero() -> Self {
        Self(i32x4_splat(0))
    }

    #[inline(always)]
    pub fn add(&mut self, samples: &[i16], weights: Weights) {
        // SAFETY: the slice is as long as the load.
        let samples = unsafe { v128_load(samples[..8].as_ptr().cast()) };
        self.0 = i32x4_add(self.0, i32x4_dot_i16x8(samples, weights));
    }

    #[inline(always)]
    pub fn columns(self) -> Floats {
        f32x4_convert_i32x4(self.0)
    }
}
