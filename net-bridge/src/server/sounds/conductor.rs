//! The server's copy of a play's music, and the moments that wait for it.

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::bank::{Choice, Line, Sync};
use cuewire_model::music::{Arrangement, Score, stinger_pick_up};

use super::{Sound, Sounds};
use crate::server::context::Context;
use crate::wire::{Ask, Timing, WirePost};

#[derive(Clone, Debug)]
pub(super) struct Conductor {
    event: Id,
    seed: u64,
    score: Score,
    /// Every peer has the same start and the same draws, so this score is theirs too.
    is_shared: bool,
}

impl Conductor {
    /// None for an event with no music.
    pub fn new(cx: &Context, post: &WirePost, read: impl Fn(&Choice) -> Id) -> Option<Self> {
        let (event, seed) = (cx.bank.events.get(post.event)?, post.shared_seed(cx.seed));
        let arrangement = Arrangement::of(&cx.bank, event, seed)?;
        let score = Score::new(arrangement, arrangement.music().by.as_ref().map(read).unwrap_or_default());
        let is_shared = event.net.sync != Sync::Free && event.net.independent == post.flips_variation;
        Some(Self { event: event.id, seed, score, is_shared })
    }

    pub fn adopt(&mut self, score: &Score) {
        self.score.clone_from(score);
    }

    fn arrangement<'a>(&self, cx: &'a Context) -> Option<Arrangement<'a>> {
        Arrangement::of(&cx.bank, cx.bank.events.get(self.event)?, self.seed)
    }

    /// Heads for the value that it reads. Gives the score if peers must hear of that.
    pub fn follow(&mut self, cx: &Context, read: impl Fn(&Choice) -> Id, age: f64) -> Option<&Score> {
        let arrangement = self.arrangement(cx)?;
        let value =
            arrangement.music().by.as_ref().map(read).filter(|&value| self.score.value() != Some(value))?;
        self.score.change(arrangement, value, age);
        self.is_shared.then_some(&self.score)
    }

    pub fn line_from(&self, cx: &Context, age: f64, line: Line) -> Option<f64> {
        self.score.line_from(self.arrangement(cx)?, age, line)
    }
}

impl Sounds {
    /// The first such point from a time on, in the music that `rank` puts highest.
    fn line_from(
        &self,
        cx: &Context,
        (time, line): (SessionTime, Line),
        rank: impl Fn(&Sound) -> Option<bool>,
    ) -> Option<SessionTime> {
        let is_music = |id| self.all[id].playback.is_music();
        let music = self
            .by_event
            .values()
            .filter(|ids| ids.last().is_some_and(is_music))
            .flatten()
            .map(|id| &self.all[id]);
        let lines =
            music.filter_map(|it| Some((rank(it)?, it.serial, it.playback.line_from(cx, time, line)?)));
        lines.max().map(|found| found.2)
    }

    /// Turns a wait for a line into a moment of the newest music. With none, it is left to the tempo.
    pub fn on_music(&self, cx: &Context, timing: Timing) -> Timing {
        match timing {
            Timing::Line(time, quantize) if cx.bank.has_music => {
                let wanted = (time.max(cx.earliest()), quantize.into());
                self.line_from(cx, wanted, |_| Some(true)).map_or(timing, Timing::At)
            }
            _ => timing,
        }
    }

    /// Gives a post its moment in the music. A stinger's is fixed here, so that one who joins before it hears it.
    pub fn place_in_music(&self, cx: &Context, ask: &Ask) -> Timing {
        let (timing, post) = (self.on_music(cx, ask.timing), &ask.post);
        let event = cx.bank.events.get(post.event);
        let (Timing::At(time), Some((event, stinger))) =
            (timing, event.and_then(|it| Some((it, it.stinger?))))
        else {
            return timing;
        };
        let pick_up = stinger_pick_up(&cx.bank, event, post.shared_seed(cx.seed));
        let rank = |music: &Sound| {
            let is_in_step = music.playback.traits().sync() != Sync::Free;
            (music.post.event == stinger.over && is_in_step).then_some(music.post.entity == post.entity)
        };
        let line = self.line_from(cx, (time.max(cx.earliest()).plus_seconds(pick_up), stinger.on), rank);
        line.map_or(timing, |line| Timing::At(line.plus_seconds(-pick_up)))
    }
}
