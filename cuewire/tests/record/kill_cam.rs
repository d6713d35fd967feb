//! Kill-cams, beside what an engine whose listener really was there gives.

use cuewire::{Decibels, Emitter, Engine, Error, KillCam, Layout, Plays, Portal, Pose, Room, Scope};

use crate::support::{RATE, Rig, assert_close, bank, peak, rms};

const BANK: &str = "buses.world = {}
    buses.music = {}
    buses.cam = {}
    events.cam = { play = '@live', bus = 'cam' }
    events.music = { play = 'half', loop = true, bus = 'music', volume_db = -20 }
    events.wind = { play = 'half', loop = true, bus = 'world', volume_db = -20 }
    events.drip = { play = 'half', loop = true, bus = 'world', volume_db = -40 }
    events.engine = { play = 'sine', loop = true, bus = 'world', range = [1, 60] }
    events.tick = { play = 'click', bus = 'world' }
    events.ramp = { play = 'ramp', bus = 'world' }
    events.shot = { by = 'perspective', switch = { own = 'half', other = 'sine' }, bus = 'world', range = [1, 60] }
    events.breath = { by = 'perspective', switch = { own = { play = 'half', loop = true }, other = { play = 'half', loop = true, volume_db = -40 } }, bus = 'world' }";
const SECOND: usize = RATE as usize;
/// Its first and last 5 ms are faded.
const EDGE: usize = 240;

fn rig(layout: Layout, seconds: f64) -> Rig {
    Rig::new(Engine::builder(bank(BANK)).layout(layout).kill_cam_window(seconds))
}

/// The cam alone, with the live world muted.
fn watch(rig: &mut Rig, cam: KillCam<'_>, frames: usize) -> Vec<f32> {
    let _cam = rig.event("cam").post_kill_cam(cam).unwrap();
    rig.set_mute("world", true).unwrap();
    rig.render(frames)
}

#[test]
fn the_last_seconds_come_again_bit_for_bit_while_the_match_goes_on() {
    let mut rig = rig(Layout::Mono, 3.0);
    let mut first = Vec::new();
    for _ in 0..12 {
        rig.post("ramp").unwrap();
        first.extend(rig.render(36_864));
    }
    rig.stop(Plays::All).unwrap();
    first.extend(rig.render(1280));
    let cam = rig.event("cam").post_kill_cam(KillCam::last(2.0)).unwrap();
    rig.at(rig.frame() + 1000).post("tick").unwrap();
    let (mut again, mut expected) = (rig.render(3 * SECOND), first[first.len() - 2 * SECOND..].to_vec());
    expected[1000] += 1.0;
    assert!(again[EDGE..2 * SECOND - EDGE] == expected[EDGE..2 * SECOND - EDGE]);
    assert_eq!((peak(&again.split_off(2 * SECOND)), rig.status().plays), (0.0, 0));
    drop(cam);
}

#[test]
fn an_earlier_cam_ducks_nothing_in_a_later_one() {
    let ducked = BANK.replace(
        "buses.music = {}",
        "buses.music.ducked_by = [{ bus = 'cam', volume_db = -20, release = 0.01 }]",
    );
    let mut rig = Rig::new(Engine::builder(bank(&ducked)).layout(Layout::Mono).kill_cam_window(3.0));
    let music = rig.post("music").unwrap();
    rig.render(SECOND);
    let _first = rig.event("cam").post_kill_cam(KillCam::last(0.9).solo("world")).unwrap();
    assert_close(&rig.render(SECOND)[SECOND / 2..][..1], &[0.005], 1e-4);
    rig.stop(music).unwrap();
    let _second = rig.event("cam").post_kill_cam(KillCam::last(1.5)).unwrap();
    assert_close(&rig.render(SECOND + 1)[SECOND..], &[0.05], 1e-4);
}

