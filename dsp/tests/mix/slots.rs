use std::sync::Arc;

use cuewire_dsp::mix::{Ramp, Simd, VoiceStart};
use cuewire_dsp::playhead::step_of;

use crate::rig::{Rig, endless, mono, plain};

#[test]
fn a_full_mixer_drops_its_quietest_released_voice_and_never_a_playing_one() {
    let clip = mono(&[1.0]);
    let at_level = |level| VoiceStart { level: Ramp::level(level), ..endless(&clip) };
    let mut rig = Rig::mono();
    let slots = [1.0, 8.0, 2.0, 4.0].map(|level| rig.start(at_level(level)));
    assert_eq!(rig.mixer.start(at_level(16.0)), None);
    slots[1..].iter().for_each(|&slot| rig.mixer.release(slot, 0, 1000));
    rig.start(at_level(16.0));
    rig.start(at_level(32.0));
    assert_eq!(rig.run(1)[0], 1.0 + 8.0 + 16.0 + 32.0);
}

#[test]
fn a_finished_voice_rings_out_and_then_lets_go_of_its_clip() {
    let clip = mono(&[1.0; 500]);
    for speed in [0.3, 1.0, 3.9] {
        let start = VoiceStart { step: step_of(speed), ..plain(&clip) };
        let mut rig = Rig::mono();
        let kept = rig.solo(start, 20);
        let slot = rig.start(start);
        rig.run((500.0 / speed) as usize / 128);
        rig.mixer.finish(slot);
        assert!(rig.run(20)[..kept.len()] == kept);
        assert_eq!((rig.mixer.active(), Arc::strong_count(&clip)), (0, 1));
    }
}

#[test]
fn a_path_is_chosen_by_name() {
    assert!(Simd::available().all(|simd| simd.to_string().to_uppercase().parse() == Ok(simd)));
    let error = "mmx".parse::<Simd>().unwrap_err().to_string();
    assert!(error.contains("`mmx`") && error.contains("scalar, portable"), "{error}");
}
