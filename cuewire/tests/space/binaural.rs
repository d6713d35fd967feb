//! The layout for headphones.

use cuewire::internal::Simd;
use cuewire::{Engine, Layout, Pose, Replay};

use crate::rig::*;

const MORE: &str = "events.flat = { play = 'tone', loop = true }
    buses.hall = {}
    events.sent = { play = 'high', loop = true, range = [1, 40], sends_db.hall = 0 }
    events.wide = { play = 'tone', loop = true, range = [1, 40], spread = 1 }";

fn rig(layout: Layout) -> Rig {
    Rig::from(Engine::builder(bank(MORE)).layout(layout))
}

fn heard(event: &str, position: [f32; 3]) -> Audio {
    let mut rig = rig(Layout::Binaural);
    rig.play(event, position);
    rig.render(0.2).between(0.1, 0.2)
}

#[test]
fn a_2d_sound_passes_unchanged_and_so_does_all_when_it_is_off() {
    let [mut stereo, mut binaural] = [Layout::Stereo, Layout::Binaural].map(rig);
    [&stereo, &binaural].iter().for_each(|rig| _ = rig.engine.post("flat").unwrap());
    assert_eq!(stereo.render(0.1).samples, binaural.render(0.1).samples);
    [&stereo, &binaural].iter().for_each(|rig| _ = rig.play("sent", [2.0, 1.0, -1.0]));
    assert_ne!(stereo.render(0.1).samples, binaural.render(0.1).samples);
    binaural.engine.set_binaural(false).unwrap();
    let [stereo_later, later] = [&mut stereo, &mut binaural].map(|rig| rig.render(0.2).between(0.1, 0.2));
    assert!(stereo_later.samples.iter().zip(&later.samples).all(|(a, b)| (a - b).abs() < 1e-6));
    let [mut stereo, mut binaural] = [Layout::Stereo, Layout::Binaural].map(rig);
    binaural.engine.set_binaural(false).unwrap();
    [&stereo, &binaural].iter().for_each(|rig| _ = rig.play("sent", [2.0, 1.0, -1.0]));
    assert_eq!(stereo.render(0.1).samples, binaural.render(0.1).samples);
    assert!(stereo.engine.set_binaural(true).unwrap_err().to_string().contains("layout"));
}

#[test]
fn ahead_behind_and_above_differ_and_a_send_is_heard_from_the_same_place() {
    let [ahead, behind, above] =
        [[0.0, 0.0, -1.0], [0.0, 0.0, 1.0], [0.0, 1.0, 0.0]].map(|at| decibels(heard("high", at).rms()));
    assert!((ahead - above).abs() > 2.0 && (behind - above).abs() > 2.0, "{ahead} {behind} {above}");
    let (dry, sent) = (heard("high", [1.0, 0.0, 0.0]), heard("sent", [1.0, 0.0, 0.0]));
    assert!(decibels(dry.channel(1).rms() / dry.channel(0).rms()) > 10.0);
    (0..2).for_each(|ear| assert_near(sent.channel(ear).rms() / dry.channel(ear).rms(), 2.0, 1e-3));
    let wide = heard("wide", [1.0, 0.0, 0.0]);
    assert_near(decibels(wide.channel(1).rms() / wide.channel(0).rms()), 0.0, 0.5);
    assert_near(decibels(wide.tone_gain()), 0.0, 3.0);
}

#[test]
fn circling_turning_and_switching_do_not_click() {
    let mut rig = rig(Layout::Binaural);
    let emitter = rig.play("tone", [0.0, 0.0, -1.0]);
    let audio = rig.game(2.0, 60, |engine, time| {
        let (sine, cosine) = (6.0 * time).sin_cos();
        engine.set_emitter(emitter, [sine, 0.3 * cosine, -cosine]).unwrap();
        engine.set_listener(Pose::at([0.0; 3]).forward([-time.sin(), 0.0, -time.cos()])).unwrap();
        engine.set_binaural(!(0.8..1.2).contains(&time)).unwrap();
    });
    // Each difference leaves 2 sin(π / 48) of a 1 kHz tone, and doubles a click.
    let rest = audio.between(0.1, 2.0).steps().steps().peak();
    assert!(rest < 1.1 * 0.1308_f32.powi(2) * audio.peak(), "{rest}");
}

#[test]
fn every_path_gives_the_same_bits_and_a_recording_gives_them_again() {
    let folder = tempfile::tempdir().unwrap();
    let (path, bank) = (folder.path().join("take.cwr"), bank(MORE));
    let renders = [Simd::Scalar, Simd::Portable, Simd::Avx2, Simd::Avx512]
        .into_iter()
        .filter(|simd| simd.is_available())
        .map(|simd| {
            let mut rig = Rig::from(
                Engine::builder(bank.clone()).layout(Layout::Binaural).simd(simd.name()).record(&path),
            );
            let emitter = rig.play("sent", [1.0, 0.0, 0.0]);
            rig.game(0.2, 50, |engine, time| engine.set_emitter(emitter, [1.0, time, -time]).unwrap()).samples
        });
    let renders = Vec::from_iter(renders);
    assert!(renders.len() > 1 && renders.iter().all(|render| *render == renders[0]));
    let (mut replay, mut again): (Replay, _) =
        (Engine::builder(bank).replay(&path).unwrap(), vec![0.0; renders[0].len()]);
    replay.render(&mut again).unwrap();
    assert_eq!((replay.layout(), again == renders[0]), (Layout::Binaural, true));
}