/// Two seconds in a cave with a door, as heard by the victim outside or by the killer, who walks inside.
fn fight(by_killer: bool) -> (Rig, Vec<f32>) {
    let (mut rig, [killer, victim, truck]) = (rig(Layout::Stereo, 1.5), [1, 2, 3].map(Emitter::entity));
    let (me, other) = if by_killer { (killer, victim) } else { (victim, killer) };
    rig.set_room("cave", Room::cuboid([20.0, 0.0, 0.0], [10.0, 4.0, 20.0]).ambience("drip")).unwrap();
    rig.set_room("yard", Room::cuboid([0.0; 3], [30.0, 4.0, 20.0]).ambience("wind")).unwrap();
    rig.set_portal("door", Portal::between("cave", "yard", [15.0, 0.0, 8.0])).unwrap();
    rig.set_switch(Scope::Emitter(me), "perspective", "own").unwrap();
    rig.set_switch(Scope::Emitter(other), "perspective", "other").unwrap();
    rig.set_emitter(victim, [0.0; 3]).unwrap();
    rig.set_emitter(truck, [22.0, 0.0, -5.0]).unwrap();
    if !by_killer {
        rig.set_occlusion(truck, 1.0).unwrap();
    }
    rig.event("engine").emitter(truck).post().unwrap();
    let mut heard = Vec::new();
    for step in 0..150 {
        let pose = Pose::at([20.0, 0.0, step as f32 / 100.0]).forward([-1.0, 0.0, 0.0]);
        rig.set_emitter(killer, pose).unwrap();
        rig.set_listener(if by_killer { pose } else { Pose::at([0.0; 3]) }).unwrap();
        match step {
            0 => _ = rig.event("breath").emitter(killer).post().unwrap(),
            95 => _ = rig.event("shot").emitter(victim).post().unwrap(),
            120 => _ = rig.event("shot").emitter(killer).post().unwrap(),
            _ => {}
        }
        heard.extend(rig.render(1280));
    }
    (rig, heard)
}

#[test]
fn it_has_the_other_players_place_rooms_ambience_and_perspective() {
    let ((mut victim, victims), (_, killers)) = (fight(false), fight(true));
    let cam = watch(&mut victim, KillCam::last(1.5).heard_by(Emitter::entity(1)), 3 * SECOND / 2);
    // The live world takes a moment to be muted.
    let (from, within) = (killers.len() - cam.len(), 4800..cam.len() - 2 * EDGE);
    assert_close(&cam[within.clone()], &killers[from..][within.clone()], 2e-3);
    let difference = Vec::from_iter(killers.iter().zip(&victims).map(|(killer, victim)| killer - victim));
    assert!(rms(&difference[from..]) > 0.5 * rms(&killers[from..]), "the victim heard much the same");
}

#[cfg(feature = "geometry")]
#[test]
fn it_has_the_walls_that_stood_between_the_other_player_and_each_sound_then() {
    let wall = [[5.0, -500.0, -500.0], [5.0, 500.0, -500.0], [5.0, 0.0, 900.0]];
    let mut rig = rig(Layout::Mono, 3.0);
    let mesh = cuewire::Mesh::new(&wall, &[[0, 1, 2]])
        .transmission(Decibels(-20.0))
        .transmission_low_pass_hz(20_000.0);
    rig.set_mesh("wall", mesh).unwrap();
    rig.set_listener([8.0, 0.0, 4.0]).unwrap();
    rig.event("engine").position([8.0, 0.0, 0.0]).post().unwrap();
    let clear = rms(&rig.render(2 * SECOND)[SECOND..]);
    rig.remove_mesh("wall").unwrap();
    rig.render(SECOND);
    let cam = watch(&mut rig, KillCam::last(2.0).listener([4.0, 0.0, 0.0]), 2 * SECOND);
    assert_close(&[rms(&cam[9600..SECOND]) / clear, rms(&cam[80_000..90_000]) / clear], &[0.1, 1.0], 0.02);
}

#[test]
fn the_other_player_was_not_in_this_ones_pause_menu() {
    // The pause begins before the kept second, or within it.
    for paused_at in [0, 7, 9] {
        let mut rig = rig(Layout::Mono, 1.0);
        for quarter in 0..12 {
            if quarter == paused_at {
                rig.pause(Plays::Bus("world")).unwrap();
            }
            match quarter {
                1 | 6 => _ = rig.post("ramp").unwrap(),
                11 => _ = rig.post("tick").unwrap(),
                _ => {}
            }
            rig.render(SECOND / 4);
        }
        let cam = watch(&mut rig, KillCam::last(1.0).listener([0.0; 3]), SECOND);
        // The second ramp is 0.9 s old, and then over.
        assert_close(
            &[cam[19_200], cam[30_000], peak(&cam[30_000..])],
            &[43_200.0 / 65_536.0, 0.0, 1.0],
            3e-3,
        );
    }
}

