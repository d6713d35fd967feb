use std::sync::Arc;

use cuewire_dsp::mix::{Simd, VoiceStart};
use cuewire_dsp::playhead::{ONE, step_of};
use cuewire_dsp::{CELL, LoopRegion, Quality, Samples};

use crate::rig::{Random, Rig, assert_follows, endless, mono, pcm, plain};

#[test]
fn a_thousand_passes_equal_the_clip_joined_a_thousand_times() {
    let mut rig = Rig::mono();
    for (intro, length) in [(0, 1), (5, 2), (40, 3), (0, 17), (300, 127), (9, 301)] {
        let samples = Random(length as u64).noise(intro + length + 20);
        let joined = mono(&[&samples[..intro], &samples[intro..intro + length].repeat(1300)].concat());
        let (clip, looping) =
            (mono(&samples), Some(LoopRegion { start: intro as u64, end: (intro + length) as u64 }));
        for quality in [Quality::Fast, Quality::High] {
            for speed in [1.0, 0.91, 1.37, 7.3] {
                let (step, cells) = (step_of(speed), (length as f64 * 1000.0 / speed) as usize / CELL);
                let expected = rig.solo(VoiceStart { step, quality, ..plain(&joined) }, cells);
                let looped = rig.solo(VoiceStart { step, quality, looping, ..plain(&clip) }, cells);
                assert!(looped == expected, "a loop of {length} at {speed}, {quality:?}");
            }
        }
    }
}

#[test]
fn a_start_at_any_age_and_frame_gives_the_same_samples() {
    let mut rig = Rig::mono();
    let clip = mono(&Random(1).noise(500));
    let looping = Some(LoopRegion { start: 100, end: 400 });
    for step in [ONE, step_of(0.8), step_of(3.1)] {
        let whole = rig.solo(VoiceStart { step, looping, ..plain(&clip) }, 12);
        for age in (0..1000).step_by(29) {
            let (travelled, at) = ((step * age as u64) as i64, age % CELL);
            let wrapped = travelled >= 400 << 32;
            let position =
                if wrapped { (100 << 32) + (travelled - (100 << 32)) % (300 << 32) } else { travelled };
            let late = rig.solo(VoiceStart { step, looping, position, wrapped, at, ..plain(&clip) }, 3);
            assert!(late[..at].iter().all(|&sample| sample == 0.0));
            assert!(late[at..] == whole[age..][..3 * CELL - at], "age {age} at step {step}");
        }
    }
}

#[test]
fn loaded_and_streamed_clips_of_either_depth_give_the_same_bytes() {
    let mut dice = Random(2);
    let whole: Vec<i16> = (0..2 * 900).map(|_| (dice.signed() * 32_768.0) as i16).collect();
    let float: Vec<f32> = whole.iter().map(|&sample| f32::from(sample) / 32_768.0).collect();
    let external = || Samples::External(Arc::new(float.clone()));
    let clips = [Samples::I16(whole.into()), external(), Samples::F32(float.clone().into()), external()];
    let clips = clips.map(|samples| pcm(2, 900, samples));
    let mut rigs = [(); 4].map(|()| Rig::new(8, 2, Simd::best()));
    rigs[1].feed.is_16_bit = true;
    for looping in [None, Some(LoopRegion { start: 200, end: 900 }), Some(LoopRegion { start: 7, end: 10 })] {
        for (rig, clip) in rigs.iter_mut().zip(&clips) {
            let slot = rig.start(VoiceStart { looping, position: -150 << 32, at: 9, ..plain(clip) });
            for speed in [1.0, 1.0, 0.7, 0.7, 1.5, 1.5, 15.0, 15.0, 1.1] {
                rig.mixer.set_step(slot, step_of(speed));
                rig.run(1);
            }
            rig.mixer.release(slot, 0, 0);
        }
    }
    assert!(rigs[0].heard[1].iter().any(|&sample| sample != 0.0));
    assert!(rigs[0].heard == rigs[1].heard && rigs[2].heard == rigs[3].heard);
}

#[test]
fn a_starved_stream_keeps_its_time_and_fades_back_in() {
    let clip =
        pcm(1, 1000, Samples::External(Arc::new((0..1000).map(|frame| frame as f32).collect::<Vec<_>>())));
    let mut rig = Rig::mono();
    rig.start(endless(&clip));
    for starving in [false, true, true, false, false] {
        rig.feed.starving = starving;
        rig.run(1);
    }
    let level =
        |frame: usize| if frame < CELL { 1.0 } else { (frame as f64 / CELL as f64 - 3.0).clamp(0.0, 1.0) };
    assert_follows(rig.run(0), 0.0, |frame| frame as f64 * level(frame));
}
