//! The bytes before a WAV file's samples. Their length never changes, so they can be rewritten in place.

use cuewire_dsp::Layout;

use super::WavFormat;

const PCM: u16 = 1;
const FLOAT: u16 = 3;
const EXTENSIBLE: u16 = 0xfffe;
/// What follows the format tag in an extensible header's GUID.
const GUID_TAIL: [u8; 14] = [0, 0, 0, 0, 0x10, 0, 0x80, 0, 0, 0xaa, 0, 0x38, 0x9b, 0x71];
/// A `ds64` chunk's body: three 64-bit sizes and an empty table.
const DS64_BYTES: usize = 28;

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub rate_hz: u32,
    pub layout: Layout,
    pub format: WavFormat,
}

impl Header {
    pub fn frame_bytes(&self) -> usize {
        self.layout.channels() * self.format.bytes()
    }

    /// The header of a file with this many frames: RF64 if RIFF cannot count them. With `None` the sizes are
    /// those that readers take as "until the end".
    pub fn bytes(&self, frames: Option<u64>) -> Vec<u8> {
        let format = self.format_chunk();
        let has_fact = self.format == WavFormat::Float32;
        let after_riff = 4 + (8 + DS64_BYTES) + (8 + format.len()) + if has_fact { 12 } else { 0 } + 8;
        let data = frames.unwrap_or(0) * self.frame_bytes() as u64;
        let riff = after_riff as u64 + data.next_multiple_of(2);
        let is_long = riff >= u64::from(u32::MAX);
        let short =
            |size: u64| if is_long || frames.is_none() { u32::MAX } else { size as u32 }.to_le_bytes();

        let mut out = Vec::new();
        out.extend(if is_long { b"RF64" } else { b"RIFF" });
        out.extend(short(riff));
        out.extend(b"WAVE");
        let mut sizes = Vec::new();
        if is_long {
            sizes.extend([riff, data, frames.unwrap_or(0)].into_iter().flat_map(u64::to_le_bytes));
        }
        sizes.resize(DS64_BYTES, 0);
        chunk(&mut out, if is_long { b"ds64" } else { b"JUNK" }, &sizes);
        chunk(&mut out, b"fmt ", &format);
        if has_fact {
            chunk(&mut out, b"fact", &short(frames.unwrap_or(0)));
        }
        out.extend(b"data");
        out.extend(short(data));
        out
    }

    /// Mono and stereo need no mask, and more programs read the plain form.
    fn format_chunk(&self) -> Vec<u8> {
        let channels = self.layout.channels() as u16;
        let tag = if self.format == WavFormat::Float32 { FLOAT } else { PCM };
        let bits = self.format.bytes() as u16 * 8;
        let mut out = Vec::new();
        out.extend(if channels > 2 { EXTENSIBLE } else { tag }.to_le_bytes());
        out.extend(channels.to_le_bytes());
        out.extend(self.rate_hz.to_le_bytes());
        out.extend((self.rate_hz * self.frame_bytes() as u32).to_le_bytes());
        out.extend((self.frame_bytes() as u16).to_le_bytes());
        out.extend(bits.to_le_bytes());
        if channels > 2 {
            out.extend(22u16.to_le_bytes());
            out.extend(bits.to_le_bytes());
            out.extend(self.layout.speakers().0.to_le_bytes());
            out.extend(tag.to_le_bytes());
            out.extend(GUID_TAIL);
        } else if tag == FLOAT {
            out.extend(0u16.to_le_bytes());
        }
        out
    }
}

fn chunk(out: &mut Vec<u8>, name: &[u8; 4], body: &[u8]) {
    out.extend(name);
    out.extend((body.len() as u32).to_le_bytes());
    out.extend(body);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_too_long_for_riff_becomes_rf64_with_its_samples_in_the_same_place() {
        let header = Header { rate_hz: 48_000, layout: Layout::Stereo, format: WavFormat::Float32 };
        let (short, long) = (header.bytes(Some((1 << 29) - 100)), header.bytes(Some(1 << 29)));
        assert_eq!(short.len(), long.len());
        assert_eq!((&short[..4], &short[12..16]), (&b"RIFF"[..], &b"JUNK"[..]));
        assert_eq!(&long[..16], b"RF64\xff\xff\xff\xffWAVEds64");
        let size = |at: usize| u64::from_le_bytes(long[at..at + 8].try_into().unwrap());
        assert_eq!([size(20), size(28), size(36)], [(1 << 32) + long.len() as u64 - 8, 1 << 32, 1 << 29]);
    }
}
