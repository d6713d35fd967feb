//! The pieces that messages in both directions are made of.

use cuewire_dsp::{Cents, Decibels, SessionTime};
use cuewire_model::command::{Command, Post, Scope};
use cuewire_model::session::{Listeners, Peer};
use cuewire_model::space::{MAX_LISTENERS, Pose};
use cuewire_model::tempo::Quantize;
use cuewire_model::{Handle, Id};
use glam::{Quat, Vec3};

use super::Capabilities;
use super::WirePost;
use super::bytes::{Malformed, Parsed, Reader, TIME_LIMIT, Writer};
use super::position::Place;
use super::post::{REACH, TICK, tick_of};

/// The longest ticket.
pub const MAX_TICKET_BYTES: usize = 4096;
/// The most peers that a client may list for one post.
pub const MAX_ADDRESSEES: usize = 64;

pub(super) fn write_listeners(listeners: &Listeners, out: &mut Writer) {
    out.u8(listeners.len() as u8);
    listeners.iter().for_each(|&point| out.point(point));
}

pub(super) fn read_listeners(from: &mut Reader) -> Parsed<Listeners> {
    (0..from.count(MAX_LISTENERS)?).map(|_| from.point()).collect()
}

/// Who a post is for.
#[derive(Clone, Debug, PartialEq)]
pub enum Audience {
    /// Every peer.
    All,
    /// Every peer but this one.
    AllBut(Peer),
    /// These peers.
    Peers(Vec<Peer>),
    /// The members of a group.
    Group(Id),
}

impl Audience {
    pub(super) fn write(&self, out: &mut Writer) {
        let write_peer = |peer: &Peer, out: &mut Writer| {
            match *peer {
                Peer::Id(id) => out.u8(0).u16(id.0.min(super::MAX_PEER_ID) as u16),
                Peer::Named(name) => out.u8(1).id(name),
            };
        };
        match self {
            Self::All => _ = out.u8(0),
            Self::AllBut(peer) => write_peer(peer, out.u8(1)),
            Self::Peers(peers) => {
                out.u8(2).varint(peers.len() as u64);
                peers.iter().for_each(|peer| write_peer(peer, out));
            }
            Self::Group(group) => _ = out.u8(3).id(*group),
        }
    }

    pub(super) fn read(from: &mut Reader) -> Parsed<Self> {
        Self::read_up_to(MAX_ADDRESSEES, from)
    }

    pub(super) fn read_up_to(addressees: usize, from: &mut Reader) -> Parsed<Self> {
        let read_peer = |from: &mut Reader| match from.flags()? {
            [false] => from.peer().map(Peer::Id),
            [true] => from.id().map(Peer::Named),
        };
        Ok(match from.u8()? {
            0 => Self::All,
            1 => Self::AllBut(read_peer(from)?),
            2 => Self::Peers((0..from.count(addressees)?).map(|_| read_peer(from)).collect::<Parsed<_>>()?),
            3 => Self::Group(from.id()?),
            _ => return Err(Malformed("an audience is of an unknown kind")),
        })
    }
}

/// When a peer wants something to happen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Timing {
    /// At once. It happened at this time where it was asked for.
    Now(SessionTime),
    /// At this time, or as soon after as every peer can know of it.
    At(SessionTime),
    /// On the first such line from then.
    Line(SessionTime, Quantize),
}

impl Timing {
    /// As soon as every peer can know of it.
    pub const SOON: Self = Self::At(SessionTime(-TIME_LIMIT));

    pub(super) fn write(self, out: &mut Writer) {
        match self {
            Self::Now(time) => out.u8(0).time(time),
            Self::At(time) => out.u8(1).time(time),
            Self::Line(time, Quantize::Bar) => out.u8(2).time(time),
            Self::Line(time, Quantize::Beats(beats)) => out.u8(3).time(time).f64(beats),
            Self::Line(time, _) => out.u8(3).time(time).f64(1.0),
        };
    }

    pub(super) fn read(from: &mut Reader) -> Parsed<Self> {
        Ok(match (from.u8()?, from.time()?) {
            (0, time) => Self::Now(time),
            (1, time) => Self::At(time),
            (2, time) => Self::Line(time, Quantize::Bar),
            (3, time) => Self::Line(time, Quantize::Beats(from.f64()?.clamp(1e-6, 1e6))),
            _ => return Err(Malformed("a timing is of an unknown kind")),
        })
    }
}

