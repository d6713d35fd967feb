//! Kill-cams: an engine's last seconds, mixed again as another player would have heard them.

mod playing;
mod rewriter;

use cuewire_model::session::PeerId;
use cuewire_model::space::Pose;
use cuewire_model::{EmitterId, Id, Owner};
use glam::Vec3;

use crate::coordinates::Coordinates;
use crate::{Bank, Emitter, Listener, Result, check};

/// Which of an engine's last seconds to play again, and as whom; see
/// [`PostBuilder::post_kill_cam`](crate::PostBuilder::post_kill_cam). With nothing more than [`last`](Self::last),
/// they are heard as they were.
///
/// Plain data: safe on any thread.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct KillCam<'a> {
    seconds: f64,
    length: Option<f64>,
    speed: f64,
    heard_by: Option<Emitter>,
    peer: Option<PeerId>,
    listener: Option<Listener>,
    solo: Option<&'a str>,
}

/// A kill-cam in the engine's terms.
pub(crate) struct Plan {
    pub seconds: f64,
    pub speed: f64,
    length: f64,
    heard_by: Option<EmitterId>,
    owner: Option<Owner>,
    listener: Option<(Pose, Option<Vec3>, bool)>,
    solo: Option<Id>,
    /// The buses that its own post passes through, whose levels must not count twice.
    way_out: Vec<Id>,
    bank: std::sync::Arc<cuewire_model::bank::Bank>,
}

impl<'a> KillCam<'a> {
    /// From this many seconds ago until now, or from as early as the engine has kept.
    pub fn last(seconds: f64) -> Self {
        Self { seconds, length: None, speed: 1.0, heard_by: None, peer: None, listener: None, solo: None }
    }

    /// Only this many seconds of those, from their start.
    pub fn length(mut self, seconds: f64) -> Self {
        self.length = Some(seconds);
        self
    }

    /// From 0.1 to 4. Its pitch goes with its speed.
    pub fn speed(mut self, speed: f64) -> Self {
        self.speed = speed;
        self
    }

    /// The other player's emitter. The listener moves and turns with it, and its sounds have the `perspective` `own`.
    pub fn heard_by(mut self, emitter: Emitter) -> Self {
        self.heard_by = Some(emitter);
        self
    }

    /// What this peer posted has the `perspective` `own` too, on any emitter or none.
    pub fn peer(mut self, peer: PeerId) -> Self {
        self.peer = Some(peer);
        self
    }

    /// Hears it from this place, and not from that of [`heard_by`](Self::heard_by). Its index is ignored.
    pub fn listener(mut self, listener: impl Into<Listener>) -> Self {
        self.listener = Some(listener.into());
        self
    }

    /// Only what played on or under this bus, as to leave music and menus out.
    pub fn solo(mut self, bus: &'a str) -> Self {
        self.solo = Some(bus);
        self
    }

    /// `bus` is that of its own post.
    pub(crate) fn checked(self, bank: &Bank, bus: Id, coordinates: &Coordinates) -> Result<Plan> {
        let Self { seconds, length, speed, heard_by, peer, listener, solo } = self;
        let buses = bank.compiled().buses.iter().map(|bus| bus.id);
        Ok(Plan {
            seconds: check::within("a kill-cam's seconds", seconds, 0.0..=f64::MAX)?,
            speed: check::within("a kill-cam's speed", speed, 0.1..=4.0)?,
            length: check::within("a kill-cam's length", length.unwrap_or(seconds), 0.0..=seconds)?,
            heard_by: heard_by.map(|emitter| emitter.0),
            owner: peer.map(PeerId::as_owner),
            listener: listener.map(|listener| listener.checked(coordinates)).transpose()?,
            solo: solo.map(|bus| bank.bus(bus)).transpose()?,
            way_out: buses.filter(|&above| bank.compiled().is_under(bus, above)).collect(),
            bank: bank.compiled().clone(),
        })
    }
}
