//! Numbers and strings as bytes. Everything is little-endian.

use cuewire_dsp::{Cents, Decibels, SessionTime};
use cuewire_model::Id;

use super::Bounds;

/// What is wrong with a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub &'static str);

pub(super) type Parsed<T> = Result<T, Malformed>;

/// Times stay this near zero, about 73 years, so that sums of a few cannot overflow.
pub(super) const TIME_LIMIT: i64 = 1 << 61;

/// The unread part of a packet.
pub struct Reader<'a> {
    pub(super) rest: &'a [u8],
    pub(super) bounds: Bounds,
    /// The tick from which short times count.
    pub(super) base: i64,
}

impl<'a> Reader<'a> {
    pub(super) fn take(&mut self, count: usize) -> Parsed<&'a [u8]> {
        self.rest.split_off(..count).ok_or(Malformed("it ends in the middle of a message"))
    }

    /// An unsigned number of up to 8 bytes.
    pub(super) fn uint(&mut self, bytes: usize) -> Parsed<u64> {
        Ok(self.take(bytes)?.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    pub(super) fn u8(&mut self) -> Parsed<u8> {
        Ok(self.uint(1)? as u8)
    }

    pub(super) fn u16(&mut self) -> Parsed<u16> {
        Ok(self.uint(2)? as u16)
    }

    pub(super) fn u32(&mut self) -> Parsed<u32> {
        Ok(self.uint(4)? as u32)
    }

    pub(super) fn u64(&mut self) -> Parsed<u64> {
        self.uint(8)
    }

    pub(super) fn id(&mut self) -> Parsed<Id> {
        self.u32().map(Id)
    }

    pub(super) fn varint(&mut self) -> Parsed<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.u8()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 && (shift < 63 || byte < 2) {
                return Ok(value);
            }
        }
        Err(Malformed("a varint is over 64 bits"))
    }

    pub(super) fn signed(&mut self) -> Parsed<i64> {
        let zigzag = self.varint()?;
        Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// The fields of an optional message. What the caller leaves unread is for later versions.
    pub(super) fn optional(&mut self) -> Parsed<Self> {
        Ok(Self { rest: self.blob(usize::MAX)?, ..*self })
    }

    pub(super) fn varint32(&mut self) -> Parsed<u32> {
        self.varint()?.try_into().map_err(|_| Malformed("a varint is over 32 bits"))
    }

    pub(super) fn f32(&mut self) -> Parsed<f32> {
        Some(f32::from_bits(self.u32()?)).filter(|value| value.is_finite()).ok_or(NOT_FINITE)
    }

    pub(super) fn f64(&mut self) -> Parsed<f64> {
        Some(f64::from_bits(self.u64()?)).filter(|value| value.is_finite()).ok_or(NOT_FINITE)
    }

    pub(super) fn seconds(&mut self) -> Parsed<f32> {
        let seconds = self.f32()?;
        (seconds >= 0.0).then_some(seconds.min(3600.0)).ok_or(Malformed("a duration is negative"))
    }

    /// Clamped as the game's own are, so that sums of levels stay finite.
    pub(super) fn volume(&mut self) -> Parsed<Decibels> {
        Ok(Decibels(self.f32()?.clamp(-1000.0, 1000.0)))
    }

    pub(super) fn pitch(&mut self) -> Parsed<Cents> {
        Ok(Cents(self.f32()?.clamp(-24_000.0, 24_000.0)))
    }

    pub(super) fn time(&mut self) -> Parsed<SessionTime> {
        let nanoseconds = self.u64()? as i64;
        let sound = (-TIME_LIMIT..=TIME_LIMIT).contains(&nanoseconds);
        sound.then_some(SessionTime(nanoseconds)).ok_or(Malformed("a time is out of range"))
    }

    /// A byte of which only the lowest `N` bits may be set.
    pub(super) fn flags<const N: usize>(&mut self) -> Parsed<[bool; N]> {
        let byte = u32::from(self.u8()?);
        if byte >> N != 0 {
            return Err(Malformed("an unknown flag is set"));
        }
        Ok(std::array::from_fn(|bit| byte >> bit & 1 == 1))
    }

    pub(super) fn when<T>(
        &mut self,
        present: bool,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        present.then(|| read(self)).transpose()
    }

    pub(super) fn count(&mut self, most: usize) -> Parsed<usize> {
        let count = self.varint()?;
        (count <= most as u64).then_some(count as usize).ok_or(Malformed("a list is too long"))
    }

    pub(super) fn blob(&mut self, most: usize) -> Parsed<&'a [u8]> {
        let count = self.count(most)?;
        self.take(count)
    }

    /// Control characters are replaced, since the text may reach a terminal or a log.
    pub(super) fn text(&mut self, most: usize) -> Parsed<String> {
        let text = str::from_utf8(self.blob(most)?).map_err(|_| Malformed("a string is not UTF-8"))?;
        Ok(text.replace(char::is_control, "?"))
    }
}

