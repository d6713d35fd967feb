//! From a direction to speaker gains, at constant power.

use arrayvec::ArrayVec;
use cuewire_dsp::binaural::harmonics;
use cuewire_dsp::mix::Gains;
use cuewire_dsp::{Layout, MAX_CHANNELS, Speaker, Speakers};
use glam::{Vec2, Vec3};

use super::bed::Decoder;
use super::{Spatialization, World, fold};

/// The share of a head's loudness that each order of harmonics carries. A spread sound lacks the higher ones.
pub(super) const POWER_BY_ORDER: [f32; 4] = [0.45, 0.3, 0.17, 0.08];

/// Pans for one layout.
#[derive(Clone, Debug)]
pub struct Panner {
    output: Speakers,
    is_binaural: bool,
    /// For surround: the channel and direction of each speaker but the LFE, clockwise.
    ring: ArrayVec<(usize, Vec2), MAX_CHANNELS>,
    pub(super) decoder: Decoder,
}

/// Where a clip's channel stands when the sound is all round the listener.
fn home_of(speaker: Speaker, clip: Speakers) -> Option<Vec2> {
    let diagonal = std::f32::consts::FRAC_1_SQRT_2;
    // A pair has to cover the whole circle, so it stands at the sides.
    let front = if clip.count() <= 3 { Vec2::X } else { Vec2::splat(diagonal) };
    Some(match speaker {
        Speaker::Lfe => return None,
        Speaker::Left => Vec2::new(-front.x, front.y),
        Speaker::Right => front,
        Speaker::Centre => Vec2::Y,
        Speaker::BackLeft => Vec2::splat(-diagonal),
        Speaker::BackRight => Vec2::new(diagonal, -diagonal),
        Speaker::BackCentre => Vec2::NEG_Y,
        Speaker::SideLeft => Vec2::NEG_X,
        Speaker::SideRight => Vec2::X,
    })
}

/// Gives each channel's direction and gain. They meet in a point source, and open out to their own sides as it spreads.
#[inline]
fn for_channels(direction: Vec3, clip: Speakers, gain: f32, mut place: impl FnMut(usize, Vec3, f32)) {
    if clip.0.is_power_of_two() {
        return place(0, direction, gain);
    }
    let sounding = clip.count() - usize::from(clip.channel_of(Speaker::Lfe).is_some());
    let gain = gain / (sounding as f32).sqrt();
    let spread = (1.0 - direction.length()).max(0.0);
    for (row, speaker) in clip.iter().enumerate().take(MAX_CHANNELS) {
        if let Some(home) = home_of(speaker, clip) {
            place(row, direction + home.extend(0.0) * spread, gain);
        }
    }
}

impl Panner {
    /// For speakers at the customary angles.
    pub fn new(layout: Layout) -> Self {
        use Speaker::*;
        let degrees: &[(Speaker, f32)] = match layout {
            Layout::Quad => &[(BackLeft, -135.0), (Left, -45.0), (Right, 45.0), (BackRight, 135.0)],
            Layout::Surround51 => {
                &[(BackLeft, -110.0), (Left, -30.0), (Centre, 0.0), (Right, 30.0), (BackRight, 110.0)]
            }
            Layout::Surround71 => &[
                (BackLeft, -150.0),
                (SideLeft, -90.0),
                (Left, -30.0),
                (Centre, 0.0),
                (Right, 30.0),
                (SideRight, 90.0),
                (BackRight, 150.0),
            ],
            _ => &[],
        };
        let output = layout.speakers();
        let ring = degrees.iter().filter_map(|&(speaker, degrees)| {
            let (right, ahead) = libm::sincosf(degrees.to_radians());
            Some((output.channel_of(speaker)?, Vec2::new(right, ahead)))
        });
        let is_binaural = layout == Layout::Binaural;
        let panner = Self { output, is_binaural, ring: ring.collect(), decoder: Decoder::default() };
        Self { decoder: Decoder::new(&panner), ..panner }
    }

    /// Writes the gains of a 3D voice, times `gain` and `heard.gain`.
    #[inline]
    pub fn pan(&self, heard: &Spatialization, clip: Speakers, gain: f32, world: &World, out: &mut Gains) {
        out.clear();
        if clip.0.is_power_of_two() && !self.is_binaural {
            self.place(0, heard.direction.truncate(), gain * heard.gain, out);
        } else {
            self.pan_any(heard.direction, clip, gain * heard.gain, self.share_in_field(world), out);
        }
    }

    /// How much of a 3D sound goes through the head.
    pub(super) fn share_in_field(&self, world: &World) -> f32 {
        if self.is_binaural { world.binaural } else { 0.0 }
    }

    fn pan_any(&self, direction: Vec3, clip: Speakers, gain: f32, in_field: f32, out: &mut Gains) {
        if in_field < 1.0 {
            for_channels(direction.with_z(0.0), clip, gain * (1.0 - in_field), |row, direction, gain| {
                self.place(row, direction.truncate(), gain, out)
            });
        }
        if in_field > 0.0 {
            for_channels(direction, clip, gain * in_field, |row, direction, gain| {
                let power =
                    POWER_BY_ORDER.iter().rfold(0.0, |sum, share| sum * direction.length_squared() + share);
                let gain = gain / power.sqrt();
                out.set_field(row, harmonics([direction.y, -direction.x, direction.z]).map(|it| it * gain));
            });
        }
    }

    /// Writes the gains of a 2D voice. A clip in the output's own layout passes unchanged.
    pub fn fold(&self, clip: Speakers, gain: f32, out: &mut Gains) {
        out.clear();
        for (row, speaker) in clip.iter().enumerate().take(MAX_CHANNELS) {
            fold::route(speaker, gain, self.output, &mut |channel, gain| out.set(row, channel, gain));
        }
    }

    #[inline]
    pub(super) fn place(&self, row: usize, direction: Vec2, gain: f32, out: &mut Gains) {
        if self.output == Speakers::STEREO {
            // The tangent law has no corner at either side, so a circling sound gains no far sidebands.
            let side = direction.x.clamp(-1.0, 1.0);
            let scale = gain / (2.0 + 2.0 * side * side).sqrt();
            out.set(row, 0, (1.0 - side) * scale);
            out.set(row, 1, (1.0 + side) * scale);
        } else if self.ring.is_empty() {
            out.set(row, 0, gain);
        } else {
            self.place_in_ring(row, direction, gain, out);
        }
    }

    /// Between the two speakers on either side, and over all of them as far as the direction falls short of 1.
    fn place_in_ring(&self, row: usize, direction: Vec2, gain: f32, out: &mut Gains) {
        let count = self.ring.len();
        let focus = direction.length().min(1.0);
        let mut levels = [(1.0 - focus) / (count as f32).sqrt(); MAX_CHANNELS];
        for first in 0..count {
            let second = (first + 1) % count;
            let propagation =
                Vec2::new(self.ring[second].1.perp_dot(direction), direction.perp_dot(self.ring[first].1));
            if propagation.min_element() >= 0.0 {
                let propagation = propagation.normalize_or_zero() * focus;
                levels[first] += propagation.x;
                levels[second] += propagation.y;
                break;
            }
        }
        let scale = gain / levels[..count].iter().map(|level| level * level).sum::<f32>().sqrt().max(1e-6);
        for (&(channel, _), level) in self.ring.iter().zip(levels) {
            out.set(row, channel, level * scale);
        }
    }
}
