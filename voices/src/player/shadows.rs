//! The player's side of geometry: it says where its plays are, and is told their shadows.

use cuewire_dsp::CELL;
use cuewire_model::space::{Shadow, Sighting};

use super::Player;
use crate::play::{Banks, Play};
use crate::space::{Body, SmoothedShadow};
use crate::store::{EmitterIndex, Place, PlayIndex};

const SIGHTINGS_PER_SECOND: f64 = 20.0;
/// The budget of all plays together. Beyond it each waits longer for its turn.
const MOST_PER_SECOND: f64 = 20_480.0;

impl Player {
    /// Shows the plays whose turn it is in this cell. Those that wait for their moment have a turn too.
    pub fn sight(&self, banks: &Banks, mut show: impl FnMut(Sighting)) {
        let (timing, waiting) = (&self.env.timing, self.plays.waiting());
        let seconds = (1.0 / SIGHTINGS_PER_SECOND).max(self.plays.count() as f64 / MOST_PER_SECOND);
        let cells = (timing.rate().frames(seconds) / CELL as u64).max(1);
        let turn = timing.cell().0 / CELL as u64 % cells;
        let all = self.ranking.running().chain(waiting.iter().copied());
        for index in all.filter(|index| u64::from(index.place()) % cells == turn) {
            let play = &self.plays[index];
            let bank =
                banks.get(if waiting.contains(index) { self.banks.newest() } else { play.source.bank });
            let Some((body, event)) = self.body_to_be(play).zip(bank.events.get(play.post.event)) else {
                continue;
            };
            let sight = |spatial| self.env.world.sight(play.post.handle, body, spatial, play.shade.target());
            // What an action posts starts with this shadow, and may have a longer range.
            let is_wanted = |it: &Sighting| !it.listeners.is_empty() || !event.posts();
            event.spatial.as_ref().and_then(sight).filter(is_wanted).into_iter().for_each(&mut show);
        }
    }

    /// The post of every play, with its age in seconds if it has begun and has not been stopped.
    pub fn posts(&self) -> impl Iterator<Item = (&cuewire_model::command::Post, Option<f64>)> {
        let age =
            |play: &Play| (i128::from(self.cell().0) - play.posted) as f64 / self.env.timing.rate().hz();
        let running = self.ranking.running().map(|index| &self.plays[index]);
        let running =
            running.map(move |play| (&play.post, play.progress.stopping.is_none().then(|| age(play))));
        running.chain(self.plays.waiting().iter().map(|&index| (&self.plays[index].post, None)))
    }

    /// Whether a play is paused, by itself or with its bus.
    pub fn is_paused(&self, handle: cuewire_model::Handle) -> bool {
        self.plays.find(handle).is_some_and(|play| self.plays[play].clock.is_paused())
    }

    /// The plays that geometry is in the way of.
    pub fn shaded(&self) -> impl Iterator<Item = cuewire_model::Handle> {
        let all = self.ranking.running().chain(self.plays.waiting().iter().copied());
        all.filter_map(|index| self.plays[index].shade().map(|_| self.plays[index].post.handle))
    }

    /// A play follows its emitter only once it has begun.
    fn body_to_be<'a>(&'a self, play: &'a Play) -> Option<&'a Body> {
        let emitters = &self.env.emitters;
        play.post.emitter.and_then(|id| emitters.body(emitters.find(id)?)).or_else(|| self.env.body_of(play))
    }

    /// The game's own value, given just after a post, counts alone from the start.
    pub(super) fn unshade_if_new(&mut self, emitter: EmitterIndex) {
        if self.env.emitters.body(emitter).is_some_and(|body| body.is_new(&self.env.world)) {
            self.env
                .emitters
                .plays(emitter)
                .for_each(|play| self.plays[play].set_shade(SmoothedShadow::CLEAR));
        }
    }

    pub(super) fn shade(&mut self, index: PlayIndex, shadow: Shadow, is_sudden: bool) {
        let is_judged = self.body_to_be(&self.plays[index]).is_some_and(Body::is_judged);
        let play = &mut self.plays[index];
        let mut shade = play.shade;
        shade.aim(if is_judged { Shadow::CLEAR } else { shadow }, is_sudden || is_judged);
        if play.voicing.voices > 0 {
            play.refresh.shade_is_moving = true;
            self.queues.restless.insert(index);
        } else {
            shade.settle();
        }
        play.set_shade(shade);
    }
}
