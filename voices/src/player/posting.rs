//! How a play begins and ends.

use cuewire_dsp::SessionTime;
use cuewire_model::bank::{Event, MAX_NODES_PER_POST, Sync};
use cuewire_model::command::Late;
use cuewire_model::notice::{Happened, Origin, Reason};

use super::playhead::{Fine, fine, fine_frames};
use super::schedule::Item;
use super::{Outlets, Player};

/// About a year at 48 kHz. A greater age is taken as this one.
const OLDEST: u64 = 1 << 40;

/// How a post's moment came.
#[derive(Clone, Copy, Default)]
pub(super) struct Arrival {
    /// Frames since it.
    pub late: u64,
    /// Its session time, if it was named by that.
    pub time: Option<SessionTime>,
    /// The post was here before its moment.
    pub waited: bool,
}

impl Player {
    /// Begins a waiting play, or refuses it.
    pub(super) fn begin(&mut self, index: u32, arrival: Arrival, out: &mut Outlets<'_>) {
        let victims = self.prepare(index, arrival, out).and_then(|()| self.admit(index, out));
        let victims = match victims {
            Ok(victims) => victims,
            Err(reason) => return self.refuse(index, reason, out),
        };
        victims.into_iter().for_each(|victim| self.finish(victim, Some(Reason::Stolen), out));
        let play = &self.plays[index];
        let (event, start) = (out.event(play), self.root_start(index, play.age));
        if self.plant_root(index, start, out).is_none() {
            return self.refuse(index, Reason::Full, out);
        }
        self.waiting.remove(index);
        self.quiet.insert(index);
        self.unsettled.insert(index);
        self.bank_users[usize::from(self.newest_bank)] += 1;
        self.enter_limits(index, event);
        let mut gliding_until = self.plays[index].values.steady_from();
        if let Some(emitter) = self.plays[index].emitter_id.and_then(|id| self.emitter_ids.get(&id).copied())
        {
            self.plays[index].emitter = Some(emitter);
            self.emitter_links.push(&mut self.emitters[emitter].plays, index);
            gliding_until = gliding_until.max(self.emitters[emitter].values.steady_from());
        }
        if gliding_until > self.now || self.plays[index].locked.is_some() {
            self.stir(index, gliding_until);
        }
        self.run(index, out);
        if self.plays[index].alive {
            self.plays[index].paused_by_bus = self.bus_holds(index, out);
            self.follow_pauses(index, out);
        }
    }

    /// Ties a post to the newest bank and to this frame, and guesses its importance from its event alone.
    fn prepare(&mut self, index: u32, arrival: Arrival, out: &Outlets<'_>) -> Result<(), Reason> {
        let bank = out.bank(self.newest_bank);
        let event_index = bank.events.index_of(self.plays[index].event).ok_or(Reason::UnknownEvent)?;
        let event = &bank.events[event_index];
        if self.parts.room() < MAX_NODES_PER_POST.min(self.capacities.nodes as usize / 8).max(2) {
            return Err(Reason::Full);
        }
        let emitter =
            self.plays[index].emitter_id.map(|id| self.emitter_or_new(id).ok_or(Reason::Full)).transpose()?;
        let play = &mut self.plays[index];
        let locked = event.net.sync == Sync::Locked;
        let late = match play.late {
            // A trim of the timeline can move a moment by a frame.
            Late::Skip if arrival.late > u64::from(arrival.time.is_some()) => return Err(Reason::Late),
            Late::Elapsed | Late::Returns => arrival.late,
            Late::FromStart | Late::Skip => 0,
        };
        if locked {
            let moment = arrival.time.unwrap_or_else(|| {
                self.servo.line.time_at(self.now).plus_seconds(-(late as f64) / self.rate.hz())
            });
            play.locked = Some(moment.plus_seconds(-(play.age.min(OLDEST) as f64) / self.rate.hz()));
            play.drift = self.servo.trim;
        }
        play.age = play.age.saturating_add(late).min(OLDEST);
        play.posted = i128::from(self.now.0) - i128::from(play.age);
        if play.origin == Origin::Snapshot && !arrival.waited || play.was_admitted() {
            let age = play.age as f64 / self.rate.hz();
            play.acted = event.actions.iter().take_while(|action| action.delay <= age).count() as u8;
        }
        (play.bank, play.event_index, play.zero) = (self.newest_bank, event_index as u32, self.now.0);
        (play.bus, play.weight) = (self.bus_controls.slot_of(event.bus).unwrap_or(0), weight(event));
        (play.emitter, play.loudest) = (emitter, [event.settings.volume.gain(), 0.0]);
        self.locate(index, out);
        self.score(index, out);
        Ok(())
    }

    /// When a play's root started, on its own clock.
    pub(super) fn root_start(&self, play: u32, age: u64) -> Fine {
        let play = &self.plays[play];
        let age = play.locked.map_or(fine(age as i64), |anchor| {
            let frames = self.servo.line.time_at(self.now).seconds_since(anchor) * self.rate.hz();
            // Times are whole nanoseconds, so what is this near a frame is on it.
            let whole = libm::round(frames);
            let frames = frames.clamp(-(OLDEST as f64), OLDEST as f64);
            if (frames - whole).abs() < 1e-3 { fine(whole as i64) } else { fine_frames(frames) }
        });
        fine(play.time(self.now)) - age
    }

    pub(super) fn tell_started(&mut self, play: u32, out: &mut Outlets<'_>) {
        let play = &mut self.plays[play];
        if !std::mem::replace(&mut play.started, true) && !play.replaces {
            out.tell(play, self.now, Happened::Started);
        }
    }

    /// Ends a play that has not begun.
    pub(super) fn refuse(&mut self, index: u32, reason: Reason, out: &mut Outlets<'_>) {
        let play = &self.plays[index];
        out.tell(
            play,
            self.now,
            if play.replaces { Happened::Finished(Some(reason)) } else { Happened::Refused(reason) },
        );
        self.discard(index, out);
    }

    /// Ends a play that has begun. Its voices fade out on their own.
    pub(super) fn finish(&mut self, index: u32, reason: Option<Reason>, out: &mut Outlets<'_>) {
        self.tell_started(index, out);
        out.tell(&self.plays[index], self.now, Happened::Finished(reason));
        self.discard(index, out);
    }

    /// Frees all that a play holds, and tells nobody.
    pub(super) fn discard(&mut self, index: u32, out: &mut Outlets<'_>) {
        if self.waiting.contains(index) {
            self.waiting.remove(index);
        } else {
            if let Some(root) = self.plays[index].parts.first() {
                self.cut(index, root, self.plays[index].time(self.now), self.ramp, out);
            }
            self.hold_voices(index, 0);
            self.leave_emitter(index);
            let play = &self.plays[index];
            self.limits.remove(index, out.event(play));
            self.bank_users[usize::from(play.bank)] -= 1;
            self.virtual_plays -= u32::from(play.silence.is_some());
            [&mut self.quiet, &mut self.unsettled, &mut self.restless]
                .into_iter()
                .for_each(|set| set.remove(index));
            out.playheads.publish(index, None);
        }
        self.schedule.cancel(Item::Play(index));
        self.plays[index].alive = false;
        self.handles.remove(&self.plays[index].handle);
        self.plays.remove(index);
    }
}

/// Each five points of priority double a play's importance, so 50 points outweigh 60 dB.
fn weight(event: &Event) -> f32 {
    const PERSISTENT: f32 = 1e16;
    libm::exp2f((f32::from(event.priority) - 50.0) / 5.0) * if event.persistent { PERSISTENT } else { 1.0 }
}
