//! Moving a play on in time: each part does what is due, in order.

use cuewire_dsp::mix::Shape;
use cuewire_dsp::{CELL, Frame};
use cuewire_model::bank::{self, Bank, NodeIndex, NodeKind, OnChange};
use cuewire_model::notice::Reason;
use cuewire_model::variation::{Draw, nth};

use super::fade::Fade;
use super::part::{Chain, Repeat, Role, Switch};
use super::playhead::{Fine, NEVER, fine, fine_frames, nearest_whole, round_up};
use super::unfold::Entrance;
use super::{Outlets, Player};

/// Steps in one cell that all plays share, beyond each one's own few.
pub(super) const SHARED_STEPS: u32 = 8192;
/// Any play may take this many steps at a time.
const OWN_STEPS: u32 = 24;
/// No play takes more of the shared steps at a time, so a long history holds up no other.
const MOST_SHARED_STEPS: u32 = 2048;
/// A gapless step is made this many frames early, for the resampler to ring into it.
const PRE_RING: u32 = CELL as u32;
/// A looping sequence takes at least this many frames a round, even if all its steps are empty.
const SHORTEST_ROUND: i64 = 32;

pub(super) fn switch_of(bank: &Bank, node: Option<NodeIndex>) -> Option<&bank::Switch> {
    if let NodeKind::Switch(switch) = &bank.node(node?).kind { Some(switch) } else { None }
}

impl Player {
    /// Does all that a play has due by now, or as much as the quota allows.
    pub(super) fn run(&mut self, play: u32, out: &mut Outlets<'_>) {
        let now = self.plays[play].time(self.now);
        let was_behind = std::mem::take(&mut self.plays[play].behind);
        let mut steps = 0;
        while let Some((time, part)) = self.first_due(play).filter(|&(time, _)| time <= now) {
            if steps >= OWN_STEPS {
                if self.spare_steps == 0 || steps >= MOST_SHARED_STEPS {
                    self.plays[play].behind = true;
                    break;
                }
                self.spare_steps -= 1;
            }
            steps += 1;
            self.step(play, part, time, out);
        }
        if self.plays[play].parts.first().is_none() {
            let ended = &self.plays[play];
            let had_no_clip = ended.sounded == Frame::NEVER && ended.silence.is_none() && ended.age == 0;
            let empty = (had_no_clip && out.event(ended).plays_sound()).then_some(Reason::Inaudible);
            return self.finish(play, ended.stopping.or(empty), out);
        }
        if was_behind != self.plays[play].behind {
            self.stir(play, self.now);
            self.unsettled.insert(play);
        }
        self.book_next_step(play);
    }

    fn first_due(&self, play: u32) -> Option<(i64, u32)> {
        let parts = self.part_links.iter(self.plays[play].parts);
        parts.map(|part| (self.parts[part].due, part)).min_by_key(|due| due.0)
    }

    pub(super) fn book_next_step(&mut self, index: u32) {
        let play = &self.plays[index];
        let wait = self.first_due(index).map_or(0, |(due, _)| due.saturating_sub(play.time(self.now)));
        let frame = if play.behind {
            self.cell + CELL as u64
        } else if wait > NEVER / 2 || (wait > 0 && play.paused_at.is_some()) {
            Frame::NEVER
        } else {
            self.now + wait.max(0) as u64
        };
        self.schedule.wake(index, frame, play.sequence);
    }

    fn step(&mut self, play: u32, index: u32, time: i64, out: &mut Outlets<'_>) {
        let part = &mut self.parts[index];
        if time >= part.deadline {
            return self.cut(play, index, time, self.ramp, out);
        }
        part.due = part.deadline;
        let kind = part.node.map(|node| &out.bank(self.plays[play].bank).node(node).kind);
        let next = match (part.role, kind) {
            (Role::Script(next), _) => self.step_script(play, index, next, time, out),
            (Role::Clip(_), _) => self.step_clip(play, index, time, out),
            (Role::Chain(state), Some(NodeKind::Chain(chain))) => {
                self.step_chain(play, index, (state, chain), time, out)
            }
            (Role::Repeat(state), Some(NodeKind::Repeat(repeat))) => {
                self.step_repeat(play, index, (state, repeat), time, out)
            }
            (Role::Switch(state), Some(NodeKind::Switch(switch))) => {
                self.step_switch(play, index, (state, switch), time, out)
            }
            _ => NEVER,
        };
        let part = &mut self.parts[index];
        part.due = part.due.min(next.max(time));
        let (end, children) = (part.end, part.children);
        if !part.goes_on && part.open == 0 {
            self.announce_end(index, end, time);
            if children == 0 {
                self.remove_part(play, index, time);
            }
        }
    }

    /// A length of time: whole frames, so that clips stay bit-exact, unless peers at other rates must agree.
    fn span(&self, play: u32, seconds: f64) -> Fine {
        self.on_a_frame(play, fine_frames(seconds * self.rate.hz()))
    }

    fn on_a_frame(&self, play: u32, moment: Fine) -> Fine {
        if self.plays[play].locked.is_some() { moment } else { nearest_whole(moment) }
    }

