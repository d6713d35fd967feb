//! What loading says of a score, and music from files.

use cuewire::{Bank, Engine, Layout, Scope, WavFormat, WavWriter};

use crate::support::{RATE, Rig, ramp};
use crate::{at, builder, frames, score};

#[test]
fn likely_mistakes_are_warned_of() {
    let score = |keys: &str| score(keys).replace("sounds.fill", "events.fill");
    let clean = builder(&score("")).build().unwrap();
    assert!(clean.warnings().is_empty(), "{:?}", clean.warnings());
    for (text, words) in [
        (score("").replace("'c8'", "'c7'"), "`c7` ends 0.500 s before the last of its bars"),
        (score("transitions = [{ exit = 'beat' }, { to = 'fight' }]"), "this rule can never match"),
        (score("transitions = [{ from = 'calm', to = 'calm' }]"), "this rule can never match"),
        (score("transitions = [{ from = 'fight', exit = 'marker' }]"), "the music for `fight` has no marker"),
    ] {
        let bank = builder(&text).build().unwrap();
        let [warning] = bank.warnings() else { panic!("{words}: {:?}", bank.warnings()) };
        assert!(warning.to_string().contains(words), "{warning}");
    }
}

#[test]
fn mistakes_are_errors_that_name_their_cause() {
    for (keys, words) in [
        ("music.none = 's1'", "neither a segment nor a list of segments"),
        ("music.fihgt = 'fill'", "did you mean `fight`"),
        ("transitions = [{ bridge = 'calm' }]", "the bridge is endless"),
        ("[events.e]\nplay = 's1'\ntempo = 90", "the segment has no `bars`"),
        ("[events.e]\nplay = 's1'\nstinger.over = 'hit'", "`hit` has no music to land on"),
    ] {
        let error = builder(&score(keys)).build().unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn streamed_segments_give_the_bytes_of_loaded_ones_wherever_they_are_entered() {
    let folder = tempfile::tempdir().unwrap();
    for (name, sign) in [("a.wav", 0.1), ("b.wav", -0.1)] {
        let mut file =
            WavWriter::create(folder.path().join(name), RATE, Layout::Mono, WavFormat::Float32).unwrap();
        file.write(&ramp(frames(8.0)).iter().map(|sample| sign * sample).collect::<Vec<_>>()).unwrap();
        file.finish().unwrap();
    }
    let [loaded, streamed] = [false, true].map(|stream| {
        let text = format!(
            "switches.mood.values = ['a', 'b']
            [events.score]
            by = 'mood'
            stream = {stream}
            loop = true
            music = {{ a = {{ play = 'a.wav', tempo = 120, bars = 4 }}, b = {{ play = 'b.wav', tempo = 120, bars = 4 }} }}
            transitions = [{{ exit = 'now', enter = 'same_time' }}]"
        );
        let bank = Bank::builder().text(folder.path().join("bank.toml"), text).build().unwrap();
        let mut rig = Rig::new(Engine::builder(bank).layout(Layout::Mono));
        rig.post("score").unwrap();
        at(&rig, 5.0).set_switch(Scope::Global, "mood", "b").unwrap();
        rig.render(frames(9.0))
    });
    assert_eq!(loaded[frames(6.0) - 1], -0.1 * (frames(6.0) as f32 / 65_536.0));
    assert!(loaded == streamed);
}
