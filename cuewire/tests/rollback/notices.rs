//! What the game is told of the posts that a rollback touches.

use cuewire::Happened::{self, Finished, Refused, Started};
use cuewire::{Engine, Plays, Reason};

use crate::support::{Rig, peak, sounding};
use crate::ticks::{TICK, again, nothing, posts, run};

const BANK: &str = "
events.click.play = 'click'
events.hum = { play = 'half', loop = true }
events.gun = { play = 'half', cooldown = 0.5 }
events.spark = { play = 'half', prediction = 'cosmetic', cooldown = 0.5 }
events.fanfare = { play = 'click', prediction = 'confirmed' }";

fn told(rig: &mut Rig) -> Vec<Happened> {
    rig.render(3 * TICK);
    rig.happenings().into_iter().map(|notice| notice.2).collect()
}

#[test]
fn a_new_post_that_is_over_already_is_reported_and_not_heard() {
    let mut rig = Rig::mono(BANK);
    run(&mut rig, 0..6, nothing);
    again(&rig, 0..6, posts("click", 1));
    assert_eq!(peak(&rig.render(TICK)), 0.0);
    assert_eq!(told(&mut rig), [Started, Finished(None)]);
}

#[test]
fn a_play_that_truly_ended_is_given_its_true_reason() {
    let mut rig = Rig::mono(BANK);
    let hum = rig.post("hum").unwrap();
    run(&mut rig, 0..6, posts("gun", 4));
    rig.notices();
    again(&rig, 0..6, |tick, audio| {
        _ = (tick == 0).then(|| (audio.stop(hum), audio.post("gun")));
        posts("gun", 4)(tick, audio);
    });
    let told = told(&mut rig);
    let expected = [Finished(Some(Reason::Stopped)), Finished(Some(Reason::Cooldown)), Started];
    assert!(told.len() == 3 && expected.iter().all(|what| told.contains(what)), "{told:?}");
}

#[test]
fn a_play_that_comes_back_starts_again() {
    let mut rig = Rig::mono(BANK);
    rig.post("hum").unwrap();
    run(&mut rig, 0..6, |tick, audio| _ = (tick == 1).then(|| audio.stop(Plays::All)));
    again(&rig, 0..6, nothing);
    assert_eq!(told(&mut rig), [Started, Finished(Some(Reason::Stopped)), Started]);
}

#[test]
fn a_post_that_is_taken_back_before_it_is_mixed_is_refused() {
    let mut rig = Rig::mono(BANK);
    rig.set_rollback_tolerance(0).unwrap();
    rig.tick(0).unwrap().post("hum").unwrap();
    again(&rig, 0..1, nothing);
    assert_eq!(peak(&rig.render(TICK)), 0.0);
    assert_eq!(told(&mut rig), [Refused(Reason::RolledBack)]);
}

#[test]
fn phantoms_that_were_refused_stay_unheard() {
    for (event, level) in [("gun", 0.0), ("spark", 0.5)] {
        let mut rig = Rig::mono(BANK);
        run(&mut rig, 0..6, |_, audio| _ = audio.post(event).unwrap());
        rig.notices();
        again(&rig, 0..6, nothing);
        let samples = run(&mut rig, 6..12, nothing);
        assert_eq!((peak(&samples), peak(&samples[1440..])), (0.5, level));
        assert!(!told(&mut rig).contains(&Started));
    }
}

#[test]
fn a_held_post_takes_the_commands_that_follow_it() {
    let mut rig = Rig::mono(BANK);
    let game = |is_stopped| {
        move |tick, audio: &Engine| match tick {
            1 => _ = audio.post("fanfare").unwrap(),
            2 if is_stopped => audio.stop(Plays::Event("fanfare")).unwrap(),
            _ => {}
        }
    };
    run(&mut rig, 0..6, game(true));
    assert_eq!(told(&mut rig), [Refused(Reason::Stopped)]);
    again(&rig, 2..6, game(false));
    rig.confirm_tick(5).unwrap();
    assert_eq!(sounding(&rig.render(TICK)), [0]);
}
