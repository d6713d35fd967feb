//! A voice's place in its clip, and the frames of the looped signal around it.

use std::ops::Range;
use std::sync::Arc;

use super::VoiceStart;
use super::kernels::{Kernels, Path, SLACK};
use crate::cache::prefetch_bytes;
use crate::playhead::{MAX_STEP, MIN_STEP, ONE, REACH, glide_distance, glide_slope};
use crate::{Feed, LoopRegion, Pcm, Samples};

/// A position in the looped signal: the clip up to the loop's end, and then the loop for ever.
///
/// It is wrapped only when every tap stays past the loop's start, so the taps need no memory of earlier passes.
#[derive(Default)]
pub(super) struct Playhead {
    position: i64,
    step: u64,
    next_step: u64,
    loop_start: u32,
    /// Of the loop, or of a clip that has none.
    end: u32,
}

impl Playhead {
    pub fn new(start: &VoiceStart<'_>) -> Self {
        let step = start.step.clamp(MIN_STEP, MAX_STEP);
        let frames = start.pcm.frames.min(Pcm::MAX_FRAMES);
        let region = start.looping.filter(|region| region.start < region.end && region.end <= frames);
        let (loop_start, end) = region.map_or((frames, frames), |region| (region.start, region.end));
        let mut position = start.position;
        if start.wrapped && loop_start < end && position >> 32 < (loop_start + REACH) as i64 {
            position += (REACH.next_multiple_of(end - loop_start) as i64) << 32;
        }
        let mut playhead =
            Self { position, step, next_step: step, loop_start: loop_start as u32, end: end as u32 };
        playhead.wrap();
        playhead
    }

    #[inline]
    pub fn glide_to(&mut self, step: u64) {
        self.next_step = step.clamp(MIN_STEP, MAX_STEP);
    }

    #[inline]
    pub fn frame(&self) -> i64 {
        self.position >> 32
    }

    #[inline]
    pub fn path(&self) -> Path {
        Path {
            fraction: self.position as u32,
            step: self.step as i64,
            slope: glide_slope(self.step, self.next_step),
        }
    }

    /// The fastest step of the coming cell.
    #[inline]
    pub fn top_step(&self) -> u64 {
        self.step.max(self.next_step)
    }

    #[inline]
    pub fn looping(&self) -> Option<LoopRegion> {
        (self.loop_start < self.end)
            .then_some(LoopRegion { start: self.loop_start.into(), end: self.end.into() })
    }

    /// Whether no tap will touch the clip again.
    #[inline]
    pub fn is_past_end(&self) -> bool {
        self.looping().is_none() && self.frame() >= i64::from(self.end) + REACH as i64
    }

    #[inline(always)]
    pub fn advance(&mut self, frames: usize) {
        self.position += glide_distance(self.step, self.next_step, frames);
        self.step = self.next_step;
        self.wrap();
    }

    #[inline]
    fn wrap(&mut self) {
        let beyond = self.frame() - (i64::from(self.end) + REACH as i64);
        if beyond >= 0 {
            let length = i64::from(self.end - self.loop_start);
            let back = if length == 0 { beyond } else { (beyond / length + 1) * length };
            self.position -= back << 32;
        }
    }

    /// Starts to fetch the coming cell's samples, which are seldom in any near cache. The count is fixed, since a
    /// mispredicted loop costs more than a spare line; the CPU follows on by itself at faster steps.
    #[inline(always)]
    pub fn prefetch<const FRAMES: usize>(&self, pcm: &Pcm, channel: usize, later: i64) {
        let first = (channel * pcm.frames as usize).wrapping_add((self.frame() - 8 + later) as usize);
        match &pcm.samples {
            Samples::I16(samples) => prefetch_bytes(samples.as_ptr().wrapping_add(first), 2 * FRAMES),
            Samples::F32(samples) => prefetch_bytes(samples.as_ptr().wrapping_add(first), 4 * FRAMES),
            Samples::External(_) => {}
        }
    }

    /// These frames, if they are all before the loop's end or the clip's.
    #[inline(always)]
    pub fn unbroken(&self, first: i64, count: usize) -> Option<Range<usize>> {
        (first >= 0 && first + count as i64 <= self.end.into())
            .then(|| first as usize..first as usize + count)
    }

