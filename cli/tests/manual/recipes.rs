//! Each recipe, over sounds whose level or pitch says which of them is playing.

use std::time::Duration;

use cuewire::simulate::Simulation;
use cuewire::{
    Audience, Bank, Decibels, Emitter, Engine, KillCam, Layout, Notice, Plays, Portal, Pose, Renderer, Room,
    Scope,
};

use crate::page::{RATE, Recipe, read, shown};

fn frames(seconds: f64) -> usize {
    (seconds * f64::from(RATE)).round() as usize
}

fn steady(level: f32, seconds: f64) -> Vec<f32> {
    vec![level; frames(seconds)]
}

/// Each sample is a tenth of its own time.
fn clock(seconds: f64) -> Vec<f32> {
    (0..frames(seconds)).map(|frame| frame as f32 / RATE as f32 / 10.0).collect()
}

/// One second.
fn sine(hz: f64) -> Vec<f32> {
    let step = std::f64::consts::TAU * hz / f64::from(RATE);
    (0..RATE).map(|frame| 0.5 * (f64::from(frame) * step).sin() as f32).collect()
}

fn mono(bank: Bank) -> (Engine, Renderer) {
    Engine::builder(bank).layout(Layout::Mono).offline().unwrap()
}

fn render(renderer: &mut Renderer, seconds: f64) -> Vec<f32> {
    let mut samples = vec![0.0; frames(seconds)];
    renderer.render(&mut samples);
    samples
}

fn level_after(renderer: &mut Renderer, seconds: f64) -> f32 {
    render(renderer, seconds).pop().unwrap()
}

/// The times at which the samples rise above a level.
fn rises(samples: &[f32], level: f32) -> Vec<f64> {
    let rising = (1..samples.len()).filter(|&frame| samples[frame - 1] <= level && samples[frame] > level);
    rising.map(|frame| frame as f64 / f64::from(RATE)).collect()
}

/// The default attenuation.
fn inverse(distance: f32, [near, far]: [f32; 2]) -> f32 {
    near / distance * (far - distance) / (far - near)
}

fn gain(decibels: f32) -> f32 {
    10_f32.powf(decibels / 20.0)
}

#[track_caller]
fn assert_near(actual: impl Into<f64>, expected: impl Into<f64>, tolerance: f64) {
    let (actual, expected) = (actual.into(), expected.into());
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected}");
}

#[test]
fn the_motor_of_the_concepts_page_reaches_a_late_joiner_at_its_revs() -> cuewire::Result<()> {
    let sounds = [("idle", sine(100.0)), ("high", sine(500.0))];
    let mut recipe = Recipe::from_text(read("docs/concepts.md"), &sounds)?;
    let scene = recipe.scene(4.5, "[{ name = 'ana', host = true }, { name = 'ben', join = 1 }]")?;
    let mut simulation = Simulation::new(&scene)?;
    let engine = simulation.engine("ana")?;
    simulation.run_until(0.5)?;
    shown! { recipe:
        let car = Emitter::entity(17);
        engine.set_emitter(car, [10.0, 0.0, -5.0])?;
        engine.publish(car, true)?;
        let motor = engine.event("motor").emitter(car).post_loop()?;
        engine.set_parameter(car, "rpm", 3000.0)?;
    }
    simulation.run_until(4.0)?;
    shown! { recipe: engine.stop(motor)?; }
    let outcome = simulation.finish()?;
    for peer in ["ana", "ben"] {
        let samples = outcome.samples(peer)?;
        assert_near(rises(&samples[frames(3.0)..frames(4.0)], 0.0).len() as f64, 300.0, 1.0);
        assert_eq!(samples[frames(4.4)], 0.0);
    }
    Ok(())
}

#[test]
fn footsteps_go_through_their_surfaces_files() -> cuewire::Result<()> {
    let files = [("gravel_1", 0.1), ("gravel_2", 0.2), ("wood_1", 0.3), ("wood_2", 0.4)];
    let mut recipe = Recipe::open("Footsteps", &files.map(|(name, level)| (name, steady(level, 0.2))))?;
    let (engine, mut renderer) = mono(recipe.bank()?);
    let (foot, mut levels) = ([0.0, 0.0, -2.0], Vec::new());
    for surface in ["gravel", "gravel", "wood", "wood"] {
        shown! { recipe:
            engine.event("footstep").position(foot).switch("surface", surface).to(Audience::All).post()?;
        }
        levels.push(render(&mut renderer, 0.3)[frames(0.1)]);
    }
    levels.chunks_mut(2).for_each(|round| round.sort_by(f32::total_cmp));
    for (heard, (_, level)) in levels.into_iter().zip(files) {
        assert_near(heard, level * inverse(2.0, [1.0, 40.0]), 1e-3);
    }
    Ok(())
}