const NOT_FINITE: Malformed = Malformed("a number is not finite");

/// The end of a packet being written.
pub struct Writer<'a> {
    pub(super) bytes: &'a mut Vec<u8>,
    pub(super) bounds: &'a Bounds,
    /// The tick from which short times count.
    pub(super) base: i64,
}

impl Writer<'_> {
    pub(super) fn uint(&mut self, value: u64, bytes: usize) -> &mut Self {
        self.bytes.extend_from_slice(&value.to_le_bytes()[..bytes]);
        self
    }

    pub(super) fn u8(&mut self, value: u8) -> &mut Self {
        self.bytes.push(value);
        self
    }

    pub(super) fn u16(&mut self, value: u16) -> &mut Self {
        self.uint(value.into(), 2)
    }

    pub(super) fn u32(&mut self, value: u32) -> &mut Self {
        self.uint(value.into(), 4)
    }

    pub(super) fn u64(&mut self, value: u64) -> &mut Self {
        self.uint(value, 8)
    }

    pub(super) fn id(&mut self, id: Id) -> &mut Self {
        self.u32(id.0)
    }

    pub(super) fn varint(&mut self, value: impl Into<u64>) -> &mut Self {
        let mut value = value.into();
        while value >= 0x80 {
            self.u8(value as u8 | 0x80);
            value >>= 7;
        }
        self.u8(value as u8)
    }

    pub(super) fn signed(&mut self, value: i64) -> &mut Self {
        self.varint((value << 1 ^ value >> 63) as u64)
    }

    /// An optional message: its tag, the length of its fields, and those.
    pub(super) fn optional(&mut self, tag: u8, fields: impl FnOnce(&mut Self)) {
        let start = self.u8(tag).bytes.len();
        fields(self);
        let fields = self.bytes.split_off(start);
        self.blob(&fields);
    }

    pub(super) fn f32(&mut self, value: f32) -> &mut Self {
        self.u32(value.to_bits())
    }

    pub(super) fn f64(&mut self, value: f64) -> &mut Self {
        self.u64(value.to_bits())
    }

    pub(super) fn time(&mut self, time: SessionTime) -> &mut Self {
        self.u64(time.0.clamp(-TIME_LIMIT, TIME_LIMIT) as u64)
    }

    /// The first flag is the lowest bit.
    pub(super) fn flags(&mut self, flags: &[bool]) -> &mut Self {
        self.u8(flags.iter().rev().fold(0, |byte, &flag| byte << 1 | u8::from(flag)))
    }

    pub(super) fn blob(&mut self, bytes: &[u8]) -> &mut Self {
        self.varint(bytes.len() as u64).bytes.extend_from_slice(bytes);
        self
    }

    /// Cuts the text short if it is over `most` bytes.
    pub(super) fn text(&mut self, text: &str, most: usize) -> &mut Self {
        self.blob(&text.as_bytes()[..text.floor_char_boundary(most)])
    }
}
