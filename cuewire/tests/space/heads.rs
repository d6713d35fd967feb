//! Heads, against the measurements that they come from.

use std::f32::consts::TAU;

use cuewire::{Bank, Engine, EngineBuilder, Layout, MemoryFiles};

use crate::rig::*;

/// Its left ear hears 1 + y / 2 and its right 1 − y / 2 of a sound from (x, y, z), at 32 kHz. netCDF4 wrote it.
const SIMPLE: &[u8] = include_bytes!("../engine/version_1/head.sofa");

fn builder(sofa: &[u8]) -> EngineBuilder {
    let text = "events.click = { play = 'click', range = [2, 9] }";
    let bank =
        Bank::builder().source(MemoryFiles::new().with("head.sofa", sofa.to_vec())).text("bank.toml", text);
    Engine::builder(bank.clip("click", 48_000, 1, &[1.0]).build().unwrap()).layout(Layout::Binaural)
}

/// What each ear gets of a click from an azimuth and an elevation, in degrees.
fn response(rig: &mut Rig, [azimuth, elevation]: [f32; 2]) -> [Vec<f32>; 2] {
    let [(left, ahead), (up, level)] = [azimuth, elevation].map(|degrees| degrees.to_radians().sin_cos());
    rig.engine.event("click").position([-left * level, up, -ahead * level]).post().unwrap();
    let audio = rig.render(384.0 / RATE as f64);
    [0, 1].map(|ear| audio.channel(ear).samples)
}

/// The gain and the phase.
fn at(samples: &[f32], cycles: f32) -> (f32, f32) {
    let (step, mut sum) = ((TAU * cycles).sin_cos(), (0.0_f32, 0.0_f32));
    for sample in samples.iter().rev() {
        sum = (sum.0 * step.1 + sum.1 * step.0 + sample, sum.1 * step.1 - sum.0 * step.0);
    }
    (sum.0.hypot(sum.1), sum.1.atan2(sum.0))
}

#[test]
fn a_sofa_file_takes_the_built_in_heads_place_also_in_a_replay() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("take.cwr");
    let mut rig = Rig::from(builder(SIMPLE).head("head.sofa").record(&path));
    let ears = response(&mut rig, [90.0, 0.0]);
    for hz in [300.0, 3000.0, 12_000.0] {
        let [left, right] = ears.each_ref().map(|ear| at(ear, hz / 48e3).0);
        assert_near(decibels(left / right), decibels(3.0), 0.5);
    }
    drop(rig);
    let mut again = [0.0; 2 * 384];
    builder(&[]).replay(&path).unwrap().render(&mut again).unwrap();
    assert!(again.iter().step_by(2).eq(&ears[0]));
}

#[test]
fn a_head_has_its_level_at_any_rate() {
    let level = |rate_hz: u32| {
        let (engine, mut renderer) =
            Engine::builder(bank("")).layout(Layout::Binaural).rate_hz(rate_hz).offline().unwrap();
        engine.event("tone").position([1.0, 0.0, 0.0]).post().unwrap();
        let mut samples = vec![0.0; rate_hz as usize / 5 * 2];
        renderer.render(&mut samples);
        decibels(Audio { samples: samples.split_off(samples.len() / 2), channels: 2 }.rms())
    };
    [8000, 44_100, 96_000].into_iter().for_each(|rate| assert_near(level(rate), level(48_000), 0.3));
}

#[test]
fn a_bad_file_is_an_error_that_names_the_cause() {
    let error = |sofa: &[u8], name| builder(sofa).head(name).offline().unwrap_err().to_string();
    assert!(error(SIMPLE, "other.sofa").starts_with("other.sofa: it cannot be read"));
    assert!(error(b"RIFF", "head.sofa").starts_with("head.sofa: it is not a SOFA file"));
    assert!(error(&SIMPLE[..SIMPLE.len() / 2], "head.sofa").starts_with("head.sofa: "));
    let with = |shape: &[u64], sample: f64, rate: f64| {
        let mut file = hdf5_pure::FileBuilder::new();
        file.create_dataset("Data.IR").with_f64_data(&[sample; 32]).with_shape(shape);
        file.create_dataset("Data.SamplingRate").with_f64_data(&[rate]);
        file.create_dataset("SourcePosition").with_f64_data(&[1.0; 12]).with_shape(&[4, 3]);
        error(&file.finish().unwrap(), "head.sofa")
    };
    assert!(with(&[4, 1, 8], 1.0, 48e3).contains("2 ears"));
    assert!(with(&[8, 2, 2], 1.0, 48e3).contains("`SourcePosition`"));
    assert!(with(&[4, 2, 4], f64::NAN, 48e3).contains("not finite"));
    assert!(with(&[4, 2, 4], 1.0, 0.0).contains("its rate is 0 Hz"));
    assert!(with(&[4, 2, 4], 0.0, 48e3).contains("silent"));
    assert!(with(&[4, 2, 4], 1.0, 48e3).contains("4 different directions, and it has 1"));
}

