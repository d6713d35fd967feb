//! The call that plays a kill-cam.

use cuewire_dsp::Decibels;
use cuewire_engine::{Engine, KillCam};
use cuewire_error::{Error, Result};
use cuewire_model::session::PeerId;
use schemars::JsonSchema;
use serde::Deserialize;

use super::space::turned;
use super::{Apply, Caller, EmitterName, live};

/// Plays the engine's own last seconds through an event that plays "@live".
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PostKillCam {
    /// The event.
    pub post_kill_cam: String,
    /// How many seconds ago it starts.
    #[schemars(range(min = 0, max = 120))]
    pub last: f64,
    /// What later cues call it; the event's name by default. An earlier live source of that name ends.
    pub name: Option<String>,
    /// Only this many of those seconds are played.
    #[schemars(range(min = 0, max = 120))]
    pub length: Option<f64>,
    /// 1 by default. Its pitch goes with its speed.
    #[schemars(range(min = 0.1, max = 4))]
    pub speed: Option<f64>,
    /// The other player's emitter, which the listener follows and whose sounds have the perspective "own".
    pub heard_by: Option<EmitterName>,
    /// The id of a peer whose posts have that perspective too.
    pub peer: Option<u32>,
    /// Where it is heard from, in place of that emitter.
    pub listener: Option<[f32; 3]>,
    /// The direction that this listener faces.
    pub forward: Option<[f32; 3]>,
    /// The direction of its top.
    pub up: Option<[f32; 3]>,
    /// Only what played on or under this bus is heard.
    pub solo: Option<String>,
    /// Added to the event's level.
    #[serde(default)]
    pub volume_db: f32,
}

impl PostKillCam {
    /// What later cues call it.
    pub fn name(&self) -> &String {
        self.name.as_ref().unwrap_or(&self.post_kill_cam)
    }
}

impl Apply for PostKillCam {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        let mut cam = KillCam::last(self.last).speed(self.speed.unwrap_or(1.0));
        cam = self.length.map_or(cam, |seconds| cam.length(seconds));
        cam = self.heard_by.as_ref().map_or(cam, |emitter| cam.heard_by(caller.emitter(engine, emitter)));
        cam = self.peer.map_or(cam, |peer| cam.peer(PeerId(peer)));
        cam = self.solo.as_ref().map_or(cam, |bus| cam.solo(bus));
        match self.listener {
            Some(position) => cam = cam.listener(turned(position, self.forward, self.up, None)?),
            None if self.forward.or(self.up).is_some() => {
                return Err(Error::invalid("a kill-cam with a direction", "given a `listener`", "none"));
            }
            None => {}
        }
        let source = engine.event(&self.post_kill_cam).volume(Decibels(self.volume_db)).post_kill_cam(cam)?;
        live::keep(caller, self.name(), source)
    }
}
