//! Everything that an engine can be asked, as data. Scenes, the simulator and OSC all go through it.
//!
//! A call is a struct whose first field is its verb: the name of the engine's method, without `set_`.
//! To add one, write the struct and its [`Apply`], and list it below.

#[cfg(feature = "files")]
mod banks;
mod caller;
mod cue;
#[cfg(feature = "files")]
mod kill_cam;
mod live;
#[cfg(feature = "geometry")]
mod meshes;
mod mix;
#[cfg(feature = "files")]
mod output;
mod peers;
mod plays;
pub(crate) mod post;
mod queries;
#[cfg(feature = "files")]
mod recording;
mod rollback;
mod rooms;
#[cfg(feature = "net")]
mod session;
pub(crate) mod space;
mod values;
#[cfg(all(feature = "files", feature = "net"))]
mod voice_chat;

pub use caller::{Caller, EmitterName, Yes};
pub use cue::Cue;
use cuewire_engine::Engine;
use cuewire_error::Result;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value as Json;

/// What a call does. Its moment is in `engine`.
pub(crate) trait Apply {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()>;
}

/// One kind of [`Call`].
#[derive(Debug)]
pub struct Verb {
    /// Its key in a cue, and its OSC address without the slash.
    pub name: &'static str,
    /// The keys that a message's unnamed arguments fill, in order. The first is the verb.
    pub positional: &'static [&'static str],
    parse: fn(&Json) -> serde_json::Result<Call>,
}

