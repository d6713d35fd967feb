//! The open files and decoders behind an engine's streams. Never on a real-time thread.

use std::sync::{Arc, Weak};

use crossbeam_channel::Sender;
use cuewire_dsp::Samples;

use crate::audio::bytes::SharedFile;
use crate::audio::reader::Reader;
use crate::audio::streamed::{PAGE, StreamedClip};
use crate::audio::track::{Track, damage_warning};
use crate::audio::{Fault, guarded};

/// Cells after which a voice is taken to have left its decoder, so that another place in the clip may have it.
const ABANDONED: u64 = 128;
/// Cells after which an unused decoder is freed.
const IDLE: u64 = 4096;

/// A file stays open while there is room, so that a paused play outlives the file's replacement.
struct OpenClip {
    key: u64,
    track: Weak<Track>,
    file: Option<SharedFile>,
    /// One for each place in the clip that is playing, with the cell of its last use.
    readers: Vec<(Reader, u64)>,
    used: u64,
    /// A fault is told once, and not for every page.
    told_failure: bool,
    told_damage: bool,
}

pub(super) struct Decoders {
    clips: Vec<OpenClip>,
    capacity: usize,
    faults: Sender<String>,
    /// An offline render stops at a fault, so there damage is only logged, as it is for a loaded clip.
    damage_is_fault: bool,
}

impl Decoders {
    pub fn new(streams: usize, faults: Sender<String>, offline: bool) -> Self {
        Self { clips: Vec::new(), capacity: streams + 8, faults, damage_is_fault: !offline }
    }

    /// Decodes a page, or reports why it cannot. `now` counts cells.
    pub fn decode(&mut self, clip: &StreamedClip, page: u32, now: u64) -> Option<Samples> {
        let index = self.index_of(clip);
        let open = &mut self.clips[index];
        open.used = now;
        open.track = Arc::downgrade(&clip.track);
        let (samples, fault) = match guarded(|| open.decode(clip, page, now, self.capacity)) {
            Ok((samples, damage)) => {
                open.told_failure = false;
                let news = damage.filter(|_| !std::mem::replace(&mut open.told_damage, true));
                (Some(samples), news.map(|frame| Fault::Damaged(damage_warning(frame, clip.track.rate))))
            }
            Err(fault) => {
                open.file = None;
                open.readers.clear();
                (None, (!std::mem::replace(&mut open.told_failure, true)).then_some(fault))
            }
        };
        if let Some(fault) = fault {
            let message = clip.error(fault).to_string();
            tracing::warn!("streaming {message}");
            if samples.is_none() || self.damage_is_fault {
                // A full queue holds enough faults that nobody is reading.
                let _ = self.faults.try_send(message);
            }
        }
        samples
    }

    /// Frees idle decoders, and closes the files of clips that have been unloaded.
    pub fn tidy(&mut self, now: u64) {
        self.clips.retain_mut(|open| {
            open.readers.retain(|(_, used)| now.saturating_sub(*used) < IDLE);
            open.track.strong_count() > open.readers.len()
        });
    }

    fn index_of(&mut self, clip: &StreamedClip) -> usize {
        if let Some(index) = self.clips.iter().position(|open| open.key == clip.key()) {
            return index;
        }
        if self.clips.len() >= self.capacity
            && let Some(oldest) = (0..self.clips.len()).min_by_key(|&index| self.clips[index].used)
        {
            self.clips.swap_remove(oldest);
        }
        self.clips.push(OpenClip {
            key: clip.key(),
            track: Weak::new(),
            file: None,
            readers: Vec::new(),
            used: 0,
            told_failure: false,
            told_damage: false,
        });
        self.clips.len() - 1
    }
}

impl OpenClip {
    /// Also returns the frame of any damage that the decoder met.
    fn decode(
        &mut self,
        clip: &StreamedClip,
        page: u32,
        now: u64,
        capacity: usize,
    ) -> Result<(Samples, Option<u64>), Fault> {
        let in_place =
            self.readers.iter().position(|(reader, _)| reader.position() == u64::from(page) * PAGE);
        let oldest = (0..self.readers.len()).min_by_key(|&index| self.readers[index].1);
        let spare =
            oldest.filter(|&index| self.readers[index].1 + ABANDONED < now || self.readers.len() >= capacity);
        let index = match in_place.or(spare) {
            Some(index) => index,
            None => {
                let file = self.file.clone().map_or_else(|| clip.open(), Ok)?;
                self.readers.push((clip.reader(self.file.insert(file).clone()), now));
                self.readers.len() - 1
            }
        };
        let (reader, used) = &mut self.readers[index];
        *used = now;
        Ok((clip.decode(reader, page)?, reader.first_damage.take()))
    }
}
