//! The pages that streamed voices read, on the audio thread.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

#[cfg(feature = "alloc-guard")]
use assert_no_alloc::permit_alloc;
use cuewire_dsp::playhead::REACH;
use cuewire_dsp::{Feed, LoopRegion, Pcm, Samples};

use super::Counts;
use super::decoders::Decoders;
use super::worker::{Delivery, PageId, PageRequest, WorkerLink};
use crate::audio::streamed::{PAGE, StreamedClip};

/// How many cells' worth of frames are fetched ahead: half a second at 48 kHz.
const CELLS_AHEAD: u64 = 192;
const FRAMES_AHEAD: Range<u64> = 6 * PAGE..32 * PAGE;
/// Room for the longest read-ahead, with a loop's seam and the pages waiting for a sweep.
const PAGES_PER_STREAM: usize = 48;
/// Pages kept of streams that have stopped, so that one that was paused resumes with no wait.
const RESTING_PAGES: usize = 128;
const SWEEP_CELLS: u64 = 8;
/// Cells before a page that could not be read is tried again.
const RETRY_CELLS: u64 = 128;
/// Added to an order's life, because a voice's speed is only estimated.
const GRACE_CELLS: u64 = 16;

/// Cells for which the pages of an expected start are kept. It is expected again well within that.
const EXPECTED_CELLS: u64 = 64;

/// Where pages come from.
pub(super) enum PageSource {
    Worker(WorkerLink),
    /// Decoded on the spot, for a render that may wait and allocate.
    Inline(Box<dyn Decode>),
}

/// A trait, so that a program which never decodes on the spot links no decoder for it.
pub(super) trait Decode: Send {
    fn decode(&mut self, clip: &StreamedClip, page: u32, now: u64) -> Option<Samples>;
    fn tidy(&mut self, now: u64);
}

impl Decode for Decoders {
    fn decode(&mut self, clip: &StreamedClip, page: u32, now: u64) -> Option<Samples> {
        Decoders::decode(self, clip, page, now)
    }

    fn tidy(&mut self, now: u64) {
        Decoders::tidy(self, now);
    }
}

enum State {
    OnOrder,
    Ready(Samples),
    /// It may be asked for again from this cell on.
    Missing(u64),
}

struct Entry {
    page: PageId,
    state: State,
    /// The last cell in which a voice wanted it.
    wanted: u64,
}

pub(super) struct PageCache {
    /// In order of page, and never past the capacity that it starts with.
    entries: Vec<Entry>,
    supply: PageSource,
    cell: u64,
    streams: usize,
    streams_this_cell: usize,
    counts: Arc<Counts>,
}

impl PageCache {
    pub fn new(streams: usize, supply: PageSource, counts: Arc<Counts>) -> Self {
        let entries = Vec::with_capacity(streams * PAGES_PER_STREAM + RESTING_PAGES);
        Self { entries, supply, cell: 0, streams, streams_this_cell: 0, counts }
    }

