//! A feedback delay network: sixteen lines joined by a Hadamard matrix, behind a few all-pass diffusers.

use super::delay_line::DelayLine;
use super::reflections::Reflections;
use super::{Tape, along, flushed};
use crate::{CELL, Decibels, Layout, SampleRate, Speaker};

const LINES: usize = 16;
/// The shortest line's seconds at size 0 and at size 1.
const SHORTEST_SECONDS: [f64; 2] = [0.006, 0.045];
/// The longest line against the shortest.
const SPREAD: f64 = 3.0;
const DIFFUSER_SECONDS: [f64; 4] = [0.0013, 0.0021, 0.0034, 0.0047];
/// Where `damping` sets the decay time.
const DAMPED_HZ: f64 = 5000.0;
/// The input's signs, as bits. They match no row of the matrix, so the first pass already reaches every line.
const INPUT_SIGNS: u32 = 0x7888;

/// What a [`Reverb`] sounds like. Times are in seconds.
#[derive(Clone, Copy, Debug)]
pub struct ReverbSettings {
    /// The time to fall by 60 dB.
    pub decay: f32,
    /// From 0, a small room, to 1, a hall.
    pub size: f32,
    /// At 1, treble dies ten times as fast as bass.
    pub damping: f32,
    /// Silence before the first reflection.
    pub pre_delay: f32,
    /// The energy of its first echoes, against what went in.
    pub early_reflections: Decibels,
}

/// What the settings come to.
#[derive(Clone, Copy, Debug)]
struct Tuning {
    lengths: [usize; LINES],
    pre_delay: usize,
    /// Each line's loss is a one-pole low-pass.
    feed: [f32; LINES],
    pole: [f32; LINES],
    output_gain: f32,
    early_gain: f32,
}

impl Tuning {
    fn of(settings: ReverbSettings, rate: SampleRate, speakers: f64) -> Self {
        let decay = f64::from(settings.decay).clamp(0.05, 100.0);
        let treble_decay = decay * (1.0 - 0.9 * f64::from(settings.damping).clamp(0.0, 1.0));
        let lengths = line_lengths(f64::from(settings.size).clamp(0.0, 1.0), rate);
        let loss = |frames: usize, decay: f64| libm::pow(10.0, -3.0 * frames as f64 / (decay * rate.hz()));
        let gain = lengths.map(|frames| loss(frames, decay));
        let pole: [f64; LINES] =
            std::array::from_fn(|n| pole_for(loss(lengths[n], treble_decay) / gain[n], rate));
        let energy_kept = gain.iter().map(|gain| gain * gain).sum::<f64>() / LINES as f64;
        Self {
            lengths,
            pre_delay: rate.frames(f64::from(settings.pre_delay).min(10.0)) as usize,
            feed: std::array::from_fn(|n| (gain[n] * (1.0 - pole[n]) / (LINES as f64).sqrt()) as f32),
            pole: pole.map(|pole| pole as f32),
            output_gain: ((1.0 - energy_kept) / speakers).sqrt() as f32,
            early_gain: settings.early_reflections.gain() * (LINES as f64 / speakers).sqrt() as f32,
        }
    }
}

/// Turns a signal into its reverberation alone, with about the energy that went in. It leaves the LFE out.
#[derive(Debug)]
pub struct Reverb {
    pre_delay: Tape,
    reflections: Option<Reflections>,
    diffusers: [DelayLine; 4],
    lines: [Tape; LINES],
    tuning: Tuning,
    /// That of the last cell, if it was another.
    earlier: Option<Tuning>,
    smoothed: [f32; LINES],
    lfe: Option<usize>,
    input_gain: f32,
    rate: SampleRate,
    speakers: f64,
}

impl Reverb {
    /// An empty reverb, whose settings can later grow to `most`. Settings out of range are clamped.
    pub fn new(settings: ReverbSettings, most: ReverbSettings, rate: SampleRate, layout: Layout) -> Self {
        let lfe = layout.speakers().channel_of(Speaker::Lfe);
        let speakers = (layout.channels() - usize::from(lfe.is_some())) as f64;
        let [tuning, most] = [settings, most].map(|settings| Tuning::of(settings, rate, speakers));
        Self {
            pre_delay: Tape::new(tuning.pre_delay, most.pre_delay),
            reflections: (most.early_gain > 0.0).then(|| Reflections::new(most.lengths[LINES / 2])),
            diffusers: DIFFUSER_SECONDS
                .map(|seconds| DelayLine::new(next_prime(rate.frames(seconds) as usize))),
            lines: std::array::from_fn(|n| Tape::new(tuning.lengths[n], most.lengths[n])),
            tuning,
            earlier: None,
            smoothed: [0.0; LINES],
            lfe,
            input_gain: (speakers * LINES as f64).sqrt().recip() as f32,
            rate,
            speakers,
        }
    }

    /// Moves to other settings, from the next cell on.
    pub fn set(&mut self, settings: ReverbSettings, at_once: bool) {
        let earlier = std::mem::replace(&mut self.tuning, Tuning::of(settings, self.rate, self.speakers));
        self.earlier = Some(earlier).filter(|_| !at_once);
        self.pre_delay.aim(self.tuning.pre_delay, at_once);
        self.lines.iter_mut().zip(self.tuning.lengths).for_each(|(line, frames)| line.aim(frames, at_once));
    }

    /// The longest that it can stay quiet while it still holds sound.
    pub fn memory_frames(&self) -> u64 {
        let way_in = self.diffusers.iter().map(DelayLine::frames).sum::<usize>() + self.pre_delay.longest();
        (way_in + 2 * self.lines[LINES - 1].longest()) as u64
    }