macro_rules! calls {
    ($($(#[$condition:meta])* $module:ident :: $call:ident ($verb:ident $(, $key:ident)*),)*) => {
        /// See the module's description.
        #[derive(Clone, Debug)]
        pub enum Call {
            $($(#[$condition])* #[doc = concat!("`", stringify!($verb), "`.")] $call(Box<$module::$call>),)*
        }

        impl Call {
            /// Every kind of call.
            pub const VERBS: &[Verb] = &[$($(#[$condition])* Verb {
                name: stringify!($verb),
                positional: &[stringify!($verb) $(, stringify!($key))*],
                parse: |keys| serde::Deserialize::deserialize(keys).map(Call::$call),
            },)*];

            /// Apart from the verbs, so that a program which never asks for a schema has none.
            fn schema_of(verb: &str, generator: &mut SchemaGenerator) -> Schema {
                match verb {
                    $($(#[$condition])* stringify!($verb) => <$module::$call as JsonSchema>::json_schema(generator),)*
                    _ => Schema::default(),
                }
            }

            /// The name of its verb.
            pub fn verb(&self) -> &'static str {
                match self {
                    $($(#[$condition])* Self::$call(_) => stringify!($verb),)*
                }
            }

            fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
                match self {
                    $($(#[$condition])* Self::$call(call) => call.apply(engine, caller),)*
                }
            }
        }
    };
}

calls! {
    post::Post(post, position),

    plays::Stop(stop, fade),
    plays::StopEvent(stop_event, fade),
    plays::StopEmitter(stop_emitter, fade),
    plays::StopBus(stop_bus, fade),
    plays::StopAll(stop_all, fade),
    plays::Pause(pause),
    plays::PauseEvent(pause_event),
    plays::PauseEmitter(pause_emitter),
    plays::PauseBus(pause_bus),
    plays::PauseAll(pause_all),
    plays::Resume(resume),
    plays::ResumeEvent(resume_event),
    plays::ResumeEmitter(resume_emitter),
    plays::ResumeBus(resume_bus),
    plays::ResumeAll(resume_all),
    plays::Volume(volume, volume_db, fade),
    plays::Pitch(pitch, pitch_cents),

    values::Parameter(parameter, value),
    values::Switch(switch, value),
    values::Unset(unset),
    values::Tempo(tempo, beats_per_bar),

    mix::BusVolume(bus_volume, volume_db, fade),
    mix::BusSpeed(bus_speed, speed, fade),
    mix::PlayerVolume(player_volume, volume_db),
    mix::Mute(mute, on),
    mix::Solo(solo, on),
    mix::State(state, value),
    mix::LeaveState(leave_state),
    mix::Duck(duck, volume_db, hold, attack, release),
    mix::ClearTails(clear_tails),
    mix::Meter(meter),

    #[cfg(feature = "files")] output::Output(output),
    #[cfg(feature = "files")] output::SuspendOutput(suspend_output),
    #[cfg(feature = "files")] output::ResumeOutput(resume_output),

    space::Emitter(emitter, position, velocity, forward, up),
    space::Emitters(emitters),
    space::DestroyEmitter(destroy_emitter),
    space::Position(position, play),
    space::Positions(positions, emitter, combine),
    space::Listener(listener, forward, up, velocity),
    space::RemoveListener(remove_listener),
    space::Coordinates(coordinates, units_per_metre),
    space::Doppler(doppler, speed_of_sound, limit_cents),
    space::Occlusion(occlusion, value),
    space::Obstruction(obstruction, value),
    space::FullOcclusion(full_occlusion, volume_db, low_pass_hz),
    space::FullObstruction(full_obstruction, volume_db, low_pass_hz),
    space::Rays(rays),
    space::Binaural(binaural),

    #[cfg(feature = "geometry")] meshes::Mesh(mesh, position),
    #[cfg(feature = "geometry")] meshes::RemoveMesh(remove_mesh),

    rooms::Room(room, position, size),
    rooms::RemoveRoom(remove_room),
    rooms::Portal(portal, position, rooms),
    rooms::Openness(openness, value),
    rooms::RemovePortal(remove_portal),

    #[cfg(feature = "net")] session::Host(host),
    #[cfg(feature = "net")] session::Join(join, name),
    #[cfg(feature = "net")] session::Leave(leave),
    #[cfg(feature = "net")] session::SessionStatus(session_status),
    #[cfg(feature = "net")] session::SessionLoops(session_loops),
    peers::EnterScene(enter_scene),
    peers::LeaveScene(leave_scene),
    peers::Publish(publish, on),
    peers::Claim(claim),
    peers::Owner(owner, peer),
    peers::Hide(hide, from, on),
    peers::AddToGroup(add_to_group, peer),
    peers::RemoveFromGroup(remove_from_group, peer),
    peers::PeerListeners(peer_listeners, positions),
    peers::Kick(kick, reason),
    peers::PlayoutDelay(playout_delay),
    peers::LatencyOffset(latency_offset),
    peers::Resync(resync),
    peers::SupplyTime(supply_time),

    live::PostLive(post_live, name, rate_hz, channels),
    live::Push(push, samples),
    live::LiveStatus(live_status),
    live::EndLive(end_live),
    #[cfg(feature = "files")] kill_cam::PostKillCam(post_kill_cam, last, heard_by, speed),

    #[cfg(all(feature = "files", feature = "net"))] voice_chat::VoiceActivation(voice_activation),
    #[cfg(all(feature = "files", feature = "net"))] voice_chat::PeerVolume(peer_volume, volume_db),
    #[cfg(all(feature = "files", feature = "net"))] voice_chat::MutePeer(mute_peer, on),
    #[cfg(all(feature = "files", feature = "net"))] voice_chat::SilencePeer(silence_peer, on),

    rollback::BeginTick(begin_tick),
    rollback::RollBack(roll_back),
    rollback::EndRollback(end_rollback),
    rollback::ConfirmTick(confirm_tick),
    rollback::ForgetTicks(forget_ticks),
    rollback::RollbackTolerance(rollback_tolerance),

    #[cfg(feature = "files")] banks::LoadBank(load_bank),
    #[cfg(feature = "files")] banks::UnloadBank(unload_bank),
    #[cfg(feature = "files")] banks::ReloadBanks(reload_banks),
    #[cfg(feature = "files")] banks::Language(language),

    #[cfg(feature = "files")] recording::FinishRecording(finish_recording),

    queries::Status(status),
    queries::Playhead(playhead),
    queries::Gains(gains),
    queries::MusicPosition(music_position),
    queries::Time(time),
}
