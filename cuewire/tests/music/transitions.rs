//! Each exit and entry, and changes of mind.

use cuewire::{Engine, Layout, Scope};

use crate::support::{Rig, largest_step, peak, sounding};
use crate::{AFTER, at, bank, beats, frames, play, rig, scene, score};

fn heard(rules: &str, changes: &[(f64, &str)], [from, until]: [f64; 2]) -> String {
    beats(&play(&score(&format!("transitions = [{rules}]")), changes, until), from)
}

#[test]
fn the_first_exit_that_leaves_room_for_the_pick_up_is_taken() {
    // The bar line is at 2 s, and the pick-up takes 1 s.
    assert_eq!(heard("", &[(0.9, "fight")], [1.0, 4.0]), "1:c2+f0 1.5:c3 2:f1 3:f2");
    assert_eq!(heard("", &[(1.1, "fight")], [2.5, 5.5]), "2.5:c5 3:c6+f0 3.5:c7 4:f1 5:f2");
}

#[test]
fn each_exit_falls_where_arithmetic_puts_it() {
    let change = [(0.2, "fight")];
    assert_eq!(heard("{ exit = 'now' }", &change, [0.0, 2.5]), "0:c0 0.2:f0 0.5:c1 1:c2 1.2:f1 2.2:f2");
    assert_eq!(heard("{ exit = 'beat' }", &change, [0.5, 3.0]), "0.5:c1+f0 1:c2 1.5:f1 2.5:f2");
    assert_eq!(heard("{ exit = 'end' }", &change, [3.0, 5.5]), "3:c6+f0 3.5:c7 4:f1 5:f2");
    let marked =
        score("transitions = [{ exit = 'marker' }]\n[clips.c8]\nmarkers = { early = 0.6, drop = 2.75 }");
    assert_eq!(beats(&play(&marked, &change, 4.0), 1.5), "1.5:c3 1.75:f0 2:c4 2.5:c5 2.75:f1 3.75:f2");
}

#[test]
fn the_first_rule_that_matches_counts() {
    let rules = "{ from = 'fight', exit = 'now' }, { to = 'none', exit = 'beat' }, { exit = 'end' }";
    assert_eq!(heard(rules, &[(0.7, "none"), (3.3, "calm")], [0.0, 4.0]), "0:c0 0.5:c1 3.3:c0 3.8:c1");
}

#[test]
fn a_source_rings_out_only_from_its_end() {
    let tailed = |exit| score(&format!("transitions = [{{ exit = '{exit}' }}]")).replace("'c8'", "'c10'");
    assert_eq!(beats(&play(&tailed("end"), &[(0.2, "none")], 6.0), 3.5), "3.5:c7 4:c8 4.5:c9");
    assert_eq!(beats(&play(&tailed("bar"), &[(0.2, "none")], 6.0), 1.5), "1.5:c3");
}

#[test]
fn a_cut_does_not_click_and_fades_cross_at_equal_power() {
    let text = "switches.mood.values = ['a', 'b', 'none']
        sounds.a = { play = 'half', tempo = 240, bars = 1, loop = true }
        [events.score]
        by = 'mood'
        music = { a = 'a', b = { play = 'half', tempo = 240, bars = 1, loop = true } }
        transitions = [{ to = 'none', exit = 'beat' }, { exit = 'beat', fade_out = 2, fade_in = 2 }]";
    let cut = play(text, &[(0.3, "none")], 1.0);
    assert!(cut[frames(0.5) - 1] == 0.5 && peak(&cut[frames(0.52)..]) == 0.0 && largest_step(&cut) < 0.003);
    let crossed = play(text, &[(0.3, "b")], 3.0);
    for share in [0.25_f32, 0.5, 0.75, 1.0] {
        let (angle, level) =
            (share * std::f32::consts::FRAC_PI_2, crossed[frames(0.5 + 2.0 * f64::from(share))]);
        assert!((level - 0.5 * (angle.sin() + angle.cos())).abs() < 2e-3, "{level} at {share}");
    }
}

#[test]
fn music_is_entered_at_the_same_time_or_where_it_left() {
    let same = heard("{ exit = 'beat', enter = 'same_time' }", &[(0.7, "fight")], [0.5, 3.5]);
    assert_eq!(same, "0.5:c1 1:f2 2:f4 3:f1", "its last beat and its pick-up add up to `f4`");
    let resumed =
        heard("{ exit = 'beat', enter = 'last_exit' }", &[(1.2, "none"), (5.0, "calm")], [1.0, 6.0]);
    assert_eq!(resumed, "1:c2 5:c3 5.5:c4");
}

#[test]
fn a_bridge_plays_in_between_and_a_change_during_it_waits() {
    let rule = "{ from = 'calm', to = 'fight', bridge = 'fill' }";
    assert_eq!(heard(rule, &[(1.9, "fight")], [1.5, 4.5]), "1.5:c3 2:f0+b0 2.5:b1 3:f1 4:f2");
    let longer = rule.replace("'fill'", "{ repeat = 'fill', count = 2 }");
    let back = heard(&longer, &[(1.9, "fight"), (2.2, "calm")], [2.5, 5.0]);
    assert_eq!(back, "2.5:b1 3:b0 3.5:b1 4:c0 4.5:c1");
}

#[test]
fn a_change_of_mind_replaces_what_is_pending() {
    assert_eq!(heard("", &[(1.1, "fight"), (1.6, "calm")], [3.0, 5.0]), "3:c6 3.5:c7 4:c0 4.5:c1");
    assert_eq!(heard("", &[(1.1, "fight"), (1.6, "none")], [1.5, 5.0]), "1.5:c3");
}

