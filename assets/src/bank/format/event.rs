//! Events: what a post plays, how many may play, where it is, and how it travels.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Action, Child, Container, Cut, Hertz, Metres, Points, Quality, Rate, Seconds, Settings, Share, Stinger,
    Transition,
};

/// What the game posts. It has `play`, a container of its own, `actions` or `music`.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct Event {
    #[serde(flatten)]
    pub container: Container,
    #[serde(flatten)]
    pub settings: Settings,
    /// What it does, each step with an optional delay.
    #[schemars(length(min = 1, max = 64))]
    pub actions: Option<Vec<Action>>,
    /// A segment or a playlist for each value of the switch or state group that `by` names. The rest are silence.
    pub music: Option<BTreeMap<String, Child>>,
    /// For `music`: how it changes. The first rule that matches counts.
    #[serde(default)]
    #[schemars(length(max = 256))]
    pub transitions: Vec<Transition>,
    /// Makes it wait for a point in another event's music.
    pub stinger: Option<Stinger>,
    /// The event from which it takes every key that it does not give itself, apart from `id`.
    pub like: Option<String>,
    /// Events with the same name here play one at a time.
    pub queue: Option<String>,
    /// The most seconds that a post waits in its queue. Default: no limit.
    pub queue_timeout: Option<Seconds>,
    /// It stops a play of lower priority in its queue, instead of waiting for its end.
    #[serde(default)]
    pub interrupts: bool,
    /// What the game is given to show as it sounds: one text, or one for each language.
    pub subtitle: Option<Subtitle>,
    /// Its id on the network, as a number or as its former name. Default: derived from its name.
    pub id: Option<EventId>,
    /// Where its sound goes. Default "master".
    pub bus: Option<String>,
    /// Its resampler. Default: the file's.
    pub quality: Option<Quality>,
    /// Seconds that it takes to fade in.
    pub fade_in: Option<Seconds>,
    /// Seconds that a stop takes when it names no fade.
    pub fade_out: Option<Seconds>,

    /// How much it matters when voices run out. Default 50.
    #[schemars(range(min = 0, max = 100))]
    pub priority: Option<u8>,
    /// It is never stolen.
    #[serde(default)]
    pub persistent: bool,
    /// What it does when it is inaudible or over the budget. Default "keep_time".
    pub when_virtual: Option<WhenVirtual>,
    /// Seconds after a post in which further ones are refused.
    pub cooldown: Option<Seconds>,
    /// The same, on each emitter.
    pub cooldown_per_emitter: Option<Seconds>,
    /// The most plays at once.
    #[schemars(range(min = 1))]
    pub instances: Option<u32>,
    /// The same, on each emitter.
    #[schemars(range(min = 1))]
    pub instances_per_emitter: Option<u32>,
    /// What a post does at either limit. Default "steal_oldest".
    pub at_limit: Option<AtLimit>,
    /// What it does when its emitter is destroyed. Default "stop" if it is endless, or else "leave".
    pub on_destroy: Option<OnDestroy>,

    /// Makes it 3D: full level within the first distance, and silent from the second.
    pub range: Option<[Metres; 2]>,
    /// How it falls off within its range: by name, or as pairs of distance and gain. Default "inverse".
    pub attenuation: Option<Attenuation>,
    /// The low-pass cutoff that it reaches at the end of its range.
    pub far_low_pass_hz: Option<Hertz>,
    /// How much it surrounds the listener, from 0 to 1: a number, or pairs of distance and spread.
    pub spread: Option<Spread>,
    /// Makes it loudest where its emitter faces.
    pub cone: Option<Cone>,
    /// Scales its Doppler shift. Default 1.
    #[schemars(range(min = 0, max = 100))]
    pub doppler: Option<f32>,
    /// How large the source is. Geometry hides a large one by degrees. Default 0.
    pub radius: Option<Metres>,

    /// Where a networked loop starts for a late joiner. Default "free".
    pub sync: Option<Sync>,
    /// When a client hears its own post. Default "predicted".
    pub prediction: Option<Prediction>,
    /// Immediate one-shots travel without resends.
    #[serde(default)]
    pub unreliable: bool,
    /// Whether all machines make the same draws. Default "shared".
    pub variation: Option<Variation>,
    /// Clients may not post it.
    #[serde(default)]
    pub server_only: bool,
    /// Late joiners get it. Default true.
    pub snapshot: Option<bool>,
    /// Late joiners get a one-shot for this many seconds after its post.
    pub resume_seconds: Option<Seconds>,
    /// What a scheduled post does if it arrives after its moment. Default "skip".
    pub when_late: Option<WhenLate>,
    /// What a post does whose entity is not yet known here. Default "hold".
    pub before_entity: Option<BeforeEntity>,
    /// What its networked loops do when their owner leaves. Default "stop".
    pub on_owner_leave: Option<OnOwnerLeave>,
    /// The most posts a second that the server takes from one peer.
    pub max_post_rate_hz: Option<Rate>,
    /// The greatest distance from a client's listener at which the server takes its post.
    pub max_post_distance: Option<Metres>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(in crate::bank) enum EventId {
    Number(u32),
    FormerName(String),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(in crate::bank) enum Subtitle {
    Plain(String),
    ByLanguage(BTreeMap<String, String>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(in crate::bank) enum Attenuation {
    Named(Falloff),
    Drawn(Points),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub(in crate::bank) enum Spread {
    Fixed(Share),
    ByDistance(Points),
}

/// Angles are the whole width of the cone.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub(in crate::bank) struct Cone {
    /// Full level inside this.
    #[schemars(range(min = 0, max = 360))]
    pub inner_degrees: f32,
    /// `outer_volume_db` outside this.
    #[schemars(range(min = 0, max = 360))]
    pub outer_degrees: f32,
    /// The level behind. Default -12.
    pub outer_volume_db: Option<Cut>,
    /// The low-pass cutoff behind.
    pub outer_low_pass_hz: Option<Hertz>,
}

macro_rules! choices {
    ($($name:ident { $($(#[$about:meta])* $word:ident,)* })*) => {$(
        #[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub(in crate::bank) enum $name {
            $($(#[$about])* $word,)*
        }
    )*};
}

choices! {
    WhenVirtual {
        /// It goes on in silence, and returns where it would have been.
        KeepTime,
        /// It ends.
        End,
    }
    AtLimit { Refuse, StealOldest, StealQuietest, StealFarthest, StealLeastImportant, }
    OnDestroy {
        Stop,
        Pause,
        /// It plays on where the emitter was.
        Leave,
    }
    Falloff { Inverse, Linear, Exponential, }
    Sync {
        /// From the top.
        Free,
        /// At the shared position.
        Join,
        /// At the shared position, which it then follows.
        Locked,
    }
    Prediction {
        /// At once, and never taken back.
        Cosmetic,
        /// At once, and faded out if it proves wrong.
        Predicted,
        /// Only when the server agrees.
        Confirmed,
    }
    Variation { Shared, Independent, }
    WhenLate {
        Skip,
        /// It starts at the offset that it would have reached.
        CatchUp,
    }
    BeforeEntity {
        /// It waits up to 0.5 s for the entity.
        Hold,
        /// It plays at once, and attaches when the entity appears.
        Play,
    }
    OnOwnerLeave { Stop, PassToServer, }
}
