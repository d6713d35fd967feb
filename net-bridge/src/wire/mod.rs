//! The messages of a session, and their bytes. `docs/protocol.md` describes them for other implementations.

mod bytes;
mod capabilities;
mod down;
mod optional;
mod packet;
mod parts;
mod past;
mod position;
mod post;
mod score;
mod standby;
mod up;
mod voice;

pub use bytes::Malformed;
pub use capabilities::Capabilities;
pub use cuewire_model::session::Listeners;
use cuewire_model::session::MAX_NAME_BYTES;
pub use down::{Cause, Down, Extension, Start, ValueKind, Welcome};
pub use optional::{Optional, Transition};
pub use packet::{Message, Outbox, Packet, Serials, Unpacker, Way};
pub use parts::{
    Adjustment, Audience, MAX_ADDRESSEES, MAX_TICKET_BYTES, Moment, Motion, Setting, Slot, SlotKind, Timing,
};
pub use past::{Glide, Past};
pub use position::Bounds;
pub use post::{ACTIONS_POSTER, MAX_PEER_ID, SoundId, WirePost, on_tick};
pub use standby::{EntityRecord, PeerRecord, Record, SessionRecord, SoundRecord, ValueRecord};
pub use up::{Ask, Hello, Up};
pub use voice::{HAS_VOICE_CHAT, MAX_OPUS_BYTES, VoiceDown, VoiceFrame, VoiceUp};

pub use crate::version::{FIRST_VERSION, VERSION};
