//! The voices, and the order of work in a cell.

use std::sync::Arc;

use super::envelope::{Envelopes, Layer};
use super::field::Field;
use super::filters::Filters;
use super::kernels::{self, Kernels, Row, USUAL_WINDOW};
use super::pool::SlotSet;
use super::resampler::{Resampler, Source, Verbatim};
use super::routing::Routing;
use super::sinc::ALIAS_FREE_STEP;
use super::{BusBuffers, Gains, Ramp, Route, Simd, Slot, Tone, VoiceStart};
use crate::binaural::Head;
use crate::cache::{prefetch, prefetch_bytes};
use crate::{CELL, Feed, MAX_CHANNELS, MAX_CLIP_CHANNELS, Pcm, SampleRate};

/// The most starts that a feed is warned of in one cell.
const MAX_EXPECTED: usize = 64;
/// Samples are requested this many slots ahead, so that memory works while the CPU does.
const PREFETCH_SLOTS: usize = 7;
/// Earlier still, this many voices' pages are looked up together. Each lookup stalls the CPU, but they overlap.
const PAGE_SLOTS: usize = 8;

#[derive(Clone, Copy, Default, PartialEq)]
enum Fate {
    #[default]
    Playing,
    Released,
    Finished,
}

/// All that a steady voice needs besides its gains, in one cache line. The flags say what else to look at.
#[derive(Default)]
#[repr(align(64))]
struct Voice {
    source: Source,
    /// The envelope's, unless it is `shaped`.
    level: f32,
    bus: u16,
    channels: u8,
    fate: Fate,
    shaped: bool,
    filtered: bool,
    /// Its gains move, or it is in the field.
    panning: bool,
    sending: bool,
}

/// The voices from their filters on.
struct Voices {
    kernels: &'static dyn Kernels,
    all: Box<[Voice]>,
    used: SlotSet,
    /// Released or finished.
    ending: SlotSet,
    envelopes: Envelopes,
    routing: Routing,
    field: Option<Box<Field>>,
}

impl Voices {
    /// Sums a voice's cell into its buses, and frees its slot if that was the last.
    #[inline(always)]
    fn deliver(&mut self, slot: usize, rows: &mut [Row], ringing: bool, buses: &mut BusBuffers) {
        let voice = &mut self.all[slot];
        let mut level = voice.level;
        if voice.shaped {
            let levels = self.envelopes.draw(slot, self.kernels);
            rows.iter_mut().for_each(|row| self.kernels.multiply(row, levels));
            level = 1.0;
            voice.take_level(self.envelopes.steady(slot));
        }
        self.routing.add(slot, rows, [level; 2], voice.bus, buses);
        if voice.sending {
            self.routing.add_sends(slot, rows, level, buses);
            voice.sending = self.routing.settle_sends(slot);
        }
        if voice.panning {
            self.routing.settle_gains(slot, rows.len());
            voice.panning = self.field.as_mut().is_some_and(|field| field.add(slot, rows, level, voice.bus));
        }
        let over = match voice.fate {
            Fate::Playing => false,
            Fate::Released => self.envelopes.has_faded_out(slot),
            Fate::Finished => voice.source.playhead.is_past_end() && !ringing,
        };
        if over {
            self.free(slot);
        }
    }

    fn free(&mut self, slot: usize) {
        self.all[slot].source.pcm = None;
        self.used.remove(slot);
        self.ending.remove(slot);
    }

    fn loudness(&self, slot: usize) -> f32 {
        let voice = &self.all[slot];
        if voice.source.playhead.is_past_end() {
            return 0.0;
        }
        let in_field = self.field.as_ref().map_or(0.0, |field| field.peak(slot, voice.channels.into()));
        self.envelopes.current(slot).abs() * self.routing.peak(slot, voice.channels.into()).max(in_field)
    }
}

impl Voice {
    #[inline(always)]
    fn is_simple(&self) -> bool {
        let busy = self.shaped | self.filtered | self.panning | self.sending;
        !busy & (self.channels == 1) & (self.fate == Fate::Playing) && self.level != 0.0
    }

    #[inline(always)]
    fn find_page(&self) {
        if let Some(pcm) = &self.source.pcm {
            self.source.playhead.prefetch::<0>(pcm, 0, 0);
        }
    }

