//! Layouts, and clips with several channels.

use std::f32::consts::FRAC_1_SQRT_2 as H;

use cuewire::{Engine, Layout};

use crate::rig::*;

fn rig(channels: usize, more: &str) -> Rig {
    Rig::from(Engine::builder(bank(more)).layout(Layout::from_channels(channels).unwrap()))
}

fn towards(degrees: f32, height: f32) -> [f32; 3] {
    let (right, ahead) = degrees.to_radians().sin_cos();
    let across = (1.0 - height * height).sqrt();
    [right * across, height, -ahead * across]
}

#[test]
fn power_is_the_same_in_every_layout_and_direction_and_spares_the_lfe() {
    for channels in [1, 2, 4, 6, 8] {
        let mut rig = rig(channels, "");
        let emitter = rig.play("steady", [0.0; 3]);
        for step in 0..33 {
            let gains = rig.gains_from(emitter, towards(step as f32 * 11.0, [0.0, 0.6, -1.0][step % 3]));
            assert_near(total(&gains), 1.0, 1e-4);
            assert!(channels < 6 || gains[3] == 0.0);
        }
    }
}

#[test]
fn a_sound_in_line_with_a_speaker_comes_from_it_alone() {
    let lfe = f32::NAN;
    let layouts: [&[f32]; 3] = [
        &[-45.0, 45.0, -135.0, 135.0],
        &[-30.0, 30.0, 0.0, lfe, -110.0, 110.0],
        &[-30.0, 30.0, 0.0, lfe, -150.0, 150.0, -90.0, 90.0],
    ];
    for angles in layouts {
        let mut rig = rig(angles.len(), "");
        let emitter = rig.play("steady", [0.0; 3]);
        for (channel, &degrees) in angles.iter().enumerate().filter(|(_, degrees)| degrees.is_finite()) {
            let alone: Vec<_> = (0..angles.len()).map(|other| f32::from(other == channel)).collect();
            assert_gains(&rig.gains_from(emitter, towards(degrees, 0.0)), &alone);
        }
    }
}

#[test]
fn clips_fold_by_label() {
    let cases: [(&str, &[f32]); 14] = [
        ("steady", &[H, H]),
        ("steady", &[H, H, 0.0, 0.0]),
        ("steady", &[0.0, 0.0, 1.0, 0.0, 0.0, 0.0]),
        ("only_1_of_2", &[H]),
        ("only_1_of_2", &[0.0, 1.0, 0.0, 0.0, 0.0, 0.0]),
        ("only_0_of_6", &[1.0, 0.0]),
        ("only_2_of_6", &[H, H]),
        ("only_3_of_6", &[0.0, 0.0]),
        ("only_3_of_6", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]),
        ("only_5_of_6", &[0.0, H]),
        ("only_5_of_6", &[0.5]),
        ("only_4_of_6", &[0.0, 0.0, 1.0, 0.0]),
        ("only_6_of_8", &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0]),
        ("only_7_of_8", &[0.0, H]),
    ];
    for (clip, expected) in cases {
        let mut rig = rig(expected.len(), &format!("events.e = {{ play = '{clip}' }}"));
        rig.engine.post("e").unwrap();
        assert_gains(&rig.render(0.001).gains_at(0), expected);
    }
}

#[test]
fn a_stereo_clip_is_a_point_far_off_and_opens_out_nearby() {
    for (clip, open) in [("only_0_of_2", [H, 0.0]), ("only_1_of_2", [0.0, H])] {
        let keys = "loop = true, range = [20, 40], spread = [[2, 1], [10, 0]]";
        let mut rig = rig(2, &format!("events.e = {{ play = '{clip}', {keys} }}"));
        let emitter = rig.play("e", [0.0; 3]);
        assert_gains(&rig.gains_from(emitter, [-12.0, 0.0, 0.0]), &[H, 0.0]);
        assert_gains(&rig.gains_from(emitter, [-1.0, 0.0, 0.0]), &open);
    }
}
