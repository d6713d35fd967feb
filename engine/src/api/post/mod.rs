//! Posting events.

mod live;

use arrayvec::ArrayVec;
use cuewire_dsp::{Cents, Decibels, Frame, SessionTime};
use cuewire_model::command::{Late, MAX_VALUES, Post, When};
use cuewire_model::session::Key;
use cuewire_model::tempo::Quantize;
use cuewire_model::{Handle, Id};

use super::Engine;
use crate::control::Control;
use crate::coordinates::Coordinates;
use crate::routing::Routing;
use crate::{Audience, Emitter, Error, Play, Result, check};

/// About three years, in seconds.
const MAX_AGE: f64 = 1e8;

/// A post being described; see [`Engine::event`]. All that it carries is in force from its first frame.
///
/// Safe on any thread, and it allocates nothing. Names and numbers are checked by [`post`](Self::post), which alone
/// takes the engine's lock, and so is not for an audio callback.
#[derive(Clone, Debug)]
#[must_use = "nothing plays until `post` is called"]
pub struct PostBuilder<'a> {
    engine: &'a Engine,
    event: &'a str,
    when: When,
    quantize: Option<Quantize>,
    age: f64,
    /// As the game gave it: not yet checked, and without what needs the bank or the engine's lock.
    post: Post,
    parameters: ArrayVec<(&'a str, f32), MAX_VALUES>,
    switches: ArrayVec<(&'a str, &'a str), MAX_VALUES>,
    has_too_many_values: bool,

    routing: Routing<'a>,
}

impl<'a> PostBuilder<'a> {
    pub(super) fn new(engine: &'a Engine, event: &'a str) -> Self {
        Self {
            engine,
            event,
            when: engine.when,
            quantize: None,
            age: 0.0,
            post: Post::new(Handle(0), Id::default(), 0),
            parameters: ArrayVec::new(),
            switches: ArrayVec::new(),
            has_too_many_values: false,

            routing: Routing { tick: engine.tick, ..Routing::LOCAL },
        }
    }

    /// It follows this emitter, and reads its parameters and switches.
    pub fn emitter(mut self, emitter: Emitter) -> Self {
        self.post.emitter = Some(emitter.0);
        self
    }

    /// Where it is, if it has no emitter or until that has been placed. With neither, it plays in 2D.
    pub fn position(mut self, position: impl Into<mint::Vector3<f32>>) -> Self {
        self.post.position = Some(position.into().into());
        self
    }

    /// Added to the event's level.
    pub fn volume(mut self, volume: Decibels) -> Self {
        self.post.volume = volume;
        self
    }

    /// Added to the event's pitch.
    pub fn pitch(mut self, pitch: Cents) -> Self {
        self.post.pitch = pitch;
        self
    }

    /// Gives it a parameter of its own; at most 8.
    pub fn parameter(mut self, name: &'a str, value: f32) -> Self {
        self.has_too_many_values |= !set(&mut self.parameters, name, value);
        self
    }

    /// Gives it a switch of its own; at most 8.
    pub fn switch(mut self, name: &'a str, value: &'a str) -> Self {
        self.has_too_many_values |= !set(&mut self.switches, name, value);
        self
    }

    /// It starts on this frame of the DSP clock, or at once if that has passed.
    pub fn at(mut self, frame: Frame) -> Self {
        self.when = When::Frame(frame);
        self
    }

    /// It is heard at this session time. If that has passed it is skipped, unless its event says otherwise.
    pub fn start(mut self, time: SessionTime) -> Self {
        self.when = When::Session(time);
        self
    }

    /// It waits for the first such line of the tempo's grid at or after its frame.
    pub fn quantize(mut self, quantize: Quantize) -> Self {
        self.quantize = Some(quantize);
        self
    }

    /// It starts where it would be had it been posted this many seconds earlier.
    pub fn age(mut self, seconds: f64) -> Self {
        self.age = seconds;
        self
    }

    /// Which machines hear it; this one alone by default.
    pub fn to(mut self, audience: Audience<'a>) -> Self {
        self.routing.audience = audience;
        self
    }

