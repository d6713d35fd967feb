//! One talker's jitter buffer: it puts frames in order, and plays, mends or conceals each when its time comes.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cuewire_dsp::HostTime;
use opus_pure::OpusDecoder;

use super::delay::Delay;
use super::{FRAME, FRAME_SECONDS, RATE, VoiceOutput};
use crate::wire::VoiceFrame;

/// Over a second of speech.
const MAX_WAITING: usize = 64;
/// Missing frames in a row after which the talker has gone.
const MAX_MISSING: u32 = 12;
/// After this many seconds of silence the clocks may have drifted apart.
const STALE: f64 = 10.0;
/// A frame whose transit is this many seconds from the usual is of a talker whose count has jumped.
const JUMP: f64 = 1.0;
/// Seconds behind at which a quiet frame is dropped, and any frame.
const BEHIND: (f64, f64) = (0.04, 0.15);
/// Decibels under full scale from which a frame is quiet.
const QUIET: u8 = 45;
/// An error of more than the first seconds is made up in about the second, by a speed that is at most the third off.
const STEERING: (f64, f64, f64) = (0.003, 2.0, 0.005);

/// A stretch of speech that is being played.
struct Spurt {
    output: Box<dyn VoiceOutput>,
    decoder: OpusDecoder,
    missing: u32,
    /// Seconds by which it has lately been behind its time.
    lateness: f64,
}

pub(crate) struct Playout {
    /// From when its seconds count.
    origin: HostTime,
    /// In order, each with its place in the talker's time.
    waiting: VecDeque<(i64, VoiceFrame)>,
    /// The place of the first frame that has not had its turn.
    next: i64,
    /// The place of the newest frame, and its arrival.
    newest: Option<(i64, f64)>,
    /// Bit n stands for the frame n places before the newest: it has come, or the next has stood in for it.
    covered: u128,
    delay: Delay,
    spurt: Option<Spurt>,
}

impl Playout {
    pub fn new(origin: HostTime) -> Self {
        let (waiting, delay) = Default::default();
        Self { origin, waiting, next: i64::MIN, newest: None, covered: 0, delay, spurt: None }
    }

