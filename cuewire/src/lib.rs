//! A real-time sound server for multiplayer games.
//!
//! A game posts *events* by name. A [`Bank`] says what each one sounds like, and an [`Engine`] turns them into
//! samples, on an audio thread that never allocates, locks or waits.
//!
//! ```
//! use cuewire::{Bank, Engine};
//!
//! let bank = Bank::builder()
//!     .text("bank.toml", "events.hum = { play = 'hum', loop = true }")
//!     .clip("hum", 48_000, 2, &[0.5, 0.25])
//!     .build()?;
//! let (engine, mut renderer) = Engine::builder(bank).offline()?;
//!
//! let hum = engine.post("hum")?;
//! let mut samples = [0.0; 4];
//! renderer.render(&mut samples);
//! assert_eq!(samples, [0.5, 0.25, 0.5, 0.25]);
//! engine.stop(hum)?;
//! # Ok::<(), cuewire::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | play from your own audio callback, in a test, or not at all | [`EngineBuilder`] |
//! | play on a sound device | [`EngineBuilder::start`], [`Output`] |
//! | change the mix | [`Engine::set_player_volume`], [`Engine::set_state`], [`BusEffect`] |
//! | give a post a place, values or an audience | [`Engine::event`] |
//! | play with other machines | [`Engine::host`], [`Engine::join`], [`PostBuilder::to`] |
//! | act on an exact frame, or on the beat | [`Engine::at`], [`Engine::quantized`] |
//! | follow markers, beats and the ends of sounds | [`Engine::next_notice`] |
//! | find out why a post was silent | [`Engine::status`] |
//! | load a level's sounds while the music plays | [`Engine::load_bank`] |
//! | watch a game with `cuewire top`, or take OSC | [`OscListener`] |
//! | test multiplayer sound over bad links, in virtual time | [`simulate`] |
//! | let players talk, or show a kill-cam | [`PostBuilder::post_live`], [`KillCam`] |
//! | record a session, and hear it again from anywhere | [`EngineBuilder::record`], [`Replay`] |
//! | render a script, and keep the result | [`Scene`], [`WavWriter`] |
//!
//! # Features
//!
//! | Feature | Adds | Needs on Debian |
//! |---|---|---|
//! | `device` (default) | Output to sound devices. | `pkg-config`, `libasound2-dev` |
//! | `net` (default) | Sessions, transports and the simulator. Without it, networked posts are local. | |
//! | `geometry` | Meshes, from which the engine finds occlusion and ways round by itself. | |
//! | `sofa` | Heads from SOFA files. The built-in one needs no feature. | |
//! | `kira` | An engine as a sound in kira 0.12, and its effects on buses. | |
//! | `jack`, `pipewire` | Those hosts. | `libjack-jackd2-dev`; `libpipewire-0.3-dev`, `libclang-dev` |
//!
//! An unoptimised mixer cannot keep up with a device. Give the game's `Cargo.toml` this:
//!
//! ```toml
//! [profile.dev.package."*"]
//! opt-level = 2
//! ```
//!
//! # Threads and real time
//!
//! Each type says on which threads it may be used, and that covers its methods. A *real-time safe* call never
//! allocates, locks or waits unless it fails, and only those belong in an audio callback: mainly
//! [`Renderer::render`] and [`LiveSource::push`]. *Plain data* is `Send + Sync`. Its methods are real-time safe
//! unless they return text, but cloning or dropping one that owns text or a list is not.
//!
//! # Stability
//!
//! All that this reference shows keeps working in later releases. They may add fields and variants to what is
//! `#[non_exhaustive]`, and methods with defaults to traits. Hidden items, the `cuewire-*` crates under this one,
//! the words of errors and `Debug`, and `Deserialize` may change at any time. `Serialize` is stable for JSON, where
//! keys may be added. Signatures use types of `mint` 0.5, `serde` 1, `serde_json` 1 and, with its feature, `kira` 0.12.

pub use cuewire_assets::Problem;
pub use cuewire_assets::source::{DiskFiles, FileSource, MemoryFiles, OpenFile};
#[cfg(feature = "kira")]
pub use cuewire_audio_core::buses::KiraEffect;
pub use cuewire_audio_core::buses::{BusEffect, EffectSetup, Meter};
pub use cuewire_dsp::{Cents, Decibels, Frame, Layout, SessionTime};
#[cfg(feature = "geometry")]
pub use cuewire_engine::Mesh;
pub use cuewire_engine::{
    Audience, Axes, Bank, BankBuilder, Batch, Combine, Doppler, Duck, Emitter, Engine, EngineBuilder, Gain,
    Happened, KillCam, Listener, LiveFormat, LiveSource, LiveStatus, MusicPoint, MusicPosition, Name, Notice,
    Overflow, Play, PlayGains, Plays, Portal, Pose, PostBuilder, RecentPost, Renderer, Replay, Room, Scope,
    Status,
};
#[cfg(feature = "net")]
pub use cuewire_engine::{HostOptions, JoinOptions, NetworkedLoop};
pub use cuewire_error::{BankError, Error, Result};
#[cfg(feature = "device")]
pub use cuewire_host::device::hardware::Device;
pub use cuewire_host::{Output, OutputStatus, WavFormat, WavWriter};
pub use cuewire_model::Capacities;
pub use cuewire_model::notice::{Origin, Reason};
pub use cuewire_model::session::{Key, Peer, PeerId};
pub use cuewire_model::tempo::{MusicalTime, Quantize};
#[cfg(feature = "net")]
pub use cuewire_net_bridge::{
    exchange::Retry,
    notice::{Addressee, Ending, Rejection, SessionNotice},
    secure::SessionKey,
    server::{Applicant, ClientPost},
    status::{PeerStatus, SessionCounts, SessionPhase, SessionStatus},
};
#[cfg(feature = "net")]
pub use cuewire_tools::simulate;
pub use cuewire_tools::{OscListener, OscServer, Scene};

/// What carries a session's messages: ENet, memory, or the game's own netcode.
#[cfg(feature = "net")]
pub mod transport {
    pub use cuewire_dsp::HostTime;
    pub use cuewire_net_bridge::transport::{
        Connection, Delivery, Hangup, LinkStats, MAX_RELIABLE_BYTES, MAX_UNRELIABLE_BYTES, Mailbox,
        MemoryAddress, MemoryTransport, Outgoing, PolledTransport, SendError, Transport, TransportEvent,
        Waker,
    };
}

/// What Cuewire's own program, C library and benchmarks need. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use cuewire_assets as assets;
    pub use cuewire_assets::output::Draft;
    pub use cuewire_dsp::mix::Simd;
    pub use cuewire_dsp::{CELL, Pcm, Samples};
    pub use cuewire_engine::{ListedEntry, list_recording};
    pub use cuewire_error::lock;
    #[cfg(feature = "net")]
    pub use cuewire_host::socket::listen_with;
    pub use cuewire_host::thread::Threads;
    pub use cuewire_model::Id;
    pub use cuewire_model::bank::Effect;
    #[cfg(feature = "net")]
    pub use cuewire_net_bridge as net;
    #[cfg(feature = "device")]
    pub use cuewire_tools::latency;
    pub use cuewire_tools::{
        Answer, Call, Caller, CapacityChoices, Cue, OscClient, Playback, Script, Summary, Verb,
        default_socket, inspection, osc_usage,
    };
}
