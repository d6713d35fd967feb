//! The 3D settings of an event.

use cuewire_dsp::Decibels;
use cuewire_model::bank::{Attenuation, Cone, Points, Spatial};

use super::curve::checked_points;
use super::resolver::Resolver;
use crate::Place;
use crate::bank::format::{self, Falloff, Spread};

const NEED_A_RANGE: [&str; 6] = ["attenuation", "far_low_pass_hz", "spread", "cone", "doppler", "radius"];
/// Stands for a near distance of zero, which the curves that do not divide by it allow.
pub(super) const NEAREST: f32 = 1e-6;

pub(super) fn spatial(
    resolver: &mut Resolver<'_, '_>,
    written: &format::Event,
    place: Place<'_>,
) -> Option<Spatial> {
    let Some([near, far]) = written.range.map(|range| range.map(|end| end.0)) else {
        for key in NEED_A_RANGE.into_iter().filter(|key| place.has(key) && !place.is_damaged()) {
            let problem = place.get(key).error(format!("`{key}` has no meaning in a 2D event"));
            resolver.report(problem.help("make it 3D, as with `range = [1, 40]`"));
        }
        return None;
    };
    let attenuation = match &written.attenuation {
        None | Some(format::Attenuation::Named(Falloff::Inverse)) => Attenuation::Inverse,
        Some(format::Attenuation::Named(Falloff::Linear)) => Attenuation::Linear,
        Some(format::Attenuation::Named(Falloff::Exponential)) => Attenuation::Exponential,
        Some(format::Attenuation::Drawn(points)) => {
            checked_points(resolver, points, 0.0..=1.0, place.get("attenuation"))
                .map_or(Attenuation::Linear, Attenuation::Drawn)
        }
    };
    if far <= near.max(NEAREST) {
        let problem = place.get("range").error(format!("the range {near} to {far} is empty"));
        resolver.report(problem.help("give the distance of full level, and then a greater one of silence"));
    } else if near < NEAREST && attenuation == Attenuation::Inverse && !place.is_damaged() {
        let problem = place.get("range").error("inverse attenuation from 0 m is silent everywhere");
        resolver.report(problem.help("start the range at 1, or use `attenuation = \"linear\"`"));
    }
    Some(Spatial {
        near: near.max(NEAREST),
        far,
        attenuation,
        far_octaves: written.far_low_pass_hz.map_or(0.0, |cutoff| Spatial::octaves_to(cutoff.0)),
        spread: written.spread.as_ref().and_then(|spread| match spread {
            Spread::Fixed(share) => Some(Points(vec![[0.0, share.0]])),
            Spread::ByDistance(points) => checked_points(resolver, points, 0.0..=1.0, place.get("spread")),
        }),
        cone: written.cone.as_ref().map(|written| cone(resolver, written, place.get("cone"))),
        doppler: written.doppler.unwrap_or(1.0),
        radius: written.radius.map_or(0.0, |radius| radius.0),
    })
}

fn cone(resolver: &mut Resolver<'_, '_>, written: &format::Cone, place: Place<'_>) -> Cone {
    if written.outer_degrees < written.inner_degrees {
        let problem = place.get("outer_degrees").error("the outer cone is narrower than the inner one");
        resolver.report(problem.help(format!("use {} to 360", written.inner_degrees)));
    }
    Cone {
        inner_degrees: written.inner_degrees,
        outer_degrees: written.outer_degrees,
        outer_volume: Decibels(written.outer_volume_db.map_or(-12.0, |level| level.0)),
        outer_low_pass_hz: written.outer_low_pass_hz.map(|cutoff| cutoff.0),
    }
}
