//! What walls and corners do to one sound.

use arrayvec::ArrayVec;
use cuewire_dsp::Decibels;
use cuewire_model::space::math::{exp2, log2};
use cuewire_model::space::{Shadow, Sighting};
use glam::Vec3;

use super::detour::{DECIBELS_PER_DOUBLING, Ends, Limits, Route, loss, turn};
use super::level::{Placed, Surroundings};

/// For the first right angle. Low notes bend easily, so each further one takes only one more octave.
const OCTAVES_PER_CORNER: f32 = 3.3;
/// Metres by which a way round may be longer than the straight one.
const LONGEST_DETOUR: f32 = 60.0;
/// A way round is looked for down to this many decibels, and to this many below what comes through the walls.
const FAINTEST_DETOUR: (f32, f32) = (60.0, 6.0);
const QUIETEST: f32 = Shadow::DARK.volume.0;
/// A large source is its middle and this many points round it.
const RIM_POINTS: usize = 8;

/// How hard to look for a way round.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effort {
    /// Only the last one is tried.
    Check,
    /// A new one is looked for if that has closed, or if the line has only now been blocked.
    Follow,
    /// It is looked for from one end.
    Search,
    /// From both.
    Thorough,
}

/// What is kept of one sound from turn to turn.
#[derive(Clone, Default)]
pub(super) struct Way {
    pub route: Route,
    pub was_blocked: bool,
    /// The end that the next search starts from.
    pub is_from_source: bool,
    /// No search would find a better one.
    pub is_best: bool,
}

pub(super) fn find(meshes: &[Placed], sighting: &Sighting, way: &mut Way, effort: Effort) -> Shadow {
    let heard = |&source| Some((source, best_listener(meshes, &sighting.listeners, source)?));
    let Some((source, (listener, handicap))) = sighting.positions.first().and_then(heard) else {
        *way = Way { is_best: true, ..Way::default() };
        return if sighting.positions.is_empty() { Shadow::CLEAR } else { Shadow::DARK };
    };
    let extent = sighting.positions.iter().fold(sighting.radius, |most, it| it.distance(source).max(most));
    let world = &Surroundings::new(
        meshes,
        [listener, source],
        extent + 0.5 * (LONGEST_DETOUR + listener.distance(source)),
    );
    let ends = Ends { world, listener, source };
    let mut shadow =
        if extent > 0.0 { of_large(ends, sighting, way, effort) } else { of_point(ends, way, effort) };
    shadow.volume.0 = (shadow.volume.0 + handicap).clamp(QUIETEST, 0.0);
    Some(shadow)
        .filter(|it| it.shift.is_finite() && it.decibels_to(&Shadow::CLEAR).is_finite())
        .unwrap_or(Shadow::CLEAR)
}

/// The listener that hears most through the walls, and the decibels by which it is further off than the nearest.
fn best_listener(meshes: &[Placed], listeners: &[Vec3], source: Vec3) -> Option<(Vec3, f32)> {
    if let &[only] = listeners {
        return Some((only, 0.0));
    }
    let by_distance = |listener: Vec3| -DECIBELS_PER_DOUBLING * log2(listener.distance(source).max(1.0));
    let heard = |&listener: &Vec3| {
        let world = &Surroundings::new(meshes, [listener, source], 0.0);
        (listener, through_walls(Ends { world, listener, source }).volume.0 + by_distance(listener))
    };
    let best = listeners.iter().map(heard).max_by(|a, b| a.1.total_cmp(&b.1))?.0;
    Some((best, by_distance(best) - listeners.iter().copied().map(by_distance).fold(f32::MIN, f32::max)))
}

fn through_walls(ends: Ends<'_>) -> Shadow {
    let (from, to) = ends.leg(ends.listener, ends.source);
    let (decibels, octaves) = ends.world.transmission(from, to);
    Shadow { volume: Decibels(decibels.max(QUIETEST)), octaves, shift: Vec3::ZERO }
}

fn round_corners(ends: Ends<'_>, route: &Route) -> Shadow {
    let (points, direct) = (ends.points(route), ends.listener.distance(ends.source));
    let corners: f32 = points.windows(3).map(|it| turn([it[0], it[1], it[2]])).sum();
    let length: f32 = points.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
    Shadow {
        volume: Decibels(-loss(corners, length / direct)),
        octaves: (OCTAVES_PER_CORNER * corners).min(OCTAVES_PER_CORNER + corners - 1.0),
        shift: ends.listener + (points[1] - points[0]).normalize_or_zero() * direct - ends.source,
    }
}

