//! Playing a scene on one machine.

use std::collections::VecDeque;

use cuewire_assets::Problems;
use cuewire_dsp::{CELL, Frame, SampleRate};
use cuewire_engine::{Engine, EngineBuilder, Name, Notice, Overflow, Play, RecentPost, Renderer};
use cuewire_error::{Error, Result};
use cuewire_model::notice::Reason;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::{Scene, failure};
use crate::call::{Call, Caller};

/// A scene being rendered.
///
/// Each cue is given to the engine just before the cell that holds its frame is mixed. So what the queues hold,
/// and what a question is answered, never depend on how the output is pulled.
pub struct Playback<'a> {
    scene: &'a Scene,
    engine: Engine,
    renderer: Renderer,
    caller: Caller,
    first: Frame,
    /// Frames into the scene, with the cue's index.
    waiting: VecDeque<(u64, usize)>,
    done: u64,
    alive: FxHashMap<Play, RecentPost>,
    summary: Summary,
}

/// What a playback did besides making sound.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// How many cues posted an event.
    pub posts: u64,
    /// How many of those were never audible, by event and reason.
    pub silent: FxHashMap<(Name, Reason), u64>,
    /// The limits that the engine ran into.
    pub overflows: Vec<Overflow>,
    /// The answers to cues that ask, each with its cue's index.
    pub answers: Vec<(usize, Json)>,
}

impl<'a> Playback<'a> {
    /// `builder` comes from [`Scene::builder`].
    pub fn new(scene: &'a Scene, builder: EngineBuilder) -> Result<Self> {
        let (engine, renderer) = builder.offline()?;
        engine.internals().keep_recording_only_if_finished();
        let frame_of = |cue: usize| SampleRate(scene.rate_hz()).frames(scene.script.cues[cue].at);
        let mut caller = scene.caller();
        caller.is_alone = true;
        Ok(Self {
            scene,
            first: engine.frame(),
            engine,
            renderer,
            caller,
            waiting: scene.cue_order().into_iter().map(|cue| (frame_of(cue), cue)).collect(),
            done: 0,
            alive: FxHashMap::default(),
            summary: Summary::default(),
        })
    }

    /// The engine that plays it.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Its renderer.
    pub fn renderer(&mut self) -> &mut Renderer {
        &mut self.renderer
    }

    /// Fills as much of `out` as the scene has frames left for, and returns that part.
    pub fn render<'o>(&mut self, out: &'o mut [f32]) -> Result<&'o [f32]> {
        let channels = self.engine.layout().channels();
        let frames = (self.scene.frames() - self.done).min((out.len() / channels) as u64) as usize;
        let out = &mut out[..frames * channels];
        let mut rest = &mut *out;
        while !rest.is_empty() {
            self.give_cues(self.done / CELL as u64 + 1)?;
            let next_cue = self.waiting.front().map_or(u64::MAX, |cue| cue.0 - cue.0 % CELL as u64);
            let frames = (next_cue - self.done).min((rest.len() / channels) as u64);
            let (now, later) = rest.split_at_mut(frames as usize * channels);
            self.renderer.render(now);
            (rest, self.done) = (later, self.done + frames);
            if let Some(message) = self.read_notices() {
                return Err(Error::Setup(message));
            }
        }
        Ok(out)
    }

    /// Makes the calls that lie at or past the end too, so that a mistake in one is still found.
    pub fn finish(mut self) -> Result<Summary> {
        // Those calls come all at once and are never heard, so what they overflow does not count.
        self.summary.overflows = self.engine.status().overflows;
        self.give_cues(u64::MAX)?;
        std::mem::take(&mut self.alive).into_values().for_each(|post| self.count(post));
        self.engine.finish_recording()?;
        Ok(self.summary)
    }

    /// After a mistake it makes all the remaining calls, to report every mistake at once.
    fn give_cues(&mut self, cells: u64) -> Result<()> {
        let mut problems = Problems::default();
        while let Some(&(frame, index)) = self.waiting.front()
            && (frame / (CELL as u64) < cells || problems.count() > 0)
        {
            self.waiting.pop_front();
            let cue = &self.scene.script.cues[index];
            self.summary.posts += u64::from(matches!(cue.call, Call::Post(_)));
            match (cue.apply(&self.engine.at(self.first + frame), &mut self.caller), &cue.call) {
                (Ok(None), _) | (Ok(_), Call::Post(_)) => {}
                (Ok(Some(answer)), _) => self.summary.answers.push((index, answer)),
                (Err(Error::Full), Call::Post(post)) => {
                    *self.summary.silent.entry((Name::new(&post.post), Reason::Full)).or_default() += 1;
                }
                (Err(error), _) => problems.push(self.scene.blame(index, &error)),
            }
            if let Some(message) = self.read_notices() {
                return Err(Error::Setup(format!(
                    "{}: this cue failed\n{message}",
                    self.scene.cue_place(index)
                )));
            }
        }
        if problems.has_errors() { Err(failure(problems)) } else { Ok(()) }
    }

    /// Returns the message of a bank or a stream that failed.
    fn read_notices(&mut self) -> Option<String> {
        while let Some(notice) = self.engine.next_notice() {
            if let Notice::BankFailed { message, .. }
            | Notice::StreamFailed { message, .. }
            | Notice::RecordingFailed { message, .. } = notice
            {
                return Some(message);
            }
            let Notice::Play { play, frame, ref what, .. } = notice else { continue };
            self.alive.extend(RecentPost::begun_by(&notice).map(|post| (play, post)));
            if let Some(mut post) = self.alive.remove(&play) {
                post.follow(what, frame);
                if post.over { self.count(post) } else { drop(self.alive.insert(play, post)) }
            }
        }
        None
    }

    fn count(&mut self, post: RecentPost) {
        if let (false, Some(reason)) = (post.heard, post.reason) {
            *self.summary.silent.entry((post.event, reason)).or_default() += 1;
        }
    }
}
