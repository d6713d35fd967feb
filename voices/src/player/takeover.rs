//! Going on from a corrected state, with no click, and with the game told what differs.

use cuewire_model::command::Admission;
use cuewire_model::notice::{Happened, Reason};

use super::Player;
use super::control::CANCEL_FADE;
use crate::play::Outlets;
use crate::store::PlayIndex;
use crate::tree::{MusicState, hand_over};

/// Passes what `heard` has been playing on to `player`.
pub(super) fn carry_on(heard: &mut Player, player: &mut Player, out: &mut Outlets<'_>) {
    let timing = player.env.timing;
    player.env.buses.ease_from(&heard.env.buses);
    for old in heard.ranking.running().chain(heard.plays.waiting().iter().copied()) {
        let play = &heard.plays[old];
        out.publish(old, None);
        if !player.has(play.post.handle) {
            heard.parts.release_voices(play, &timing, timing.fade_frames(CANCEL_FADE.into()), out);
            let was_told = play.progress.started || play.progress.replaces;
            let reason = play.progress.stopping.unwrap_or(Reason::RolledBack);
            out.tell(
                play,
                timing.now(),
                if was_told { Happened::Finished(Some(reason)) } else { Happened::Refused(reason) },
            );
        }
    }
    player.for_plays(
        |player, plays| plays.extend(player.ranking.running().chain(player.plays.waiting().iter().copied())),
        |player, index| carry_play_on(heard, player, index, out),
    );
}

fn carry_play_on(heard: &mut Player, player: &mut Player, index: PlayIndex, out: &mut Outlets<'_>) {
    let play = &mut player.plays[index];
    let old = heard.plays.find(play.post.handle).map(|old| &heard.plays[old]);
    if old.is_none() && play.post.admission == Admission::Phantom {
        return player.discard(index, out);
    }
    let was_told = old.is_some_and(|old| old.progress.started || old.progress.replaces);
    let (started, silence) = (play.progress.started, play.voicing.silence);
    play.progress.replaces |= was_told && !started;
    play.progress.subtitled = old.is_some_and(|old| old.progress.subtitled);
    if let Some(music) = player.parts.music_states.get_mut(index) {
        let told = heard.plays.find(play.post.handle).and_then(|old| heard.parts.music_states.get(old));
        music.carry_on(told.unwrap_or(&MusicState::default()));
    }
    player.parts.forget_voices(play);
    let (now, is_waiting) = (player.env.timing.now(), player.plays.waiting().contains(index));
    let mut tree = player.tree(index, out);
    old.into_iter().for_each(|old| hand_over(old, &mut heard.parts, &mut tree));
    if is_waiting {
        return;
    }
    if started && !was_told {
        tree.tell(Happened::Started);
    }
    if started && silence != old.and_then(|old| old.voicing.silence) {
        tree.tell(silence.map_or(Happened::Audible, Happened::Silent));
    }
    tree.score();
    tree.publish();
    if player.plays[index].voicing.voices > 0 {
        let mut tree = player.tree(index, out);
        tree.stir(now);
        tree.unsettle();
    }
}
