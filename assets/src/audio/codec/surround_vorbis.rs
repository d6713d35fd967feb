//! Vorbis with more than two channels, through `lewton`.
//!
//! `symphonia` 0.6 undoes channel coupling in the wrong order, which garbles 5.1 and leaves stereo alone.

use lewton::audio::{PreviousWindowRight, read_audio_packet_generic};
use lewton::header::{IdentHeader, SetupHeader, read_header_ident, read_header_setup};

use super::{Decoder, Planes};
use crate::audio::Fault;

pub(super) struct SurroundVorbis {
    identification: IdentHeader,
    setup: SetupHeader,
    overlap: PreviousWindowRight,
    /// Before a short block `lewton` returns frames that Vorbis counts with the next packet.
    early: Planes,
}

impl SurroundVorbis {
    pub fn new(identification: &[u8], setup: &[u8]) -> Result<Self, Fault> {
        let damaged = |error| Fault::damaged(format!("its Vorbis headers are unreadable ({error})"));
        let identification = read_header_ident(identification).map_err(damaged)?;
        let blocks = (identification.blocksize_0, identification.blocksize_1);
        let setup = read_header_setup(setup, identification.audio_channels, blocks).map_err(damaged)?;
        let early = vec![Vec::new(); identification.audio_channels.into()];
        Ok(Self { identification, setup, overlap: PreviousWindowRight::new(), early })
    }
}

impl Decoder for SurroundVorbis {
    fn decode(&mut self, packet: &[u8], frames: usize, planes: &mut Planes) -> bool {
        let Ok(decoded) = read_audio_packet_generic::<Planes>(&self.identification, &self.setup, packet, &mut self.overlap) else {
            self.overlap = PreviousWindowRight::new();
            self.early.iter_mut().for_each(Vec::clear);
            return false;
        };
        let most_early = ((1 << self.identification.blocksize_1) - (1 << self.identification.blocksize_0)) / 4;
        for ((plane, early), decoded) in planes.iter_mut().zip(&mut self.early).zip(decoded) {
            // A new decoder has missed the early frames of the packet before.
            plane.clear();
            plane.resize(frames.saturating_sub(early.len() + decoded.len()), 0.0);
            plane.append(early);
            plane.extend(decoded);
            early.extend(plane.drain(frames..).take(most_early));
        }
        true
    }
}
