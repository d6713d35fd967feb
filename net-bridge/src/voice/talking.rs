//! A talker's samples to frames: what counts as speech, how fast it goes out, and its encoder.

use cuewire_dsp::{Decibels, HostTime};
use opus_pure::{Application, Bandwidth, OpusEncoder, Signal};

use super::{FRAME, FRAME_SECONDS, RATE, VoiceInput};
use crate::wire::{MAX_OPUS_BYTES, SoundId, VoiceFrame};

/// Leaves room within 7 kB/s for every header, and is enough for Opus to guard wideband speech.
const BITS_PER_SECOND: i32 = 22_000;
/// The loss for which Opus sizes the copy of each frame that it puts in the next.
const EXPECTED_LOSS_PERCENT: i32 = 12;
/// Quiet frames that are still sent, so that a word's end and a short pause are not cut.
const HANGOVER: u32 = 15;
/// Frames that may go at once, and how much faster than real time they may go on.
const PACE: (f64, f64) = (10.0, 1.05);
/// Seconds with no samples after which the game has stopped pushing, and its next frame is timed afresh.
const STARVED: f64 = 0.25;

/// One voice's encoder.
pub struct Talking {
    input: Box<dyn VoiceInput>,
    encoder: OpusEncoder,
    sequence: u16,
    /// While it speaks: how many frames in a row have been quiet.
    quiet_frames: Option<u32>,
    /// When a frame was last taken, and how many were then allowed beyond it.
    taken: Option<(HostTime, f64)>,
}

impl Talking {
    /// It allocates.
    pub fn new(input: Box<dyn VoiceInput>) -> Self {
        let mut encoder = OpusEncoder::new(RATE.0 as i32, 1, Application::Voip).expect("Opus has this rate");
        (encoder.bitrate_bps, encoder.complexity) = (BITS_PER_SECOND, 6);
        (encoder.use_inband_fec, encoder.packet_loss_perc) = (true, EXPECTED_LOSS_PERCENT);
        (encoder.signal_type, encoder.force_bandwidth) = (Some(Signal::Voice), Some(Bandwidth::Wideband));
        Self { input, encoder, sequence: 0, quiet_frames: None, taken: None }
    }

    /// Whether it is in the middle of a stretch of speech.
    pub(crate) fn speaks(&self) -> bool {
        self.quiet_frames.is_some()
    }

    /// Whether all that it will ever say has been sent.
    pub(crate) fn is_over(&mut self, now: HostTime) -> bool {
        self.input.has_ended() && self.input.waiting(now) == 0 && self.quiet_frames.is_none()
    }

    /// Whether no more samples will come.
    pub fn has_ended(&self) -> bool {
        self.input.has_ended()
    }

    /// Drops what was said while nobody could hear it.
    pub(crate) fn discard(&mut self, now: HostTime) {
        (0..self.input.waiting(now).div_ceil(FRAME)).for_each(|_| self.input.take(&mut [0.0; FRAME]));
        (self.quiet_frames, self.taken) = (None, None);
    }

    /// Seconds until its next frame may be whole.
    pub(crate) fn wait(&mut self, now: HostTime) -> f64 {
        FRAME.saturating_sub(self.input.waiting(now)) as f64 / RATE.hz()
    }

    /// The next frame to send, if one is due. With no `activation` the talker is paused.
    pub(crate) fn next(
        &mut self,
        id: SoundId,
        now: HostTime,
        activation: Option<Decibels>,
    ) -> Option<VoiceFrame> {
        loop {
            let (has_ended, waiting) = (self.input.has_ended(), self.input.waiting(now));
            let (idle, credit) = self.taken.map_or((0.0, PACE.0), |(at, left)| (now.seconds_since(at), left));
            let credit = (credit + idle / FRAME_SECONDS * PACE.1).min(PACE.0);
            let is_cut_off = waiting < FRAME && self.speaks() && (has_ended || idle > STARVED);
            if !is_cut_off && (waiting < if has_ended { 1 } else { FRAME } || credit < 1.0) {
                return None;
            }
            // Receivers time frames by their numbers, so those must go on through a gap.
            let steps =
                if idle > STARVED && !self.speaks() { (idle / FRAME_SECONDS).round() as u64 } else { 1 };
            self.sequence = self.sequence.wrapping_add(steps as u16);
            if !is_cut_off {
                self.taken = Some((now, credit - 1.0));
            }
            let mut samples = [0.0; FRAME];
            self.input.take(&mut samples);
            if let Some(frame) = self.encode(id, &samples, activation.filter(|_| !is_cut_off)) {
                return Some(frame);
            }
        }
    }

    fn encode(
        &mut self,
        id: SoundId,
        samples: &[f32; FRAME],
        activation: Option<Decibels>,
    ) -> Option<VoiceFrame> {
        let power = samples.iter().map(|sample| sample * sample).sum::<f32>() / FRAME as f32;
        let level = 10.0 * libm::log10f(power.max(1e-20));
        let (is_loud, is_first) = (activation.is_some_and(|least| level >= least.0), !self.speaks());
        let quiet_frames = if is_loud { 0 } else { self.quiet_frames? + 1 };
        let is_last = activation.is_none() || quiet_frames >= HANGOVER;
        self.quiet_frames = (!is_last).then_some(quiet_frames);
        if is_first {
            self.encoder.reset_state().ok()?;
        }
        let mut samples = samples.map(|sample| sample.clamp(-1.0, 1.0));
        if is_last {
            // The codec's look-ahead keeps back the frame's last third.
            let gain = |place: usize| (1.0 - 2.0 * place as f32 / FRAME as f32).max(0.0);
            samples.iter_mut().enumerate().for_each(|(place, sample)| *sample *= gain(place));
        }
        let mut opus = vec![0; MAX_OPUS_BYTES];
        let length = self.encoder.encode(&samples, FRAME, &mut opus).ok()?;
        opus.truncate(length);
        let (sequence, quietness) = (self.sequence, -level as u8);
        Some(VoiceFrame { id, sequence, is_first, is_last, quietness, position: None, opus })
    }
}
