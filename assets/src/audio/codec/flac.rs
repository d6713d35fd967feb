//! FLAC: its description of a stream, and a decoder for the samples that `symphonia` cannot hold.

use std::io::Read;

use flac_codec::decode::FlacSampleReader;
use symphonia_core::checksum::Md5;
use symphonia_core::io::Monitor;

use super::{Decoder, Planes};
use crate::audio::bytes::big;

/// The bytes that start a FLAC file, if its first block is also its last.
const FILE_START: &[u8] = b"fLaC\x80\0\0\x22";
const FRAMES_MASK: u64 = (1 << 36) - 1;

/// What must stay the same for one decoder.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FlacFormat {
    pub rate: u32,
    pub channels: u8,
    pub bits: u8,
}

/// The STREAMINFO block.
#[derive(Clone, Copy)]
pub(crate) struct StreamInfo(pub [u8; 34]);

impl StreamInfo {
    pub fn format(&self) -> FlacFormat {
        let word = big(&self.0, 10, 8) >> 36;
        FlacFormat {
            rate: (word >> 8) as u32,
            channels: (word >> 5 & 7) as u8 + 1,
            bits: (word & 31) as u8 + 1,
        }
    }

    /// 0 if the encoder did not know.
    pub fn frames(&self) -> u64 {
        big(&self.0, 10, 8) & FRAMES_MASK
    }

    /// The description of a part of this stream, to which the checksum does not apply.
    pub fn of_part(mut self, FlacFormat { rate, channels, bits }: FlacFormat, frames: u64) -> Self {
        let word = u64::from(rate) << 8 | u64::from(channels - 1) << 5 | u64::from(bits - 1);
        self.0[10..18].copy_from_slice(&(word << 36 | frames & FRAMES_MASK).to_be_bytes());
        self.forget_checksum();
        self
    }

    pub fn checksum(&self) -> Option<&[u8]> {
        Some(&self.0[18..]).filter(|sum| sum.iter().any(|&byte| byte != 0))
    }

    pub fn forget_checksum(&mut self) {
        self.0[18..].fill(0);
    }

    /// Whether joining its mid and side channels can overflow the 32 bits that `symphonia` works in.
    pub(super) fn is_wide(&self) -> bool {
        self.format().bits > 30
    }
}

pub(super) struct WideFlac {
    info: StreamInfo,
    samples: Vec<i32>,
    sum: Option<Md5>,
}

impl WideFlac {
    pub fn new(info: StreamInfo, verify: bool) -> Self {
        Self { info, samples: Vec::new(), sum: verify.then(Md5::default) }
    }
}

impl Decoder for WideFlac {
    fn decode(&mut self, packet: &[u8], frames: usize, planes: &mut Planes) -> bool {
        // `flac-codec` reads files, so each packet is given to it as one.
        let (format, channels) = (self.info.format(), planes.len());
        let info = self.info.of_part(format, 0);
        self.samples.resize(frames * channels, 0);
        let read = FlacSampleReader::new(FILE_START.chain(&info.0[..]).chain(packet))
            .and_then(|mut file| file.read(&mut self.samples));
        if read.ok() != Some(self.samples.len()) {
            return false;
        }
        if let Some(sum) = &mut self.sum {
            self.samples.iter().for_each(|sample| sum.process_buf_bytes(&sample.to_le_bytes()));
        }
        let scale = 1.0 / (1u32 << (format.bits - 1)) as f32;
        for (channel, plane) in planes.iter_mut().enumerate() {
            plane.clear();
            plane.extend(self.samples.chunks_exact(channels).map(|frame| frame[channel] as f32 * scale));
        }
        true
    }

    fn fails_checksum(&mut self) -> bool {
        self.sum.as_ref().is_some_and(|sum| Some(&sum.md5()[..]) != self.info.checksum())
    }
}