#[test]
fn a_value_that_flickers_stacks_nothing_up() {
    let mut rig = rig(&score("transitions = [{ exit = 'now', fade_out = 20, fade_in = 0.1 }]"));
    rig.post("score").unwrap();
    for step in 0..600 {
        rig.set_switch(Scope::Global, "mood", ["fight", "calm"][step % 2]).unwrap();
        rig.render(frames(0.03));
        assert!(rig.status().voices <= 6, "{} voices after {step} changes", rig.status().voices);
    }
}

#[test]
fn music_follows_a_state_and_no_state_is_silence() {
    let text =
        score("").replace("by = 'mood'", "by = 'act'") + "[states.act]\nvalues = { calm = {}, fight = {} }";
    let cues = "cues = [{ post = 'score' }, { at = 1, state = 'act', value = 'calm' }, { at = 1.2, leave_state = 'act' }]";
    assert_eq!(
        beats(&scene(&text, &format!("seconds = 5\n{cues}")).render().unwrap(), 0.0),
        "1:c0 1.5:c1 2:c2 2.5:c3"
    );
}

#[test]
fn a_pause_and_slow_motion_put_a_transition_off_with_the_music() {
    let mut rig = rig(&score(""));
    let music = rig.post("score").unwrap();
    at(&rig, 0.2).set_switch(Scope::Global, "mood", "fight").unwrap();
    at(&rig, 0.7).pause(music).unwrap();
    at(&rig, 2.7).resume(music).unwrap();
    let paused = rig.render(frames(5.5));
    // The pause's fade is played, and is made up for.
    assert_eq!(beats(&paused, 3.0), "3:c2+f0 3.5:c3 4:f1 5:f2");

    let mut rig = self::rig(&score(""));
    rig.set_bus_speed("master", 0.5, 0.0).unwrap();
    rig.render(4864);
    rig.post("score").unwrap();
    at(&rig, 0.5).set_switch(Scope::Global, "mood", "fight").unwrap();
    let slow = rig.render(frames(5.0));
    // The downbeat of `fight` is its second beat, 64 / 2^20.
    let downbeat = frames(4.0) + 2 * AFTER;
    assert!((slow[downbeat] * 1_048_576.0 - 64.0).abs() < 8.0, "{:?}", sounding(&slow));
}

#[test]
fn a_rollback_takes_a_transition_back() {
    let cues = "cues = [{ begin_tick = 0 }, { post = 'score', tick = 0 },
        { at = 0.9, switch = 'mood', value = 'fight', tick = 9 }, { at = 1.3, begin_tick = 13 },
        { at = 1.3, roll_back = 8 }, { at = 1.3, begin_tick = 13 }, { at = 1.3, end_rollback = true }]";
    let samples = scene(&score(""), &format!("seconds = 3.5\n{cues}")).render().unwrap();
    assert_eq!(beats(&samples, 1.0), "1:c2+f0 1.5:c3 2:c4 2.5:c5 3:c6");
}

#[test]
fn a_replay_and_a_seek_into_a_bridge_give_the_same_beats() {
    let bank = bank(&score("transitions = [{ bridge = 'fill' }]"));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("music.cwr");
    let mut rig = Rig::new(Engine::builder(bank.clone()).layout(Layout::Mono).record(&path));
    rig.post("score").unwrap();
    at(&rig, 41.0).set_switch(Scope::Global, "mood", "fight").unwrap();
    let live: Vec<_> = (0..45).flat_map(|_| rig.render(frames(1.0))).collect();
    rig.finish_recording().unwrap();
    assert_eq!(beats(&live, 41.5), "41.5:c3 42:f0+b0 42.5:b1 43:f1 44:f2");
    let mut replay = Engine::builder(bank).replay(&path).unwrap();
    replay.seek(42.25).unwrap();
    let mut rest = vec![0.0; frames(2.75)];
    replay.render(&mut rest).unwrap();
    assert_eq!(beats(&rest, 0.0), "0.25:b1 0.75:f1 1.75:f2");
}

#[test]
fn a_pick_up_that_is_longer_than_the_bridge_is_heard_whole() {
    let rule = "{ bridge = { play = 'b1', tempo = 120, beats_per_bar = 1, bars = 1 } }";
    assert_eq!(heard(rule, &[(1.2, "fight")], [1.5, 3.0]), "1.5:c3+f0 2:b0 2.5:f1");
    assert_eq!(heard(rule, &[(1.7, "fight")], [3.5, 5.0]), "3.5:c7+f0 4:b0 4.5:f1");
}

#[test]
fn variations_move_on_from_one_entry_or_post_to_the_next() {
    let varied = "{ shuffle = ['b1', 's1'], tempo = 120, beats_per_bar = 1, bars = 1 }";
    let assert_alternates = |samples: &[f32]| {
        let letters: Vec<char> =
            beats(samples, 0.0).chars().filter(|letter| "bs".contains(*letter)).collect();
        assert!(letters.len() == 12 && letters.windows(2).all(|pair| pair[0] != pair[1]), "{letters:?}");
    };
    let changes: Vec<_> = (0..12).map(|n| (f64::from(n) + 0.1, ["none", "calm"][n as usize % 2])).collect();
    assert_alternates(&play(
        &score(&format!("transitions = [{{ exit = 'beat', bridge = {varied} }}]")),
        &changes,
        13.0,
    ));
    let mut rig = rig(&format!("events.hit = {varied}"));
    (0..12).for_each(|n| _ = at(&rig, n.into()).post("hit").unwrap());
    assert_alternates(&rig.render(frames(12.0)));
}