    fn find(&self, page: PageId) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&page, |entry| entry.page)
    }

    /// Sees to it that a page is coming, and returns whether it is here. It is needed during `cells` from now.
    fn want(&mut self, pcm: &Pcm, clip: &StreamedClip, page: u32, cells: Range<u64>) -> bool {
        if clip.kept(page).is_some() {
            return true;
        }
        let (id, now) = ((clip.key(), page), self.cell);
        let index = match self.find(id) {
            Ok(index) => index,
            Err(_) if self.entries.len() == self.entries.capacity() => return false,
            Err(index) => {
                self.entries.insert(index, Entry { page: id, state: State::Missing(now), wanted: now });
                index
            }
        };
        let entry = &mut self.entries[index];
        entry.wanted = entry.wanted.max(now);
        if matches!(entry.state, State::Missing(retry) if retry <= now) {
            match (&mut self.supply, &pcm.samples) {
                (PageSource::Inline(decoders), _) => {
                    let decoded = permit_alloc(|| decoders.decode(clip, page, now));
                    entry.state = decoded.map_or(State::Missing(now + RETRY_CELLS), State::Ready);
                }
                (PageSource::Worker(link), Samples::External(clip)) => {
                    let (due, expires) = (now + cells.start, now + cells.end + GRACE_CELLS);
                    if link.order(PageRequest { clip: clip.clone(), page: id, due, expires }) {
                        entry.state = State::OnOrder;
                    }
                }
                _ => {}
            }
        }
        matches!(entry.state, State::Ready(_))
    }

    /// Wants the pages of `frames` of the looped signal, and returns whether all are here.
    fn want_all(&mut self, voice: &Voice, frames: Range<i64>) -> bool {
        let mut ready = true;
        for (starts_at, run) in runs_in_clip(frames, voice.looping) {
            for page in voice.clip.pages_of(run.clone()) {
                let cells_to = |frame: u64| {
                    (starts_at + frame as i64 - run.start as i64 - voice.position).max(0) as u64 / voice.speed
                };
                let cells =
                    cells_to(run.start.max(u64::from(page) * PAGE))..cells_to(u64::from(page + 1) * PAGE);
                ready &= self.want(voice.pcm, voice.clip, page, cells);
            }
        }
        ready
    }

    /// Frees the pages that playing streams have left behind, and the oldest of too many resting ones.
    fn sweep(&mut self) {
        let now = self.cell;
        let is_stale = |entry: &Entry| entry.wanted + 2 < now;
        let last_wanted = |stream: &[Entry]| stream.iter().map(|entry| entry.wanted).max().unwrap_or(0);
        let same_clip = |a: &Entry, b: &Entry| a.page.0 == b.page.0;
        let resting = || self.entries.chunk_by(same_clip).filter(|stream| stream.iter().all(is_stale));
        let crowded = resting().map(<[Entry]>::len).sum::<usize>() > RESTING_PAGES;
        let oldest = resting().map(last_wanted).min().filter(|_| crowded);
        for stream in self.entries.chunk_by_mut(same_clip) {
            if stream.iter().all(is_stale) && Some(last_wanted(stream)) != oldest {
                continue;
            }
            for entry in stream.iter_mut().filter(|entry| is_stale(entry)) {
                entry.state = match (std::mem::replace(&mut entry.state, State::Missing(0)), &mut self.supply)
                {
                    (State::Ready(page), PageSource::Worker(link)) => {
                        link.free(page).map_or_else(State::Ready, |()| State::Missing(0))
                    }
                    (State::Ready(page), PageSource::Inline(_)) => {
                        permit_alloc(|| drop(page));
                        State::Missing(0)
                    }
                    (other, _) => other,
                };
            }
        }
        self.entries.retain(|entry| !(is_stale(entry) && matches!(entry.state, State::Missing(_))));
    }
}

struct Voice<'a> {
    pcm: &'a Pcm,
    clip: &'a StreamedClip,
    looping: Option<LoopRegion>,
    position: i64,
    /// Frames a cell, or a little more.
    speed: u64,
}

/// The two runs of clip frames that make up `frames` of the looped signal, each with where it starts in that signal.
fn runs_in_clip(frames: Range<i64>, looping: Option<LoopRegion>) -> [(i64, Range<u64>); 2] {
    let (first, end) = (frames.start.max(0) as u64, frames.end.max(0) as u64);
    let Some(region) = looping.filter(|region| end > region.end) else {
        return [(first as i64, first..end), (0, 0..0)];
    };
    let period = region.end - region.start;
    let start = if first < region.end { first } else { region.start + (first - region.start) % period };
    let before_seam = (end - first).min(region.end - start);
    let after_seam = (end - first - before_seam).min(period);
    [
        (first as i64, start..start + before_seam),
        ((first + before_seam) as i64, region.start..region.start + after_seam),
    ]
}

