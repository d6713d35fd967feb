//! A mixer with its buses and a strict feed, and the signals to try it with.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use cuewire_dsp::mix::{BusBuffers, Gains, Mixer, Ramp, Route, Simd, Slot, Tone, VoiceStart};
use cuewire_dsp::playhead::ONE;
use cuewire_dsp::{Feed, LoopRegion, MAX_CHANNELS, Pcm, Quality, SampleRate, Samples, Speakers};

pub const RATE: f64 = 48_000.0;
pub const BUSES: usize = 3;

static IDENTITY: LazyLock<Gains> = LazyLock::new(|| {
    let mut gains = Gains::SILENT;
    (0..MAX_CHANNELS).for_each(|channel| gains.set(channel, channel, 1.0));
    gains
});

pub struct Rig {
    pub mixer: Mixer,
    pub feed: StrictFeed,
    buses: BusBuffers,
    /// All that was mixed, by bus and then channel.
    pub heard: Vec<Vec<f32>>,
}

impl Rig {
    pub fn mono() -> Self {
        Self::new(4, 1, Simd::best())
    }

    pub fn new(slots: usize, channels: usize, simd: Simd) -> Self {
        Self {
            mixer: Mixer::new(slots, BUSES, channels, SampleRate(RATE as u32), simd),
            feed: StrictFeed::default(),
            buses: BusBuffers::new(BUSES, channels),
            heard: vec![Vec::new(); BUSES * channels],
        }
    }

    pub fn start(&mut self, start: VoiceStart<'_>) -> Slot {
        without_allocating(|| self.mixer.start(start)).expect("a free slot")
    }

    /// Mixes more cells, and gives the master's first channel from the beginning.
    pub fn run(&mut self, cells: usize) -> &[f32] {
        for _ in 0..cells {
            without_allocating(|| self.mixer.mix(&mut self.buses, &mut self.feed));
            let planes = (0..BUSES).flat_map(|bus| self.buses.bus(bus));
            self.heard.iter_mut().zip(planes).for_each(|(heard, plane)| heard.extend(plane));
            self.buses.clear();
        }
        &self.heard[0]
    }

    /// Plays one voice alone, and leaves the rig as it was.
    pub fn solo(&mut self, start: VoiceStart<'_>, cells: usize) -> Vec<f32> {
        let slot = self.start(start);
        let heard = self.run(cells).to_vec();
        self.mixer.release(slot, 0, 0);
        self.run(1);
        self.heard.iter_mut().for_each(Vec::clear);
        heard
    }
}

pub fn without_allocating<T>(work: impl FnOnce() -> T) -> T {
    let before = assert_no_alloc::violation_count();
    let result = assert_no_alloc::assert_no_alloc(work);
    assert_eq!(assert_no_alloc::violation_count(), before, "the mixer allocated or freed");
    result
}

/// Serves external clips, and fails on a read of anything that was not prepared.
#[derive(Default)]
pub struct StrictFeed {
    pub starving: bool,
    pub is_16_bit: bool,
    prepared: Range<i64>,
    looping: Option<LoopRegion>,
}

impl Feed for StrictFeed {
    fn prepare(&mut self, _: &Arc<Pcm>, looping: Option<LoopRegion>, first: i64, count: usize) -> bool {
        (self.prepared, self.looping) = (first..first + count as i64, looping);
        !self.starving
    }

    fn is_16_bit(&self, _: &Pcm) -> bool {
        self.is_16_bit
    }

