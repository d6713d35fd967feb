//! The bridge's end of the audio thread: commands out, and the device's clock in.

use cuewire_dsp::{CallbackStamp, Frame, HostTime, SampleRate, SessionTime};
use cuewire_model::command::{ClockFix, Command, LiveSlot, Scope, Timed, When};

use crate::client::Now;
use crate::clock::SharedClock;
use crate::exchange::Exchange;
use crate::voice::VoiceOutput;

/// A game's side that falls this far behind in following values has stopped.
const MAX_APPLIED: usize = 1 << 14;

/// The audio thread, as the bridge reaches it.
pub trait Speaker: Send {
    /// The next frame to be mixed.
    fn frame(&self) -> Frame;
    /// The oldest callback that has yet to be taken.
    fn next_stamp(&mut self) -> Option<CallbackStamp>;
    /// Queues commands so that they take effect together, after any that found no room before. Gives how many posts
    /// were refused for want of room.
    fn send(&mut self, commands: &mut dyn Iterator<Item = Timed>) -> u64;
    /// A live source for voice chat that holds this many seconds, unless there is no room for one.
    fn open_voice(&mut self, buffer: f64) -> Option<(LiveSlot, Box<dyn VoiceOutput>)>;
}

pub(super) struct Output {
    speaker: Option<Box<dyn Speaker>>,
    rate: SampleRate,
    pub playout_delay: f64,
    pub device_offset: f64,
    /// Posts that found the queue full.
    pub dropped: u64,
    stamp: Option<CallbackStamp>,
    /// The renderer stamps its callbacks. An offline one does not, and its frames are timed as they are seen.
    is_stamped: bool,
    period: f64,
    fix: Option<ClockFix>,
}

impl Output {
    pub fn new(speaker: Option<Box<dyn Speaker>>, rate: SampleRate) -> Self {
        Self {
            speaker,
            rate,
            playout_delay: 0.0,
            device_offset: 0.0,
            dropped: 0,
            stamp: None,
            is_stamped: false,
            period: 0.0,
            fix: None,
        }
    }

    pub fn has_speaker(&self) -> bool {
        self.speaker.is_some()
    }

    pub fn open_voice(&mut self, buffer: f64) -> Option<(LiveSlot, Box<dyn VoiceOutput>)> {
        self.speaker.as_mut()?.open_voice(buffer)
    }

    /// Forgets what belonged to the last session.
    pub fn restart(&mut self) {
        (self.fix, self.dropped) = (None, 0);
    }

    /// The next frame to be mixed. With no audio thread, every frame has passed.
    pub fn frame(&self) -> Frame {
        self.speaker.as_ref().map_or(Frame::NEVER, |speaker| speaker.frame())
    }

    /// Gives the clock the device's stamps, and the audio thread the clock's fixes.
    pub fn keep_time(&mut self, now: HostTime, mut clock: Option<&mut SharedClock>) {
        let Some(speaker) = &mut self.speaker else { return };
        if let Some(clock) = &mut clock {
            clock.set_device_offset(self.device_offset);
        }
        let first = speaker.next_stamp();
        self.is_stamped |= first.is_some();
        let frame = speaker.frame();
        let moved =
            !self.is_stamped && self.stamp.as_ref().map_or(frame > Frame(0), |last| frame > last.frame);
        let seen = moved.then_some(CallbackStamp { frame, called: now, latency: 0.0 });
        for stamp in std::iter::successors(first, |_| speaker.next_stamp()).chain(seen) {
            // Stamps from before the session have waited in the queue.
            if let Some(clock) = clock.as_mut().filter(|_| now.seconds_since(stamp.called) < 1.0) {
                clock.stamp(stamp.frame, stamp.called, stamp.latency);
            }
            if let Some(last) = self.stamp.replace(stamp) {
                self.period = ((stamp.frame - last.frame) as f64 / self.rate.hz()).min(0.1);
            }
        }
        if let Some(fix) = clock.and_then(|clock| clock.take_fix(now)) {
            self.fix = Some(fix);
            speaker.send(&mut std::iter::once(Timed { when: When::Now, command: Command::Clock(fix) }));
        }
    }

    pub fn now(&self, host: HostTime, session: SessionTime, clock: &SharedClock) -> Now {
        let (frame, in_time) = (self.frame(), clock.has_fixed() || !self.has_speaker() && clock.is_ready());
        let latency = match self.fix.filter(|_| in_time) {
            Some(fix) => {
                fix.time.seconds_since(session)
                    + (frame - fix.frame) as f64 / self.rate.hz() * (1.0 + fix.skew)
            }
            None => self.stamp.map_or(0.0, |stamp| stamp.latency + self.period),
        };
        Now {
            host,
            session,
            in_time,
            frame,
            latency: latency.clamp(-1.0, 2.0),
            period: self.period,
            playout_delay: self.playout_delay,
        }
    }

    /// When a frame that has yet to be mixed will be heard.
    pub fn time_of(&self, frame: Frame, now: &Now) -> SessionTime {
        now.session.plus_seconds(now.latency + (frame - now.frame) as f64 / self.rate.hz())
    }

    /// Sends commands as one batch.
    pub fn send(&mut self, commands: impl Iterator<Item = Timed>, exchange: &Exchange) {
        let Some(speaker) = &mut self.speaker else { return };
        self.dropped += speaker.send(&mut commands.inspect(|timed| {
            if let Command::SetSwitch { scope: Scope::Global | Scope::Emitter(_), .. }
            | Command::Unset(Scope::Global | Scope::Emitter(_), _)
            | Command::SetParameter { scope: Scope::Global | Scope::Emitter(_), .. }
            | Command::Mix(_)
            | Command::DestroyEmitter(_) = timed.command
            {
                let applied = &mut exchange.shared().applied;
                applied.extend((applied.len() < MAX_APPLIED).then(|| timed.command.clone()));
            }
        }));
    }
}