    pub fn is_playing(&self) -> bool {
        self.spurt.is_some()
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Seconds since a frame last came.
    pub fn silence(&self, now: HostTime) -> f64 {
        now.seconds_since(self.origin) - self.newest.map_or(0.0, |newest| newest.1)
    }

    pub fn receive(&mut self, frame: VoiceFrame, now: HostTime) {
        let (time, is_stale) = (now.seconds_since(self.origin), self.silence(now) > STALE);
        let expected = ((time - self.delay.usual()) / FRAME_SECONDS) as i64;
        let place = expected + i64::from(frame.sequence.wrapping_sub(expected as u16) as i16);
        let transit = time - place as f64 * FRAME_SECONDS;
        if self.newest.is_none() || is_stale || (transit - self.delay.usual()).abs() > JUMP {
            self.delay.move_to(transit);
            self.waiting.clear();
            (self.next, self.newest, self.covered) = (place - 3, Some((place - 1, time)), 0);
        }
        self.measure(place, transit, frame.is_first, time);
        if let (Err(index), true) = (self.waiting.binary_search_by_key(&place, |it| it.0), place >= self.next)
        {
            self.waiting.insert(index, (place, frame));
            self.waiting.drain(..self.waiting.len().saturating_sub(MAX_WAITING));
        }
    }

    fn measure(&mut self, place: i64, transit: f64, is_first: bool, time: f64) {
        let newest = self.newest.map_or(place, |newest| newest.0);
        self.covered = self.covered.checked_shl((place - newest).clamp(0, 128) as u32).unwrap_or(0);
        self.newest = Some((newest.max(place), time));
        let [own, earlier] = [0, 1].map(|back| 1_u128 << ((newest - place).clamp(0, 126) + back));
        if self.covered & own == 0 {
            self.delay.add(transit, !is_first && self.covered & earlier == 0);
        }
        self.covered |= own | earlier;
    }

    /// Seconds since a frame was to be decoded.
    fn lateness(&self, place: i64, now: HostTime) -> f64 {
        now.seconds_since(self.origin) - place as f64 * FRAME_SECONDS - self.delay.target()
    }

    /// The first frame that could be played: the oldest, or the one that it has a copy of.
    fn first(&self) -> Option<i64> {
        self.waiting.front().map(|(place, frame)| (place - i64::from(!frame.is_first)).max(self.next))
    }

    /// Whether a stretch of speech is due to begin.
    pub fn is_due(&self, now: HostTime) -> bool {
        self.spurt.is_none() && self.first().is_some_and(|first| self.lateness(first, now) >= 0.0)
    }

    /// `margin` is the seconds that the output must always hold.
    pub fn begin(&mut self, mut output: Box<dyn VoiceOutput>, margin: f64) {
        output.write(&vec![0.0; RATE.frames(margin) as usize], 0.0);
        let decoder = OpusDecoder::new(RATE.0 as i32, 1).expect("Opus has this rate");
        self.next = self.first().unwrap_or(self.next);
        self.spurt = Some(Spurt { output, decoder, missing: 0, lateness: 0.0 });
        self.play_next(0.0);
    }

    /// Lets what waits pass unheard.
    pub fn discard(&mut self) {
        self.waiting.clear();
    }

    /// Ends the stretch of speech, and gives the seconds that it has yet to sound.
    pub fn end(&mut self) -> Option<f64> {
        let mut spurt = self.spurt.take()?;
        spurt.output.end();
        Some(spurt.output.buffered())
    }

    /// Decodes each frame as late as the output allows. Says whether the stretch of speech is over.
    pub fn advance(&mut self, now: HostTime, margin: f64) -> bool {
        while let Some(spurt) = self.spurt.as_ref().filter(|it| it.missing < MAX_MISSING) {
            if spurt.output.buffered() >= margin {
                return false;
            }
            self.catch_up(now, margin);
            self.play_next(self.lateness(self.next, now));
        }
        self.spurt.is_some()
    }

    /// Drops frames while it is far behind, as after a stall or once a link has become better.
    fn catch_up(&mut self, now: HostTime, margin: f64) {
        while self.waiting.len() > 1 {
            let (place, frame) = &self.waiting[0];
            let (is_there, lateness) = (*place == self.next, self.lateness(self.next, now) - margin);
            let is_spare = !is_there || frame.quietness >= QUIET;
            if lateness < if is_spare { BEHIND.0 } else { BEHIND.1 } || is_there && frame.is_last {
                return;
            }
            // The decoder must still see it, or the next would be decoded wrongly.
            if let Some(((_, frame), spurt)) =
                self.waiting.pop_front_if(|_| is_there).zip(self.spurt.as_mut())
            {
                decode(&mut spurt.decoder, &frame.opus, false);
            }
            self.next += 1;
        }
    }

    fn play_next(&mut self, lateness: f64) {
        let Some(spurt) = &mut self.spurt else { return };
        let (next, decoder) = (self.next, &mut spurt.decoder);
        let samples = match (self.waiting.pop_front_if(|it| it.0 == next), self.waiting.front()) {
            (Some((_, frame)), _) => {
                if frame.is_first {
                    let _ = decoder.reset_state();
                }
                (self.next, spurt.missing) = (next + 1, if frame.is_last { MAX_MISSING } else { 0 });
                decode(decoder, &frame.opus, false)
            }
            (None, Some((place, after))) if *place == next + 1 && !after.is_first => {
                self.next += 1;
                decode(decoder, &after.opus, true)
            }
            // It may yet come, and waiting for it brings the delay up to its target.
            (None, _) if lateness < -FRAME_SECONDS / 2.0 => {
                spurt.missing += 1;
                decode(decoder, &[], false)
            }
            (None, _) => {
                (self.next, spurt.missing) = (next + 1, spurt.missing + 1);
                decode(decoder, &[], false)
            }
        };
        spurt.lateness += (lateness - spurt.lateness) * 0.05;
        let error = spurt.lateness - spurt.lateness.clamp(-STEERING.0, STEERING.0);
        spurt.output.write(&samples, (error / STEERING.1).clamp(-STEERING.2, STEERING.2) as f32);
    }
}

/// With `copy`, the frame before the packet's own. An empty packet is concealed, and one that is not 20 ms of Opus
/// gives silence: any peer may have made it.
fn decode(decoder: &mut OpusDecoder, opus: &[u8], copy: bool) -> [f32; FRAME] {
    let mut samples = [0.0; FRAME];
    let decode = if copy { OpusDecoder::decode_fec } else { OpusDecoder::decode };
    match catch_unwind(AssertUnwindSafe(|| decode(decoder, opus, FRAME, &mut samples))) {
        Ok(Ok(FRAME)) => samples.map(|sample| if sample.is_nan() { 0.0 } else { sample.clamp(-1.0, 1.0) }),
        _ => {
            let _ = decoder.reset_state();
            [0.0; FRAME]
        }
    }
}
