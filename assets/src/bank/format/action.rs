//! The steps of a longer event.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Amount, Child, Duck, Scope, Seconds, Settings};

/// One step of an event.
#[derive(Deserialize, JsonSchema)]
pub(in crate::bank) struct Action {
    /// Seconds after the post.
    pub delay: Option<Seconds>,
    #[serde(flatten)]
    pub kind: ActionKind,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(in crate::bank) enum ActionKind {
    Play {
        /// Starts a sound or a file as part of this post.
        play: Child,
        /// Seconds that it takes to fade in.
        fade: Option<Seconds>,
        #[serde(flatten)]
        settings: Settings,
    },
    Crossfade {
        /// Starts a sound or a file while `from` or `from_bus` fades out, at equal power.
        crossfade: Child,
        /// The event that fades out.
        from: Option<String>,
        /// The bus whose plays fade out.
        from_bus: Option<String>,
        /// Seconds that it takes. Default 1.
        fade: Option<Seconds>,
        /// Which plays fade out. Default "global".
        scope: Option<Scope>,
        #[serde(flatten)]
        settings: Settings,
    },
    Post {
        /// Posts another event, on the same emitter, as a play of its own.
        post: String,
    },
    Stop {
        /// Stops the plays of an event.
        stop: String,
        /// Seconds that they take to fade out.
        fade: Option<Seconds>,
        /// Which plays. Default "global".
        scope: Option<Scope>,
    },
    StopBus {
        /// Stops the plays on a bus and those under it.
        stop_bus: String,
        /// Seconds that they take to fade out.
        fade: Option<Seconds>,
        /// Which plays. Default "global".
        scope: Option<Scope>,
    },
    Pause {
        /// Pauses the plays of an event.
        pause: String,
        /// Which plays. Default "global".
        scope: Option<Scope>,
    },
    PauseBus {
        /// Pauses the plays on a bus and those under it.
        pause_bus: String,
        /// Which plays. Default "global".
        scope: Option<Scope>,
    },
    Resume {
        /// Resumes the plays of an event.
        resume: String,
        /// Which plays. Default "global".
        scope: Option<Scope>,
    },
    ResumeBus {
        /// Resumes the plays on a bus and those under it.
        resume_bus: String,
        /// Which plays. Default "global".
        scope: Option<Scope>,
    },
    SetParameter {
        /// Sets a parameter.
        set_parameter: String,
        /// Its new value.
        value: Amount,
        /// Where it is set. Default "global".
        scope: Option<Scope>,
    },
    SetSwitch {
        /// Sets a switch.
        set_switch: String,
        /// Its new value.
        value: String,
        /// Where it is set. Default "global".
        scope: Option<Scope>,
    },
    SetState {
        /// Changes the state of a group.
        set_state: String,
        /// Its new state.
        value: String,
    },
    Duck {
        /// Lowers a bus for a while.
        duck: String,
        #[serde(flatten)]
        shape: Duck,
    },
}
