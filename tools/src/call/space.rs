//! Calls that place emitters and listeners, and the settings of space.

use cuewire_dsp::{Cents, Decibels};
use cuewire_engine::{Axes, Combine, Engine, Pose};
use cuewire_error::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Apply, Caller, EmitterName, Yes};

/// A pose from the keys that emitters, listeners and rooms share.
pub(super) fn turned(
    position: [f32; 3],
    forward: Option<[f32; 3]>,
    up: Option<[f32; 3]>,
    rotation: Option<[f32; 4]>,
) -> Result<Pose> {
    let pose = Pose::at(position);
    match (forward, up, rotation) {
        (None, None, None) => Ok(pose),
        (Some(forward), None, None) => Ok(pose.forward(forward)),
        (Some(forward), Some(up), None) => Ok(pose.facing(forward, up)),
        (None, None, Some(rotation)) => Ok(pose.rotation(rotation)),
        (None, Some(_), None) => Err(Error::invalid("an orientation", "`forward` with `up`", "`up` alone")),
        _ => Err(Error::invalid("an orientation", "`forward` and `up`, or a `rotation`", "both")),
    }
}

fn moving(pose: Pose, velocity: [f32; 3], teleport: bool) -> Pose {
    if teleport { pose.velocity(velocity).teleport() } else { pose.velocity(velocity) }
}

/// Places an emitter. Keys that are left out go back to their defaults.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Emitter {
    /// The emitter: a name, or an entity's network id.
    pub emitter: EmitterName,
    /// Where it is.
    pub position: [f32; 3],
    /// Units a second, for Doppler.
    #[serde(default)]
    pub velocity: [f32; 3],
    /// The direction that it faces.
    pub forward: Option<[f32; 3]>,
    /// The direction of its top.
    pub up: Option<[f32; 3]>,
    /// Its orientation as a quaternion, x, y, z and w, in place of `forward` and `up`.
    pub rotation: Option<[f32; 4]>,
    /// It gets there with no sweep.
    #[serde(default)]
    pub teleport: bool,
}

impl Emitter {
    fn placed(&self, engine: &Engine, caller: &mut Caller) -> Result<(cuewire_engine::Emitter, Pose)> {
        let pose = turned(self.position, self.forward, self.up, self.rotation)?;
        Ok((caller.emitter(engine, &self.emitter), moving(pose, self.velocity, self.teleport)))
    }
}

impl Apply for Emitter {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        let (emitter, pose) = self.placed(engine, caller)?;
        engine.set_emitter(emitter, pose)
    }
}

/// Places several emitters on one frame.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Emitters {
    /// Each with the keys of an `emitter` cue.
    pub emitters: Vec<Emitter>,
}

impl Apply for Emitters {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        let moves: Result<Vec<_>> = self.emitters.iter().map(|one| one.placed(engine, caller)).collect();
        engine.set_emitters(moves?)
    }
}

/// Ends an emitter. Its plays do as their events' `on_destroy` says.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DestroyEmitter {
    /// The emitter.
    pub destroy_emitter: EmitterName,
}

impl Apply for DestroyEmitter {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        let emitter = caller.emitter(engine, &self.destroy_emitter);
        if let EmitterName::Local(name) = &self.destroy_emitter {
            caller.emitters.remove(name);
        }
        engine.destroy_emitter(emitter)
    }
}

/// Moves a post that follows no emitter.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Position {
    /// Where it goes.
    pub position: [f32; 3],
    /// The name of the post.
    pub play: String,
}

impl Apply for Position {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        engine.set_position(caller.play(&self.play)?, self.position)
    }
}

/// Makes an emitter sound from several positions, on one voice.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Positions {
    /// Up to 64. With none, it sounds from its own position again.
    pub positions: Vec<[f32; 3]>,
    /// The emitter.
    pub emitter: EmitterName,
    /// "sources" (the default), whose powers add up, or "directions" of one source.
    #[schemars(with = "Option<String>", extend("enum" = ["sources", "directions"]))]
    pub combine: Option<Combine>,
}

impl Apply for Positions {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        engine.set_positions(
            caller.emitter(engine, &self.emitter),
            &self.positions,
            self.combine.unwrap_or(Combine::Sources),
        )
    }
}

/// Places a listener. Keys that are left out go back to their defaults.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Listener {
    /// Where it is.
    pub listener: [f32; 3],
    /// Which listener of a split screen it is.
    #[serde(default)]
    #[schemars(range(min = 0, max = 3))]
    pub index: usize,
    /// Units a second, for Doppler.
    #[serde(default)]
    pub velocity: [f32; 3],
    /// The direction that it faces.
    pub forward: Option<[f32; 3]>,
    /// The direction of its top.
    pub up: Option<[f32; 3]>,
    /// Its orientation as a quaternion, x, y, z and w, in place of `forward` and `up`.
    pub rotation: Option<[f32; 4]>,
    /// Distance is measured from here, while panning follows the listener.
    pub distance_from: Option<[f32; 3]>,
    /// It gets there with no sweep.
    #[serde(default)]
    pub teleport: bool,
}