#[test]
fn a_weapon_is_close_for_its_shooter_and_distant_for_others() -> cuewire::Result<()> {
    let sounds =
        [("shot_close", steady(0.8, 0.02)), ("shot_far", steady(0.4, 0.02)), ("tail", steady(0.1, 0.5))];
    let mut recipe = Recipe::open("A weapon", &sounds)?;
    let scene = recipe.scene(2.0, "[{ name = 'ana' }, { name = 'ben' }]")?;
    let mut simulation = Simulation::new(&scene)?;
    let (engine, muzzle) = (simulation.engine("ana")?, [0.0, 0.0, -10.0]);
    simulation.run_until(1.0)?;
    shown! { recipe: let burst = engine.event("rifle").position(muzzle).post_loop()?; }
    simulation.run_until(1.45)?;
    shown! { recipe: engine.stop(burst)?; }
    let outcome = simulation.finish()?;
    let distant = inverse(10.0, [5.0, 200.0]);
    for (peer, level) in [("ana", 0.8), ("ben", 0.4 * distant)] {
        let samples = outcome.samples(peer)?;
        let shots = rises(samples, 0.75 * level);
        assert_eq!(shots.len(), 5, "{peer}");
        assert_near(shots[4] - shots[1], 0.3, 1e-4);
        assert_near(samples[frames(shots[2] + 0.01)], level, 1e-3);
        assert_near(samples[frames(1.7)], 0.1 * distant, 1e-3);
    }
    Ok(())
}

#[test]
fn an_engine_follows_its_revs_and_its_speed() -> cuewire::Result<()> {
    let mut recipe = Recipe::open("An engine", &[("idle", sine(100.0)), ("high", sine(300.0))])?;
    let (engine, mut renderer) = mono(recipe.bank()?);
    shown! { recipe:
        let car = engine.new_emitter();
        engine.event("motor").emitter(car).post()?;
    }
    // Both loops have a hertz for each 10 rpm. The last car comes at a tenth of the speed of sound.
    for (rpm, speed, hz) in [(1000.0, 0.0, 100.0), (4500.0, 0.0, 450.0), (4500.0, 34.3, 450.0 / 0.9)] {
        let (position, velocity) = ([0.0, 0.0, -20.0], [0.0, 0.0, speed]);
        shown! { recipe:
            engine.set_emitter(car, Pose::at(position).velocity(velocity))?;
            engine.set_parameter(car, "rpm", rpm)?;
        }
        render(&mut renderer, 0.5);
        assert_near(rises(&render(&mut renderer, 1.0), 0.0).len() as f64, hz, 1.0);
    }
    shown! { recipe: engine.destroy_emitter(car)?; }
    assert_eq!(level_after(&mut renderer, 0.1), 0.0);
    Ok(())
}

#[test]
fn ambience_has_scattered_birds_and_follows_the_room() -> cuewire::Result<()> {
    let sounds = [("wind", 0.1), ("drips", 0.2), ("bird_1", 0.5), ("bird_2", 0.5)];
    let mut recipe = Recipe::open("Ambience", &sounds.map(|(name, level)| (name, steady(level, 0.2))))?;
    let (engine, mut renderer) = mono(recipe.bank()?);
    shown! { recipe:
        engine.set_room("forest", Room::cuboid([0.0; 3], [500.0; 3]).ambience("forest"))?;
        engine.set_room("cave", Room::cuboid([50.0, 0.0, 0.0], [20.0; 3]).ambience("cave"))?;
        engine.set_portal("mouth", Portal::between("forest", "cave", [40.0, 0.0, 0.0]))?;
    }
    let [forest, cave] = [[-100.0, 0.0, 0.0], [50.0, 0.0, 0.0]].map(|camera| -> cuewire::Result<_> {
        shown! { recipe: engine.set_listener(camera)?; }
        render(&mut renderer, 0.9);
        Ok(render(&mut renderer, 10.0))
    });
    let forest = forest?;
    let calls = rises(&forest, 0.15);
    assert!(calls.len() >= 3, "{calls:?}");
    for pair in calls.windows(2) {
        assert_near(pair[1] - pair[0], 2.0, 1.0);
        assert_near(forest[frames(pair[0] + 0.5)], 0.1, 1e-4);
        let bird = forest[frames(pair[0] + 0.1)] - 0.1;
        assert!((0.5 * inverse(15.0, [5.0, 40.0])..0.499).contains(&bird), "{bird}");
    }
    cave?.into_iter().for_each(|sample| assert_near(sample, 0.2, 1e-4));
    Ok(())
}