/// When the server says that something happens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// The time.
    pub time: SessionTime,
    /// Every peer hears it at that time. Otherwise it has happened, and takes effect on arrival.
    pub scheduled: bool,
}

impl Moment {
    /// Something that happened at `time`.
    pub fn past(time: SessionTime) -> Self {
        Self { time, scheduled: false }
    }

    pub(super) fn write(self, out: &mut Writer) {
        out.flags(&[self.scheduled]).time(self.time);
    }

    pub(super) fn read(from: &mut Reader) -> Parsed<Self> {
        let [scheduled] = from.flags()?;
        Ok(Self { scheduled, time: from.time()? })
    }
}

/// The kinds of value that can be replicated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SlotKind {
    /// A number.
    Parameter,
    /// A switch group.
    Switch,
    /// A state group.
    State,
}

/// Where a replicated value is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    /// On this entity, or else globally.
    pub entity: Option<u32>,
    /// What it is.
    pub kind: SlotKind,
    /// The parameter or group.
    pub id: Id,
}

/// What a slot holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Setting {
    /// Nothing: the next scope out, or the bank, gives the value.
    #[default]
    Unset,
    /// A parameter's value.
    Number(f32),
    /// A parameter's value, reached over this many seconds in place of its rise or fall. Version 1 lacks it.
    Glide(f32, f32),
    /// A switch's value or a state. Id 0 is no state at all.
    Choice(Id),
}

impl Setting {
    /// The value alone, without the way to it.
    #[must_use]
    pub fn plain(self) -> Self {
        if let Self::Glide(value, _) = self { Self::Number(value) } else { self }
    }
}

impl Slot {
    pub(super) fn write(self, setting: Setting, out: &mut Writer) {
        let (switch, state) = (self.kind == SlotKind::Switch, self.kind == SlotKind::State);
        out.flags(&[
            switch,
            state,
            self.entity.is_some(),
            setting != Setting::Unset,
            setting != setting.plain(),
        ])
        .id(self.id);
        if let Some(entity) = self.entity {
            out.varint(entity);
        }
        match setting {
            Setting::Unset => out,
            Setting::Number(value) => out.f32(value),
            Setting::Glide(value, seconds) => out.f32(value).f32(seconds),
            Setting::Choice(value) => out.id(value),
        };
    }

    pub(super) fn read(from: &mut Reader) -> Parsed<(Self, Setting)> {
        let [switch, state, on_entity, set, glides] = from.flags()?;
        let kind = match (switch, state, on_entity) {
            (false, false, _) => SlotKind::Parameter,
            (true, false, _) => SlotKind::Switch,
            (false, true, false) => SlotKind::State,
            _ => return Err(Malformed("a value is of an unknown kind")),
        };
        let slot = Self { kind, id: from.id()?, entity: from.when(on_entity, Reader::varint32)? };
        let setting = match kind {
            SlotKind::Parameter if set && glides => Setting::Glide(from.f32()?, from.seconds()?),
            _ if glides => return Err(Malformed("only a parameter's value can glide")),
            _ if !set => Setting::Unset,
            SlotKind::Parameter => Setting::Number(from.f32()?),
            SlotKind::Switch | SlotKind::State => Setting::Choice(from.id()?),
        };
        Ok((slot, setting))
    }
}

/// A change to a loop that is playing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Adjustment {
    /// Its volume, over this many seconds.
    Volume(Decibels, f32),
    /// Its pitch.
    Pitch(Cents),
    /// Its position.
    Position(Vec3),
    /// A parameter of its own.
    Parameter(Id, f32),
    /// The same, over this many seconds in place of its rise or fall. Version 1 lacks it.
    Glide(Id, f32, f32),
    /// A switch of its own.
    Switch(Id, Id),
    /// It gives up a parameter or switch of its own.
    Unset(Id),
}