impl Apply for Listener {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        let pose = moving(
            turned(self.listener, self.forward, self.up, self.rotation)?,
            self.velocity,
            self.teleport,
        );
        let listener = cuewire_engine::Listener::new(pose).index(self.index);
        engine.set_listener(self.distance_from.map_or(listener, |from| listener.distance_from(from)))
    }
}

/// Removes a listener.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveListener {
    /// Its index.
    #[schemars(range(min = 0, max = 3))]
    pub remove_listener: usize,
}

impl Apply for RemoveListener {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.remove_listener(self.remove_listener)
    }
}

/// Says how to read all later positions, sizes, velocities and orientations.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Coordinates {
    /// Which way the axes point.
    #[schemars(with = "String")]
    #[schemars(extend("enum" = ["right_handed_y_up", "left_handed_y_up", "right_handed_z_up", "left_handed_z_up"]))]
    pub coordinates: Axes,
    /// 1 by default; 100 for centimetres.
    pub units_per_metre: Option<f32>,
}

impl Apply for Coordinates {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_coordinates(self.coordinates, self.units_per_metre.unwrap_or(1.0))
    }
}

/// Replaces the Doppler settings.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Doppler {
    /// Multiplies every velocity; 0 for no shift.
    pub doppler: f32,
    /// Metres a second; 343 by default.
    pub speed_of_sound: Option<f32>,
    /// The greatest shift either way; 1,200 by default.
    pub limit_cents: Option<f32>,
}

impl Apply for Doppler {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        let mut doppler = cuewire_engine::Doppler::default();
        doppler.scale = self.doppler;
        doppler.speed_of_sound = self.speed_of_sound.unwrap_or(doppler.speed_of_sound);
        doppler.limit = self.limit_cents.map_or(doppler.limit, Cents);
        engine.set_doppler(doppler)
    }
}

/// Says how far all of an emitter's sound is blocked.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Occlusion {
    /// The emitter.
    pub occlusion: EmitterName,
    /// From 0 to 1.
    #[schemars(range(min = 0, max = 1))]
    pub value: f32,
}

impl Apply for Occlusion {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        engine.set_occlusion(caller.emitter(engine, &self.occlusion), self.value)
    }
}

/// Says what an occlusion of 1 does.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FullOcclusion {
    /// It holds for every emitter.
    pub full_occlusion: Yes,
    /// The change of level; no more than 0.
    pub volume_db: f32,
    /// The cutoff.
    pub low_pass_hz: f32,
}

impl Apply for FullOcclusion {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_full_occlusion(Decibels(self.volume_db), self.low_pass_hz)
    }
}

/// Says how far an emitter's direct sound is blocked.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Obstruction {
    /// The emitter.
    pub obstruction: EmitterName,
    /// From 0 to 1.
    #[schemars(range(min = 0, max = 1))]
    pub value: f32,
}

impl Apply for Obstruction {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        engine.set_obstruction(caller.emitter(engine, &self.obstruction), self.value)
    }
}

/// Says what an obstruction of 1 does.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FullObstruction {
    /// It holds for every emitter.
    pub full_obstruction: Yes,
    /// The change of level; no more than 0.
    pub volume_db: f32,
    /// The cutoff.
    pub low_pass_hz: f32,
}

impl Apply for FullObstruction {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_full_obstruction(Decibels(self.volume_db), self.low_pass_hz)
    }
}

/// Asks which emitters are worth a ray now.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rays {
    /// How many at most.
    #[schemars(range(min = 0, max = 256))]
    pub rays: usize,
}

impl Apply for Rays {
    fn apply(&self, engine: &Engine, caller: &mut Caller) -> Result<()> {
        // Another caller's local emitters have no name here, and are left out.
        let name = |emitter: cuewire_engine::Emitter| match emitter.network_id() {
            Some(entity) => Some(json!(entity)),
            None => caller.emitters.iter().find(|known| *known.1 == emitter).map(|known| json!(known.0)),
        };
        let rays: Vec<_> = engine.rays(self.rays).filter_map(name).collect();
        caller.reply(json!({ "rays": rays }))
    }
}

/// Says whether a binaural engine mixes for headphones, or for a pair of speakers.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Binaural {
    /// It is true at first.
    pub binaural: bool,
}

impl Apply for Binaural {
    fn apply(&self, engine: &Engine, _: &mut Caller) -> Result<()> {
        engine.set_binaural(self.binaural)
    }
}