#[test]
fn dialogue_takes_turns_over_ducked_music() -> cuewire::Result<()> {
    let sounds = [("theme", 0.1), ("contact", 0.2), ("reloading", 0.4)];
    let mut recipe = Recipe::open("Dialogue", &sounds.map(|(name, level)| (name, steady(level, 1.0))))?;
    let (engine, mut renderer) = mono(recipe.bank()?);
    shown! { recipe:
        engine.post("theme")?;
        engine.post("contact")?;
        engine.post("reloading")?;
    }
    let (ducked, mut subtitles) = (0.1 * gain(-12.0), Vec::new());
    assert_near(level_after(&mut renderer, 0.5), 0.2 + ducked, 1e-4);
    assert_near(level_after(&mut renderer, 1.0), 0.4 + ducked, 1e-4);
    assert_near(level_after(&mut renderer, 1.5), 0.1, 1e-4);
    shown! { recipe:
        while let Some(notice) = engine.next_notice() {
            if let Notice::Subtitle { text, .. } = notice {
                subtitles.push(text.to_string());
            }
        }
    }
    assert_eq!(subtitles, ["Contact!", "Reloading!"]);
    Ok(())
}

#[test]
fn adaptive_music_changes_on_the_same_bar_for_everyone() -> cuewire::Result<()> {
    let sounds = [("calm", steady(0.1, 8.0)), ("fight", steady(0.4, 8.0))];
    let mut recipe = Recipe::open("Adaptive music", &sounds)?;
    let scene = recipe.scene(7.0, "[{ name = 'ana' }, { name = 'ben', link = 'wan' }]")?;
    let mut simulation = Simulation::new(&scene)?;
    let engine = simulation.engine("server")?;
    simulation.run_until(2.0)?;
    shown! { recipe: engine.event("score").post_loop()?; }
    simulation.run_until(4.5)?;
    shown! { recipe: engine.set_switch(Scope::Global, "mood", "fight")?; }
    let outcome = simulation.finish()?;
    for peer in ["ana", "ben"] {
        let samples = outcome.samples(peer)?;
        assert_near(samples[frames(5.9)], 0.1, 1e-3);
        // Bars last 2 s from the post.
        assert_near(rises(samples, 0.25)[0], 6.0, 0.005);
        assert_near(samples[frames(6.5)], 0.4, 1e-3);
    }
    Ok(())
}

#[test]
fn a_pause_menu_holds_the_world_and_lowers_the_music() -> cuewire::Result<()> {
    let sounds = [("alarm", clock(2.0)), ("theme", steady(0.2, 1.0)), ("click", steady(0.4, 0.1))];
    let mut recipe = Recipe::open("A pause menu", &sounds)?;
    let (engine, mut renderer) = mono(recipe.bank()?);
    engine.post("alarm")?;
    engine.post("theme")?;
    render(&mut renderer, 0.5);
    shown! { recipe:
        engine.pause(Plays::Bus("world"))?;
        engine.set_state("game", "paused")?;
    }
    render(&mut renderer, 1.0);
    engine.post("alarm")?;
    engine.post("click")?;
    assert_near(level_after(&mut renderer, 0.05), 0.4 + 0.2 * gain(-12.0), 1e-4);
    shown! { recipe:
        engine.resume(Plays::Bus("world"))?;
        engine.leave_state("game")?;
    }
    // One alarm, which has played for a second, give or take a cell.
    assert_near(level_after(&mut renderer, 0.5), 0.2 + 0.1, 3e-4);
    Ok(())
}

#[test]
fn an_options_menu_sets_the_volume_and_the_language() -> cuewire::Result<()> {
    let sounds = [("theme", 0.4), ("greeting_en", 0.1), ("greeting_de", 0.2)];
    let mut recipe =
        Recipe::open("An options menu", &sounds.map(|(name, level)| (name, steady(level, 0.2))))?;
    let bank = recipe.bank()?;
    shown! { recipe: let builder = Engine::builder(bank).layout(Layout::Binaural); }
    let (engine, mut renderer) = builder.offline()?;
    engine.post("theme")?;
    for (slider, headphones, language, level) in [(0.5, true, "de", 0.4 / 4.0 + 0.2), (0.0, false, "en", 0.1)]
    {
        shown! { recipe:
            engine.set_player_volume("music", Decibels::from_gain(slider * slider))?;
            engine.set_binaural(headphones)?;
            engine.set_language(language)?;
        }
        render(&mut renderer, 1.0);
        engine.post("greeting")?;
        // A mono clip in 2D has half its power in each ear.
        assert_near(level_after(&mut renderer, 0.2), level * 0.5_f32.sqrt(), 1e-4);
    }
    Ok(())
}