impl Adjustment {
    /// The play that a command changes, and how, if other machines are to follow.
    pub fn of(command: &Command) -> Option<(Handle, Self)> {
        let (handle, adjustment) = match *command {
            Command::SetVolume { handle, volume, fade } => (handle, Self::Volume(volume, fade)),
            Command::SetPitch(handle, pitch) => (handle, Self::Pitch(pitch)),
            Command::SetPosition(handle, position) => (handle, Self::Position(position)),
            Command::SetParameter { scope: Scope::Play(handle), parameter, value, glide } => (
                handle,
                glide.map_or(Self::Parameter(parameter, value), |it| Self::Glide(parameter, value, it)),
            ),
            Command::SetSwitch { scope: Scope::Play(handle), group, value, .. } => {
                (handle, Self::Switch(group, value))
            }
            Command::Unset(Scope::Play(handle), id) => (handle, Self::Unset(id)),
            _ => return None,
        };
        (adjustment.value() != Some(Id::PERSPECTIVE)).then_some((handle, adjustment))
    }

    /// To a volume that was set elsewhere. As a fade it enters the history, and so ends any fade to it there.
    pub fn catching_up(volume: Decibels) -> Self {
        Self::Volume(volume, 0.01)
    }

    /// Those that give one post the volume, pitch and values of another.
    pub fn between(old: &WirePost, new: &WirePost) -> Vec<Self> {
        let ids = |post: &WirePost| -> Vec<Id> {
            post.parameters.iter().map(|own| own.0).chain(post.switches.iter().map(|own| own.0)).collect()
        };
        let parameters = new.parameters.iter().filter(|own| !old.parameters.contains(own));
        let switches = new.switches.iter().filter(|own| !old.switches.contains(own));
        (ids(old).into_iter().filter(|id| !ids(new).contains(id)).map(Self::Unset))
            .chain((old.volume != new.volume).then_some(Self::catching_up(new.volume)))
            .chain((old.pitch != new.pitch).then_some(Self::Pitch(new.pitch)))
            .chain(parameters.map(|&(id, value)| Self::Parameter(id, value)))
            .chain(switches.map(|&(group, value)| Self::Switch(group, value)))
            .collect()
    }

    /// The command that makes it.
    pub fn command(self, handle: Handle) -> Command {
        let scope = Scope::Play(handle);
        match self {
            Self::Volume(volume, fade) => Command::SetVolume { handle, volume, fade },
            Self::Pitch(pitch) => Command::SetPitch(handle, pitch),
            Self::Position(position) => Command::SetPosition(handle, position),
            Self::Parameter(parameter, value) => {
                Command::SetParameter { scope, parameter, value, glide: None }
            }
            Self::Glide(parameter, value, seconds) => {
                Command::SetParameter { scope, parameter, value, glide: Some(seconds) }
            }
            Self::Switch(group, value) => Command::SetSwitch { scope, group, value, at_once: false },
            Self::Unset(id) => Command::Unset(scope, id),
        }
    }

    /// Equal for two adjustments of which the later replaces the earlier.
    pub fn subject(self) -> (u8, Id) {
        match self {
            Self::Volume(..) => (0, Id(0)),
            Self::Pitch(_) => (1, Id(0)),
            Self::Position(_) => (2, Id(0)),
            Self::Parameter(id, _) | Self::Glide(id, ..) | Self::Switch(id, _) | Self::Unset(id) => (3, id),
        }
    }

    /// What the other end must be capable of to read it.
    pub(super) fn needs(self) -> Capabilities {
        match self {
            Self::Glide(..) => Capabilities::HISTORY,
            Self::Volume(..)
            | Self::Pitch(_)
            | Self::Position(_)
            | Self::Parameter(..)
            | Self::Switch(..)
            | Self::Unset(_) => Capabilities::NONE,
        }
    }

    /// The change alone, without the way to it.
    #[must_use]
    pub fn plain(self) -> Self {
        if let Self::Glide(id, value, _) = self { Self::Parameter(id, value) } else { self }
    }

    /// The parameter or switch that it sets or unsets.
    pub fn value(self) -> Option<Id> {
        Some(self.subject()).filter(|subject| subject.0 == 3).map(|subject| subject.1)
    }

