//! Several positions on one voice.

use cuewire::{Capacities, Combine, Engine};

use crate::rig::*;

#[test]
fn sources_add_up_by_power_on_one_voice_with_no_delay() {
    let mut rig = Rig::new("");
    let torches = rig.engine.new_emitter();
    rig.engine.set_positions(torches, &[[10.0, 0.0, 0.0]; 64], Combine::Sources).unwrap();
    rig.engine.event("steady").emitter(torches).post().unwrap();
    assert_gains(&rig.render(0.1).gains_at(0), &[0.0, 8.0 * inverse(10.0)]);
    assert_eq!(rig.engine.status().voices, 1);
    rig.engine
        .set_positions(torches, &[[4.0, 0.0, 0.0], [-4.0, 0.0, 0.0], [90.0, 0.0, 0.0]], Combine::Sources)
        .unwrap();
    assert_gains(&rig.gains(), &[inverse(4.0); 2]);
}

#[test]
fn directions_are_as_loud_as_the_nearest_and_come_from_all() {
    let mut rig = Rig::new("");
    let river = rig.play("steady", [-2.0, 0.0, 0.0]);
    let bank: Vec<_> = (-5..=5).map(|step| [3.0, 0.0, 4.0 * step as f32]).collect();
    rig.engine.set_positions(river, &bank, Combine::Directions).unwrap();
    let gains = rig.gains();
    assert_near(total(&gains), inverse(3.0), 1e-5);
    assert!(gains[1] > 3.0 * gains[0] && gains[0] > 0.05 * gains[1], "{gains:?}");
    rig.engine.set_positions(river, &bank[..0], Combine::Directions).unwrap();
    assert_gains(&rig.gains(), &[inverse(2.0), 0.0]);
}

#[test]
fn sets_are_limited_and_come_back_with_their_emitters() {
    let mut capacities = Capacities::default();
    capacities.position_sets = 1;
    let lingering = "events.e = { play = 'steady', loop = true, range = [1, 40], on_destroy = 'leave' }";
    let mut rig = Rig::from(Engine::builder(bank(lingering)).capacities(capacities));
    let (first, second) = (rig.play("e", [0.0; 3]), rig.engine.new_emitter());
    let place =
        |engine: &Engine, emitter, x| engine.set_positions(emitter, &[[x, 0.0, 0.0]], Combine::Sources);
    assert!(rig.engine.set_positions(first, &[[0.0; 3]; 65], Combine::Sources).is_err());
    place(&rig.engine, first, 2.0).unwrap();
    assert!(place(&rig.engine, second, -1.0).unwrap_err().to_string().contains("position_sets"));
    rig.engine.destroy_emitter(first).unwrap();
    assert_gains(&rig.gains(), &[0.0, inverse(2.0)]);
    place(&rig.engine, second, -1.0).unwrap();
    assert_gains(&rig.gains(), &[0.0, 0.0]);
}
