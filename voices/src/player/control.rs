//! Stopping, pausing and adjusting plays.

use arrayvec::ArrayVec;
use cuewire_dsp::mix::Shape;
use cuewire_dsp::{Decibels, Frame};
use cuewire_model::Id;
use cuewire_model::bank::{NodeIndex, NodeKind};
use cuewire_model::command::Plays;
use cuewire_model::notice::Reason;

use super::fade::Fade;
use super::part::Role;
use super::play::Play;
use super::playhead::fine;
use super::unfold::Entrance;
use super::{Outlets, Player};

/// One stop starts at most this many release sounds.
const MOST_RELEASES: usize = 8;
/// Keeps the keys of release sounds apart from those of actions.
const FIRST_RELEASE_PLACE: u64 = 1 << 32;

/// How a play is stopped.
#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub reason: Reason,
    /// Seconds; 0 for the event's own.
    pub fade: f32,
    pub shape: Shape,
    /// With no release sound, ringing out or fade of the event's own.
    pub outright: bool,
}

impl Stop {
    pub fn plain(reason: Reason) -> Self {
        Self { reason, fade: 0.0, shape: Shape::Linear, outright: false }
    }
}

impl Player {
    /// Calls `each` for a set of plays. Of those that wait, it takes only the ones sent before the command.
    pub(super) fn for_set(
        &mut self,
        set: Plays,
        sequence: u64,
        out: &mut Outlets<'_>,
        mut each: impl FnMut(&mut Self, u32, &mut Outlets<'_>),
    ) {
        let bank = out.bank(self.newest_bank);
        let gather = |player: &Self, plays: &mut Vec<u32>| {
            let on_bus = |slot: Option<u16>, bus: Id| {
                slot.zip(player.bus_controls.slot_of(bus))
                    .is_some_and(|(slot, bus)| player.bus_controls.is_under(slot, bus))
            };
            let is_in = |play: &Play, slot: &dyn Fn() -> Option<u16>| match set {
                Plays::Event(event) => play.event == event,
                Plays::Emitter(emitter) => play.emitter_id == Some(emitter),
                Plays::Bus(bus) => on_bus(slot(), bus),
                Plays::Handle(_) | Plays::All => true,
            };
            if let Plays::Handle(handle) = set {
                return plays.extend(player.handles.get(&handle));
            }
            plays.extend(
                player.running().filter(|&play| is_in(&player.plays[play], &|| Some(player.plays[play].bus))),
            );
            plays.extend(player.waiting.iter().filter(|&&play| {
                let play = &player.plays[play];
                play.sequence < sequence
                    && is_in(play, &|| player.bus_controls.slot_of(bank.events.get(play.event)?.bus))
            }));
        };
        self.for_plays(gather, |player, play| each(player, play, out));
    }

    pub(super) fn stop(&mut self, index: u32, stop: Stop, out: &mut Outlets<'_>) {
        let play = &self.plays[index];
        let Some(root) = play.parts.first() else { return self.refuse(index, stop.reason, out) };
        let again = play.stopping.is_some();
        if again && !stop.outright && stop.fade == 0.0 {
            return;
        }
        let seconds = if stop.fade > 0.0 || stop.outright { stop.fade } else { out.event(play).fade_out };
        let frames = self.fade_frames(seconds.into());
        if !play.is_live() || (stop.outright && frames == self.ramp) {
            return self.finish(index, Some(stop.reason), out);
        }
        let time = play.time(self.now);
        let releases = if again || stop.outright { ArrayVec::new() } else { self.releases(index, out) };
        self.plays[index].stopping = Some(stop.reason);
        self.parts[root].goes_on = false;
        self.parts[root].due = time;
        let rings_out = !stop.outright && seconds == 0.0 && self.ring_out(index, time, out);
        let mut end = |player: &mut Self, part: u32| match frames == player.ramp {
            true => player.cut(index, part, time, frames, out),
            false => player.fade_out(index, part, time, (frames, stop.shape), out),
        };
        if rings_out {
            self.for_all_but_ringing(index, root, &mut end);
        } else {
            self.for_children(index, root, end);
        }
        for (place, node) in (FIRST_RELEASE_PLACE..).zip(releases) {
            self.unfold(
                index,
                Entrance { start: fine(time), once: true, ..self.entrance(root, node, place, time) },
                out,
            );
        }
        self.book_next_step(index);
    }

    /// The release sounds of the event, and of its sounds that are running.
    fn releases(&self, play: u32, out: &Outlets<'_>) -> ArrayVec<NodeIndex, MOST_RELEASES> {
        let play = &self.plays[play];
        let (bank, mut releases) = (out.bank(play.bank), ArrayVec::new());
        for part in self.part_links.iter(play.parts) {
            let settings =
                self.parts[part].node.map_or(&out.event(play).settings, |node| &bank.node(node).settings);
            if let Some(release) = settings.release.filter(|release| !releases.contains(release))
                && self.lineage(part).all(|part| self.parts[part].deadline == super::playhead::NEVER)
                && !releases.is_full()
            {
                releases.push(release);
            }
        }
        releases
    }

    /// Ends the starts of repeats that ring out, and marks them and their parents. Says whether there is one.
    fn ring_out(&mut self, play: u32, time: i64, out: &Outlets<'_>) -> bool {
        let bank = out.bank(self.plays[play].bank);
        let mut next = self.plays[play].parts.last();
        while let Some(index) = next {
            next = self.part_links.before(index);
            let part = &mut self.parts[index];
            let kind = part.node.map(|node| &bank.node(node).kind);
            part.rings_out |= matches!(kind, Some(NodeKind::Repeat(repeat)) if repeat.ring_out);
            if part.rings_out {
                (part.goes_on, part.due) = (false, time);
                if let Some(parent) = part.parent {
                    self.parts[parent].rings_out = true;
                }
            }
        }
        self.plays[play].parts.first().is_some_and(|root| self.parts[root].rings_out)
    }

    /// Calls `end` for what lies under a marked part, except for the shots that a repeat has fired.
    fn for_all_but_ringing(&mut self, play: u32, parent: u32, end: &mut dyn FnMut(&mut Self, u32)) {
        let now = fine(self.plays[play].time(self.now));
        self.for_children(play, parent, |player, child| {
            let is_shot =
                matches!(player.parts[parent].role, Role::Repeat(_)) && player.parts[child].start < now;
            if player.parts[child].rings_out {
                player.for_all_but_ringing(play, child, end);
            } else if !is_shot || player.is_endless(play, child) {
                end(player, child);
            }
        });
    }

    /// Whether a running part, or one under it, loops or repeats.
    fn is_endless(&self, play: u32, top: u32) -> bool {
        self.part_links.iter(self.plays[play].parts).any(|index| {
            let part = &self.parts[index];
            let repeats = part.tuning.looping || (matches!(part.role, Role::Repeat(_)) && part.goes_on);
            repeats && self.lineage(index).any(|part| part == top)
        })
    }

    pub(super) fn pause(&mut self, play: u32, paused: bool, out: &mut Outlets<'_>) {
        self.plays[play].paused_itself = paused;
        self.follow_pauses(play, out);
    }

    pub(super) fn pause_bus(&mut self, bus: Id, paused: bool, out: &mut Outlets<'_>) {
        let Some(slot) = self.bus_controls.slot_of(bus) else { return };
        self.ranking.paused_buses[usize::from(slot)] = paused;
        self.for_plays(
            |player, plays| plays.extend(player.running()),
            |player, play| {
                player.plays[play].paused_by_bus = player.bus_holds(play, out);
                player.follow_pauses(play, out);
            },
        );
    }

    /// An event that plays nothing is never held, so that one can resume a bus.
    pub(super) fn bus_holds(&self, play: u32, out: &Outlets<'_>) -> bool {
        let play = &self.plays[play];
        self.bus_path(play.bus).any(|slot| self.ranking.paused_buses[usize::from(slot)])
            && out.event(play).plays_sound()
    }

    /// Stops or restarts a running play's clock, as its own pause and its bus's require.
    pub(super) fn follow_pauses(&mut self, index: u32, out: &mut Outlets<'_>) {
        let play = &mut self.plays[index];
        if play.parts.first().is_none() {
            return;
        }
        let time = play.time(self.now);
        match (play.paused_at.is_some(), play.paused_itself || play.paused_by_bus) {
            (false, true) => play.paused_at = Some(time),
            (true, false) => {
                (play.paused_at, play.zero) = (None, self.now.0.wrapping_sub(time as u64));
                self.relock(index, out);
                self.stir(index, self.now);
            }
            (false, false) => return,
            (true, true) => {}
        }
        if !self.plays[index].is_live() {
            self.take_voices(index, out);
        }
        self.unsettled.insert(index);
        self.book_next_step(index);
    }

    pub(super) fn set_volume(&mut self, index: u32, volume: Decibels, fade: f32, out: &mut Outlets<'_>) {
        let (frames, at) = (self.fade_frames(fade.into()), self.at());
        let play = &mut self.plays[index];
        let time = if self.waiting.contains(index) { 0 } else { play.time(self.now) };
        // A play that has not been heard yet, or is paused, has no level to click from.
        let unheard = !play.started || play.paused_at.is_some();
        play.level = match fade == 0.0 && unheard {
            true => Fade::steady(volume.gain()),
            false => play.level.towards(volume.gain(), time, frames, Shape::Linear),
        };
        for part in self.part_links.iter(play.parts) {
            if let (Role::Clip(clip), Some(mixer)) = (&self.parts[part].role, &mut out.mixer) {
                clip.slot.into_iter().for_each(|slot| mixer.set_level(slot, at, play.level.ramp(time)));
            }
        }
        if !self.waiting.contains(index) {
            self.unsettled.insert(index);
            self.stir(index, self.now + frames.into());
        }
    }

    /// Has a running play's settings worked out again at every grid point up to the first from `until` on.
    pub(super) fn stir(&mut self, index: u32, until: Frame) {
        let play = &mut self.plays[index];
        (play.out_of_tune, play.restless_until) = (true, play.restless_until.max(until));
        if !self.waiting.contains(index) {
            self.restless.insert(index);
        }
    }
}