    #[inline(always)]
    fn prefetch(&self) {
        if let Some(pcm) = &self.source.pcm {
            let playhead = &self.source.playhead;
            playhead.prefetch::<USUAL_WINDOW>(pcm, 0, 0);
            let is_fast = playhead.top_step() > ALIAS_FREE_STEP;
            if is_fast {
                playhead.prefetch::<USUAL_WINDOW>(pcm, 0, USUAL_WINDOW as i64);
            }
            if self.channels > 1 {
                playhead.prefetch::<USUAL_WINDOW>(pcm, 1, 0);
                if is_fast {
                    playhead.prefetch::<USUAL_WINDOW>(pcm, 1, USUAL_WINDOW as i64);
                }
            }
        }
    }

    #[inline]
    fn take_level(&mut self, steady: Option<f32>) {
        (self.shaped, self.level) = (steady.is_none(), steady.unwrap_or(1.0));
    }
}

/// A fixed pool of voices. Only [`Mixer::new`] allocates. Every `at` is a frame of the cell about to be mixed.
pub struct Mixer {
    voices: Voices,
    resampler: Resampler,
    filters: Filters,
    rows: Box<[Row; MAX_CLIP_CHANNELS]>,
    /// Ending voices by loudness, the quietest last. Sorted once for a burst of starts, not for each.
    victims: Vec<(f32, u32)>,
    expected: Vec<(Arc<Pcm>, u64)>,
    mixing: u32,
}

impl Mixer {
    /// A mixer of `slots` voices into `buses` buses of `channels` channels.
    pub fn new(slots: usize, buses: usize, channels: usize, rate: SampleRate, simd: Simd) -> Self {
        let kernels = kernels::select(simd);
        Self {
            voices: Voices {
                kernels,
                all: (0..slots).map(|_| Voice::default()).collect(),
                used: SlotSet::new(slots),
                ending: SlotSet::new(slots),
                envelopes: Envelopes::new(slots),
                routing: Routing::new(slots, buses, channels.min(MAX_CHANNELS), kernels),
                field: None,
            },
            resampler: Resampler::new(kernels),
            filters: Filters::new(slots, rate, kernels),
            rows: Box::new([Row::SILENT; _]),
            victims: Vec::with_capacity(slots),
            expected: Vec::with_capacity(MAX_EXPECTED),
            mixing: 0,
        }
    }

    /// Gives a stereo mixer that has no voice yet a field, which is heard through this head.
    #[must_use]
    pub fn with_head(mut self, head: &Head, buses: usize, rate: SampleRate) -> Self {
        let Voices { all, kernels, field, .. } = &mut self.voices;
        *field = Some(Box::new(Field::new(all.len(), buses, head, rate, *kernels)));
        self
    }

    /// Starts a voice, with its full gain and pan on its first frame. When all slots are taken, the quietest
    /// released or finished voice makes room; `None` if there is none.
    pub fn start(&mut self, start: VoiceStart<'_>) -> Option<Slot> {
        let slot = self.vacancy()?;
        let channels = start.pcm.speakers.count().clamp(1, MAX_CLIP_CHANNELS);
        let Voices { all, used, envelopes, routing, field, .. } = &mut self.voices;
        routing.set_gains(slot, channels, start.gains);
        routing.settle_gains(slot, channels);
        routing.set_sends(slot, &start.route);
        envelopes.start(slot, start.at, start.level, start.fade);
        all[slot] = Voice {
            source: self.resampler.source(&start),
            bus: routing.checked(start.route.bus),
            channels: channels as u8,
            filtered: self.filters.start(slot, channels, start.tone),
            sending: routing.settle_sends(slot),
            panning: field.as_mut().is_some_and(|it| it.start(slot, channels, start.gains, &start.route)),
            ..Voice::default()
        };
        all[slot].take_level(envelopes.steady(slot));
        used.insert(slot);
        Some(Slot(slot as u32))
    }