    /// Makes `post` what a later joiner should get.
    pub fn apply_to(self, post: &mut Post) {
        if let Some(id) = self.value() {
            post.parameters.retain(|own| own.0 != id);
            post.switches.retain(|own| own.0 != id);
        }
        // A play that is full of values drops a further one too.
        match self {
            Self::Volume(volume, _) => post.volume = volume,
            Self::Pitch(pitch) => post.pitch = pitch,
            Self::Position(position) => post.position = Some(position),
            Self::Parameter(id, value) | Self::Glide(id, value, _) => {
                _ = post.parameters.try_push((id, value))
            }
            Self::Switch(id, value) => _ = post.switches.try_push((id, value)),
            Self::Unset(_) => {}
        }
    }

    pub(super) fn write(self, out: &mut Writer) {
        match self {
            Self::Volume(volume, fade) => _ = out.u8(0).f32(volume.0).f32(fade),
            Self::Pitch(pitch) => _ = out.u8(1).f32(pitch.0),
            Self::Position(position) => out.u8(2).point(position),
            Self::Parameter(id, value) => _ = out.u8(3).id(id).f32(value),
            Self::Switch(id, value) => _ = out.u8(4).id(id).id(value),
            Self::Unset(id) => _ = out.u8(5).id(id),
            Self::Glide(id, value, seconds) => _ = out.u8(6).id(id).f32(value).f32(seconds),
        }
    }

    pub(super) fn read(from: &mut Reader) -> Parsed<Self> {
        Ok(match from.u8()? {
            0 => Self::Volume(from.volume()?, from.seconds()?),
            1 => Self::Pitch(from.pitch()?),
            2 => Self::Position(from.point()?),
            3 => Self::Parameter(from.id()?, from.f32()?),
            4 => Self::Switch(from.id()?, from.id()?),
            5 => Self::Unset(from.id()?),
            6 => Self::Glide(from.id()?, from.f32()?, from.seconds()?),
            _ => return Err(Malformed("an adjustment is of an unknown kind")),
        })
    }
}

/// Where an entity was at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Motion {
    /// Its network id.
    pub entity: u32,
    /// When.
    pub time: SessionTime,
    /// Where.
    pub pose: Pose,
    /// It came here with no sweep.
    pub teleport: bool,
    /// It has not moved since.
    pub resting: bool,
    /// Other peers are to get it. Otherwise it only tells the server where to cull.
    pub published: bool,
}

/// Steps of velocity in a metre a second.
const VELOCITY_STEPS: f32 = 32.0;

impl Motion {
    pub(super) fn write(&self, out: &mut Writer) {
        let Pose { position, velocity, orientation } = self.pose;
        let place = Place::of(Some(position), out.bounds);
        let (moving, turned) = (velocity != Vec3::ZERO, orientation != Quat::IDENTITY);
        let [low, high] = [1, 2].map(|bit| place.form() & bit != 0);
        let offset = (tick_of(self.time) - out.base + REACH) as u16;
        out.flags(&[low, high, moving, turned, self.teleport, self.resting, self.published]);
        place.write(out.varint(self.entity).u16(offset));
        let velocity = (velocity * VELOCITY_STEPS).to_array().into_iter().filter(|_| moving);
        let orientation = (orientation * f32::from(i16::MAX)).to_array().into_iter().filter(|_| turned);
        for steps in velocity.chain(orientation) {
            out.u16(steps.round() as i16 as u16);
        }
    }

    pub(super) fn read(from: &mut Reader) -> Parsed<Self> {
        let [low, high, moving, turned, teleport, resting, published] = from.flags()?;
        let (entity, offset) = (from.varint32()?, from.u16()?);
        let time = SessionTime((from.base + i64::from(offset) - REACH) * TICK);
        let position = Place::read(u8::from(low) | u8::from(high) << 1, from)?;
        let mut pose =
            Pose { position: position.ok_or(Malformed("a motion has no position"))?, ..Pose::default() };
        let mut steps = || from.u16().map(|steps| f32::from(steps as i16));
        if moving {
            pose.velocity = Vec3::new(steps()?, steps()?, steps()?) / VELOCITY_STEPS;
        }
        if turned {
            let turn = Quat::from_xyzw(steps()?, steps()?, steps()?, steps()?);
            if turn.length_squared() == 0.0 {
                return Err(Malformed("an orientation is zero"));
            }
            pose.orientation = turn.normalize();
        }
        Ok(Self { entity, time, pose, teleport, resting, published })
    }
}
