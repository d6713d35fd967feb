use cuewire::{Frame, Scene};

use crate::rig::*;

const BANK: &str = "
buses.music.effects = [{ type = 'delay', time = 0.5, mix = 0 }]
buses.sfx = {}
states.game.values.paused.buses_db.music = -20
events.music = { play = 'half', loop = true, bus = 'music' }
";

#[test]
fn a_scene_reaches_every_control_of_the_mix() {
    let steps = [
        ("post = 'music'", 0.0),
        ("bus_volume = 'music', volume_db = -6, fade = 0.01", -6.0),
        ("player_volume = 'music', volume_db = -3", -9.0),
        ("state = 'game', value = 'paused'", -29.0),
        ("leave_state = 'game'", -9.0),
        ("mute = 'music'", -200.0),
        ("mute = 'music', on = false", -9.0),
        ("solo = 'sfx'", -200.0),
        ("solo = 'sfx', on = false", -9.0),
        ("duck = 'music', volume_db = -10, attack = 0.01, hold = 0.1, release = 0.01", -19.0),
        ("clear_tails = 'master'", -9.0),
    ];
    let cues: Vec<_> = steps
        .iter()
        .zip(0..)
        .map(|((cue, _), n)| format!("{{ at = {}, {cue} }}", f64::from(n) / 10.0))
        .collect();
    let scene = format!("bank = 'bank.toml'\nseconds = 1.1\nchannels = 1\ncues = [{}]", cues.join(","));
    let out = Scene::from_toml("scene.toml", &scene, bank(BANK)).unwrap().render().unwrap();
    for (step, (_, decibels)) in out.chunks(4800).zip(steps) {
        assert_near(step[4799], 0.5 * gain(decibels), 1e-6);
    }
}

#[test]
fn the_mix_is_the_same_for_any_block_size_and_first_frame() {
    let text = BANK.replace("mix = 0 }", "mix = 0.5 }, { type = 'reverb', mix = 0.5 }");
    let render = |first: usize, block: usize| {
        let mut rig = Rig::of(builder(&text).first_frame(Frame(first as u64)), &["music"]);
        rig.set_state("game", "paused").unwrap();
        rig.at(first + 1001).leave_state("game").unwrap();
        rig.at(first + 1090).set_mute("music", true).unwrap();
        rig.at(first + 1100).set_mute("music", false).unwrap();
        rig.at(first + 5003).clear_tails("music").unwrap();
        (0..8192 / block + 1).flat_map(|_| rig.render(block)).take(8192).collect::<Vec<_>>()
    };
    let expected = render(0, 4096);
    assert_near(expected[0], 0.025, 1e-6);
    for (first, block) in [(0, 1), (0, 37), (u32::MAX as usize - 1050, 256)] {
        assert_eq!(render(first, block), expected);
    }
}
