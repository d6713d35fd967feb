//! Stands in for `session` in a build with no network, where every call is a local one.

use std::convert::Infallible;

use cuewire_audio_core::BatchId;
use cuewire_model::command::{Command, Post, Timed, When};
use cuewire_model::session::SessionCall;
use cuewire_model::space::{BodyChange, Pose};
use cuewire_model::{Capacities, EmitterId};
use rustc_hash::FxHashMap;

use crate::net::Dispatch;
use crate::routing::Routing;
use crate::{Notice, Result};

pub(crate) struct Port {
    /// Only geometry needs them.
    poses: FxHashMap<EmitterId, Pose>,
}

impl Port {
    pub fn new(capacities: &Capacities) -> Self {
        let room = if cfg!(feature = "geometry") { 2 * capacities.emitters as usize } else { 0 };
        Self { poses: FxHashMap::with_capacity_and_hasher(room, Default::default()) }
    }

    pub fn begin_batch(&mut self) {}

    pub fn end_batch(&mut self) {}

    pub fn open_game_batch(&mut self, _: BatchId) {}

    pub fn close_game_batch(&mut self, _: BatchId) {}

    pub fn adopt(&mut self, _: &crate::Bank) {}

    pub fn note_move(&mut self, _: When, emitter: EmitterId, pose: Pose, _: bool) {
        if self.poses.len() < self.poses.capacity() {
            self.poses.insert(emitter, pose);
        }
    }

    pub fn note_loop(&mut self, _: u32) {}

    pub fn pose(&self, emitter: EmitterId) -> Option<Pose> {
        self.poses.get(&emitter).copied()
    }

    pub fn is_voice(&self, _: cuewire_model::Handle) -> bool {
        false
    }

    pub fn is_networked(&self, _: cuewire_model::Handle) -> bool {
        false
    }

    pub fn time(&self) -> Option<(cuewire_dsp::HostTime, cuewire_dsp::SessionTime)> {
        None
    }

    pub fn tempo(&self) -> Option<Option<cuewire_model::tempo::Tempo>> {
        None
    }
}

impl Dispatch<'_> {
    pub(super) fn ticket_for(
        &mut self,
        _: &mut Post,
        _: &Routing<'_>,
        _: bool,
    ) -> Result<Option<Infallible>> {
        Ok(None)
    }

    pub(super) fn post_to_session(
        &mut self,
        _: When,
        _: Post,
        _: &Routing<'_>,
        ticket: Infallible,
    ) -> Result<()> {
        match ticket {}
    }

    pub(super) fn route_to_session(&mut self, timed: Timed) -> Result<()> {
        match timed.command {
            Command::Emitter(emitter, BodyChange::Move(pose) | BodyChange::Teleport(pose)) => {
                self.router.session.note_move(timed.when, emitter, pose, false)
            }
            Command::DestroyEmitter(emitter) => _ = self.router.session.poses.remove(&emitter),
            _ => {}
        }
        self.send(timed)
    }

    pub fn call_session(&mut self, _: When, _: SessionCall) -> Result<()> {
        Ok(())
    }

    pub(crate) fn follow_session(&mut self) {}

    pub(crate) fn next_session_notice(&mut self) -> Option<Notice> {
        None
    }
}
