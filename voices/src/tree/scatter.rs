//! Sounds that are heard from drawn places around their play, or around the listener.

use cuewire_model::bank::Spatial;
use cuewire_model::variation::Draw;
use glam::Vec3;

use super::Tree;
use super::containers::Role;
use super::voices::BOUNDLESS;
use crate::space::{self, Body, Spatialization};
use crate::store::PartIndex;

impl<'o> Tree<'_, 'o> {
    /// Where a clip is, if it is scattered, and how it falls off. The nearest `scatter` above it counts, and is
    /// drawn anew for each shot of the outermost repeat from there down.
    pub(super) fn scattered(&self, clip: PartIndex) -> Option<(Body, &'o Spatial)> {
        let (mut shot, mut below) = (None, clip);
        let ([nearest, farthest], key) = self.parts.lineage(clip).find_map(|index| {
            let part = &self.parts[index];
            if matches!(part.role, Role::Repeat(_)) {
                shot = Some(self.parts[below].branch.key);
            }
            below = index;
            Some((self.settings(part.branch.node).scatter?, shot.unwrap_or(part.branch.key)))
        })?;
        let (right, ahead) = libm::sincosf(Draw::Direction.share(key) * std::f32::consts::TAU);
        let offset =
            Vec3::new(right, 0.0, -ahead) * (nearest + (farthest - nearest) * Draw::Distance.share(key));
        let spatial = self.event().spatial.as_ref();
        let body = Body::beside(spatial.and(self.env.body_of(self.play)), offset, &self.env.world);
        Some((body, spatial.unwrap_or(&BOUNDLESS)))
    }

    pub(super) fn hear_scattered(&self, part: PartIndex) -> Option<Spatialization> {
        let Role::Clip(_) = self.parts[part].role else { return None };
        self.scattered(part)
            .map(|(body, spatial)| space::hear(&self.env.world, &body, spatial, self.play.shade()))
    }

    /// What space leaves of the nearest place that a play at this distance can sound from.
    #[cold]
    pub(super) fn scattered_reach(&self, distance: f32) -> f32 {
        let event = self.event();
        event
            .spatial
            .as_ref()
            .map_or(1.0, |it| it.gain_at((distance - event.scatter.unwrap_or(0.0)).max(0.0)))
    }
}
