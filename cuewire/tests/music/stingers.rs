//! Posts that wait for the music.

use cuewire::{Happened, Quantize, Reason, Scope};

use crate::{at, beats, frames, rig, score};

fn stung(keys: &str, times: &[f64], seconds: f64) -> String {
    let text = score(&format!("[events.sting]\n{keys}\n[clips.c8]\nmarkers.drop = 2.75"));
    let mut rig = rig(&text);
    at(&rig, 1.0).post("score").unwrap();
    times.iter().for_each(|&time| _ = at(&rig, time).post("sting").unwrap());
    let heard = beats(&rig.render(frames(seconds)), 0.0);
    heard.split(' ').filter(|beat| beat.contains('s')).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_stinger_lands_on_its_point_or_with_no_music_at_once() {
    let on = |point| {
        stung(&format!("play = 's1'\nstinger = {{ over = 'score', on = '{point}' }}"), &[0.3, 1.2], 6.0)
    };
    assert_eq!(on("now"), "0.3:s0 1.2:s0");
    assert_eq!(on("beat"), "0.3:s0 1.5:c1+s0");
    assert_eq!(on("bar"), "0.3:s0 3:c4+s0");
    assert_eq!(on("marker"), "0.3:s0 3.75:s0");
}

#[test]
fn a_stinger_with_a_pick_up_puts_its_downbeat_on_the_line() {
    let keys =
        "play = 's2'\ntempo = 120\nbars = 0.25\nentry_beats = 1\nstinger = { over = 'score', on = 'bar' }";
    assert_eq!(stung(keys, &[2.6], 6.0), "4.5:c7+s0 5:c0+s1");
}

#[test]
fn any_post_is_quantized_to_the_music_through_a_transition() {
    let mut rig = rig(&score("transitions = [{ exit = 'beat' }]"));
    let early = rig.quantized(Quantize::Bar).unwrap().post("hit").unwrap();
    rig.render(128);
    assert_eq!(rig.happenings(), [(early, 0, Happened::Refused(Reason::NoTempo))]);

    let mut rig = self::rig(&score("transitions = [{ exit = 'beat' }]"));
    rig.post("score").unwrap();
    at(&rig, 0.1).quantized(Quantize::Bar).unwrap().post("hit").unwrap();
    at(&rig, 0.2).set_switch(Scope::Global, "mood", "fight").unwrap();
    at(&rig, 1.7).quantized(Quantize::Beat).unwrap().post("hit").unwrap();
    assert_eq!(beats(&rig.render(frames(3.0)), 1.0), "1:c2 1.5:f1+s0 2.5:f2+s0");
}
