//! Moves a loaded bank to an engine that shares no memory with its loader, in parts that are each quick to take in.
//! Both ends are the same build.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use cuewire_dsp::{Pcm, SampleRate, Samples, Speakers};
use cuewire_model::bank::{Bank, Clip, Event, Node};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Built;
use crate::audio::bytes::{Bytes, Fingerprint};
use crate::audio::streamed::StreamedClip;
use crate::audio::track::Track;
use crate::source::MemoryFiles;
use crate::stream::remote::Raw;

const SAMPLES_PER_PART: usize = 32 * 1024;
const ITEMS_PER_PART: usize = 128;

/// Names a sound's content, and says whether it is a stream.
pub type SoundKey = (u64, bool);

#[derive(Serialize, Deserialize)]
enum Part<'a> {
    /// With its rate, speakers and frames. Its samples or its pages follow.
    Sound(SoundKey, u32, u32, u64),
    Samples(#[serde(borrow)] Raw<'a>),
    Page(u64, u32, #[serde(borrow)] Raw<'a>),
    Clips(Vec<(Clip, Option<SoundKey>)>),
    Nodes(Vec<Node>),
    Events(Vec<Event>),
    /// All else, with the buses as JSON.
    Last(Box<Bank>, String),
}

/// Gives `send` the parts of a bank, without the sounds that the other end holds, and `send_file` its new streams' files.
pub fn send(
    built: &Built,
    held: &[SoundKey],
    mut send: impl FnMut(&[u8]),
    mut send_file: impl FnMut(&PathBuf, &[u8]),
) -> Result<(), Box<dyn Error>> {
    let mut put = |part: Part<'_>| postcard::to_stdvec(&part).map(|bytes| send(&bytes));
    let (mut sent, mut keys) = (FxHashSet::from_iter(held.iter().copied()), FxHashMap::default());
    for entry in built.audio.values() {
        let (pcm, stream) = (&entry.loaded.pcm, StreamedClip::of(&entry.loaded.pcm));
        let key = stream.map_or((entry.loaded.hash, false), |stream| (stream.key(), true));
        keys.insert(Arc::as_ptr(pcm), key);
        let is_new = sent.insert(key);
        if is_new {
            put(Part::Sound(key, pcm.rate.0, pcm.speakers.0, pcm.frames))?;
        }
        let Some(stream) = stream else {
            let count = if is_new { pcm.frames as usize * pcm.speakers.count() } else { 0 };
            for first in (0..count).step_by(SAMPLES_PER_PART) {
                Raw::of(&pcm.samples, first, SAMPLES_PER_PART, |raw| put(Part::Samples(raw)))?;
            }
            continue;
        };
        if is_new {
            let (mut file, mut bytes) = (Bytes::new(stream.open()?, None), Vec::new());
            file.append(0, file.len(), &mut bytes)?;
            send_file(&entry.path, &bytes);
        }
        // This bank may start a stream that is held at further places.
        for (page, samples) in
            stream.pages_of(0..u64::MAX).filter_map(|page| Some((page, stream.kept(page)?)))
        {
            Raw::of(samples, 0, usize::MAX, |raw| put(Part::Page(key.0, page, raw)))?;
        }
    }
    let mut rest = Bank::clone(&built.bank);
    let keyed =
        |clip: &Clip| (clip.clone(), clip.pcm.as_ref().and_then(|pcm| keys.get(&Arc::as_ptr(pcm)).copied()));
    for clips in std::mem::take(&mut rest.clips).chunks(ITEMS_PER_PART) {
        put(Part::Clips(clips.iter().map(keyed).collect()))?;
    }
    for nodes in std::mem::take(&mut rest.nodes).chunks(ITEMS_PER_PART) {
        put(Part::Nodes(nodes.to_vec()))?;
    }
    for events in std::mem::take(&mut rest.events).chunks(ITEMS_PER_PART) {
        put(Part::Events(events.to_vec()))?;
    }
    let buses = serde_json::to_string(&rest.buses)?;
    Ok(put(Part::Last(Box::new(rest), buses))?)
}

/// The engine's end, for all its banks.
#[derive(Default)]
pub struct Receiver {
    /// Those of earlier banks, which may still be playing.
    earlier: FxHashMap<SoundKey, Weak<Pcm>>,
    sounds: FxHashMap<SoundKey, Arc<Pcm>>,
    /// The sound whose samples are arriving.
    filling: Option<(SoundKey, Pcm)>,
    integers: Vec<i16>,
    floats: Vec<f32>,
    bank: Bank,
}

impl Receiver {
    /// Gives up any bank that was arriving, and says which sounds the next need not bring.
    pub fn begin(&mut self) -> Vec<SoundKey> {
        *self = Self { earlier: std::mem::take(&mut self.earlier), ..Self::default() };
        self.earlier
            .retain(|&key, sound| sound.upgrade().map(|sound| self.sounds.insert(key, sound)).is_some());
        self.sounds.keys().copied().collect()
    }

    /// Gives the bank after its last part.
    pub fn take(&mut self, part: &[u8]) -> Result<Option<Built>, Box<dyn Error>> {
        match postcard::from_bytes(part)? {
            Part::Sound(key, rate_hz, speakers, frames) => {
                let track = Track::without_file(SampleRate(rate_hz), Speakers(speakers), frames);
                let mut pcm = track.clip(Samples::I16(Box::default()));
                if let (hash, true) = key {
                    let (source, fingerprint) =
                        (Arc::new(MemoryFiles::new()), Fingerprint { hash, blocks: [].into() });
                    let stream = StreamedClip::new(source, Path::new(""), track.into(), fingerprint, 0, None);
                    pcm.samples = Samples::External(Arc::new(stream));
                    self.sounds.insert(key, Arc::new(pcm));
                } else {
                    self.filling = Some((key, pcm));
                }
            }
            Part::Samples(raw) => self.fill(&raw)?,
            Part::Page(key, page, raw) => {
                let stream = self.sounds.get(&(key, true)).and_then(|pcm| StreamedClip::of(pcm));
                stream.ok_or("a page has no stream")?.keep_page(page, raw.samples());
            }
            Part::Clips(clips) => {
                let filled = |(clip, key): (Clip, Option<SoundKey>)| Clip {
                    pcm: key.and_then(|key| self.sounds.get(&key).cloned()),
                    ..clip
                };
                self.bank.clips.extend(clips.into_iter().map(filled));
            }
            Part::Nodes(nodes) => self.bank.nodes.extend(nodes),
            Part::Events(events) => {
                events.into_iter().for_each(|event| self.bank.events.push(event.id, event))
            }
            Part::Last(rest, buses) => {
                let Bank { events, nodes, clips, .. } = std::mem::take(&mut self.bank);
                let bank = Bank { events, nodes, clips, buses: serde_json::from_str(&buses)?, ..*rest };
                self.earlier.extend(self.sounds.drain().map(|(key, sound)| (key, Arc::downgrade(&sound))));
                return Ok(Some(Built { bank: Arc::new(bank), ..Built::default() }));
            }
        }
        Ok(None)
    }

    fn fill(&mut self, raw: &Raw<'_>) -> Result<(), Box<dyn Error>> {
        /// Reserving touches no memory, so the cost of a long sound is spread over its parts.
        fn add<T>(
            all: &mut Vec<T>,
            more: impl Iterator<Item = T>,
            count: usize,
        ) -> Result<Option<Box<[T]>>, &str> {
            all.try_reserve_exact(count - all.len()).map_err(|_| "there is no memory left for its sounds")?;
            all.extend(more);
            Ok((all.len() == count).then(|| std::mem::take(all).into()))
        }
        let (key, pcm) = self.filling.take().ok_or("samples have no sound")?;
        let count = pcm.frames as usize * pcm.speakers.count();
        let whole = match raw.is_float {
            true => add(&mut self.floats, raw.floats(), count)?.map(Samples::F32),
            false => add(&mut self.integers, raw.integers(), count)?.map(Samples::I16),
        };
        match whole {
            Some(samples) => drop(self.sounds.insert(key, Arc::new(Pcm { samples, ..pcm }))),
            None => self.filling = Some((key, pcm)),
        }
        Ok(())
    }
}