    fn read(&mut self, pcm: &Pcm, channel: usize, first: u64, out: &mut [f32]) {
        for frame in [first as i64, first as i64 + out.len() as i64 - 1] {
            let later_pass = self.looping.filter(|region| frame >= region.start as i64).map(|region| {
                let length = (region.end - region.start) as i64;
                self.prepared.start + (frame - self.prepared.start).rem_euclid(length)
            });
            let covered =
                [Some(frame), later_pass].into_iter().flatten().any(|at| self.prepared.contains(&at));
            assert!(covered && frame < pcm.frames as i64 && !self.starving, "frame {frame} was not prepared");
        }
        let Samples::External(samples) = &pcm.samples else { panic!("a loaded clip went to the feed") };
        let samples: &Vec<f32> = samples.downcast_ref().unwrap();
        out.copy_from_slice(&samples[channel * pcm.frames as usize + first as usize..][..out.len()]);
    }
}

/// The clip from its start, untouched.
pub fn plain(pcm: &Arc<Pcm>) -> VoiceStart<'_> {
    VoiceStart {
        pcm,
        looping: None,
        at: 0,
        position: 0,
        wrapped: false,
        step: ONE,
        quality: Quality::High,
        gains: &IDENTITY,
        route: Route::to(0),
        tone: Tone::OPEN,
        level: Ramp::level(1.0),
        fade: Ramp::level(1.0),
    }
}

/// The whole clip, as if it had always been looping.
pub fn endless(pcm: &Arc<Pcm>) -> VoiceStart<'_> {
    VoiceStart { looping: Some(LoopRegion { start: 0, end: pcm.frames }), wrapped: true, ..plain(pcm) }
}

pub fn pcm(channels: usize, frames: usize, samples: Samples) -> Arc<Pcm> {
    let speakers = Speakers::for_count(channels).unwrap();
    Arc::new(Pcm { rate: SampleRate(RATE as u32), speakers, frames: frames as u64, samples })
}

pub fn mono(samples: &[f32]) -> Arc<Pcm> {
    pcm(1, samples.len(), Samples::F32(samples.into()))
}

/// A whole number of cycles, so that it loops.
pub fn sine(cycles: usize, frames: usize) -> Arc<Pcm> {
    mono(&(0..frames).map(|n| (TAU * (cycles * n) as f64 / frames as f64).sin() as f32).collect::<Vec<_>>())
}

/// The level in decibels of one frequency, in cycles a frame, under a Blackman-Harris window.
pub fn level_at(signal: &[f32], frequency: f64) -> f64 {
    let twice_cosine = |cycles: f64| 2.0 * (TAU * cycles).cos();
    let (tone, turn) = (twice_cosine(frequency), twice_cosine(1.0 / signal.len() as f64));
    let (mut last, mut before, mut cosine, mut cosine_before, mut area) = (0.0, 0.0, 1.0, turn / 2.0, 0.0);
    for &sample in signal {
        let (double, triple) = (2.0 * cosine * cosine - 1.0, cosine * (4.0 * cosine * cosine - 3.0));
        let window = 0.35875 - 0.48829 * cosine + 0.14128 * double - 0.01168 * triple;
        (last, before) = (f64::from(sample) * window + tone * last - before, last);
        (cosine, cosine_before) = (turn * cosine - cosine_before, cosine);
        area += window;
    }
    10.0 * ((last * last + before * before - tone * last * before).abs() * 4.0 / (area * area)).log10()
}

pub fn largest_step(signal: &[f32]) -> f32 {
    signal.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max)
}

#[track_caller]
pub fn assert_follows(signal: &[f32], tolerance: f64, expected: impl Fn(usize) -> f64) {
    for (frame, &sample) in signal.iter().enumerate() {
        let expected = expected(frame);
        assert!(
            (f64::from(sample) - expected).abs() <= tolerance,
            "frame {frame} is {sample}, not {expected}"
        );
    }
}

/// A seeded linear congruential generator.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((self.0 >> 32) * limit as u64) >> 32) as usize
    }

    /// From −1 to 1.
    pub fn signed(&mut self) -> f32 {
        self.below(1 << 24) as f32 / (1 << 23) as f32 - 1.0
    }

    pub fn noise(&mut self, count: usize) -> Vec<f32> {
        (0..count).map(|_| self.signed()).collect()
    }
}
