//! An ambisonic clip, which stays still in the world while the listener turns.
//!
//! Its field is turned by sampling it in 26 directions, which is exact for harmonics, and then decoded.

use cuewire_dsp::binaural::{HARMONICS, ORDERS, harmonics};
use cuewire_dsp::mix::Gains;
use cuewire_dsp::{Ambisonics, MAX_CHANNELS, Speakers};
use glam::{Vec2, Vec3};

use super::panner::POWER_BY_ORDER;
use super::{Panner, World};

/// By a field's order, the weight of each order that gives speakers the narrowest beam (max-rE).
const TAPERS: [[f32; 4]; 4] =
    [[1.0, 0.0, 0.0, 0.0], [1.0, 0.577, 0.0, 0.0], [1.0, 0.775, 0.4, 0.0], [1.0, 0.861, 0.612, 0.305]];
/// By harmonic, what brings Furse and Malham's scale to that of AmbiX.
const FROM_FUMA: [f32; HARMONICS] = {
    let (w, second) = (std::f32::consts::SQRT_2, 0.866_025_4);
    let (lm, no, pq) = (0.843_274, 0.745_356, 0.790_569_4);
    [w, 1.0, 1.0, 1.0, second, second, 1.0, second, second, pq, no, lm, 1.0, lm, no, pq]
};

/// The harmonic in each channel.
fn channels(clip: Speakers) -> &'static [usize] {
    let all: &[usize] = match (clip.ambisonics(), clip.count()) {
        (Some(Ambisonics::FuMa), 2) => &[0, 1],
        (Some(Ambisonics::FuMa), 5 | 7) => &[0, 3, 1, 8, 4, 15, 9],
        (Some(Ambisonics::FuMa), 6 | 8) => &[0, 3, 1, 2, 8, 4, 15, 9],
        (Some(Ambisonics::FuMa), 11) => &[0, 3, 1, 2, 6, 7, 5, 8, 4, 15, 9],
        (Some(Ambisonics::FuMa), _) => &[0, 3, 1, 2, 6, 7, 5, 8, 4, 12, 13, 11, 14, 10, 15, 9],
        _ => &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
    };
    &all[..clip.count().min(all.len())]
}

/// Lebedev's rule for degree 7: a cube's faces, edges and corners, each with its weight.
fn directions() -> impl Iterator<Item = (Vec3, f32)> {
    (0..27).filter_map(|index: i32| {
        let point = Vec3::from_array([index % 3, index / 3 % 3, index / 9].map(|step| step as f32 - 1.0));
        let weight = [0.0, 1.0 / 21.0, 4.0 / 105.0, 9.0 / 280.0][point.length_squared() as usize];
        Some((point.try_normalize()?, weight))
    })
}

/// From harmonics to speakers.
#[derive(Clone, Debug, Default)]
pub(super) struct Decoder {
    gains: [[f32; MAX_CHANNELS]; HARMONICS],
    /// By a field's order, what makes a sound in it as loud as a panned one, on average.
    scales: [f32; 4],
}

impl Decoder {
    /// Pans a field's sound from each of many directions, and adds them up.
    pub fn new(panner: &Panner) -> Self {
        const RINGS: usize = 12;
        const SPOKES: usize = 36;
        let (mut gains, mut panned) = ([[0.0; MAX_CHANNELS]; HARMONICS], Gains::default());
        for point in 0..RINGS * SPOKES {
            let up = (2 * (point / SPOKES) + 1) as f32 / RINGS as f32 - 1.0;
            let (right, ahead) =
                libm::sincosf((point % SPOKES) as f32 * std::f32::consts::TAU / SPOKES as f32);
            let level = Vec2::new(right, ahead) * (1.0 - up * up).sqrt();
            panned.clear();
            panner.place(0, level, 1.0 / (RINGS * SPOKES) as f32, &mut panned);
            for ((row, share), order) in gains.iter_mut().zip(harmonics([level.y, -level.x, up])).zip(ORDERS)
            {
                (0..MAX_CHANNELS)
                    .for_each(|to| row[to] += (2 * order + 1) as f32 * share * panned.get(0, to));
            }
        }
        let scales = TAPERS.map(|taper| {
            let powers = gains.iter().zip(ORDERS).map(|(row, order)| {
                row.iter().map(|gain| gain * gain).sum::<f32>() * taper[order] * taper[order]
                    / (2 * order + 1) as f32
            });
            powers.sum::<f32>().sqrt().recip()
        });
        Self { gains, scales }
    }
}

impl Panner {
    /// Writes the gains of a bed whose front is the world's, for the first listener.
    #[cold]
    pub fn turn(&self, clip: Speakers, gain: f32, world: &World, out: &mut Gains) {
        let (channels, in_field) = (channels(clip), self.share_in_field(world));
        let order = channels.iter().map(|&harmonic| ORDERS[harmonic]).max().unwrap_or(0);
        let scales = if clip.ambisonics() == Some(Ambisonics::FuMa) { FROM_FUMA } else { [1.0; HARMONICS] };
        let mut turned = [[0.0; HARMONICS]; HARMONICS];
        for (towards, weight) in directions() {
            let unturned = Vec3::new(towards.x, -towards.z, towards.y);
            let seen = world.listeners().next().map_or(unturned, |listener| listener.sees(towards));
            let [recorded, heard] = [unturned, seen].map(|it| harmonics([it.y, -it.x, it.z]));
            for (row, &harmonic) in turned.iter_mut().zip(channels) {
                let share =
                    weight * (2 * ORDERS[harmonic] + 1) as f32 * recorded[harmonic] * scales[harmonic];
                row.iter_mut().zip(heard).for_each(|(sum, heard)| *sum += share * heard);
            }
        }
        let to_speakers = gain * (1.0 - in_field) * self.decoder.scales[order];
        let to_head = gain * in_field / POWER_BY_ORDER[..=order].iter().sum::<f32>().sqrt();
        out.clear();
        for (row, field) in turned.iter().enumerate().take(channels.len()) {
            for to in 0..MAX_CHANNELS {
                let parts = (0..HARMONICS)
                    .map(|it| field[it] * TAPERS[order][ORDERS[it]] * self.decoder.gains[it][to]);
                out.set(row, to, to_speakers * parts.sum::<f32>());
            }
            if in_field > 0.0 {
                // What is only rounding would cost as much as the rest.
                out.set_field(row, field.map(|it| if it.abs() < 1e-6 { 0.0 } else { it * to_head }));
            }
        }
    }
}
