//! Turns a cell of a clip into a cell at the output rate, by the cheapest method that is good enough.

use std::ops::Range;
use std::sync::Arc;

use super::VoiceStart;
use super::kernels::interpolate::{CUBIC_TAPS, Curves, FARROW_TAPS, MAX_SPAN};
use super::kernels::{Kernels, Path, Row, SLACK, USUAL_WINDOW};
use super::reader::{Playhead, Reader};
use super::sinc::{ALIAS_FREE_STEP, Band};
use crate::playhead::REACH;
use crate::{CELL, Feed, Pcm, Quality, Samples};

#[derive(Clone, Copy, Default, PartialEq)]
enum Method {
    #[default]
    Cubic,
    Farrow,
    /// With the band of this index.
    Sinc(u8),
}

/// What a voice plays, and how far it has got. A free slot has no clip.
#[derive(Default)]
pub(super) struct Source {
    pub pcm: Option<Arc<Pcm>>,
    pub playhead: Playhead,
    /// The last cell's.
    method: Method,
    /// Silent frames before the start, in the first cell.
    delay: u8,
    /// The feed had nothing for the last cell.
    starved: bool,
}

/// A cell of a mono clip, where it lies.
pub(super) enum Verbatim<'a> {
    I16(&'a [i16; CELL]),
    F32(&'a [f32; CELL]),
}

impl Source {
    /// The coming cell of a mono clip, if it is simply a stretch of the clip's memory.
    #[inline(always)]
    pub fn verbatim(&self) -> Option<Verbatim<'_>> {
        if !self.playhead.is_in_step() || self.delay != 0 || matches!(self.method, Method::Sinc(_)) {
            return None;
        }
        let frames = self.playhead.unbroken(self.playhead.frame(), CELL)?;
        match &self.pcm.as_ref()?.samples {
            Samples::I16(samples) => samples.get(frames)?.try_into().ok().map(Verbatim::I16),
            Samples::F32(samples) => samples.get(frames)?.try_into().ok().map(Verbatim::F32),
            Samples::External(_) => None,
        }
    }
}

#[repr(C, align(64))]
struct Scratch {
    curves: Curves,
    window: [f32; MAX_SPAN + 2 * REACH as usize + SLACK],
    /// The window of a 16-bit clip, where it cannot be read in place.
    narrow: [i16; MAX_SPAN + 2 * REACH as usize],
    outgoing: Row,
}

pub(super) struct Resampler {
    kernels: &'static dyn Kernels,
    bands: Box<[Band]>,
    scratch: Box<Scratch>,
}

impl Resampler {
    pub fn new(kernels: &'static dyn Kernels) -> Self {
        let scratch = Box::new(Scratch {
            curves: Curves::ZERO,
            window: [0.0; _],
            narrow: [0; _],
            outgoing: Row::SILENT,
        });
        Self { kernels, bands: Band::all(), scratch }
    }

    pub fn source(&self, start: &VoiceStart<'_>) -> Source {
        let playhead = Playhead::new(start);
        let method = match start.quality {
            Quality::Fast => Method::Cubic,
            Quality::High => self.band_limited(playhead.top_step()),
        };
        Source {
            pcm: Some(start.pcm.clone()),
            playhead,
            method,
            delay: start.at.min(CELL) as u8,
            starved: false,
        }
    }

    /// Writes the source's next cell, a row for each channel, and moves it on.
    #[inline(always)]
    pub fn render(&mut self, source: &mut Source, feed: &mut dyn Feed, rows: &mut [Row]) {
        if let [row] = rows
            && self.render_usual(source, row).is_some()
        {
            source.playhead.advance(CELL);
        } else {
            self.render_any(source, feed, rows);
        }
    }

    /// A short cut to the same samples, for a mono clip in memory that is resampled far from its ends.
    #[inline(always)]
    fn render_usual(&mut self, source: &Source, row: &mut Row) -> Option<()> {
        let (pcm, playhead) = (source.pcm.as_ref()?, &source.playhead);
        let taps = match source.method {
            _ if source.delay != 0 || playhead.is_in_step() => return None,
            Method::Cubic => CUBIC_TAPS,
            Method::Farrow if playhead.top_step() <= ALIAS_FREE_STEP => FARROW_TAPS,
            _ => return None,
        };
        let path = playhead.path();
        let count = (path.span() + taps - 1).max(USUAL_WINDOW);
        let frames = playhead.unbroken(playhead.frame() + 1 - (taps / 2) as i64, count + SLACK)?;
        let Scratch { curves, window, .. } = &mut *self.scratch;
        let window = match &pcm.samples {
            Samples::F32(samples) => samples.get(frames)?,
            Samples::I16(samples) => {
                let samples = &samples.get(frames)?[..count];
                match samples.try_into() {
                    Ok(usual) => self.kernels.widen_usual(usual, window.first_chunk_mut()?),
                    Err(_) => self.kernels.widen(samples, window),
                }
                window
            }
            Samples::External(_) => return None,
        };
        match source.method {
            Method::Cubic => self.kernels.cubic(window, &path, row),
            _ => self.kernels.farrow(window, &path, curves, row),
        }
        Some(())
    }

