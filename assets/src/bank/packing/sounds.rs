//! The sounds of a pack that is being written, each content once.

use std::io::{self, Read};
use std::sync::Arc;

use cuewire_dsp::{Pcm, Samples};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{Output, PackedFile};
use crate::audio::{self, Storage};
use crate::bank::decode::Entry;
use crate::bank::pack::index::{Form, Sound};
use crate::source::FileSource;

/// Gives a sound file of exactly these frames and channels, and whether it is lossless; or nothing, to leave the
/// source as it is. The file's own rate, speakers and tags do not count. The flag says that the sound is looped.
pub type Encode<'a> = dyn Fn(&Pcm, bool) -> io::Result<Option<(Vec<u8>, bool)>> + 'a;

pub(super) struct Sounds<'a> {
    pub source: &'a Arc<dyn FileSource>,
    pub encode: Option<&'a Encode<'a>>,
    pub all: Vec<Sound>,
    /// One for each of those.
    pub files: Vec<PackedFile>,
    pub places: FxHashMap<(u64, Storage), u32>,
}

impl Sounds<'_> {
    /// Writes a sound unless it is there, and gives its place.
    pub fn add(&mut self, entry: &Entry, is_looped: bool, out: &mut Output<'_>) -> io::Result<u32> {
        let Entry { path, loaded, storage, .. } = entry;
        if let Some(&place) = self.places.get(&(loaded.hash, *storage)) {
            return Ok(place);
        }
        let mut source = Vec::new();
        self.source.open(path)?.read_to_end(&mut source)?;
        let (pcm, source_bytes) = (&loaded.pcm, source.len() as u64);
        let is_uncompressed = source_bytes >= 2 * pcm.frames * pcm.speakers.count() as u64;
        let encoded = match (self.encode.filter(|_| is_uncompressed), &pcm.samples) {
            (Some(encode), Samples::External(_)) => {
                encode(&audio::load(self.source, path, false).map_err(io::Error::other)?.pcm, is_looped)?
            }
            (Some(encode), _) => encode(pcm, is_looped)?,
            (None, _) => None,
        };
        let hash =
            encoded.as_ref().filter(|encoded| !encoded.1).map_or(loaded.hash, |lossy| xxh3_64(&lossy.0));
        let (form, bytes) = match (encoded, &pcm.samples) {
            (Some((bytes, _)), _) => (Form::File, bytes),
            (None, Samples::I16(samples)) if size_of_val(&**samples) <= source.len() => {
                (Form::Planar16, samples.iter().flat_map(|sample| sample.to_le_bytes()).collect())
            }
            (None, Samples::F32(samples)) if size_of_val(&**samples) <= source.len() => {
                (Form::PlanarFloat, samples.iter().flat_map(|sample| sample.to_le_bytes()).collect())
            }
            (None, _) => (Form::File, source),
        };
        self.all.push(Sound {
            bytes: out.write(&bytes)?,
            form,
            rate_hz: pcm.rate.0,
            speakers: pcm.speakers.0,
            frames: pcm.frames,
            looping: loaded.loop_region.map(|region| (region.start, region.end)),
            markers: loaded.markers.iter().map(|marker| (marker.frame, marker.name.clone())).collect(),
            hash,
        });
        self.files.push(PackedFile { path: path.clone(), source_bytes, bytes: bytes.len() as u64 });
        self.places.insert((loaded.hash, *storage), self.all.len() as u32 - 1);
        Ok(self.all.len() as u32 - 1)
    }
}
