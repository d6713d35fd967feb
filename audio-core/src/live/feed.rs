//! Serves live sources to the mixer, and passes every other external clip on.

use std::sync::Arc;

use cuewire_dsp::{CELL, Feed, LoopRegion, MAX_CHANNELS, Pcm, SampleRate, Samples, Speakers};
use cuewire_model::command::LiveSlot;
use rtrb::{Consumer, Producer, RingBuffer};

use super::LivePort;
use super::tap::Tap;

/// What a source of voice chat plays in one cell, by its slot, in 16 bits.
pub type VoiceCell = (u16, [i16; CELL]);

const FULL_SCALE: f32 = 32_768.0;

/// What the clip of a live source stands for.
struct Slot(usize);

fn slot_of(pcm: &Pcm) -> Option<usize> {
    let Samples::External(source) = &pcm.samples else { return None };
    source.downcast_ref::<Slot>().map(|slot| slot.0)
}

/// A clip for each slot and number of channels, in the order of [`LiveSlot::index`].
pub(crate) fn clips(slots: u32, rate: SampleRate) -> Arc<[Arc<Pcm>]> {
    let layouts = || (1..=MAX_CHANNELS).filter_map(Speakers::for_count);
    let clip = |slot, speakers| {
        Arc::new(Pcm {
            rate,
            speakers,
            frames: LiveSlot::FRAMES,
            samples: Samples::External(Arc::new(Slot(slot))),
        })
    };
    (0..slots as usize).flat_map(|slot| layouts().map(move |speakers| clip(slot, speakers))).collect()
}

pub(crate) struct LiveFeed {
    streams: Box<dyn Feed + Send>,
    /// By slot.
    taps: Box<[Option<Box<Tap>>]>,
    open: usize,
    opened: Consumer<Box<Tap>>,
    drained: Producer<Box<Tap>>,
    /// The frame of its clip at which the voice that is being mixed reads this cell.
    first: u64,
    /// In a replay, what stands for the sources in this cell.
    pub replayed: Vec<VoiceCell>,
}

impl LiveFeed {
    pub fn new(streams: Box<dyn Feed + Send>, slots: u32, rate: SampleRate) -> (LivePort, Self) {
        let (to_feed, opened) = RingBuffer::new(slots as usize);
        let (drained, from_feed) = RingBuffer::new(slots as usize);
        let free = (0..slots as u16).collect();
        let port = LivePort { rate, records_voices: false, free, opened: to_feed, drained: from_feed };
        let taps = (0..slots).map(|_| None).collect();
        (port, Self { streams, taps, open: 0, opened, drained, first: 0, replayed: Vec::new() })
    }

    /// Tells this cell of each recorded source. That is rounded here too, so that a replay has the same bytes.
    pub fn record(&mut self, mut tell: impl FnMut(VoiceCell)) {
        for tap in self.taps.iter_mut().flatten().take(self.open).filter(|tap| tap.is_recorded) {
            let rounded = tap.cell[0].map(|sample| (sample * FULL_SCALE).round() as i16);
            tap.cell[0] = rounded.map(|sample| f32::from(sample) / FULL_SCALE);
            tell((tap.slot, rounded));
        }
    }
}

impl Feed for LiveFeed {
    /// Every source moves on whether or not it has a voice, so a paused or virtual one stays live.
    fn begin_cell(&mut self) {
        self.streams.begin_cell();
        while let Ok(tap) = self.opened.pop() {
            let slot = usize::from(tap.slot);
            (self.taps[slot], self.open) = (Some(tap), self.open + 1);
        }
        for place in self.taps.iter_mut().take(if self.open > 0 { usize::MAX } else { 0 }) {
            if let Some(tap) = place.take_if(|tap| !tap.advance()) {
                // The queue has a place for every slot.
                let _ = self.drained.push(tap);
                self.open -= 1;
            }
        }
    }

    fn expect(&mut self, pcm: &Arc<Pcm>, first: u64) {
        self.streams.expect(pcm, first);
    }

    fn prepare(&mut self, pcm: &Arc<Pcm>, looping: Option<LoopRegion>, first: i64, count: usize) -> bool {
        if slot_of(pcm).is_none() {
            return self.streams.prepare(pcm, looping, first, count);
        }
        self.first = first as u64;
        true
    }

    fn is_16_bit(&self, pcm: &Pcm) -> bool {
        self.streams.is_16_bit(pcm)
    }

    fn read(&mut self, pcm: &Pcm, channel: usize, first: u64, out: &mut [f32]) {
        let Some(slot) = slot_of(pcm) else { return self.streams.read(pcm, channel, first, out) };
        let offset = (first.wrapping_sub(self.first) % LiveSlot::FRAMES) as usize;
        let replayed = self.replayed.iter().find(|voice| usize::from(voice.0) == slot);
        let replayed = replayed.map(|voice| voice.1.map(|sample| f32::from(sample) / FULL_SCALE));
        let cell = self.taps[slot].as_ref().and_then(|tap| tap.cell.get(channel)).or(replayed.as_ref());
        match cell.and_then(|cell| cell.get(offset..offset + out.len())) {
            Some(samples) => out.copy_from_slice(samples),
            None => out.fill(0.0),
        }
    }
}
