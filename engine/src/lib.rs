//! What a game calls: posts and commands, space, sessions, rollback and recording, joined up.
//!
//! It is told the time. With the `host` feature it can also run by itself, on the threads of `cuewire-host`.
//!
//! Internal to Cuewire, with no stable interface: games depend on the `cuewire` crate.

mod api;
mod audio_port;
mod bank;
mod clock;
mod control;
mod coordinates;
mod feeding;
mod geometry;
mod handles;
mod minter;
mod net;
mod notice;
mod record;
mod rollback;
mod routing;
mod shell;
mod simd;
mod space;

#[cfg(feature = "net")]
pub use api::NetworkedLoop;
pub use api::{
    Batch, Duck, Engine, EngineBuilder, Gain, Internals, LiveFormat, LiveSource, LiveStatus, MusicPosition,
    Overflow, PlayGains, Plays, PostBuilder, Renderer, Scope, Status,
};
pub use bank::{Bank, BankBuilder};
pub use coordinates::Axes;
pub use cuewire_error::{BankError, Error, Result};
use cuewire_error::{check, lock};
pub use cuewire_model::Capacities;
pub use handles::{Emitter, Play};
#[cfg(feature = "net")]
pub use net::{HostOptions, JoinOptions};
pub use notice::{Happened, MusicPoint, Name, Notice, RecentPost};
pub use record::{KillCam, ListedEntry, Replay, list_recording};
pub use routing::Audience;
#[cfg(feature = "geometry")]
pub use space::Mesh;
pub use space::{Combine, Doppler, Listener, Portal, Pose, Room};
