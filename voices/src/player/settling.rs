//! Deciding the voices of every play that has changed on a frame, most important first.

use cuewire_model::Capacities;
use cuewire_model::notice::{Happened, Reason};

use super::{Player, lookahead};
use crate::overflow::Limit;
use crate::play::{Outlets, Play, play_slots};
use crate::store::{self, PlayIndex};

/// Working space, which is empty between rounds.
#[derive(Debug, Default)]
pub(super) struct Settling {
    /// Plays to be settled, each under its turn.
    turns: Vec<(u128, PlayIndex)>,
    victims: Vec<PlayIndex>,
}

impl Settling {
    pub fn reserve(&mut self, capacities: &Capacities) {
        store::reserve(&mut self.turns, play_slots(capacities));
        store::reserve(&mut self.victims, capacities.voices as usize + 1);
    }

    pub fn run(player: &mut Player, out: &mut Outlets<'_>) {
        let mut round = std::mem::take(&mut player.settling);
        player.ranking.begin_round();
        for place in 0..player.queues.unsettled.len() {
            let index = player.queues.unsettled[place];
            lookahead::for_settling(player, |turns| player.queues.unsettled.get(place + turns).copied());
            player.tree(index, out).appraise();
            let play = &player.plays[index];
            // Those that give voices back go before those that need them.
            let needs = play.voicing.clips > play.voicing.voices && play.unheard_because().is_none();
            let importance = u128::from(needs) << 32 | u128::from(!play.importance.score().to_bits());
            round.turns.push((importance << 64 | u128::from(play.sequence), index));
        }
        round.turns.sort_unstable_by_key(|turn| turn.0);
        for place in 0..round.turns.len() {
            lookahead::for_settling(player, |ahead| Some(round.turns.get(place + ahead)?.1));
            round.settle(player, round.turns[place].1, out);
        }
        round.turns.clear();
        player.settling = round;
        player.queues.unsettled.clear();
    }

    fn settle(&mut self, player: &mut Player, index: PlayIndex, out: &mut Outlets<'_>) {
        let play = &player.plays[index];
        let Play { clock, progress, voicing, .. } = *play;
        // One that is being retraced keeps its voices until it has caught up.
        if progress.is_over || !play.former.is_empty() {
            return;
        }
        let silence = if clock.is_paused_by_bus() {
            Some(Reason::PausedBus)
        } else if clock.is_paused() {
            None
        } else if progress.behind || voicing.clips == 0 {
            let in_vain = player.tree(index, out).is_waiting_in_vain().then_some(Reason::Inaudible);
            in_vain.or(voicing.silence.filter(|&reason| reason != Reason::PausedBus))
        } else {
            play.unheard_because()
                .or_else(|| (!self.find_voices(player, index, out)).then_some(Reason::Virtual))
        };
        let play = &player.plays[index];
        if silence.is_none() && play.is_live() && play.voicing.clips > 0 {
            player.tree(index, out).give_voices();
        } else {
            player.take_voices(index, out);
        }
        if tell_silence(player, index, silence, out) {
            player.tree(index, out).publish();
        }
    }

    /// Gets a play the voices for its clips. A repeat that cannot have them all gives up its oldest tails.
    fn find_voices(&mut self, player: &mut Player, index: PlayIndex, out: &mut Outlets<'_>) -> bool {
        let (bus, clips) = (player.plays[index].source.bus, player.plays[index].voicing.clips);
        let most = player.ranking.most_on(bus, &player.env.buses);
        if clips <= most && self.win(player, index, clips, out) {
            return true;
        }
        // Layers are never parted, so a play with more of them than a budget allows takes the whole of it.
        let needed = clips.saturating_sub(player.tree(index, out).tails()).clamp(1, most);
        if needed == clips || !self.win(player, index, needed, out) {
            return false;
        }
        let allowed = needed + player.ranking.spare_on(bus, &player.env.buses).min(clips);
        player.tree(index, out).cut_tails(allowed);
        player.hold_voices(index, player.plays[index].voicing.clips.min(allowed));
        true
    }

    fn win(&mut self, player: &mut Player, index: PlayIndex, voices: u32, out: &mut Outlets<'_>) -> bool {
        let has_won = player.ranking.claim(index, voices, &player.plays, &player.env, &mut self.victims);
        // A bus's own budget is the bank's choice, and a play that stays virtual has been counted.
        let own = player.plays[index].voicing;
        if player.ranking.voices() + voices > player.capacities.voices + own.voices {
            let is_newly_out = !has_won && own.silence != Some(Reason::Virtual);
            player.overflows.add(Limit::Voices, self.victims.len() as u64 + u64::from(is_newly_out));
        }
        for victim in self.victims.drain(..) {
            lookahead::for_settling(player, |turns| player.ranking.weakest(turns));
            player.take_voices(victim, out);
            tell_silence(player, victim, Some(Reason::Virtual), out);
        }
        if has_won {
            player.hold_voices(index, voices);
        }
        has_won
    }
}

/// Says whether the play goes on.
fn tell_silence(
    player: &mut Player,
    index: PlayIndex,
    silence: Option<Reason>,
    out: &mut Outlets<'_>,
) -> bool {
    let progress = player.plays[index].progress;
    let may_end = out.event(&player.plays[index]).ends_when_virtual && progress.found_clip;
    if let Some(reason) = silence.filter(|&reason| may_end && reason != Reason::PausedBus) {
        match (progress.started, reason) {
            (false, _) => player.refuse(index, reason, out),
            (true, Reason::Virtual) => player.finish(index, Some(Reason::Stolen), out),
            (true, _) => player.finish(index, Some(reason), out),
        }
        return false;
    }
    let before = std::mem::replace(&mut player.plays[index].voicing.silence, silence);
    player.virtual_plays = player.virtual_plays + u32::from(silence.is_some()) - u32::from(before.is_some());
    let play = &player.plays[index];
    // A player who has muted a bus still reads what is said on it.
    let is_spoken = out.event(play).subtitle.is_some()
        && play.is_live()
        && play.voicing.clips > 0
        && silence != Some(Reason::OutOfRange);
    let mut tree = player.tree(index, out);
    tree.tell_started();
    if is_spoken {
        tree.tell_subtitle();
    }
    if before != silence {
        tree.tell(silence.map_or(Happened::Audible, Happened::Silent));
    }
    true
}
