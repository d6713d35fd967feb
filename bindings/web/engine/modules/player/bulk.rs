//! Samples and poses come as floats beside their call, since as text they would hold up the sound.

use cuewire_tools::{Call, Cue, EmitterCue, Verb};
use cuewire_web::Outcome;
use serde_json::{Map, Value as Json};

/// Position, velocity, forward, up, rotation and teleport, as in `keys.ts`. NaN stands for absent.
type Pose = [f32; 17];

pub fn cue(verb: &Verb, mut keys: Map<String, Json>, floats: Vec<f32>) -> Outcome<Cue> {
    let names = keys.get_mut("emitters").and_then(Json::as_array_mut).map(std::mem::take).unwrap_or_default();
    let mut cue = verb.cue(keys)?;
    match &mut cue.call {
        Call::Push(push) => push.samples = floats,
        Call::Emitters(all) => {
            all.emitters = names.into_iter().zip(floats.as_chunks().0).map(placed).collect::<Outcome<_>>()?
        }
        _ => {}
    }
    Ok(cue)
}

fn placed((name, pose): (Json, &Pose)) -> Outcome<EmitterCue> {
    fn part<const N: usize>(pose: &Pose, first: usize) -> Option<[f32; N]> {
        pose[first..].first_chunk().copied().filter(|part| !part[0].is_nan())
    }
    Ok(EmitterCue {
        emitter: serde_json::from_value(name)?,
        position: part(pose, 0).ok_or("a pose needs a `position`")?,
        velocity: part(pose, 3).unwrap_or_default(),
        forward: part(pose, 6),
        up: part(pose, 9),
        rotation: part(pose, 12),
        teleport: pose[16] > 0.0,
    })
}