#[test]
fn nor_was_that_player_held_by_a_pause_of_many_plays() {
    let source = Emitter::entity(7);
    for plays in [Plays::All, Plays::Event("ramp"), Plays::Emitter(source)] {
        // The pause begins before the kept half second and its run-up, and may end within them.
        for resumes in [false, true] {
            let mut rig = rig(Layout::Mono, 0.5);
            rig.event("ramp").emitter(source).post().unwrap();
            rig.render(2400);
            rig.pause(plays).unwrap();
            rig.render(SECOND - 2400);
            if resumes {
                rig.resume(plays).unwrap();
            }
            rig.render(9600);
            let cam = watch(&mut rig, KillCam::last(0.5).listener([0.0; 3]), SECOND / 2);
            // It is 0.9 s old.
            assert_close(&[cam[9600]], &[43_200.0 / 65_536.0], 3e-3);
        }
    }
}

#[test]
fn it_can_be_slowed_cut_short_and_kept_to_one_bus() {
    let mut rig = rig(Layout::Mono, 2.0);
    let music = rig.post("music").unwrap();
    rig.set_player_volume("master", Decibels(-6.0206)).unwrap();
    rig.render(SECOND);
    rig.post("ramp").unwrap();
    rig.render(SECOND);
    rig.stop(music).unwrap();
    let cam = watch(&mut rig, KillCam::last(1.0).length(0.5).speed(0.25).solo("world"), 3 * SECOND);
    // The ramp at a quarter of its speed, through the player's volume once.
    let expected = [12_000.0, 22_500.0, 0.0].map(|frame| frame / 65_536.0 / 2.0);
    assert_close(&[cam[SECOND], cam[90_000], cam[100_000]], &expected, 1e-3);
}

#[test]
fn it_replays_a_rollback_and_a_change_of_bank() {
    let mut rig = rig(Layout::Mono, 1.0);
    let mut first = Vec::new();
    for tick in 0..150 {
        if tick % 7 == 6 {
            rig.roll_back(tick - 3).unwrap();
            (tick - 3..tick).for_each(|tick| _ = rig.tick(tick).unwrap());
            rig.end_rollback().unwrap();
        }
        if tick == 120 {
            rig.set_bank(bank(&BANK.replace("play = 'ramp'", "play = 'sine'"))).unwrap();
        }
        rig.tick(tick).unwrap().event("ramp").volume(Decibels(-30.0)).post().unwrap();
        rig.confirm_tick(tick.saturating_sub(8)).unwrap();
        first.extend(rig.render(768));
    }
    let cam = watch(&mut rig, KillCam::last(1.0), SECOND);
    assert_close(&cam[4800..SECOND - EDGE], &first[first.len() - SECOND..][4800..SECOND - EDGE], 1e-5);
}

#[test]
fn what_cannot_be_played_is_refused() {
    let refusal = |rig: &Rig, event, cam| rig.event(event).post_kill_cam(cam).unwrap_err();
    let (none, some) = (rig(Layout::Mono, 0.0), rig(Layout::Mono, 2.0));
    assert!(refusal(&none, "cam", KillCam::last(1.0)).to_string().contains("kill_cam_window"));
    let cam = KillCam::last(1.0);
    for cam in [
        KillCam::last(2.5),
        KillCam::last(f64::NAN),
        cam.speed(0.0),
        cam.length(2.0),
        cam.heard_by(Emitter::entity(1)),
    ] {
        assert!(matches!(refusal(&some, "cam", cam), Error::Invalid { .. }), "{cam:?}");
    }
    assert!(matches!(refusal(&some, "tick", cam), Error::Invalid { .. }));
    // An engine that is younger than the cam has nothing to show, and that is no fault.
    assert_eq!(peak(&watch(&mut { some }, cam, 1280)), 0.0);
}

#[cfg(feature = "net")]
#[test]
fn in_a_session_it_has_what_the_killer_heard() {
    let text = "bank = 'bank.toml'\nseconds = 7\nchannels = 1
        peers = [{ name = 'killer', link = 'wan' }, { name = 'victim', link = 'wan', listener = [30, 0, 0] }]
        cues = [{ at = 0.5, owner = 1, peer = 'killer' }, { at = 1, by = 'killer', emitter = 1, position = [0, 0, 0] },
            { at = 1, by = 'killer', publish = 1 }, { at = 2.5, by = 'killer', post = 'shot', emitter = 1, to = 'all' },
            { at = 4, by = 'victim', post_kill_cam = 'cam', last = 2, heard_by = 1 }]";
    let outcome = cuewire::Scene::from_toml("scene.toml", text, bank(BANK)).unwrap().simulate().unwrap();
    let at = |peer, second: usize| &outcome.samples(peer).unwrap()[second * SECOND..][..4800];
    assert_close(at("victim", 5), at("killer", 3), 1e-3);
    assert!(peak(at("killer", 3)) > 0.3 && peak(at("victim", 3)) < 0.05);
}
