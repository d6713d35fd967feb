//! Calls that change what is playing.

use cuewire_dsp::{Cents, Decibels};
use cuewire_engine::{Engine, Plays};
use cuewire_error::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Apply, Caller, EmitterName, Yes};

/// Stop, pause and resume for one way of naming plays.
macro_rules! aimed_calls {
    (
        $what:literal, $aim:ty, $find:ident,
        $Stop:ident . $stop:ident, $Pause:ident . $pause:ident, $Resume:ident . $resume:ident
    ) => {
        #[doc = concat!("Stops ", $what, ".")]
        #[derive(Clone, Debug, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $Stop {
            #[doc = concat!("Stops ", $what, ".")]
            pub $stop: $aim,
            /// Seconds that it takes; 0 for the event's own fade.
            #[serde(default)]
            #[schemars(range(min = 0, max = 3600))]
            pub fade: f32,
        }

        impl Apply for $Stop {
            fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
                engine.fade_out($find(&self.$stop, engine, caller)?, self.fade)
            }
        }

        aimed_calls!(@plain concat!("Pauses ", $what, "."), $aim, $find, $Pause.$pause, pause);
        aimed_calls!(@plain concat!("Resumes ", $what, "."), $aim, $find, $Resume.$resume, resume);
    };
    (@plain $doc:expr, $aim:ty, $find:ident, $Call:ident . $verb:ident, $method:ident) => {
        #[doc = $doc]
        #[derive(Clone, Debug, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $Call {
            #[doc = $doc]
            pub $verb: $aim,
        }

        impl Apply for $Call {
            fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
                engine.$method($find(&self.$verb, engine, caller)?)
            }
        }
    };
}

aimed_calls!("the post of this name", String, one, Stop.stop, Pause.pause, Resume.resume);
aimed_calls!(
    "every play of this event",
    String,
    of_event,
    StopEvent.stop_event,
    PauseEvent.pause_event,
    ResumeEvent.resume_event
);
aimed_calls!(
    "every play on this emitter",
    EmitterName,
    on_emitter,
    StopEmitter.stop_emitter,
    PauseEmitter.pause_emitter,
    ResumeEmitter.resume_emitter
);
aimed_calls!(
    "every play on this bus or under it",
    String,
    on_bus,
    StopBus.stop_bus,
    PauseBus.pause_bus,
    ResumeBus.resume_bus
);
aimed_calls!("every play", Yes, all, StopAll.stop_all, PauseAll.pause_all, ResumeAll.resume_all);

fn one(name: &str, _: &Engine, caller: &mut Caller) -> Result<Plays<'static>> {
    caller.play(name).map(Plays::One)
}

fn of_event<'a>(name: &'a str, _: &Engine, _: &mut Caller) -> Result<Plays<'a>> {
    Ok(Plays::Event(name))
}

fn on_emitter(name: &EmitterName, engine: &Engine, caller: &mut Caller) -> Result<Plays<'static>> {
    Ok(Plays::Emitter(caller.emitter(engine, name)))
}

fn on_bus<'a>(name: &'a str, _: &Engine, _: &mut Caller) -> Result<Plays<'a>> {
    Ok(Plays::Bus(name))
}

fn all(_: &Yes, _: &Engine, _: &mut Caller) -> Result<Plays<'static>> {
    Ok(Plays::All)
}

/// Replaces the volume that a post carried.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Volume {
    /// The name of the post.
    pub volume: String,
    /// Its new volume.
    pub volume_db: f32,
    /// Seconds that the change takes; 0 for the shortest that does not click.
    #[serde(default)]
    #[schemars(range(min = 0, max = 3600))]
    pub fade: f32,
}

impl Apply for Volume {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        engine.set_volume(caller.play(&self.volume)?, Decibels(self.volume_db), self.fade)
    }
}

/// Replaces the pitch that a post carried.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pitch {
    /// The name of the post.
    pub pitch: String,
    /// Its new pitch.
    pub pitch_cents: f32,
}

impl Apply for Pitch {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        engine.set_pitch(caller.play(&self.pitch)?, Cents(self.pitch_cents))
    }
}
