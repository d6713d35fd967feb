//! Ambisonic clips.

use cuewire::{Bank, Engine, Layout, MemoryFiles, Pose};

use crate::rig::*;

/// What AmbiX has in each channel for a sound on the left, and what Furse and Malham have.
const AMBIX: [f32; 16] =
    [1.0, 1.0, 0.0, 0.0, 0.0, 0.0, -0.5, 0.0, -0.866_025, -0.790_569, 0.0, -0.612_372, 0.0, 0.0, 0.0, 0.0];
const FUMA: [f32; 16] = [
    std::f32::consts::FRAC_1_SQRT_2,
    0.0,
    1.0,
    0.0,
    -0.5,
    0.0,
    0.0,
    -1.0,
    0.0,
    0.0,
    0.0,
    -0.726_184,
    0.0,
    0.0,
    0.0,
    -1.0,
];

fn field(gains: &[f32]) -> Vec<f32> {
    let tone = (0..4800).map(|n| LEVEL * (std::f32::consts::TAU * (n % 48) as f32 / 48.0).sin());
    tone.flat_map(|sample| gains.iter().map(move |gain| gain * sample)).collect()
}

fn amb(gains: &[f32]) -> Vec<u8> {
    let (samples, channels, tag) =
        (field(gains), gains.len() as u32, |name: &[u8; 4]| u32::from_le_bytes(*name));
    let bytes = 4 * samples.len() as u32;
    let format = [
        tag(b"fmt "),
        40,
        channels << 16 | 0xfffe,
        48_000,
        192_000 * channels,
        32 << 16 | (4 * channels),
        32 << 16 | 22,
        0,
    ];
    let words = [tag(b"RIFF"), 60 + bytes, tag(b"WAVE")].into_iter().chain(format).chain([
        3,
        0x11d3_0721,
        0xc1c8_4486,
        0xca,
    ]);
    words
        .chain([tag(b"data"), bytes])
        .chain(samples.iter().map(|it| it.to_bits()))
        .flat_map(u32::to_le_bytes)
        .collect()
}

fn rig(layout: Layout, event: &str) -> Rig {
    let text = "clips.first = { ambisonic = true, from_game = true }
        events.first = { play = 'first', loop = true }
        events.third = { play = 'third', loop = true }
        events.first_amb = { play = 'first.amb', loop = true }
        events.third_amb = { play = 'third.amb', loop = true, stream = true }
        events.point = { play = 'point', loop = true, range = [1, 9] }";
    let files = MemoryFiles::new().with("first.amb", amb(&FUMA[..4])).with("third.amb", amb(&FUMA));
    let mut bank = Bank::builder().source(files).text("bank.toml", text);
    for (name, channels) in [("point", 1), ("first", 4), ("third", 16)] {
        bank = bank.clip(name, 48_000, channels, &field(&AMBIX[..channels]));
    }
    let rig = Rig::from(Engine::builder(bank.build().unwrap()).layout(layout));
    rig.play(event, [-1.0, 0.0, 0.0]);
    rig
}

fn assert_same(rigs: &mut [Rig; 2]) {
    let [a, b] = rigs.each_mut().map(|rig| rig.render(0.5).between(0.4, 0.5));
    assert!(a.peak() > 0.1 && a.samples.iter().zip(&b.samples).all(|(a, b)| (a - b).abs() < 1e-4));
}

#[test]
fn on_headphones_a_third_order_bed_is_the_sound_that_it_holds_however_the_head_turns() {
    let mut rigs = ["third", "point"].map(|event| rig(Layout::Binaural, event));
    assert_same(&mut rigs);
    rigs.iter().for_each(|rig| {
        rig.engine.set_listener(Pose::at([0.0; 3]).facing([0.3, 0.5, 1.0], [1.0, 1.0, 0.0])).unwrap()
    });
    assert_same(&mut rigs);
}

#[test]
fn an_amb_file_is_the_same_field() {
    for (layout, events) in
        [(Layout::Binaural, ["third", "third_amb"]), (Layout::Surround71, ["first", "first_amb"])]
    {
        assert_same(&mut events.map(|event| rig(layout, event)));
    }
}

#[test]
fn on_speakers_a_bed_turns_with_the_listener() {
    assert_near(rig(Layout::Mono, "first").render(0.1).tone_gain(), 1.0, 1e-3);
    for layout in [Layout::Stereo, Layout::Quad, Layout::Surround51, Layout::Surround71] {
        for event in ["first", "third"] {
            let mut rig = rig(layout, event);
            let lean = |audio: Audio| {
                assert_near(decibels(audio.tone_gain()), -1.0, 2.5);
                let side = |channels: [usize; 3]| {
                    total(&channels.map(|it| if it < audio.channels { audio.channel(it).rms() } else { 0.0 }))
                };
                decibels(
                    side([0, if layout == Layout::Quad { 2 } else { 4 }, 6])
                        / side([1, if layout == Layout::Quad { 3 } else { 5 }, 7]),
                )
            };
            assert!(lean(rig.render(0.1)) > 6.0, "{layout:?} {event}");
            rig.engine.set_listener(Pose::at([0.0; 3]).forward([0.0, 0.0, 1.0])).unwrap();
            assert!(lean(rig.render(0.5).between(0.4, 0.5)) < -6.0, "{layout:?} {event}");
        }
    }
}

#[test]
fn on_speakers_a_nod_about_a_beds_sound_changes_nothing() {
    let mut rigs = [(); 2].map(|()| rig(Layout::Surround71, "third"));
    rigs[1].engine.set_listener(Pose::at([0.0; 3]).facing([0.0, 0.5, -1.0], [0.0, 1.0, 0.5])).unwrap();
    assert_same(&mut rigs);
}
