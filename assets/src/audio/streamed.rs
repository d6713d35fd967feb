//! A streamed clip: what stays in memory, and how to get the rest.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use cuewire_dsp::playhead::REACH;
use cuewire_dsp::{Pcm, Samples};

use super::bytes::{Bytes, Fingerprint, SharedFile};
use super::reader::Reader;
use super::track::Track;
use super::{AudioError, Fault};
use crate::source::FileSource;

/// Frames in a page, the unit in which streams are decoded and held.
pub(crate) const PAGE: u64 = 4096;
/// Kept pages are found through groups of this many.
const GROUP: usize = 64;

type Group = Box<[OnceLock<Samples>; GROUP]>;

/// What [`Samples::External`] holds for a stream.
pub(crate) struct StreamedClip {
    source: Arc<dyn FileSource>,
    path: PathBuf,
    pub(crate) track: Arc<Track>,
    fingerprint: Fingerprint,
    file_len: u64,
    /// The same, if the file is in memory.
    held: Option<u64>,
    /// Pages are only ever added, so the audio thread reads them with no lock while a bank adds more.
    kept: Box<[OnceLock<Group>]>,
}

impl StreamedClip {
    pub fn new(
        source: Arc<dyn FileSource>,
        path: &Path,
        track: Arc<Track>,
        fingerprint: Fingerprint,
        file_len: u64,
        held: Option<u64>,
    ) -> Self {
        let kept = (0..track.frames.div_ceil(PAGE * GROUP as u64)).map(|_| OnceLock::new()).collect();
        Self { source, path: path.to_owned(), track, fingerprint, file_len, held, kept }
    }

    pub fn of(pcm: &Pcm) -> Option<&Self> {
        match &pcm.samples {
            Samples::External(clip) => clip.downcast_ref(),
            _ => None,
        }
    }

    /// A clip no longer than its head might as well be loaded.
    pub fn is_worthwhile(track: &Track, held: Option<u64>) -> bool {
        let head = head_frames(track, held);
        track.frames > head && held.is_none_or(|bytes| bytes < track.decoded_bytes(track.frames - head))
    }

    /// Names the content, so that clips of one file share pages, across banks and reloads too.
    pub(crate) fn key(&self) -> u64 {
        self.fingerprint.hash
    }

    pub fn open(&self) -> Result<SharedFile, Fault> {
        let file = SharedFile::open(&*self.source, &self.path)?;
        if file.len() == self.file_len { Ok(file) } else { Err(Fault::Changed) }
    }

    pub fn reader(&self, file: SharedFile) -> Reader {
        Reader::new(self.track.clone(), Bytes::new(file, Some(self.fingerprint.blocks.clone())))
    }

    pub fn error(&self, fault: Fault) -> AudioError {
        AudioError { path: self.path.clone(), fault }
    }

    /// The pages that hold some of these frames.
    pub(crate) fn pages_of(&self, frames: Range<u64>) -> Range<u32> {
        let end = frames.end.min(self.track.frames);
        if frames.start >= end { 0..0 } else { (frames.start / PAGE) as u32..end.div_ceil(PAGE) as u32 }
    }

    pub(crate) fn decode(&self, reader: &mut Reader, page: u32) -> Result<Samples, Fault> {
        let first = u64::from(page) * PAGE;
        reader.read(first, PAGE.min(self.track.frames - first) as usize)
    }

    /// Keeps enough from `frame` on to play while the worker fetches what follows.
    pub fn keep(&self, reader: &mut Reader, frame: u64) -> Result<(), Fault> {
        for page in self
            .pages_of(frame.saturating_sub(REACH)..frame.saturating_add(head_frames(&self.track, self.held)))
        {
            if self.kept(page).is_none() {
                self.keep_page(page, self.decode(reader, page)?);
            }
        }
        Ok(())
    }

    pub fn keep_page(&self, page: u32, samples: Samples) {
        let group =
            self.kept[page as usize / GROUP].get_or_init(|| Box::new([const { OnceLock::new() }; GROUP]));
        group[page as usize % GROUP].get_or_init(|| samples);
    }

    /// Wait-free.
    pub(crate) fn kept(&self, page: u32) -> Option<&Samples> {
        self.kept.get(page as usize / GROUP)?.get()?[page as usize % GROUP].get()
    }

    pub fn memory_bytes(&self) -> usize {
        let pages = self.pages_of(0..u64::MAX).filter(|&page| self.kept(page).is_some()).count() as u64;
        let tables =
            size_of_val(&*self.kept) + size_of_val(&*self.fingerprint.blocks) + self.track.memory_bytes();
        self.track.decoded_bytes((pages * PAGE).min(self.track.frames)) as usize
            + tables
            + self.held.unwrap_or(0) as usize
    }
}

/// A third of a second, in whole pages; but no more than the size of a file that is held to save memory.
fn head_frames(track: &Track, held: Option<u64>) -> u64 {
    let usual = u64::from(track.rate.0 / 3).clamp(2 * PAGE, 8 * PAGE).next_multiple_of(PAGE);
    held.map_or(usual, |bytes| (bytes / track.decoded_bytes(PAGE) * PAGE).clamp(PAGE, usual))
}