fn of_point(ends: Ends<'_>, way: &mut Way, effort: Effort) -> Shadow {
    let through = through_walls(ends);
    let Way { route, was_blocked, is_from_source, .. } = std::mem::take(way);
    if through == Shadow::CLEAR {
        way.is_best = true;
        return through;
    }
    let is_fresh = !was_blocked || !route.is_empty();
    let kept = Some(route).filter(|route| !route.is_empty()).and_then(|route| ends.tightened(route));
    way.is_best = matches!(effort, Effort::Search | Effort::Thorough)
        || effort == Effort::Follow && is_fresh && kept.is_none();
    let kept_loss = kept.as_ref().map_or(f32::MAX, |route| -round_corners(ends, route).volume.0 - 0.1);
    let limits = Limits {
        decibels: FAINTEST_DETOUR.0.min(FAINTEST_DETOUR.1 - through.volume.0).min(kept_loss),
        metres: ends.listener.distance(ends.source) + LONGEST_DETOUR,
    };
    // One that goes on being looked for is so from each end by turns.
    let tries = if !way.is_best {
        0
    } else if is_fresh && kept.is_none() || effort == Effort::Thorough {
        2
    } else {
        1
    };
    let found =
        [is_from_source, !is_from_source].into_iter().take(tries).find_map(|end| ends.search(limits, end));
    way.is_from_source = is_from_source ^ (tries == 1);
    let all = found.into_iter().chain(kept).map(|route| (round_corners(ends, &route), route));
    way.was_blocked = true;
    let Some((round, route)) = all.max_by(|a, b| a.0.volume.0.total_cmp(&b.0.volume.0)) else {
        return through;
    };
    way.route = route;
    // The louder gives the level. They share the rest, so that nothing jumps when the other becomes the louder.
    let share = 1.0 / (1.0 + exp2((through.volume.0 - round.volume.0) / 3.0));
    Shadow {
        volume: Decibels(through.volume.0.max(round.volume.0)),
        octaves: through.octaves + (round.octaves - through.octaves) * share,
        shift: round.shift * share,
    }
}

/// The part that is in view is heard in full, and the rest as its nearest hidden point is.
fn of_large(ends: Ends<'_>, sighting: &Sighting, way: &mut Way, effort: Effort) -> Shadow {
    let mut points: ArrayVec<Vec3, { RIM_POINTS + 1 }> = sighting.positions.iter().copied().collect();
    if points.len() == 1 {
        points.extend(rim(ends, sighting.radius));
    }
    let (mut seen, mut all, mut middle, mut hidden) = (0.0, 0.0, Vec3::ZERO, None);
    for source in points {
        let (to_point, weight) =
            (Ends { source, ..ends }, source.distance_squared(ends.listener).max(1.0).recip());
        all += weight;
        match to_point.blocker(ends.listener, source) {
            Some(_) => hidden = hidden.or(Some(to_point)),
            None => (seen, middle) = (seen + weight, middle + (source - ends.source) * weight),
        }
    }
    let Some(hidden) = hidden else {
        *way = Way { is_best: true, ..Way::default() };
        return Shadow::CLEAR;
    };
    let rest = of_point(hidden, way, effort);
    let shaded = (all - seen) * exp2(2.0 * rest.volume.0 / DECIBELS_PER_DOUBLING);
    // Several positions are panned each from its own place.
    let shift = if sighting.positions.len() > 1 {
        rest.shift * shaded
    } else {
        middle + (rest.shift + hidden.source - ends.source) * shaded
    };
    Shadow {
        volume: Decibels(0.5 * DECIBELS_PER_DOUBLING * log2((seen + shaded) / all)),
        octaves: rest.octaves * shaded / (seen + shaded),
        shift: shift / (seen + shaded),
    }
}

/// Points on a disc that faces the listener. A source does not reach through the floor or the wall that it stands at.
fn rim(ends: Ends<'_>, radius: f32) -> impl Iterator<Item = Vec3> {
    let (towards, distance) = (ends.source - ends.listener).normalize_and_length();
    let right = towards.cross(Vec3::Y).normalize_or(Vec3::X);
    // Off the floor, so that a ray from it meets that.
    let middle = ends.source + Vec3::Y * 0.005;
    (0..RIM_POINTS).map(move |index| {
        let (up, across) = libm::sincosf((index as f32 + 0.25) * std::f32::consts::TAU / RIM_POINTS as f32);
        let spoke = (right * across + right.cross(towards) * up) * radius.min(distance);
        middle + spoke * ends.world.first_hit(middle, middle + spoke).map_or(1.0, |hit| 0.9 * hit.1)
    })
}
