use cuewire::Decibels;

use crate::rig::*;

const BANK: &str = "
buses.music = {}
parameters.muffle = { range = [0, 1] }
states.game.transition = 0.1
states.game.values = { playing = {}, paused = { buses_db.music = -20 }, dead = { buses_db.music = -96 } }
states.place.values = { cave = { buses_db.music = -6, parameters.muffle = 0.5 } }
events.music = { play = 'half', loop = true, bus = 'music' }
events.wind = { play = 'half', loop = true, curves = [{ by = 'muffle', volume_db = [[0, 0], [1, -40]] }] }
events.die.actions = [{ set_state = 'game', value = 'dead', delay = 0.0125 }]
";

#[test]
fn a_state_takes_its_transition_and_leaving_undoes_it_exactly() {
    let mut rig = Rig::playing(BANK, &["music"]);
    rig.at(1001).set_state("game", "paused").unwrap();
    rig.at(10_001).leave_state("game").unwrap();
    let out = rig.render(16_000);
    assert_eq!(out.iter().position(|&sample| sample != 0.5), Some(1001));
    for (frame, level) in [(3400, 0.275), (5800, 0.05), (10_000, 0.05), (12_400, 0.275)] {
        assert_near(out[frame], level, 1e-6);
    }
    assert_eq!(out[14_800..], [0.5; 1200]);
}

#[test]
fn an_interrupted_transition_goes_on_from_where_it_was() {
    let mut rig = Rig::playing(BANK, &["music"]);
    rig.at(1001).set_state("game", "dead").unwrap();
    rig.at(3400).set_state("game", "playing").unwrap();
    let out = rig.render(9000);
    assert_near(out[3399 + 2400], 0.375, 1e-6);
    assert!(largest_step(&out) < 0.0002);
}

#[test]
fn groups_add_up_and_none_undoes_the_players_volume() {
    let mut rig = Rig::playing(BANK, &["music"]);
    rig.set_state("game", "paused").unwrap();
    rig.set_state("place", "cave").unwrap();
    assert_near(rig.render(1)[0], 0.5 * gain(-26.0), 1e-6);
    rig.set_player_volume("music", Decibels(-3.0)).unwrap();
    rig.set_state("game", "playing").unwrap();
    rig.leave_state("place").unwrap();
    assert_near(rig.render(6000)[5999], 0.5 * gain(-3.0), 1e-6);
}

#[test]
fn a_state_offsets_a_parameter_within_its_range() {
    let mut rig = Rig::playing(BANK, &["wind"]);
    assert_eq!(rig.settled(), 0.5);
    rig.set_state("place", "cave").unwrap();
    assert_near(rig.settled(), 0.05, 1e-6);
    rig.set_parameter(cuewire::Scope::Global, "muffle", 0.75).unwrap();
    assert_near(rig.settled(), 0.005, 1e-6);
    rig.leave_state("place").unwrap();
    assert_near(rig.settled(), 0.5 * gain(-30.0), 1e-6);
}

#[test]
fn an_action_sets_a_state_on_its_frame() {
    let out = Rig::playing(BANK, &["music", "die"]).render(6000);
    assert_eq!(out.iter().position(|&sample| sample != 0.5), Some(600));
    assert_eq!(peak(&out[5400..]), 0.0);
}