    /// The game's own identity for it. Posts of one event with one key are one sound, with one variation,
    /// and one handle on each machine, if they come within 10 seconds of each other.
    pub fn key(mut self, key: Key) -> Self {
        self.routing.key = Some(key);
        self
    }

    /// How many keyed posts of its kind came before it, so that shuffles and sequences hold across them.
    pub fn count(mut self, count: u64) -> Self {
        self.routing.count = Some(count);
        self
    }

    /// It belongs to this scene (a level): only machines that have [entered](Engine::enter_scene) that get it, and
    /// it stops on a machine that leaves.
    pub fn scene(mut self, scene: &str) -> Self {
        self.routing.scene = Some(Id::of(scene));
        self
    }

    /// Whether each machine draws its own variation for it, in place of what its event says.
    pub fn independent(mut self, independent: bool) -> Self {
        self.routing.independent = Some(independent);
        self
    }

    /// Plays it as a networked loop, which the server keeps for joiners until it is stopped.
    /// Everyone hears it, unless [`to`](Self::to) has named some.
    #[doc(alias = "lasting")]
    pub fn post_loop(mut self) -> Result<Play> {
        self.routing.lasting = true;
        if self.routing.audience == Audience::Local {
            self.routing.audience = Audience::All;
        }
        self.post()
    }

    /// Plays it.
    pub fn post(self) -> Result<Play> {
        self.submit(|control, when, post, routing| control.submit_post(when, post, routing))
    }

    /// Checks it, and hands it to `send` under the engine's lock.
    #[inline]
    fn submit(
        self,
        send: impl FnOnce(&mut Control, When, Post, &Routing<'_>) -> Result<Handle>,
    ) -> Result<Play> {
        let Self {
            engine,
            event,
            when,
            quantize,
            age,
            mut post,
            parameters,
            switches,
            has_too_many_values,
            routing,
        } = self;
        if has_too_many_values {
            return Err(Error::invalid("a post's parameters, and its switches,", "8 at most", "more"));
        }
        let when = quantize.map_or(Ok(when), |quantize| engine.on_line(when, quantize))?;

        let mut control = engine.control();
        let (derives_seed, is_local) =
            (routing.tick.is_some() || routing.key.is_some(), routing.audience == Audience::Local);
        (post.handle, post.seed) = control.mint_post(!derives_seed || !is_local);
        let (bank, coordinates) = (control.bank(), control.coordinates());
        let event = bank.event(event)?;
        if event.endless && !is_local && !routing.lasting {
            return Err(Error::endless(&event.name));
        }
        (post.event, post.seed) = (event.id, routing.key.map_or(post.seed, |key| key.seed(event.id)));
        if matches!(when, When::Session(_)) {
            post.late = if event.net.late_starts_elapsed { Late::Elapsed } else { Late::Skip };
        }
        post.age = engine.shared().setup.rate.frames(check::within("age", age, 0.0..=MAX_AGE)?);
        check_numbers(&mut post, coordinates)?;
        for (name, value) in parameters {
            post.parameters.push((bank.parameter(name)?, check::finite("a parameter", value)?));
        }
        for (name, value) in switches {
            post.switches.push(bank.switch(name, value)?);
        }
        send(&mut control, when, post, &routing).map(Play)
    }
}

/// Checks what the game put straight into the post. Every field is named, so that a new one cannot be missed.
fn check_numbers(post: &mut Post, coordinates: &Coordinates) -> Result<()> {
    let Post {
        position,
        volume,
        pitch,
        handle: _,
        event: _,
        seed: _,
        picks: _,
        emitter: _,
        parameters: _,
        switches: _,
        age: _,
        late: _,
        origin: _,
        owner: _,
        live: _,
        admission: _,
        shadow: _,
    } = post;
    *position = position.map(|position| coordinates.vector("position", position)).transpose()?;
    (*volume, *pitch) = (check::volume(*volume)?, check::pitch(*pitch)?);
    Ok(())
}

/// Adds a value or replaces the one of that name. False if there is no room.
fn set<'a, T>(values: &mut ArrayVec<(&'a str, T), MAX_VALUES>, name: &'a str, value: T) -> bool {
    values.retain(|known| known.0 != name);
    values.try_push((name, value)).is_ok()
}