#[test]
fn a_level_change_leaves_the_music_playing() -> cuewire::Result<()> {
    let sounds = [("theme", 0.1), ("wind", 0.2), ("drips", 0.4)];
    let mut recipe = Recipe::open("A level change", &sounds.map(|(name, level)| (name, steady(level, 0.2))))?;
    let folder = recipe.folder();
    let (engine, mut renderer) = mono(recipe.bank()?);
    engine.load_bank(folder.join("forest.toml"))?;
    engine.post("theme")?;
    engine.post("wind")?;
    assert_near(level_after(&mut renderer, 0.5), 0.1 + 0.2, 1e-4);
    shown! { recipe:
        engine.fade_out(Plays::Bus("world"), 0.5)?;
        engine.unload_bank(folder.join("forest.toml"))?;
        engine.load_bank(folder.join("cave.toml"))?;
        while let Some(notice) = engine.next_notice() {
            match notice {
                Notice::BankChanged { file: Some(file), .. } if file.ends_with("cave.toml") => {
                    engine.post("drips")?;
                }
                Notice::BankFailed { message, .. } => eprintln!("{message}"),
                _ => {}
            }
        }
    }
    assert_near(level_after(&mut renderer, 0.6), 0.1 + 0.4, 1e-4);
    assert!(engine.post("wind").is_err());
    Ok(())
}

#[test]
fn a_lobby_has_its_music_in_phase_and_one_start() -> cuewire::Result<()> {
    let mut recipe = Recipe::open("A lobby", &[("lobby", clock(4.0)), ("gong", steady(0.8, 1.0))])?;
    let scene = recipe.scene(7.0, "[{ name = 'ana' }, { name = 'ben', link = 'wan', join = 1.5 }]")?;
    let mut simulation = Simulation::new(&scene)?;
    let engine = simulation.engine("server")?;
    simulation.run_until(1.0)?;
    shown! { recipe: let music = engine.event("lobby_music").post_loop()?; }
    simulation.run_until(4.0)?;
    shown! { recipe:
        let start = engine.at_time(engine.session_time() + Duration::from_secs(2));
        start.stop(music)?;
        start.event("gong").to(Audience::All).post()?;
    }
    let outcome = simulation.finish()?;
    for peer in ["ana", "ben"] {
        let samples = outcome.samples(peer)?;
        assert_near(10.0 * samples[frames(4.5)], 3.5, 0.005);
        assert_near(rises(samples, 0.6)[0], 6.0, 0.005);
        assert_near(samples[frames(6.5)], 0.8, 1e-4);
    }
    Ok(())
}

#[test]
fn a_kill_cam_plays_the_shot_as_the_killer_heard_it() -> cuewire::Result<()> {
    let mut recipe = Recipe::open("A kill-cam", &[("shot", steady(0.5, 0.5))])?;
    let bank = recipe.bank()?;
    shown! { recipe: let builder = Engine::builder(bank).kill_cam_window(5.0); }
    let (engine, mut renderer) = builder.layout(Layout::Mono).offline()?;
    let killer = engine.new_emitter();
    engine.set_emitter(killer, [0.0, 0.0, -20.0])?;
    render(&mut renderer, 3.0);
    engine.event("shot").emitter(killer).post()?;
    let distant = 0.5 * inverse(20.0, [2.0, 100.0]);
    assert_near(render(&mut renderer, 1.0)[frames(0.25)], distant, 1e-4);
    shown! { recipe:
        let cam = KillCam::last(3.0).heard_by(killer).solo("world");
        let playing = engine.event("kill_cam").post_kill_cam(cam)?;
    }
    render(&mut renderer, 1.0);
    engine.event("shot").emitter(killer).post()?;
    assert_eq!(level_after(&mut renderer, 0.25), 0.0);
    assert_near(level_after(&mut renderer, 1.0), 0.5, 1e-4);
    shown! { recipe: drop(playing); }
    render(&mut renderer, 1.0);
    engine.event("shot").emitter(killer).post()?;
    assert_near(level_after(&mut renderer, 0.25), distant, 1e-4);
    Ok(())
}

#[test]
fn a_shipped_pack_plays_without_its_sources() -> cuewire::Result<()> {
    let mut recipe = Recipe::open("Shipping", &[("theme", sine(440.0))])?;
    let folder = recipe.folder();
    recipe.run_commands();
    for source in ["bank.toml", "theme.wav"] {
        std::fs::remove_file(folder.join(source)).unwrap();
    }
    shown! { recipe: let bank = Bank::open(folder.join("game.cwb"))?; }
    assert_eq!(bank.fingerprint(), Bank::open(folder.join("server.cwb"))?.fingerprint());
    let (engine, mut renderer) = mono(bank);
    engine.post("theme")?;
    let samples = render(&mut renderer, 2.0);
    assert_near(rises(&samples, 0.25).len() as f64, 880.0, 1.0);
    let power = samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len() as f32;
    assert_near(power, 0.5 * 0.5 / 2.0, 0.005);
    Ok(())
}
