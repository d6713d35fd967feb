//! From a direction to speaker gains, at constant power.

use arrayvec::ArrayVec;
use cuewire_dsp::mix::Gains;
use cuewire_dsp::{Layout, MAX_CHANNELS, Speaker, Speakers};
use glam::Vec2;

use super::{Spatialization, fold};

/// Pans for one layout.
#[derive(Clone, Debug)]
pub struct Panner {
    output: Speakers,
    /// For surround: the channel and direction of each speaker but the LFE, clockwise.
    ring: ArrayVec<(usize, Vec2), MAX_CHANNELS>,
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
        Self { output, ring: ring.collect() }
    }

    /// Writes the gains of a 3D voice, times `gain` and `heard.gain`.
    #[inline]
    pub fn pan(&self, heard: &Spatialization, clip: Speakers, gain: f32, out: &mut Gains) {
        out.clear();
        if clip.0.is_power_of_two() {
            self.place(0, heard.direction, gain * heard.gain, out);
        } else {
            self.place_channels(heard.direction, clip, gain * heard.gain, out);
        }
    }

    /// Writes the gains of a 2D voice. A clip in the output's own layout passes unchanged.
    pub fn fold(&self, clip: Speakers, gain: f32, out: &mut Gains) {
        out.clear();
        for (row, speaker) in clip.iter().enumerate().take(MAX_CHANNELS) {
            fold::route(speaker, gain, self.output, &mut |channel, gain| out.set(row, channel, gain));
        }
    }

    /// The channels meet in a point source, and open out to their own sides as it spreads.
    fn place_channels(&self, direction: Vec2, clip: Speakers, gain: f32, out: &mut Gains) {
        let sounding = clip.count() - usize::from(clip.channel_of(Speaker::Lfe).is_some());
        let gain = gain / (sounding as f32).sqrt();
        let spread = (1.0 - direction.length()).max(0.0);
        for (row, speaker) in clip.iter().enumerate().take(MAX_CHANNELS) {
            if let Some(home) = home_of(speaker, clip) {
                self.place(row, direction + home * spread, gain, out);
            }
        }
    }

    #[inline]
    fn place(&self, row: usize, direction: Vec2, gain: f32, out: &mut Gains) {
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