    fn step_chain(
        &mut self,
        play: u32,
        index: u32,
        (mut state, chain): (Chain, &bank::Chain),
        time: i64,
        out: &mut Outlets<'_>,
    ) -> i64 {
        let (delay, crossfade) = (self.span(play, chain.delay), self.span(play, chain.crossfade));
        let part = &mut self.parts[index];
        if !part.goes_on || part.open > 0 {
            return NEVER;
        }
        let (reading, overlap) = *state.next.get_or_insert_with(|| {
            // No step is faded for more than half of its length.
            let length = (part.end - state.step_start).max(0);
            let overlap = crossfade.min(nearest_whole(length / 2)).min((part.end - fine(time - 1)).max(0));
            let mut start = part.end.max(state.step_start) + delay - overlap;
            if state.steps.is_multiple_of(chain.children.len() as u64) {
                start = start.max(state.round_start + fine(SHORTEST_ROUND));
                state.round_start = start;
            }
            (part.playhead.at_fine(start), round_up(overlap) as u32)
        });
        let start = part.playhead.moment_of(reading).unwrap_or(part.start);
        let lead = match (delay, crossfade) {
            (0, 0) => PRE_RING,
            _ => round_up(crossfade) as u32,
        };
        let early = if state.steps == 0 || (delay, crossfade) == (0, 0) { PRE_RING } else { 0 };
        let due = round_up(start) - i64::from(early);
        if time < due {
            part.role = Role::Chain(state);
            return due;
        }
        let child =
            chain.children[nth(&chain.order, chain.children.len(), Draw::Order.key(part.key), state.steps)];
        part.goes_on = part.tuning.looping || state.steps + 1 < chain.steps_per_round();
        part.role = Role::Chain(Chain { steps: state.steps + 1, step_start: start, next: None, ..state });
        let lead = if part.goes_on { lead } else { part.lead };
        let mut fade = Fade::FULL;
        if overlap > 0 {
            fade = Fade::rising(time, overlap, Shape::EqualPower);
            self.for_children(play, index, |player, old| {
                player.fade_out(play, old, time, (overlap, Shape::EqualPower), out)
            });
        }
        self.unfold(
            play,
            Entrance { start, lead, fade, ..self.entrance(index, child, state.steps, time) },
            out,
        );
        // A step that found no room is passed over.
        if self.parts[index].open == 0 { time + 1 } else { NEVER }
    }

    fn step_repeat(
        &mut self,
        play: u32,
        index: u32,
        (state, repeat): (Repeat, &bank::Repeat),
        time: i64,
        out: &mut Outlets<'_>,
    ) -> i64 {
        let part = &self.parts[index];
        let start = match state.starts {
            _ if !part.goes_on => None,
            0 => Some(part.start),
            starts => {
                part.playhead.moment_of(Fine::from(starts) * state.period).map(|at| self.on_a_frame(play, at))
            }
        };
        let Some(start) = start else { return NEVER };
        if state.starts > 0 && time < round_up(start) {
            return round_up(start);
        }
        let part = &mut self.parts[index];
        part.role = Role::Repeat(Repeat { starts: state.starts + 1, ..state });
        part.goes_on = repeat.count.is_none_or(|count| state.starts + 1 < count.into());
        self.unfold(play, Entrance { start, ..self.entrance(index, repeat.child, state.starts, time) }, out);
        time
    }

    fn step_switch(
        &mut self,
        play: u32,
        index: u32,
        (mut state, switch): (Switch, &bank::Switch),
        time: i64,
        out: &mut Outlets<'_>,
    ) -> i64 {
        let post = &self.plays[play];
        if switch.on_change == OnChange::NextPost || self.parts[index].announced || post.stopping.is_some() {
            self.parts[index].goes_on = false;
            return NEVER;
        }
        let (endless, wanted) =
            (out.event(post).endless, self.switch(post, switch.group, out.bank(post.bank)));
        let (wanted, at_once) = (switch.child(wanted), std::mem::take(&mut state.at_once));
        let timer = self.parts[index].playhead;
        let mut due = NEVER;
        if wanted != state.child {
            let line = switch.quantize.filter(|_| post.started).and_then(|line| self.frames_to_line(line));
            due = timer.reaches(*state.change.get_or_insert(timer.at(time + line.unwrap_or(0))));
        }
        if wanted != state.child && (due <= time || at_once) {
            let frames = self.fade_frames(if at_once { 0.0 } else { switch.fade });
            self.for_children(play, index, |player, old| {
                player.fade_out(play, old, time, (frames, Shape::EqualPower), out)
            });
            let age = timer.at(time);
            if let Some(child) = wanted {
                let mut entrance = self.entrance(index, child, 0, time);
                if age > 0 && switch.on_change == OnChange::Restart {
                    state.restarts += 1;
                    entrance =
                        Entrance { start: fine(time), ..self.entrance(index, child, state.restarts, time) };
                } else if age > 0 {
                    (entrance.start, entrance.fade) =
                        (fine(time) - age, Fade::rising(time, frames, Shape::EqualPower));
                }
                self.unfold(play, entrance, out);
            }
            (state.child, due) = (wanted, NEVER);
        }
        state.change = state.change.filter(|_| due != NEVER);
        let part = &mut self.parts[index];
        // A silent case of an endless sound waits for the next change.
        part.goes_on = state.child.is_none() && (endless || part.tuning.looping);
        part.role = Role::Switch(state);
        due
    }
}