    #[inline(never)]
    fn render_any(&mut self, source: &mut Source, feed: &mut dyn Feed, rows: &mut [Row]) {
        let Some(pcm) = &source.pcm else { return };
        let playhead = &source.playhead;
        let mut reader = Reader { pcm, playhead, feed, kernels: self.kernels };
        let path = playhead.path();
        let method = if source.method == Method::Cubic {
            Method::Cubic
        } else {
            self.band_limited(playhead.top_step())
        };
        let outgoing = std::mem::replace(&mut source.method, method);

        let ready = if playhead.is_in_step() && outgoing == method {
            copy(&mut reader, rows)
        } else {
            self.resample(&mut reader, &path, [outgoing, method], rows)
        };
        let delay = usize::from(std::mem::take(&mut source.delay));
        if !ready || source.starved || delay > 0 {
            self.enter(ready, source.starved, delay, rows);
            source.starved = !ready;
        }
        source.playhead.advance(CELL - delay);
    }

    #[inline]
    fn band_limited(&self, step: u64) -> Method {
        if step <= ALIAS_FREE_STEP {
            Method::Farrow
        } else {
            Method::Sinc(self.bands.iter().take_while(|band| band.top_step < step).count() as u8)
        }
    }

    #[inline]
    fn taps(&self, method: Method, is_whole: bool) -> usize {
        match method {
            Method::Cubic => CUBIC_TAPS,
            Method::Farrow => FARROW_TAPS,
            Method::Sinc(band) if is_whole => self.bands[usize::from(band)].whole.taps,
            Method::Sinc(band) => self.bands[usize::from(band)].float.taps,
        }
    }

    /// Methods differ in how much of the top they keep, so a change from one to another is a crossfade.
    #[inline]
    fn resample(
        &mut self,
        reader: &mut Reader<'_>,
        path: &Path,
        methods: [Method; 2],
        rows: &mut [Row],
    ) -> bool {
        let is_whole = reader.is_16_bit();
        let taps = methods.map(|method| self.taps(method, is_whole));
        let widest = taps[0].max(taps[1]);
        let (first, count) = (reader.playhead.frame() + 1 - (widest / 2) as i64, path.span() + widest - 1);
        if !reader.prepare(first, count) {
            return false;
        }
        if let (Method::Sinc(band), true) = (methods[0], methods[0] == methods[1])
            && let Some(frames) = reader.playhead.unbroken(first, count)
            && self.convolve_in_place(reader.pcm, frames, path, band, rows).is_some()
        {
            return true;
        }
        let Scratch { curves, window, narrow, outgoing } = &mut *self.scratch;
        for (channel, row) in rows.iter_mut().enumerate() {
            let window = reader.window(channel, first, count, window);
            let mut run = |which: usize, out: &mut Row| {
                let window = &window[(widest - taps[which]) / 2..];
                match methods[which] {
                    Method::Cubic => self.kernels.cubic(window, path, out),
                    Method::Farrow => self.kernels.farrow(window, path, curves, out),
                    Method::Sinc(band) if is_whole => {
                        let pairs = narrow.iter_mut().zip(&window[..path.span() + taps[which] - 1]);
                        pairs.for_each(|(whole, sample)| *whole = exactly_whole(*sample));
                        let table = &self.bands[usize::from(band)].whole;
                        self.kernels.polyphase_whole(
                            [&narrow[..]; 2],
                            path,
                            table,
                            std::slice::from_mut(out),
                        );
                    }
                    Method::Sinc(band) => {
                        let table = &self.bands[usize::from(band)].float;
                        self.kernels.polyphase([window; 2], path, table, std::slice::from_mut(out));
                    }
                }
            };
            run(1, row);
            if methods[0] != methods[1] {
                run(0, outgoing);
                row.fade_in_over(outgoing);
            }
        }
        true
    }

    /// A short cut to the same samples, for frames that are a stretch of a clip's memory.
    #[inline]
    fn convolve_in_place(
        &self,
        pcm: &Pcm,
        frames: Range<usize>,
        path: &Path,
        band: u8,
        rows: &mut [Row],
    ) -> Option<()> {
        let (band, length) = (&self.bands[usize::from(band)], pcm.frames as usize);
        for (first, rows) in (0..).step_by(2).zip(rows.chunks_mut(2)) {
            let [left, right] = [first, first + rows.len() - 1]
                .map(|it| it * length + frames.start..it * length + frames.end);
            match &pcm.samples {
                Samples::I16(all) => {
                    self.kernels.polyphase_whole([all.get(left)?, all.get(right)?], path, &band.whole, rows)
                }
                Samples::F32(all) => {
                    self.kernels.polyphase([all.get(left)?, all.get(right)?], path, &band.float, rows)
                }
                Samples::External(_) => return None,
            }
        }
        Some(())
    }

    /// Shapes a cell that follows silence, or is one.
    #[cold]
    fn enter(&self, ready: bool, starved: bool, delay: usize, rows: &mut [Row]) {
        for row in rows {
            if !ready {
                row.samples.fill(0.0);
            } else if starved {
                self.kernels.multiply(row, &Row::RISE);
            } else {
                row.samples.copy_within(..CELL - delay, delay);
                row.samples[..delay].fill(0.0);
            }
        }
    }
}

#[inline]
fn copy(reader: &mut Reader<'_>, rows: &mut [Row]) -> bool {
    let first = reader.playhead.frame();
    let ready = reader.prepare(first, CELL);
    if ready {
        for (channel, row) in rows.iter_mut().enumerate() {
            reader.read(channel, first, &mut row.samples);
        }
    }
    ready
}

/// A 16-bit sample back from its float. From 256 to 512 a float's last bit is worth 1 / 32,768; a cast is slower.
#[inline(always)]
fn exactly_whole(sample: f32) -> i16 {
    (sample + 384.0).to_bits() as i16
}
