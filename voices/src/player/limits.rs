//! Holding this machine's plays to their events' limits, and to the size of the pool.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cuewire_dsp::SampleRate;
use cuewire_model::bank::Event;
use cuewire_model::command::Admission;
use cuewire_model::notice::{Origin, Reason};
use cuewire_model::rules::{self, Cooldowns, StealCandidate, Victims};
use cuewire_model::{EmitterId, clone_in_place};
use serde::{Deserialize, Serialize};

use super::ranking::{Rank, rank};
use super::selecting::Running;
use super::table::PlayTable;
use crate::play::{Environment, Play};
use crate::store::PlayIndex;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Limits {
    pub cooldowns: Cooldowns,
    /// Running plays, weakest first. Made when a cell first finds the pool full.
    #[serde(skip)]
    weakest: BinaryHeap<Reverse<Rank>>,
}

clone_in_place!(Limits { cooldowns; weakest });

fn is_out_of_range(play: &Play) -> bool {
    play.unheard_because() == Some(Reason::OutOfRange)
}

impl Limits {
    pub fn new(rate: SampleRate) -> Self {
        let cooldowns = Cooldowns::new(rate.hz(), 0);
        Self { cooldowns, weakest: BinaryHeap::new() }
    }

    pub fn reserve(&mut self, plays: usize) {
        self.cooldowns.reserve(plays);
        self.weakest.reserve(plays);
    }

    pub fn forget_ranks(&mut self) {
        self.weakest.clear();
    }

    /// The plays that an instance limit counts a post against: on its emitter, or on any.
    pub fn rivals<'a>(
        running: &'a Running,
        post: &'a Play,
        on_emitter: bool,
        plays: &'a PlayTable,
        env: &'a Environment,
    ) -> impl Iterator<Item = PlayIndex> + Clone {
        let event = post.post.event;
        let emitter = post.post.emitter.filter(|_| on_emitter).and_then(|id| env.emitters.find(id));
        let everywhere = (!on_emitter).then(|| running.of_event(event));
        let all = emitter
            .into_iter()
            .flat_map(|emitter| env.emitters.plays(emitter))
            .chain(everywhere.into_iter().flatten());
        all.filter(move |&rival| {
            let Play { post, progress, .. } = &plays[rival];
            post.event == event && progress.stopping.is_none() && post.admission != Admission::Phantom
        })
    }

    /// Decides on a post that has been scored, and changes nothing.
    pub fn admit(
        &self,
        index: PlayIndex,
        event: &Event,
        running: &Running,
        plays: &PlayTable,
        env: &Environment,
    ) -> Result<Victims<PlayIndex>, Reason> {
        let new = &plays[index];
        // What a session keeps in step must sound here too.
        if new.clock.is_locked() || new.was_admitted() || new.post.admission == Admission::Phantom {
            return Ok(Victims::new());
        }
        let is_ours = new.post.admission == Admission::Local;
        if is_ours
            && new.post.origin != Origin::Snapshot
            && self.cooldowns.refuses(event, new.post.emitter, new.posted)
        {
            return Err(Reason::Cooldown);
        }
        let as_rival = |key: PlayIndex| {
            let play = &plays[key];
            StealCandidate {
                key,
                posted: (play.posted, play.sequence),
                audibility: play.importance.audibility(),
                level: play.importance.reach() * play.level.peak(play.clock.time(env.timing.now())),
                distance: play.importance.distance(),
                is_out_of_range: is_out_of_range(play),
                is_exempt: play.clock.is_locked() || play.post.admission == Admission::Session,
            }
        };
        let rivals = |emitter: Option<EmitterId>| {
            Self::rivals(running, new, emitter.is_some(), plays, env).map(as_rival)
        };
        let victims = rules::victims(event, new.post.emitter, &as_rival(index), rivals);
        if is_ours { victims } else { Ok(victims.unwrap_or_default()) }
    }

    /// The least important running play, if it is no more important than `score`.
    pub fn weakest(
        &mut self,
        score: f32,
        plays: &PlayTable,
        running: impl Iterator<Item = PlayIndex>,
    ) -> Option<PlayIndex> {
        if self.weakest.is_empty() {
            self.weakest.extend(running.map(|index| Reverse(rank(&plays[index], index))));
        }
        while let Some(&Reverse((weakest, sequence, index))) = self.weakest.peek() {
            if !plays[index].progress.is_over && plays[index].sequence == sequence {
                return (weakest <= score.to_bits()).then_some(index);
            }
            self.weakest.pop();
        }
        None
    }

    /// Counts a play that begins.
    pub fn enter(&mut self, index: PlayIndex, play: &Play, event: &Event, env: &Environment) {
        if (1..self.weakest.capacity()).contains(&self.weakest.len()) {
            self.weakest.push(Reverse(rank(play, index)));
        }
        if !is_out_of_range(play) && play.post.admission != Admission::Phantom {
            let now = env.timing.now().0.into();
            self.cooldowns.begin(event, play.post.emitter, play.post.handle, play.posted, now);
        }
    }
}
