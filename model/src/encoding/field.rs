//! How numbers, options and lists are written, read and shown.

use arrayvec::ArrayVec;
use glam::{Quat, Vec3};

use super::Listing;
use crate::{EmitterId, Handle, Id};

/// Something that a recording can hold.
#[doc(hidden)]
pub trait Field: Sized {
    /// Appends its bytes.
    fn write(&self, out: &mut Vec<u8>);
    /// Takes it from the front of `input`. Nothing that an engine would refuse is ever returned.
    fn read(input: &mut &[u8]) -> Option<Self>;
    /// Describes it for people. What is absent or empty adds nothing.
    fn show(&self, listing: &mut Listing<'_>);
    /// Whether a reader of format 1 knows all of it.
    fn is_format_1(&self) -> bool {
        true
    }
}

/// Fields that are shown as they print.
macro_rules! plain {
    ($($type:ty: |$value:ident, $out:ident| $write:expr, |$input:ident| $read:expr;)*) => {$(
        impl Field for $type {
            fn write(&self, $out: &mut Vec<u8>) {
                let $value = *self;
                $write
            }

            fn read($input: &mut &[u8]) -> Option<Self> {
                $read
            }

            fn show(&self, listing: &mut Listing<'_>) {
                listing.plain(self);
            }
        }
    )*};
}

plain! {
    u8: |value, out| out.push(value), |input| input.split_off_first().copied();
    bool: |value, out| out.push(value.into()), |input| [false, true].get(usize::from(u8::read(input)?)).copied();
    u16: |value, out| u64::from(value).write(out), |input| u64::read(input)?.try_into().ok();
    u32: |value, out| u64::from(value).write(out), |input| u64::read(input)?.try_into().ok();
    u64: |value, out| write_varint(value, out), |input| read_varint(input);
    i64: |value, out| ((value << 1 ^ value >> 63) as u64).write(out),
        |input| u64::read(input).map(|zigzag| (zigzag >> 1) as i64 ^ -(zigzag as i64 & 1));
    f32: |value, out| out.extend(value.to_le_bytes()), |input| bytes(input).map(f32::from_le_bytes).filter(|x| x.is_finite());
    f64: |value, out| out.extend(value.to_le_bytes()), |input| bytes(input).map(f64::from_le_bytes).filter(|x| x.is_finite());
}

fn bytes<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
    input.split_off(..N)?.try_into().ok()
}

fn write_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

fn read_varint(input: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = u8::read(input)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

impl Field for String {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u64).write(out);
        out.extend(self.bytes());
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        let len = u32::read(input)? as usize;
        str::from_utf8(input.split_off(..len)?).ok().map(str::to_owned)
    }

    fn show(&self, listing: &mut Listing<'_>) {
        listing.plain(self);
    }
}

impl Field for Id {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.0.to_le_bytes());
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        bytes(input).map(u32::from_le_bytes).map(Self)
    }

    fn show(&self, listing: &mut Listing<'_>) {
        match (listing.name_of)(*self) {
            Some(name) => listing.plain(name),
            None => listing.plain(format_args!("#{:08x}", self.0)),
        }
    }
}

/// Numbers whose top bit is a flag, which moves to the bottom so that they stay short.
macro_rules! flagged {
    ($($type:ident $flag:literal),*) => {$(
        impl Field for $type {
            fn write(&self, out: &mut Vec<u8>) {
                self.0.rotate_left(1).write(out);
            }

            fn read(input: &mut &[u8]) -> Option<Self> {
                u64::read(input).map(|number| Self(number.rotate_right(1)))
            }

            fn show(&self, listing: &mut Listing<'_>) {
                listing.plain(format_args!("{}{}", if self.0 >> 63 == 1 { $flag } else { "" }, self.0 << 1 >> 1));
            }
        }
    )*};
}

flagged!(Handle "remote:", EmitterId "entity:");

impl<T: Field> Field for Option<T> {
    fn is_format_1(&self) -> bool {
        self.iter().all(T::is_format_1)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|value| value.write(out));
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        if bool::read(input)? { T::read(input).map(Some) } else { Some(None) }
    }

    fn show(&self, listing: &mut Listing<'_>) {
        self.iter().for_each(|value| value.show(listing));
    }
}

impl<A: Field, B: Field> Field for (A, B) {
    fn is_format_1(&self) -> bool {
        self.0.is_format_1() && self.1.is_format_1()
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        Some((A::read(input)?, B::read(input)?))
    }

    fn show(&self, listing: &mut Listing<'_>) {
        self.0.show(listing);
        listing.plain(':');
        self.1.show(listing);
    }
}

fn read_items<T: Field, const N: usize>(input: &mut &[u8], count: usize) -> Option<ArrayVec<T, N>> {
    (count <= N).then(|| (0..count).map(|_| T::read(input)).collect())?
}

impl<T: Field, const N: usize> Field for ArrayVec<T, N> {
    fn is_format_1(&self) -> bool {
        self.iter().all(T::is_format_1)
    }

    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u32).write(out);
        self.iter().for_each(|item| item.write(out));
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        let count = u32::read(input)? as usize;
        read_items(input, count)
    }

    fn show(&self, listing: &mut Listing<'_>) {
        listing.group(|listing| self.iter().for_each(|item| listing.item("", item)));
    }
}

impl<T: Field, const N: usize> Field for [T; N] {
    fn is_format_1(&self) -> bool {
        self.iter().all(T::is_format_1)
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|item| item.write(out));
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        read_items(input, N)?.into_inner().ok()
    }

    fn show(&self, listing: &mut Listing<'_>) {
        listing.group(|listing| self.iter().for_each(|item| listing.item("", item)));
    }
}

/// Types that are recorded as another one.
macro_rules! recorded_as {
    ($($type:ty as $inner:ty: $into:expr, $from:expr;)*) => {$(
        impl Field for $type {
            fn write(&self, out: &mut Vec<u8>) {
                let into: fn(Self) -> $inner = $into;
                into(*self).write(out);
            }

            fn read(input: &mut &[u8]) -> Option<Self> {
                <$inner>::read(input).and_then($from)
            }

            fn show(&self, listing: &mut Listing<'_>) {
                let into: fn(Self) -> $inner = $into;
                into(*self).show(listing);
            }
        }
    )*};
}
pub(crate) use recorded_as;

recorded_as! {
    Vec3 as [f32; 3]: |vector| vector.to_array(), |parts| Some(Vec3::from_array(parts));
    Quat as [f32; 4]: |turn| turn.to_array(), |parts| Some(Quat::from_array(parts)).filter(|turn| turn.length_squared() < 2.0);
}
