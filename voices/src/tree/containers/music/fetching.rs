//! Fetching streamed segments where a transition may enter them. Their tops are in memory anyway.

use cuewire_dsp::CELL;
use cuewire_model::bank::{Enter, NodeIndex, NodeKind};
use cuewire_model::music::{Arrangement, Score};

use crate::store::Place;
use crate::tree::Tree;

/// The feed is told again after this many cells, which is well within the time for which it keeps what it fetched.
const CELLS_PER_HINT: u64 = 24;
/// The most sounds that are looked at each time.
const MOST_SOUNDS: u32 = 256;

impl Tree<'_, '_> {
    pub(super) fn fetch_ahead(&mut self) {
        let Some((arrangement, score)) = self.arrangement().zip(self.score_now()) else { return };
        let (music, turn) =
            (arrangement.music(), self.env.timing.cell().0 / CELL as u64 + u64::from(self.index.place()));
        if self.out.mixer.is_none() || music.transitions.iter().all(|rule| rule.enter == Enter::Start) {
            return;
        }
        // One turn is for what is planned, and the others for what each value would bring.
        let (score, age, turn) = (score.clone(), self.age_at(self.now()), (turn % CELLS_PER_HINT) as usize);
        if turn == 0 {
            return self.fetch_entries(arrangement, &score, age);
        }
        for &(value, _) in music.cases.iter().skip(turn - 1).step_by(CELLS_PER_HINT as usize - 1) {
            if score
                .value()
                .is_some_and(|from| from != value && music.rule(from, value).1.enter != Enter::Start)
            {
                let mut changed = score.clone();
                changed.change(arrangement, value, age);
                self.fetch_entries(arrangement, &changed, age);
            }
        }
    }

    fn fetch_entries(&mut self, arrangement: Arrangement<'_>, score: &Score, age: f64) {
        for run in score.runs().iter().filter(|run| run.from >= age) {
            let Some(piece) = arrangement.piece(run) else { continue };
            let first = piece.pass_from(run.entry - run.zero);
            // The pick-up of the pass after it may be under way too.
            for pass in
                [first.as_ref().and_then(|pass| piece.pass_from(pass.end())), first].into_iter().flatten()
            {
                let seconds =
                    run.from - run.zero - pass.start() + self.bank().node(pass.node).settings.offset;
                if seconds > 0.0 {
                    self.fetch_clips(pass.segment.child, seconds, &mut { MOST_SOUNDS });
                }
            }
        }
    }

    fn fetch_clips(&mut self, node: NodeIndex, seconds: f64, budget: &mut u32) {
        let (bank, Some(left)) = (self.bank(), budget.checked_sub(1)) else { return };
        *budget = left;
        let sound = bank.node(node);
        let seconds = seconds + sound.settings.offset - sound.settings.start_delay;
        if let (NodeKind::Clip(clip), Some(mixer)) = (&sound.kind, &mut self.out.mixer) {
            let pcm = bank.clip(*clip).pcm.as_ref().filter(|_| bank.clip(*clip).is_streamed());
            if let Some(pcm) = pcm.filter(|pcm| pcm.rate.frames(seconds) < pcm.frames) {
                mixer.expect_start(pcm, pcm.rate.frames(seconds));
            }
        }
        (0..)
            .map_while(|place| sound.kind.child(place))
            .for_each(|child| self.fetch_clips(child, seconds, budget));
    }
}
