//! Footsteps, a door, an engine and the air of two places.

use std::f32::consts::TAU;

use super::synth::{Filter, Noise, add, ease, looped_noise, signal, strike, wrapped};

/// A heel and then a toe on hollow boards.
pub fn step_on_wood(take: u64) -> Vec<f32> {
    let (mut noise, mut track) = (Noise::new(take), Vec::new());
    let toe = noise.between(0.07, 0.1);
    for (at, size, force) in [(0.0, 1.0, 1.0), (toe, 1.25, 0.4)] {
        let modes = [
            (105.0, 1.0, 0.03),
            (190.0, 0.8, 0.025),
            (340.0, 0.6, 0.02),
            (610.0, 0.4, 0.012),
            (1150.0, 0.2, 0.008),
        ];
        let board =
            strike(&modes.map(|(hz, level, decay)| (hz * size * noise.between(0.9, 1.1), level, decay)));
        add(&mut track, at, &board, force);
        add(&mut track, at, &noise.burst(1900.0, 0.8, 0.001, 0.007), force * 1.2);
    }
    add(&mut track, 0.03, &noise.burst(3200.0, 0.7, 0.03, 0.025), 0.08);
    track
}

/// A soft thud under two showers of small stones.
pub fn step_on_gravel(take: u64) -> Vec<f32> {
    let (mut noise, mut track) = (Noise::new(100 + take), Vec::new());
    add(&mut track, 0.0, &noise.burst(140.0, 0.9, 0.006, 0.03), 4.0);
    for (at, stones, force) in [(0.0, 130, 1.0), (noise.between(0.09, 0.12), 110, 0.7)] {
        for _ in 0..stones {
            let delay = noise.between(0.0, 0.4) * noise.between(0.03, 0.45);
            let (hz, size) = (noise.between(9.6, 12.4).exp2(), noise.between(0.2, 1.0));
            add(
                &mut track,
                at + delay,
                &noise.burst(hz, 3.0, 0.0003, 0.002),
                force * size * size * (1.0 - 4.0 * delay),
            );
        }
    }
    track
}

fn latch(track: &mut Vec<f32>, at: f32, gain: f32, noise: &mut Noise) {
    for (delay, size) in [(0.0, 1.0), (0.055, 0.8)] {
        let modes = [(1450.0 * size, 1.0, 0.012), (2380.0 * size, 0.7, 0.009), (3900.0 * size, 0.4, 0.006)];
        add(track, at + delay, &strike(&modes), gain);
        add(track, at + delay, &noise.burst(3000.0, 1.0, 0.0005, 0.004), gain * 2.0);
    }
}

/// A latch, and a hinge that sticks and slips.
pub fn door_opening() -> Vec<f32> {
    let (mut noise, mut track) = (Noise::new(200), Vec::new());
    latch(&mut track, 0.0, 0.5, &mut noise);
    let slip = strike(&[(410.0, 1.0, 0.006), (760.0, 0.7, 0.005), (1280.0, 0.3, 0.003)]);
    let mut time = 0.0;
    while time < 0.6 {
        add(&mut track, 0.15 + time, &slip, 0.2 * ease(time / 0.15) * ease((0.6 - time) / 0.3));
        time += noise.between(0.95, 1.05) / (45.0 + 130.0 * time);
    }
    track
}

/// A rush of air, the leaf against its frame 0.4 s in, and the latch.
pub fn door_closing() -> Vec<f32> {
    let (mut noise, mut track) = (Noise::new(201), Vec::new());
    add(&mut track, 0.0, &noise.burst(380.0, 0.8, 0.4, 0.02), 0.8);
    let leaf =
        [(68.0, 1.0, 0.08), (117.0, 0.9, 0.07), (196.0, 0.7, 0.05), (318.0, 0.5, 0.035), (545.0, 0.3, 0.02)];
    add(&mut track, 0.4, &strike(&leaf), 1.0);
    add(&mut track, 0.4, &noise.burst(900.0, 0.6, 0.001, 0.015), 2.0);
    latch(&mut track, 0.42, 0.35, &mut noise);
    track
}

/// Two seconds of a four-cylinder engine, whose uneven cylinders give it a beat under the firing rate.
pub fn engine(rpm: u16) -> Vec<f32> {
    let (mut noise, mut track) = (Noise::new(rpm.into()), Vec::new());
    let (firings_hz, effort) = (f32::from(rpm) / 30.0, f32::from(rpm) / 3600.0);
    let exhaust = strike(&[
        (88.0, 1.0, 0.014),
        (175.0, 0.7, 0.009),
        (390.0, 0.25 + 0.5 * effort, 0.004),
        (820.0, 0.4 * effort, 0.002),
    ]);
    for firing in 0..usize::from(rpm / 15) {
        let at = (firing as f32 + noise.between(0.0, 0.03)) / firings_hz;
        let force = [1.0, 0.72, 0.9, 0.62][firing % 4] * noise.between(0.92, 1.08);
        add(&mut track, at, &exhaust, force);
        add(&mut track, at, &noise.burst(1300.0 + 900.0 * effort, 0.7, 0.001, 0.003), 0.55 * force);
    }
    // Every firing starts upwards, which leaves an offset.
    let turn = wrapped(&track, 2.0);
    let offset = turn.iter().sum::<f32>() / turn.len() as f32;
    turn.iter().map(|sample| sample - offset).collect()
}

/// Four seconds of a breeze. Each take is one channel.
pub fn wind(take: u64) -> Vec<f32> {
    let (mut noise, mut gust, mut rumble) =
        (Noise::new(300 + take), Filter::default(), Filter::new(900.0, 0.6));
    looped_noise(4.0, |time| {
        let strength = 0.5 + 0.3 * (TAU * time / 4.0 + take as f32).sin() + 0.2 * (TAU * time * 0.75).sin();
        gust.tune(320.0 + 380.0 * strength, 1.6);
        rumble.low(gust.band(noise.sample())) * (0.5 + strength)
    })
}

/// Four seconds of water dripping in a cellar. Each take is one channel.
pub fn drips(take: u64) -> Vec<f32> {
    let (mut noise, mut air) = (Noise::new(400 + take), Filter::new(130.0, 0.8));
    let mut track = looped_noise(4.0, |_| air.low(noise.sample()) * 0.3);
    for drop in 0..3 {
        let hz = noise.between(850.0, 1500.0);
        // A bubble's note rises as it nears the surface.
        let bubble = signal(0.2, |time| {
            (TAU * hz * time * (1.0 + 5.0 * time)).sin() * ease(time / 0.002) * (-time / 0.022).exp()
        });
        add(&mut track, drop as f32 * 1.3 + noise.between(0.0, 1.0), &bubble, noise.between(0.3, 0.8));
    }
    wrapped(&track, 4.0)
}
