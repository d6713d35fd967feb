//! The size of a Vorbis setup's codebooks. A few bytes can claim terabytes, which the decoder would allocate.

/// Real files have a few hundred thousand values.
const MOST_VALUES: u64 = 1 << 24;

struct Bits<'a> {
    bytes: &'a [u8],
    at: u64,
}

impl Bits<'_> {
    fn take(&mut self, count: u32) -> Option<u64> {
        (0..count).try_fold(0, |value, bit| {
            let (byte, shift) = (self.bytes.get(usize::try_from(self.at / 8).ok()?)?, self.at % 8);
            self.at += 1;
            Some(value | u64::from(byte >> shift & 1) << bit)
        })
    }
}

/// `None` if the codebooks are cut short or too large.
pub(super) fn check(setup: &[u8]) -> Option<()> {
    let mut bits = Bits { bytes: setup.get(7..)?, at: 0 };
    let mut total = 0;
    for _ in 0..=bits.take(8)? {
        let (_sync, dimensions, entries) = (bits.take(24)?, bits.take(16)?, bits.take(24)?);
        total += entries * dimensions;
        if dimensions == 0 || total > MOST_VALUES {
            return None;
        }
        skip_lengths(&mut bits, entries)?;
        let values = match bits.take(4)? {
            0 => continue,
            1 => (1..=entries)
                .take_while(|side| side.checked_pow(dimensions as u32).is_some_and(|all| all <= entries))
                .count() as u64,
            _ => entries * dimensions,
        };
        bits.at += 64;
        let width = bits.take(4)? + 1;
        bits.at += 1 + values * width;
    }
    Some(())
}

fn skip_lengths(bits: &mut Bits, entries: u64) -> Option<()> {
    let is_ordered = bits.take(1)? == 1;
    if is_ordered {
        bits.at += 5;
        let mut left = entries;
        while left > 0 {
            left = left.checked_sub(bits.take(left.ilog2() + 1)?)?;
        }
    } else if bits.take(1)? == 1 {
        for _ in 0..entries {
            let is_used = bits.take(1)?;
            bits.at += 5 * is_used;
        }
    } else {
        bits.at += 5 * entries;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One ordered book with no table of values, whose entries all have one length.
    fn setup(dimensions: u128, entries: u128) -> Vec<u8> {
        let book = 0x56_4342 | dimensions << 24 | entries << 40 | 1 << 64 | entries << 70;
        [&b"\x05vorbis\0"[..], &book.to_le_bytes()].concat()
    }

    #[test]
    fn a_book_that_claims_a_terabyte_is_refused() {
        assert_eq!(check(&setup(8, 6561)), Some(()));
        assert_eq!(check(&setup(0xffff, 0xff_ffff)), None);
    }
}
