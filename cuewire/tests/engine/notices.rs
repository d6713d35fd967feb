//! What the game is told, and what it can ask.

use cuewire::{Bank, Capacities, Engine, Error, Frame, Happened, Layout, Notice, Plays, Reason};

use crate::commands::BANK;
use crate::support::{Rig, bank};

#[test]
fn a_post_is_followed_from_its_start_to_its_end() {
    let mut rig = Rig::mono(BANK);
    let play = rig.at(Frame(100)).post("ramp").unwrap();
    rig.render(24_064);
    assert!((rig.playhead(play).unwrap() - 23_964.0 / 48_000.0).abs() < 1e-4);
    assert_eq!((rig.status().plays, rig.status().voices), (1, 1));
    let Some(Notice::Play { event, frame: Frame(100), what: Happened::Started, .. }) = rig.next_notice()
    else {
        panic!("no start")
    };
    assert_eq!(event, "ramp");
    rig.render(30_000);
    assert_eq!(rig.happenings(), [(play, 48_100, Happened::Finished(None))]);
    assert_eq!(rig.playhead(play), None);
}

#[test]
fn status_says_why_posts_were_silent_though_no_notice_is_read() {
    let mut rig = Rig::mono(
        "events.shot = { play = 'half', cooldown = 1 }\nevents.bird = { play = 'half', range = [1, 10] }",
    );
    rig.post("shot").unwrap();
    rig.at(Frame(1)).post("shot").unwrap();
    rig.event("bird").at(Frame(2)).position([0.0, 0.0, -50.0]).post().unwrap();
    rig.render(50_000);
    let status = rig.status();
    let posts: Vec<_> =
        status.recent_posts.iter().map(|post| (&*post.event, post.heard, post.reason)).collect();
    assert_eq!(
        posts,
        [
            ("shot", true, None),
            ("shot", false, Some(Reason::Cooldown)),
            ("bird", false, Some(Reason::OutOfRange))
        ]
    );
    assert!(status.recent_posts.iter().all(|post| post.over));
}

#[test]
fn a_full_queue_refuses_posts_and_still_delivers_the_stop() {
    let mut capacities = Capacities::default();
    (capacities.commands, capacities.notices) = (16, 8);
    let mut rig = Rig::new(Engine::builder(bank(BANK)).layout(Layout::Mono).capacities(capacities));
    let refused = (0..160).filter(|_| matches!(rig.post("hum"), Err(Error::Full))).count();
    assert!(refused >= 144, "{refused}");
    rig.stop(Plays::All).unwrap();
    assert_eq!(rig.status().recent_posts.last().unwrap().reason, Some(Reason::Full));
    assert_eq!(rig.render(4800)[4799], 0.0);
    let status = rig.status();
    assert_eq!((status.plays, status.voices, status.overflowed_posts), (0, 0, refused as u64));
    assert_eq!(rig.notices().len() as u64 + status.dropped_notices, 2 * (160 - refused as u64));
}

#[test]
fn an_inert_engine_needs_no_sound_file_and_finishes_a_post_at_once() {
    let bank = Bank::builder().text("bank.toml", "events.door = { play = 'absent.ogg' }").without_audio();
    let engine = Engine::builder(bank.build().unwrap()).inert().unwrap();
    let door = engine.post("door").unwrap();
    let notice = engine.next_notice();
    assert!(
        matches!(notice, Some(Notice::Play { play, what: Happened::Finished(None), .. }) if play == door)
    );
    assert_eq!(engine.next_notice(), None);
    assert!(engine.post("dor").is_err());
    engine.stop(door).unwrap();
    assert_eq!(engine.status().plays, 0);
}