#[test]
fn measurements_that_no_head_gives_are_refused() {
    let error = |gains: [f64; 8], step: f64, (name, values): (&str, &[f64])| {
        let mut file = hdf5_pure::FileBuilder::new();
        let places = [0.0, 1.0, 2.0, 3.0].map(|n| [n * step, 0.0, 1.0]);
        file.create_dataset("Data.IR").with_f64_data(&gains).with_shape(&[4, 2, 1]);
        file.create_dataset("Data.SamplingRate").with_f64_data(&[48e3]);
        file.create_dataset("SourcePosition").with_f64_data(places.as_flattened()).with_shape(&[4, 3]);
        file.create_dataset(name).with_f64_data(values);
        let built = builder(&file.finish().unwrap()).head("head.sofa").offline();
        built.err().map(|error| error.to_string()).unwrap_or_default()
    };
    let (good, prompt) = ([1.0, 1.0, 1.5, 0.5, 1.0, 1.0, 0.5, 1.5], ("Data.Delay", &[0.0, 0.0][..]));
    assert_eq!(error(good, 90.0, prompt), "");
    assert!(error(good, -90.0, prompt).contains("must be the left ear"));
    assert!(error(good, 1.57, prompt).contains("degrees"));
    assert!(error([1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0], 90.0, prompt).contains("one of its ears"));
    assert!(error(good, 90.0, ("Data.Delay", &[0.0, 1e6])).contains("`Data.Delay`"));
    assert!(error(good, 90.0, ("ListenerView", &[90.0, 0.0, 1.0])).contains("`ListenerView`"));
}

/// The level in each third of an octave from 250 Hz to 12.7 kHz.
fn bands(samples: &[f32], rate: f32) -> [f32; 18] {
    let power = |band: usize, step: usize| {
        at(samples, 250.0 * ((band as f32 - 0.4 + 0.2 * step as f32) / 3.0).exp2() / rate).0.powi(2)
    };
    std::array::from_fn(|band| 10.0 * ((0..5).map(|step| power(band, step)).sum::<f32>() / 5.0).log10())
}

/// The seconds by which the left ear leads, where the two agree best from 200 Hz to 1.5 kHz.
fn lead([left, right]: [&[f32]; 2], rate: f32) -> f32 {
    let phases = Vec::from_iter(
        (2..=15).map(|n| 100.0 * n as f32).map(|hz| (hz, at(left, hz / rate).1 - at(right, hz / rate).1)),
    );
    let agreement =
        |seconds: &f32| phases.iter().map(|(hz, phase)| (phase - TAU * hz * seconds).cos()).sum::<f32>();
    (-250..250)
        .map(|step| step as f32 * 4e-6)
        .map(|it| (it, agreement(&it)))
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .unwrap()
        .0
}

#[test]
#[cfg_attr(
    not(all(target_os = "linux", target_arch = "x86_64")),
    ignore = "it reads a Debian package's file"
)]
fn the_built_in_head_is_near_the_kemar_measurements() {
    let file = hdf5_pure::File::open("/usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa").unwrap();
    let [responses, places] =
        ["Data.IR", "SourcePosition"].map(|name| file.dataset(name).unwrap().read_f32().unwrap());
    let (mut rig, mut levels, mut leads, mut powers) =
        (Rig::from(builder(&[])), Vec::new(), Vec::new(), Vec::new());
    for (place, both) in places.chunks(3).zip(responses.chunks(1024)) {
        let (measured, ours): ([_; 2], _) =
            (both.split_at(512).into(), response(&mut rig, [place[0], place[1]]));
        let (theirs, own) =
            (measured.map(|ear| bands(ear, 44_100.0)), ours.each_ref().map(|ear| bands(ear, 48e3)));
        levels.push(
            [0, 1].map(|ear| std::array::from_fn::<_, 18, _>(|band| own[ear][band] - theirs[ear][band])),
        );
        leads.push(lead([&ours[0], &ours[1]], 48e3) - lead(measured, 44_100.0));
        powers.push(
            (own.as_flattened().iter().map(|level| 10_f32.powf(level / 10.0)).sum::<f32>() / 18.0).sqrt(),
        );
    }
    let rms = |values: Vec<f32>| total(&values) / (values.len() as f32).sqrt();
    let ears = levels.as_flattened();
    let equaliser: [f32; 18] =
        std::array::from_fn(|band| ears.iter().map(|ear| ear[band]).sum::<f32>() / ears.len() as f32);
    let level = rms(ears.iter().flat_map(|ear| (0..18).map(|band| ear[band] - equaliser[band])).collect());
    let difference =
        rms(levels.iter().flat_map(|[left, right]| (0..18).map(|band| left[band] - right[band])).collect());
    let (time, loudness) = (1e6 * rms(leads), decibels(rms(powers)));
    println!(
        "level {level:.2} dB, between the ears {difference:.2} dB and {time:.0} µs, against stereo {loudness:+.2} dB"
    );
    assert!(level < 2.0 && difference < 2.5 && time < 40.0 && loudness.abs() < 1.5);
}
