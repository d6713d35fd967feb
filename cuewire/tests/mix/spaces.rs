//! Convolution, and the reverb's early reflections.

use cuewire::Engine;

use crate::rig::{RATE, Rig};
use crate::support::{assert_close, bank_builder, rms, sounding};

fn noise(samples: usize, seed: u32) -> Vec<f32> {
    let states = std::iter::successors(Some(seed), |state| {
        Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223))
    });
    states.skip(1).take(samples).map(|state| state as i32 as f32 / 2_f32.powi(35)).collect()
}

#[test]
fn convolution_is_the_sum_that_defines_it_with_no_delay() {
    let (length, played) = (9000, 700);
    // For each output channel: which input goes through which channel of the impulse.
    let ways: [(usize, [&[_]; 2]); 3] = [
        (1, [&[(0, 0)], &[(1, 0)]]),
        (2, [&[(0, 0)], &[(1, 1)]]),
        (4, [&[(0, 0), (1, 2)], &[(0, 1), (1, 3)]]),
    ];
    for (channels, ways) in ways {
        let (impulse, input) = (noise(length * channels, 1), noise(2 * played, 2));
        let text =
            "buses.master.effects = [{ type = 'convolution', impulse = 'hall' }]\nevents.e.play = 'dry'";
        let bank = bank_builder(text).clip("hall", 48_000, channels, &impulse).clip("dry", 48_000, 2, &input);
        let mut rig = Rig::new(Engine::builder(bank.build().unwrap()));
        let mut expected = vec![0.0; 2 * 12_000];
        for (output, &(from, through)) in
            ways.iter().enumerate().flat_map(|(output, ways)| ways.iter().map(move |way| (output, way)))
        {
            for (frame, tap) in (0..played).flat_map(|frame| (0..length).map(move |tap| (frame, tap))) {
                expected[2 * (777 + frame + tap) + output] +=
                    input[2 * frame + from] * impulse[channels * tap + through];
            }
        }
        rig.at(777).post("e").unwrap();
        assert_close(&rig.render(12_000), &expected, 2e-6);
    }
}

#[test]
fn a_bad_impulse_is_an_error_that_names_it() {
    let text = "buses.master.effects = [{ type = 'convolution', impulse = 'hall' }]";
    for (channels, frames, words) in [(6, 100, "channels"), (1, 31 * RATE, "30 s")] {
        let built = bank_builder(text).clip("hall", 48_000, channels, &vec![0.1; channels * frames]).build();
        let error = built.unwrap_err().to_string();
        assert!(error.contains("`hall`") && error.contains(words), "{error}");
    }
}

#[test]
fn early_reflections_fill_the_gap_before_the_reverb() {
    let [plain, early] = ["", "early_reflections_db = 0"].map(|keys| {
        let text = format!(
            "buses.master.effects = [{{ type = 'reverb', size = 1, {keys} }}]\nevents.e.play = 'click'"
        );
        Rig::playing(&text, &["e"]).render(RATE)
    });
    let gap = sounding(&plain)[0];
    assert!(gap > 960 && sounding(&early)[0] < gap / 3 && sounding(&early[..gap]).len() >= 4, "{gap}");
    assert!((rms(&early[RATE / 2..]) / rms(&plain[RATE / 2..]) - 1.0).abs() < 0.01, "the tail is as it was");
}

#[test]
fn an_impulse_at_another_rate_keeps_the_level_of_its_first_sample() {
    for rate in [22_050, 44_100, 96_000] {
        let text =
            "buses.master.effects = [{ type = 'convolution', impulse = 'unit' }]\nevents.e.play = 'sine'";
        let bank = bank_builder(text).clip("unit", rate, 1, &[1.0, 0.0]).build().unwrap();
        let samples = Rig::of(Engine::builder(bank).layout(cuewire::Layout::Mono), &["e"]).render(9600);
        crate::rig::assert_near(rms(&samples[4800..]), 0.5 * std::f32::consts::FRAC_1_SQRT_2, 0.002);
    }
}