    /// Whether the coming cell is the clip's own samples.
    #[inline(always)]
    pub fn is_in_step(&self) -> bool {
        (self.step ^ ONE) | (self.next_step ^ ONE) | u64::from(self.position as u32) == 0
    }
}

/// Reads one voice's looped signal.
pub(super) struct Reader<'a> {
    pub pcm: &'a Arc<Pcm>,
    pub playhead: &'a Playhead,
    pub feed: &'a mut dyn Feed,
    pub kernels: &'static dyn Kernels,
}

impl<'a> Reader<'a> {
    /// Whether these frames can be read now.
    #[inline]
    pub fn prepare(&mut self, first: i64, count: usize) -> bool {
        !matches!(self.pcm.samples, Samples::External(_))
            || self.feed.prepare(self.pcm, self.playhead.looping(), first, count)
    }

    #[inline]
    pub fn is_16_bit(&self) -> bool {
        match self.pcm.samples {
            Samples::I16(_) => true,
            Samples::F32(_) => false,
            Samples::External(_) => self.feed.is_16_bit(self.pcm),
        }
    }

    /// `count` frames and then [`SLACK`] of anything: the clip's own memory if that will do, or else `spare`.
    #[inline]
    pub fn window<'w>(&mut self, channel: usize, first: i64, count: usize, spare: &'w mut [f32]) -> &'w [f32]
    where
        'a: 'w,
    {
        if let Samples::F32(samples) = &self.pcm.samples
            && self.is_unbroken(first, count + SLACK)
            && let Some(window) = samples.get(self.span(channel, first, count + SLACK))
        {
            return window;
        }
        self.read(channel, first, &mut spare[..count]);
        spare
    }

    #[inline]
    pub fn read(&mut self, channel: usize, first: i64, out: &mut [f32]) {
        if self.is_unbroken(first, out.len()) {
            self.read_clip(channel, first, out);
        } else {
            self.read_pieces(channel, first, out);
        }
    }

    #[inline]
    fn is_unbroken(&self, first: i64, count: usize) -> bool {
        self.playhead.unbroken(first, count).is_some()
    }

    #[inline]
    fn span(&self, channel: usize, first: i64, count: usize) -> Range<usize> {
        let start = channel * self.pcm.frames as usize + first as usize;
        start..start + count
    }

    #[cold]
    fn read_pieces(&mut self, channel: usize, first: i64, out: &mut [f32]) {
        let (start, end) = (i64::from(self.playhead.loop_start), i64::from(self.playhead.end));
        let length = (end - start) as usize;
        let mut done = 0;
        while done < out.len() {
            let (frame, left) = (first + done as i64, out.len() - done);
            let periodic = (frame - start.max(first)).max(0) as usize;
            done += if frame < 0 || (frame >= end && length == 0) {
                let count = if frame < 0 { left.min(-frame as usize) } else { left };
                out[done..done + count].fill(0.0);
                count
            } else if length > 0 && periodic >= length {
                // Copying whole passes doubles what is done, so a loop of one frame costs no more than a long one.
                let passes = periodic - periodic % length;
                let count = left.min(passes);
                out.copy_within(done - passes..done - passes + count, done);
                count
            } else {
                let frame = if frame < end { frame } else { start + (frame - start) % length as i64 };
                let count = left.min((end - frame) as usize);
                self.read_clip(channel, frame, &mut out[done..done + count]);
                count
            };
        }
    }

    /// A clip that is shorter than it claims is silent there.
    #[inline]
    fn read_clip(&mut self, channel: usize, first: i64, out: &mut [f32]) {
        let span = self.span(channel, first, out.len());
        match &self.pcm.samples {
            Samples::I16(samples) if span.end <= samples.len() => self.kernels.widen(&samples[span], out),
            Samples::F32(samples) if span.end <= samples.len() => out.copy_from_slice(&samples[span]),
            Samples::External(_) => self.feed.read(self.pcm, channel, first as u64, out),
            _ => out.fill(0.0),
        }
    }
}
