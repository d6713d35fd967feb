//! Positions in as few bytes as keep them within half a centimetre.

use cuewire_model::space::FARTHEST;
use glam::Vec3;

use super::bytes::{Malformed, Parsed, Reader, Writer};

/// The box in which positions are whole centimetres.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// The lowest corner, in centimetres.
    low: [i32; 3],
    /// Centimetres from there to the highest.
    extent: [u32; 3],
}

impl Default for Bounds {
    fn default() -> Self {
        Self::around(Vec3::splat(-10_000.0), Vec3::splat(10_000.0))
    }
}

fn centimetres(position: Vec3) -> [i64; 3] {
    position.to_array().map(|metres| (f64::from(metres) * 100.0).round() as i64)
}

impl Bounds {
    /// The box with these opposite corners, cut to 10,000 km from the origin.
    pub fn around(one: Vec3, other: Vec3) -> Self {
        let cut = |corner: Vec3| centimetres(corner.clamp(Vec3::splat(-1e7), Vec3::splat(1e7)));
        let (low, high) = (cut(one.min(other)), cut(one.max(other)));
        Self {
            low: low.map(|low| low as i32),
            extent: std::array::from_fn(|axis| (high[axis] - low[axis]) as u32),
        }
    }

    fn bits(&self) -> [u32; 3] {
        self.extent.map(|extent| u32::BITS - extent.leading_zeros())
    }

    fn bytes(&self) -> usize {
        self.bits().iter().sum::<u32>().div_ceil(8) as usize
    }

    pub(super) fn write(&self, out: &mut Writer) {
        for axis in 0..3 {
            out.u32(self.low[axis] as u32).u32(self.extent[axis]);
        }
    }

    pub(super) fn read(from: &mut Reader) -> Parsed<Self> {
        let mut bounds = Self { low: [0; 3], extent: [0; 3] };
        for axis in 0..3 {
            (bounds.low[axis], bounds.extent[axis]) = (from.u32()? as i32, from.u32()?);
        }
        Ok(bounds)
    }
}

/// How a position is written. Its number goes in two bits of whatever holds the position.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Nowhere,
    Near([i16; 3]),
    Bounded(u128),
    Anywhere(Vec3),
}

impl Place {
    pub(super) fn of(position: Option<Vec3>, bounds: &Bounds) -> Self {
        let Some(position) = position else { return Self::Nowhere };
        let whole = centimetres(position);
        if whole.iter().all(|&axis| i16::try_from(axis).is_ok()) {
            return Self::Near(whole.map(|axis| axis as i16));
        }
        let (bits, mut packed) = (bounds.bits(), 0);
        for axis in (0..3).rev() {
            let offset = whole[axis].saturating_sub(bounds.low[axis].into());
            if !(0..=bounds.extent[axis].into()).contains(&offset) {
                return Self::Anywhere(position);
            }
            packed = packed << bits[axis] | offset as u128;
        }
        Self::Bounded(packed)
    }

    pub(super) fn form(self) -> u8 {
        match self {
            Self::Nowhere => 0,
            Self::Near(_) => 1,
            Self::Bounded(_) => 2,
            Self::Anywhere(_) => 3,
        }
    }

    pub(super) fn write(self, out: &mut Writer) {
        match self {
            Self::Nowhere => {}
            Self::Near(axes) => out.bytes.extend(axes.into_iter().flat_map(i16::to_le_bytes)),
            Self::Bounded(packed) => out.bytes.extend_from_slice(&packed.to_le_bytes()[..out.bounds.bytes()]),
            Self::Anywhere(position) => out.point(position),
        }
    }

    pub(super) fn read(form: u8, from: &mut Reader) -> Parsed<Option<Vec3>> {
        let mut whole = [0i64; 3];
        match form {
            0 => return Ok(None),
            1 => {
                for axis in &mut whole {
                    *axis = (from.u16()? as i16).into();
                }
            }
            2 => {
                let bounds = from.bounds;
                let bytes = from.take(bounds.bytes())?;
                let mut packed = bytes.iter().rev().fold(0u128, |value, &byte| value << 8 | u128::from(byte));
                for (axis, bits) in bounds.bits().into_iter().enumerate() {
                    whole[axis] = i64::from(bounds.low[axis]) + (packed & ((1 << bits) - 1)) as i64;
                    packed >>= bits;
                }
            }
            _ => return from.point().map(Some),
        }
        Ok(Some(Vec3::from_array(whole.map(|axis| (axis as f64 / 100.0) as f32))))
    }
}

impl Writer<'_> {
    pub(super) fn point(&mut self, point: Vec3) {
        for axis in point.to_array() {
            self.f32(axis.clamp(-FARTHEST, FARTHEST));
        }
    }
}

impl Reader<'_> {
    pub(super) fn point(&mut self) -> Parsed<Vec3> {
        let point = Vec3::new(self.f32()?, self.f32()?, self.f32()?);
        (point.abs().max_element() <= FARTHEST)
            .then_some(point)
            .ok_or(Malformed("a position is out of range"))
    }
}
