//! The scenes under `examples` do what their comments say.

use cuewire::Scene;

use crate::rig::*;

fn render(example: &str) -> Audio {
    let scene =
        Scene::open(format!("{}/../examples/{example}/scene.toml", env!("CARGO_MANIFEST_DIR"))).unwrap();
    assert!(scene.warnings().is_empty() && scene.bank().warnings().is_empty());
    let audio = Audio { samples: scene.render().unwrap(), channels: 2 };
    assert!((0.1..1.0).contains(&audio.peak()), "{example} peaks at {}", audio.peak());
    audio
}

/// Rises with the share of high notes.
fn brightness(audio: &Audio) -> f32 {
    audio.steps().rms() / audio.rms()
}

fn right_over_left_db(audio: &Audio) -> f32 {
    decibels(audio.channel(1).rms() / audio.channel(0).rms())
}

#[test]
fn footsteps_cross_from_gravel_on_the_left_to_wood_on_the_right() {
    let audio = render("footsteps");
    let steps: Vec<_> =
        (1..10).map(|step| audio.between(f64::from(step) / 2.0, f64::from(step) / 2.0 + 0.45)).collect();
    let (gravel, wood) = steps.split_at(4);
    assert!(gravel.iter().all(|gravel| wood.iter().all(|wood| brightness(gravel) > 2.0 * brightness(wood))));
    assert!(steps.windows(2).all(|pair| right_over_left_db(&pair[0]) < right_over_left_db(&pair[1])));
}

#[test]
fn the_engine_follows_its_revs_and_drops_as_it_passes() {
    let audio = render("engine");
    let strongest = |audio: Audio, low: u32, high: u32| {
        let notes = (low..high).map(|hz| (hz as f32, audio.amplitude_at(hz.into())));
        notes.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
    };
    // Four cylinders fire rpm / 30 times a second. At 20 m/s, nearly head on, that shifts by 343 / (343 ∓ 20).
    assert_near(strongest(audio.between(0.5, 2.0), 30, 50), 40.0, 0.5);
    assert_near(strongest(audio.between(4.7, 5.5), 100, 140), 127.3, 1.0);
    assert_near(strongest(audio.between(7.5, 8.5).channel(1), 100, 140), 113.5, 1.0);
    assert!(
        right_over_left_db(&audio.between(5.0, 6.0)) < -10.0
            && right_over_left_db(&audio.between(7.0, 8.0)) > 10.0
    );
}

#[test]
fn dialogue_ducks_the_music_by_12_db() {
    // The speaker is on the left alone, so the right has only music.
    let ducked = render("dialogue").channel(1);
    let bank =
        cuewire::Bank::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/dialogue/bank.toml")).unwrap();
    let mut rig = Rig::from(cuewire::Engine::builder(bank));
    rig.engine.post("theme").unwrap();
    let plain = rig.render(8.0).channel(1);
    for (from, to, level) in [(0.0, 2.0, 0.0), (2.3, 4.5, -12.0), (6.0, 8.0, 0.0)] {
        assert_near(decibels(ducked.between(from, to).rms() / plain.between(from, to).rms()), level, 0.05);
    }
}

#[test]
fn layers_of_music_come_in_on_the_bar() {
    let audio = render("music");
    // The pad has nothing above 1.2 kHz, the tune reaches 7 kHz only faintly, and the shaker lies there.
    let bars: Vec<_> = (0..6).map(|bar| audio.between(f64::from(2 * bar), f64::from(2 * bar + 2))).collect();
    let edge = |bar: &Audio| bar.steps().steps().rms();
    assert!(edge(&bars[2]) > 3.0 * edge(&bars[1]), "the tune waits for the third bar");
    assert!(edge(&bars[4]) > 3.0 * edge(&bars[3]), "the drums wait for the fifth bar");
}

#[test]
fn the_walk_leaves_the_generator_behind_a_door_that_closes() {
    let audio = render("rooms");
    let generator =
        |from, to| decibels(audio.between(from, to).amplitude_at(120.0 * (-500.0_f64 / 1200.0).exp2()));
    assert!(right_over_left_db(&audio.between(0.2, 1.0)) > 6.0);
    assert!(right_over_left_db(&audio.between(6.3, 7.0)).abs() < 2.0, "it comes from the door behind");
    assert!(generator(6.3, 7.0) - generator(8.0, 8.5) > 15.0);
    let cellar = audio.between(12.0, 13.0);
    assert!(cellar.rms() > 0.005, "the cellar has its ambience");
}

#[test]
fn a_faulty_move_is_reported_at_its_line() {
    let scene = |points: &str| {
        let text = format!(
            "bank = 'b'\nseconds = 1e6\n[[moves]]\npoints = [{{ at = 1, position = [0, 0, 0] }},\n{points}]"
        );
        Scene::from_toml("walk.toml", &text, bank("")).unwrap_err().to_string()
    };
    let backwards = scene("{ at = 1, position = [1, 0, 0] }");
    assert!(backwards.contains("walk.toml:5") && backwards.contains("no later"), "{backwards}");
    assert!(scene("{ at = 1e6, position = [1, 0, 0] }").contains("a million"));
}

#[test]
fn the_score_takes_each_transition_on_its_line() {
    let audio = render("score");
    // Only the tension has a lasting B flat, and only the ending a C sharp.
    let note = |from: f64, hz: f64| audio.between(from, from + 0.8).amplitude_at(hz);
    assert!(note(9.8, 466.16) > 10.0 * note(3.0, 466.16));
    assert!(note(21.6, 277.18) > 5.0 * note(20.8, 277.18));
}

#[test]
fn the_game_mix_is_muffled_under_water_and_stays_under_its_ceiling() {
    let audio = render("game-mix");
    assert!((-1.5..=-1.0).contains(&decibels(audio.peak())), "the grenade reaches the limiter");
    assert!(brightness(&audio.between(12.0, 12.1)) < brightness(&audio.between(2.2, 2.3)) / 5.0);
    assert!(
        audio.between(15.5, 17.3).peak() < audio.between(19.0, 19.2).peak() / 2.0,
        "a paused shot is dropped"
    );
}