impl Feed for PageCache {
    fn begin_cell(&mut self) {
        self.cell += 1;
        self.streams_this_cell = 0;
        while let PageSource::Worker(link) = &mut self.supply
            && let Some((page, delivery)) = link.next_delivery()
        {
            // An entry that is on order is never removed, so no page is dropped here.
            if let Ok(index) = self.find(page) {
                self.entries[index].state = match delivery {
                    Delivery::Page(samples) => State::Ready(samples),
                    Delivery::Expired => State::Missing(self.cell),
                    Delivery::Failed => State::Missing(self.cell + RETRY_CELLS),
                };
            }
        }
        match &mut self.supply {
            PageSource::Worker(link) => link.set_clock(self.cell),
            PageSource::Inline(decoders) => permit_alloc(|| decoders.tidy(self.cell)),
        }
        if self.cell.is_multiple_of(SWEEP_CELLS) {
            self.sweep();
        }
    }

    fn prepare(&mut self, pcm: &Arc<Pcm>, looping: Option<LoopRegion>, first: i64, count: usize) -> bool {
        let Some(clip) = StreamedClip::of(pcm) else { return false };
        self.streams_this_cell += 1;
        let mut ready = self.streams_this_cell <= self.streams;
        if ready {
            let voice = Voice { pcm, clip, looping, position: first, speed: count.max(1) as u64 };
            let end = first + count as i64;
            ready = self.want_all(&voice, first..end);
            if let PageSource::Worker(_) = self.supply {
                let ahead = (voice.speed * CELLS_AHEAD).clamp(FRAMES_AHEAD.start, FRAMES_AHEAD.end);
                self.want_all(&voice, end..end + ahead as i64);
                // A pause fades out past the frame at which it resumes, so the page behind is held too.
                for (_, run) in runs_in_clip(first - PAGE as i64..first, looping) {
                    for page in clip.pages_of(run) {
                        if let Ok(index) = self.find((clip.key(), page)) {
                            self.entries[index].wanted = self.cell;
                        }
                    }
                }
            }
        } else {
            self.counts
                .most_left_out
                .fetch_max((self.streams_this_cell - self.streams) as u64, Ordering::Relaxed);
        }
        if !ready {
            self.counts.underruns.fetch_add(1, Ordering::Relaxed);
        }
        ready
    }

    fn expect(&mut self, pcm: &Arc<Pcm>, first: u64) {
        let (Some(clip), PageSource::Worker(_)) = (StreamedClip::of(pcm), &self.supply) else { return };
        // The start may have moved on by the time that it is expected again.
        let ahead = FRAMES_AHEAD.start.max(u64::from(pcm.rate.0) / 2);
        for page in clip.pages_of(first.saturating_sub(REACH)..first + ahead) {
            self.want(pcm, clip, page, EXPECTED_CELLS / 2..EXPECTED_CELLS);
            if let Ok(index) = self.find((clip.key(), page)) {
                self.entries[index].wanted = self.cell + EXPECTED_CELLS;
            }
        }
    }

    fn is_16_bit(&self, pcm: &Pcm) -> bool {
        matches!(StreamedClip::of(pcm).and_then(|clip| clip.kept(0)), Some(Samples::I16(_)))
    }

    fn read(&mut self, pcm: &Pcm, channel: usize, mut first: u64, mut out: &mut [f32]) {
        let Some(clip) = StreamedClip::of(pcm) else { return out.fill(0.0) };
        while !out.is_empty() && first < pcm.frames {
            let (page, within) = ((first / PAGE) as u32, first % PAGE);
            let frames = PAGE.min(pcm.frames - (first - within));
            let (run, rest) = out.split_at_mut(out.len().min((frames - within) as usize));
            let cached = || match &self.entries[self.find((clip.key(), page)).ok()?].state {
                State::Ready(samples) => Some(samples),
                _ => None,
            };
            let at = channel * frames as usize + within as usize;
            match clip.kept(page).or_else(cached) {
                Some(Samples::F32(samples)) => run.copy_from_slice(&samples[at..at + run.len()]),
                Some(Samples::I16(samples)) => {
                    run.iter_mut()
                        .zip(&samples[at..])
                        .for_each(|(out, &sample)| *out = f32::from(sample) / 32768.0);
                }
                _ => run.fill(0.0),
            }
            first += run.len() as u64;
            out = rest;
        }
        out.fill(0.0);
    }
}

#[cfg(not(feature = "alloc-guard"))]
fn permit_alloc<T>(work: impl FnOnce() -> T) -> T {
    work()
}