    fn vacancy(&mut self) -> Option<usize> {
        let voices = &mut self.voices;
        let free = voices.used.first_absent();
        if free < voices.all.len() {
            return Some(free);
        }
        if self.victims.is_empty() {
            self.victims.extend(voices.ending.iter().map(|slot| (voices.loudness(slot), slot as u32)));
            self.victims.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
        }
        let slot = self.victims.pop()?.1 as usize;
        voices.free(slot);
        Some(slot)
    }

    /// Says that a voice's pan and tone will soon be set.
    #[inline]
    pub fn expect_change(&self, slot: Slot) {
        if let Some(voice) = self.voices.all.get(slot.0 as usize) {
            prefetch(&voice.channels);
            self.filters.prefetch(slot.0 as usize);
        }
    }

    /// Glides to a step over the next cell. Not for the cell in which the voice starts.
    #[inline]
    pub fn set_step(&mut self, slot: Slot, to: u64) {
        if let Some(voice) = self.voices.all.get_mut(slot.0 as usize) {
            voice.source.playhead.glide_to(to);
        }
    }

    /// Ramps to a pan over the next cell.
    #[inline]
    pub fn set_gains(&mut self, slot: Slot, gains: &Gains) {
        if let Some(voice) = self.voices.all.get_mut(slot.0 as usize) {
            self.voices.routing.set_gains(slot.0 as usize, voice.channels.into(), gains);
            if let Some(field) = &mut self.voices.field {
                field.set_gains(slot.0 as usize, voice.channels.into(), gains);
            }
            voice.panning = true;
        }
    }

    /// Ramps to these sends over the next cell. The bus stays as it is.
    #[inline]
    pub fn set_route(&mut self, slot: Slot, route: Route) {
        if let Some(voice) = self.voices.all.get_mut(slot.0 as usize)
            && (voice.sending || route.sends.iter().any(|&(_, factor)| factor != 0.0))
        {
            self.voices.routing.set_sends(slot.0 as usize, &route);
            if let Some(field) = &mut self.voices.field {
                field.set_sends(slot.0 as usize, &route);
                voice.panning = true;
            }
            voice.sending = true;
        }
    }

    /// Ramps to these cutoffs over the next cell, or several if they are far. Both filters are two-pole Butterworth.
    #[inline]
    pub fn set_tone(&mut self, slot: Slot, tone: Tone) {
        if let Some(voice) = self.voices.all.get_mut(slot.0 as usize)
            && (voice.filtered || tone != Tone::OPEN)
        {
            voice.filtered = self.filters.set(slot.0 as usize, voice.channels.into(), tone);
        }
    }

    /// Replaces the level from frame `at`. A cell's changes to a voice come in order of `at`.
    pub fn set_level(&mut self, slot: Slot, at: usize, ramp: Ramp) {
        self.set_ramp(slot, Layer::Level, at, ramp);
    }

    /// Replaces the fade, which multiplies the level, from frame `at`.
    pub fn set_fade(&mut self, slot: Slot, at: usize, ramp: Ramp) {
        self.set_ramp(slot, Layer::Fade, at, ramp);
    }

    /// Fades to silence in a straight line of `frames` from frame `at`, then frees the slot.
    pub fn release(&mut self, slot: Slot, at: usize, frames: u32) {
        if self.end(slot, Fate::Released) {
            self.set_ramp(slot, Layer::Release, at, Ramp { to: 0.0, frames, ..Ramp::level(1.0) });
        }
    }

    /// The clip has ended, or will in the next cell: frees the slot after the resampler's and the filters'
    /// tails. A loop, which has no end, fades out over the cell.
    pub fn finish(&mut self, slot: Slot) {
        match self.voices.all.get(slot.0 as usize) {
            Some(voice) if voice.source.playhead.looping().is_some() => self.release(slot, 0, CELL as u32),
            _ => _ = self.end(slot, Fate::Finished),
        }
    }

    fn end(&mut self, slot: Slot, fate: Fate) -> bool {
        let (slot, voices) = (slot.0 as usize, &mut self.voices);
        let open =
            slot < voices.all.len() && voices.used.contains(slot) && voices.all[slot].fate != Fate::Released;
        if open {
            voices.all[slot].fate = fate;
            voices.ending.insert(slot);
        }
        open
    }

