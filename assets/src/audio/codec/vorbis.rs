//! Vorbis, through `lewton`.
//!
//! `symphonia` 0.6 garbles 5.1 by undoing channel coupling in the wrong order, and takes 1.7 MB for each decoder.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use lewton::audio::{PreviousWindowRight, read_audio_packet_generic};
use lewton::header::{IdentHeader, SetupHeader, read_header_ident, read_header_setup};

use super::{Decoder, Planes, codebooks};
use crate::audio::Fault;

/// A file's header packets.
pub(crate) struct VorbisPackets {
    pub identification: Vec<u8>,
    pub setup: Vec<u8>,
    /// The codebooks are large, so a file's decoders share them, and they go with the last.
    parsed: Mutex<Weak<Headers>>,
}

struct Headers {
    identification: IdentHeader,
    setup: SetupHeader,
}

impl VorbisPackets {
    pub fn new(identification: Vec<u8>, setup: Vec<u8>) -> Self {
        Self { identification, setup, parsed: Mutex::default() }
    }

    fn headers(&self) -> Result<Arc<Headers>, Fault> {
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(headers) = parsed.upgrade() {
            return Ok(headers);
        }
        codebooks::check(&self.setup)
            .ok_or(Fault::damaged("its Vorbis codebooks are cut short or too large"))?;
        let damaged = |error| Fault::damaged(format!("its Vorbis headers are unreadable ({error})"));
        let identification = read_header_ident(&self.identification).map_err(damaged)?;
        let blocks = (identification.blocksize_0, identification.blocksize_1);
        let setup = read_header_setup(&self.setup, identification.audio_channels, blocks).map_err(damaged)?;
        let headers = Arc::new(Headers { identification, setup });
        *parsed = Arc::downgrade(&headers);
        Ok(headers)
    }
}

pub(super) struct Vorbis {
    headers: Arc<Headers>,
    overlap: PreviousWindowRight,
    /// Before a short block `lewton` returns frames that Vorbis counts with the next packet.
    early: Planes,
}

impl Vorbis {
    pub fn new(packets: &VorbisPackets) -> Result<Self, Fault> {
        let headers = packets.headers()?;
        let early = vec![Vec::new(); headers.identification.audio_channels.into()];
        Ok(Self { headers, overlap: PreviousWindowRight::new(), early })
    }
}

impl Decoder for Vorbis {
    fn decode(&mut self, packet: &[u8], frames: usize, planes: &mut Planes) -> bool {
        let Ok(decoded) = read_audio_packet_generic::<Planes>(
            &self.headers.identification,
            &self.headers.setup,
            packet,
            &mut self.overlap,
        ) else {
            self.note_gap();
            return false;
        };
        let most_early = ((1 << self.headers.identification.blocksize_1)
            - (1 << self.headers.identification.blocksize_0))
            / 4;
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

    // Windows that do not fit would shift all that follows, and only for a decoder that met the gap.
    fn note_gap(&mut self) {
        self.overlap = PreviousWindowRight::new();
        self.early.iter_mut().for_each(Vec::clear);
    }
}
