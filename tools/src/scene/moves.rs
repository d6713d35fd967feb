//! A scene's `moves`: paths that stand for the cue that a game would give on each of its frames.

use cuewire_assets::{Place, Problems};
use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Script;
use crate::call::{Call, Cue, EmitterName, space};

/// The most cues that a scene's moves may stand for.
const MAX_STEPS: f64 = 1e6;

/// Takes an emitter or a listener along straight lines, with the velocity that goes with them.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Move {
    /// The emitter that moves. Without one, a listener does.
    emitter: Option<EmitterName>,
    /// Which listener that is; 0 by default.
    #[schemars(range(min = 0, max = 3))]
    index: Option<usize>,
    /// The peer that moves it, or "server". `render` ignores it.
    by: Option<String>,
    /// Updates a second; 60 by default.
    #[schemars(range(min = 1, max = 1000))]
    rate_hz: Option<f64>,
    /// In order of time.
    #[schemars(length(min = 2))]
    points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Point {
    /// Seconds into the scene.
    #[schemars(range(min = 0, max = 1e7))]
    at: f64,
    /// Where it is then.
    position: [f32; 3],
    /// The direction that it faces then; as at the point before, by default.
    forward: Option<[f32; 3]>,
}

impl Script {
    /// Turns `moves` into cues, after those of the file.
    pub(super) fn expand_moves(&mut self, root: Place<'_>, problems: &mut Problems) {
        let mut steps = 0.0;
        for (index, path) in self.moves.iter().enumerate() {
            let place = root.get("moves").at(index);
            self.move_starts.push(self.cues.len());
            let (Some(first), Some(last)) = (path.points.first(), path.points.last()) else { continue };
            let (rate_hz, end) = (path.rate_hz.unwrap_or(60.0), last.at.min(self.seconds));
            steps += (end - first.at).max(0.0) * rate_hz;
            if let Some(late) = path.points.windows(2).position(|pair| pair[0].at >= pair[1].at) {
                problems.push(
                    place.get("points").at(late + 1).error("this point is no later than the one before"),
                );
            } else if path.emitter.is_some() && path.index.is_some() {
                problems
                    .push(place.get("index").error("a move is of an `emitter` or of a listener, not both"));
            } else if steps > MAX_STEPS {
                let problem = place.error("the scene's moves take over a million updates");
                return problems.push(problem.help("lower `rate_hz`, or shorten them"));
            } else {
                let frames =
                    (0..).map(|step| first.at + f64::from(step) / rate_hz).take_while(|&at| at < end);
                self.cues.extend(frames.chain((first.at <= end).then_some(end)).map(|at| path.cue(at)));
            }
        }
    }
}

impl Move {
    fn cue(&self, at: f64) -> Cue {
        let passed = self.points.partition_point(|point| point.at <= at).max(1);
        let from = self.points[passed - 1];
        let to = self.points.get(passed).copied().unwrap_or(Point { at: from.at + 1.0, ..from });
        let (seconds, share) = ((to.at - from.at) as f32, ((at - from.at) / (to.at - from.at)) as f32);
        let (start, end) = (Vec3::from(from.position), Vec3::from(to.position));
        let (position, velocity) = (start.lerp(end, share).into(), ((end - start) / seconds).into());
        let faced = self.points[..passed].iter().rev().find_map(|point| point.forward);
        let forward = match (faced.map(Vec3::from), to.forward.map(Vec3::from)) {
            // Halfway through a turn about, a straight blend has no direction left.
            (Some(old), Some(new)) => Some(old.lerp(new, share).try_normalize().unwrap_or(new).into()),
            _ => faced,
        };
        let (up, rotation, teleport) = (None, None, false);
        let call = match self.emitter.clone() {
            Some(emitter) => Call::Emitter(Box::new(space::Emitter {
                emitter,
                position,
                velocity,
                forward,
                up,
                rotation,
                teleport,
            })),
            None => Call::Listener(Box::new(space::Listener {
                listener: position,
                index: self.index.unwrap_or(0),
                velocity,
                forward,
                up,
                rotation,
                distance_from: None,
                teleport,
            })),
        };
        Cue { at, by: self.by.clone(), start: None, quantize: None, tick: None, call }
    }
}