    /// Forgets everything.
    pub fn clear(&mut self) {
        self.lines.iter_mut().chain([&mut self.pre_delay]).for_each(Tape::clear);
        self.diffusers.iter_mut().for_each(DelayLine::clear);
        self.reflections.iter_mut().for_each(Reflections::clear);
        self.smoothed = [0.0; LINES];
    }

    /// Replaces a cell with its reverberation.
    pub fn process(&mut self, channels: &mut [[f32; CELL]]) {
        let (mut input, earlier) = ([0.0; CELL], self.earlier.take());
        for (_, channel) in channels.iter().enumerate().filter(|&(index, _)| Some(index) != self.lfe) {
            add_scaled(&mut input, channel, self.input_gain);
        }
        self.pre_delay.delay(&mut input);
        self.reflections.iter_mut().for_each(|reflections| reflections.write(&input));
        self.diffusers.iter_mut().for_each(|diffuser| diffuser.diffuse(&mut input));

        // No line is shorter than a cell, so a whole cell can be read before any of it is written.
        let mut taps = [[0.0; CELL]; LINES];
        self.lines.iter_mut().zip(&mut taps).for_each(|(line, tap)| line.read(tap));
        for (index, channel) in channels.iter_mut().enumerate() {
            channel.fill(0.0);
            if Some(index) != self.lfe {
                self.put_out(index, channel, &taps, earlier.as_ref());
            }
        }
        match earlier {
            None => self.damp(&mut taps, |tuning, line, _| [tuning.feed[line], tuning.pole[line]]),
            Some(from) => self.damp(&mut taps, |to, line, frame| {
                [along(from.feed[line], to.feed[line], frame), along(from.pole[line], to.pole[line], frame)]
            }),
        }
        hadamard(&mut taps);
        for (index, (line, tap)) in self.lines.iter_mut().zip(&mut taps).enumerate() {
            add_scaled(tap, &input, sign(INPUT_SIGNS >> index));
            line.write(&tap.map(flushed));
        }
    }

    fn put_out(
        &self,
        index: usize,
        channel: &mut [f32; CELL],
        taps: &[[f32; CELL]; LINES],
        earlier: Option<&Tuning>,
    ) {
        let Tuning { output_gain, early_gain, .. } = self.tuning;
        // Rows of the matrix are orthogonal, so no two speakers are alike.
        for (line, tap) in taps.iter().enumerate() {
            add_scaled(channel, tap, sign((line & (index + 1)).count_ones()) * output_gain);
        }
        if let Some(ratio) = earlier.map(|earlier| earlier.output_gain / output_gain) {
            channel.iter_mut().enumerate().for_each(|(frame, sample)| *sample *= along(ratio, 1.0, frame));
        }
        if let Some(reflections) = &self.reflections {
            reflections.add_to(index, channel, [earlier.map_or(early_gain, |it| it.early_gain), early_gain]);
        }
    }

    /// `filter` gives a line's feed and pole on a frame.
    #[inline(always)]
    fn damp(&mut self, taps: &mut [[f32; CELL]; LINES], filter: impl Fn(&Tuning, usize, usize) -> [f32; 2]) {
        let mut smoothed = self.smoothed;
        for frame in 0..CELL {
            for (line, tap) in taps.iter_mut().enumerate() {
                let [feed, pole] = filter(&self.tuning, line, frame);
                smoothed[line] = flushed(tap[frame] * feed + smoothed[line] * pole);
                tap[frame] = smoothed[line];
            }
        }
        self.smoothed = smoothed;
    }
}

/// Minus one if the lowest bit is set.
fn sign(bits: u32) -> f32 {
    if bits & 1 == 0 { 1.0 } else { -1.0 }
}

fn add_scaled(sum: &mut [f32; CELL], signal: &[f32; CELL], gain: f32) {
    sum.iter_mut().zip(signal).for_each(|(sum, sample)| *sum += sample * gain);
}

/// Not normalised: the lines' losses include that.
fn hadamard(taps: &mut [[f32; CELL]; LINES]) {
    for half in [1, 2, 4, 8] {
        for group in taps.chunks_exact_mut(2 * half) {
            let (low, high) = group.split_at_mut(half);
            for (a, b) in low.as_flattened_mut().iter_mut().zip(high.as_flattened_mut()) {
                (*a, *b) = (*a + *b, *a - *b);
            }
        }
    }
}

/// Distinct primes, so that the lines' echoes seldom coincide.
fn line_lengths(size: f64, rate: SampleRate) -> [usize; LINES] {
    let shortest = SHORTEST_SECONDS[0] + (SHORTEST_SECONDS[1] - SHORTEST_SECONDS[0]) * size;
    let mut previous = CELL;
    std::array::from_fn(|line| {
        let seconds = shortest * libm::pow(SPREAD, line as f64 / (LINES - 1) as f64);
        previous = next_prime((rate.frames(seconds) as usize).max(previous + 1));
        previous
    })
}

fn next_prime(from: usize) -> usize {
    let is_prime = |&number: &usize| (2..=number.isqrt()).all(|factor| number % factor != 0);
    (from.max(2)..).find(is_prime).unwrap_or(from)
}

/// The pole of a low-pass that passes 0 Hz whole and [`DAMPED_HZ`] at `gain`.
fn pole_for(gain: f64, rate: SampleRate) -> f64 {
    let power = gain * gain;
    if power > 0.999_999 {
        return 0.0;
    }
    let cosine = libm::cos(std::f64::consts::TAU * (DAMPED_HZ / rate.hz()).min(0.45));
    let middle = (1.0 - power * cosine) / (1.0 - power);
    (middle - (middle * middle - 1.0).max(0.0).sqrt()).min(0.99)
}
