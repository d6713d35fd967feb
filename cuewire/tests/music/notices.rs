//! What the game is told, and what it can ask.

use cuewire::{MusicPoint, Notice, Scope};

use crate::{at, frames, rig, score};

#[test]
fn points_are_told_ahead_with_their_time_at_the_speaker() {
    let mut rig = rig(&score("transitions = [{ bridge = 'fill' }]\n[clips.c8]\nmarkers.drop = 0.75"));
    rig.post("score").unwrap();
    at(&rig, 1.1).set_switch(Scope::Global, "mood", "fight").unwrap();
    let mut told = Vec::new();
    for _ in 0..frames(3.5) / 480 {
        rig.render(480);
        for notice in rig.notices() {
            let Notice::Music { frame, time, segment, bar, beat, what, .. } = notice else { continue };
            assert_eq!(frame.0 as usize, frames(time.seconds()));
            let ahead = time.seconds() - rig.session_time().seconds();
            assert!(frame.0 == 0 || (0.18..0.21).contains(&ahead), "{what:?} is told {ahead} s ahead");
            let what = match what {
                MusicPoint::Transition(name) => format!("to {name}"),
                MusicPoint::Marker(name) => format!("marker {name}"),
                MusicPoint::Segment => segment.to_string(),
                MusicPoint::Bar => format!("bar {bar}"),
                _ => format!("beat {beat}"),
            };
            told.push(format!("{} {what}", time.seconds()));
        }
    }
    assert_eq!(
        told.join(", "),
        "0 calm, 0 bar 0, 0 beat 0, 0.5 beat 1, 0.75 marker drop, 1 beat 2, 1.5 beat 3, \
        2 to fight, 2 fill, 2 bar 0, 2 beat 0, 2.5 beat 1, 3 fight, 3 bar 0, 3 beat 0"
    );
}

#[test]
fn the_position_is_that_of_the_segment_that_has_the_beat() {
    let mut rig = rig(&score(""));
    assert_eq!(rig.music_position(), None);
    let play = rig.post("score").unwrap();
    at(&rig, 2.5).set_switch(Scope::Global, "mood", "fight").unwrap();
    at(&rig, 6.0).set_switch(Scope::Global, "mood", "none").unwrap();
    for (seconds, name, bar, beat, bpm) in [(3.2, "calm", 1, 2.4, 120.0), (2.4, "fight", 0, 1.6, 60.0)] {
        rig.render(frames(seconds));
        let position = rig.music_position().unwrap();
        assert_eq!((position.play, &*position.segment, &*position.value), (play, name, name));
        assert_eq!(
            (position.time.bar, position.time.bpm, rig.musical_time()),
            (bar, bpm, Some(position.time))
        );
        assert!((position.time.beat - beat).abs() < 1e-4, "{position:?}");
    }
    rig.render(frames(2.0));
    assert_eq!(rig.music_position(), None);
}
