//! A peak limiter with one gain for all channels.

use super::true_peak::TruePeak;
use crate::{MAX_CHANNELS, SampleRate};

/// A peak's gain is held for between one and two of these, so that bass is not modulated.
const HOLD_SECONDS: f64 = 0.012;
/// Gains are summed as integers, which cannot drift.
const UNITY: u32 = 1 << 30;

/// Keeps every sample under a ceiling. Until it has to act, it passes samples bit for bit.
#[derive(Debug)]
pub struct Limiter {
    ceiling: f32,
    /// The share of the way back up that the gain covers in a frame.
    recovery: f64,
    gain: f64,
    /// The lowest gain needed in this span of `hold` frames, and in the one before.
    needed: [f32; 2],
    hold: usize,
    held: usize,
    /// The newest frames with their gains, whose mean is the ramp down to a peak, and the ceilings that they came under.
    window: Box<[([f32; MAX_CHANNELS], u32, f32)]>,
    window_sum: u64,
    oldest: usize,
    true_peak: Option<Box<TruePeak>>,
}

fn recovery(release: f32, rate: SampleRate) -> f64 {
    1.0 - libm::exp(-1.0 / (f64::from(release).max(0.001) * rate.hz()))
}

impl Limiter {
    /// `ceiling` is an amplitude and `release` a time constant in seconds. The output is `look_ahead` frames
    /// late, and the gain ramps down over those frames; with none it drops on the peak itself.
    pub fn new(ceiling: f32, release: f32, look_ahead: usize, rate: SampleRate) -> Self {
        let window: Box<[_]> = vec![([0.0; MAX_CHANNELS], UNITY, 0.0); look_ahead + 1].into();
        Self {
            ceiling: ceiling.max(0.0),
            recovery: recovery(release, rate),
            gain: 1.0,
            needed: [1.0; 2],
            hold: (rate.frames(HOLD_SECONDS) as usize).max(window.len()),
            held: 0,
            window_sum: u64::from(UNITY) * window.len() as u64,
            window,
            oldest: 0,
            true_peak: None,
        }
    }

    /// One that keeps the peaks between samples down too. It looks ahead by at least 48 frames.
    pub fn for_true_peaks(
        ceiling: f32,
        release: f32,
        look_ahead: usize,
        rate: SampleRate,
        channels: usize,
    ) -> Self {
        let plain = Self::new(ceiling, release, look_ahead.max(2 * TruePeak::DELAY) - TruePeak::DELAY, rate);
        Self {
            hold: plain.hold + TruePeak::DELAY,
            true_peak: Some(Box::new(TruePeak::new(channels))),
            ..plain
        }
    }

    /// Frames by which the output is late.
    pub fn delay(&self) -> usize {
        self.window.len() - 1 + self.true_peak.as_ref().map_or(0, |_| TruePeak::DELAY)
    }

    /// The gain that it heads for.
    pub fn gain(&self) -> f32 {
        self.gain as f32
    }

    /// From the next frame on.
    #[inline]
    pub fn set_ceiling(&mut self, ceiling: f32) {
        self.ceiling = ceiling.max(0.0);
    }

    /// Likewise.
    pub fn set_release(&mut self, release: f32, rate: SampleRate) {
        self.recovery = recovery(release, rate);
    }

    /// The one before a device, with its delay in seconds.
    pub fn for_device(rate: SampleRate) -> (Self, f64) {
        let look_ahead = rate.frames(0.001);
        (Self::new(1.0, 0.1, look_ahead as usize, rate), look_ahead as f64 / rate.hz())
    }

    /// Forgets everything.
    pub fn clear(&mut self) {
        self.window.fill(([0.0; MAX_CHANNELS], UNITY, 0.0));
        self.true_peak.iter_mut().for_each(|detector| detector.clear());
        self.window_sum = u64::from(UNITY) * self.window.len() as u64;
        (self.gain, self.needed, self.held) = (1.0, [1.0; 2], 0);
    }

    /// Takes one finite sample for each channel, and gives back the frame that is due.
    #[inline]
    pub fn process(&mut self, frame: &mut [f32; MAX_CHANNELS]) {
        let peak = match &mut self.true_peak {
            Some(detector) => detector.exchange(frame),
            None => super::peak(frame),
        };
        let gain = self.follow(peak);
        let (_, expired, _) = std::mem::replace(&mut self.window[self.oldest], (*frame, gain, self.ceiling));
        self.window_sum = self.window_sum + u64::from(gain) - u64::from(expired);
        self.oldest = if self.oldest + 1 == self.window.len() { 0 } else { self.oldest + 1 };
        *frame = self.window[self.oldest].0;
        let open = u64::from(UNITY) * self.window.len() as u64;
        if self.window_sum != open {
            let gain = (self.window_sum as f64 / open as f64) as f32;
            // The clamp takes up the last bit's rounding.
            let ceiling = self.window[self.oldest].2;
            *frame = frame.map(|sample| (sample * gain).min(ceiling).max(-ceiling));
        }
    }

    #[inline]
    fn follow(&mut self, peak: f32) -> u32 {
        if self.held == self.hold {
            (self.needed, self.held) = ([1.0, self.needed[0]], 0);
        }
        self.held += 1;
        if peak > self.ceiling {
            self.needed[0] = self.needed[0].min((self.ceiling / peak).min(1.0_f32.next_down()));
        }
        let needed = f64::from(self.needed[0].min(self.needed[1]));
        let gap = needed - self.gain;
        self.gain = if gap < 1e-5 { needed } else { self.gain + gap * self.recovery };
        (self.gain * f64::from(UNITY)) as u32
    }
}