    fn set_ramp(&mut self, slot: Slot, layer: Layer, at: usize, ramp: Ramp) {
        let slot = slot.0 as usize;
        if let Some(voice) = self.voices.all.get_mut(slot) {
            self.voices.envelopes.set(slot, layer, at, ramp);
            voice.take_level(self.voices.envelopes.steady(slot));
        }
    }

    /// The voice that [`Self::mix`] began on last, for finding the cause of a panic.
    pub fn last_mixed(&self) -> Slot {
        Slot(self.mixing)
    }

    /// Has the feed of the next [`Self::mix`] fetch a clip from a frame on, at which a voice may soon start.
    pub fn expect_start(&mut self, pcm: &Arc<Pcm>, first: u64) {
        if self.expected.len() < MAX_EXPECTED {
            self.expected.push((pcm.clone(), first));
        }
    }

    /// Adds a cell of every voice to its buses.
    pub fn mix(&mut self, buses: &mut BusBuffers, feed: &mut dyn Feed) {
        self.victims.clear();
        self.expected.drain(..).for_each(|(pcm, first)| feed.expect(&pcm, first));
        for word in 0..self.voices.used.words() {
            for slot in self.voices.used.in_word(word) {
                if slot % PAGE_SLOTS == 0 {
                    let later = self.voices.all.get(slot + PAGE_SLOTS..slot + 2 * PAGE_SLOTS);
                    later.unwrap_or_default().iter().for_each(Voice::find_page);
                }
                if let Some(ahead) = self.voices.all.get(slot + PREFETCH_SLOTS) {
                    ahead.prefetch();
                    prefetch_bytes(std::ptr::from_ref(ahead).wrapping_add(3 * PAGE_SLOTS), 1);
                }
                self.mixing = slot as u32;
                if self.mix_simple(slot, buses, feed).is_none() {
                    self.mix_any(slot, buses, feed);
                }
            }
        }
        (0..Filters::BATCHES).for_each(|batch| self.flush(batch, buses));
        self.voices.field.iter_mut().for_each(|field| field.decode(buses));
    }

    /// A short cut to the same sums, for a mono voice that only plays on into a stereo bus.
    #[inline(always)]
    fn mix_simple(&mut self, slot: usize, buses: &mut BusBuffers, feed: &mut dyn Feed) -> Option<()> {
        let Voices { kernels, all, routing, .. } = &mut self.voices;
        let voice = all.get_mut(slot).filter(|voice| voice.is_simple())?;
        let [left, right] = routing.stereo_gains(slot)?.map(|gain| gain * voice.level);
        let planes = buses.stereo_mut(voice.bus.into())?;
        if let Some(samples) = voice.source.verbatim() {
            match samples {
                Verbatim::I16(samples) => kernels.spread_pair_i16(samples, left, right, planes),
                Verbatim::F32(samples) => kernels.spread_pair(samples, left, right, planes),
            }
            voice.source.playhead.advance(CELL);
        } else {
            self.resampler.render(&mut voice.source, feed, &mut self.rows[..1]);
            kernels.spread_pair(&self.rows[0].samples, left, right, planes);
        }
        Some(())
    }

    #[inline(never)]
    fn mix_any(&mut self, slot: usize, buses: &mut BusBuffers, feed: &mut dyn Feed) {
        let Voice { channels, filtered, .. } = self.voices.all[slot];
        let channels = usize::from(channels);
        let rows = if filtered {
            let batch = self.filters.batch_of(slot);
            if !self.filters.has_room(batch, channels) {
                self.flush(batch, buses);
            }
            self.filters.admit(batch, slot, channels)
        } else {
            &mut self.rows[..channels]
        };
        self.resampler.render(&mut self.voices.all[slot].source, feed, rows);
        if !filtered {
            self.voices.deliver(slot, rows, false, buses);
        }
    }

    fn flush(&mut self, batch: usize, buses: &mut BusBuffers) {
        self.filters.flush(batch, |voice| {
            self.voices.all[voice.slot].filtered = voice.in_use;
            self.voices.deliver(voice.slot, voice.rows, voice.ringing, buses);
        });
    }

    /// The slots in use, those that are fading out included.
    pub fn active(&self) -> usize {
        self.voices.used.len()
    }
}

const _: () = assert!(size_of::<Voice>() == 64);
