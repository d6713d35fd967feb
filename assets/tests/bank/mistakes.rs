//! Each mistake is reported once, on its line, with a suggestion.

use super::{AnySound, problems_of, recipe};

/// A line that ends in `#! words` must have an error that holds them, `#? words` a warning, and no other any.
#[track_caller]
fn expect(text: &str) {
    let problems = problems_of(&recipe(text, AnySound));
    let marks: Vec<_> = (text.lines().zip(1..))
        .filter_map(|(line, number)| Some((number, line.split_once(" #")?.1.split_at(1))))
        .collect();
    let shown: Vec<String> = problems.iter().map(ToString::to_string).collect();
    assert_eq!(problems.len(), marks.len(), "\n{}", shown.join("\n"));
    for (problem, (number, (mark, words))) in problems.iter().zip(marks) {
        let said = format!("{} / {}", problem.message(), problem.suggestion().expect("a suggestion"));
        assert_eq!((problem.line(), problem.is_error()), (Some(number), mark == "!"), "{problem}");
        assert!(said.contains(words.trim()), "{problem}");
    }
}

#[test]
fn keys_types_and_references_are_all_reported_at_once() {
    expect(
        r#"format = 2 #! use 1
        [buses.sfx]
        volume = -3 #! did you mean `volume_db`?
        effects = [
            { type = "revreb" }, #! did you mean "reverb"?
            { type = "filter" }, #! has no `cutoff_hz`
            { type = "eq", frequency = 100, gain_db = 1 }, #! did you mean `frequency_hz`?
            { decay = 2 }, #! give it `type`
        ]
        [sounds.steps]
        shuffle = [
            7, #! cannot be 7
            "stpes", #! did you mean `steps`?
        ]
        [events.a]
        paly = "steps" #! did you mean `play`?
        bus = "sfxx" #! did you mean `sfx`?
        priority = 101 #! use 0 to 100
        volume_db = "-3" #! without quotes
        pitch_cents = nan #! not finite
        sync = "lock" #! did you mean "locked"?
        range = [1] #! exactly 2
        instances = 1.5 #! a whole number
        [events.a.open] #! `"a.open"`
        play = "a.wav"
        [events.b]
        actions = [
            { stpo = "a" }, #! did you mean `stop`?
            { stop = "c" }, #! there is no event `c`
            { pause = "a", fade = 1 }, #! unknown key `fade`
            { set_state = "game", value = "on" }, #! [states.game]
            { duck = "sfx", volume_db = 6 }, #! use -200 to 0
            { crossfade = "a.wav" }, #! `from` or `from_bus`
            { play = "a" }, #! is an event
            { delay = 1 }, #! give it `play`
        ]"#,
    );
}

#[test]
fn every_syntax_error_is_reported() {
    expect(
        "[events.a]
        play = door.wav #! text in quotes
        volume_db = -3
        volume_db = -4 #! one of the two
        bus = “sfx” #! straight quotes
        pitch_cents = 1,5 #! a point in decimals",
    );
}

#[test]
fn containers_that_make_no_sense_are_refused() {
    expect(
        r#"switches.floor.values = ["wood"]
        parameters.p = { range = [0, 1], default = 2 } #! outside the range
        [sounds]
        a.layers = ["b"]
        b.random = ["x.wav", "a"] #! a → b → a
        c = { play = "x.wav", release = "c" } #! c → c
        d.shuffle = [] #! is empty
        e = { switch = {}, by = "floor" } #! is empty
        f = { volume_db = 1 } #! nothing here to play
        g = { play = "x.wav", layers = ["x.wav"] } #! cannot be in one sound
        h = { shuffle = ["x.wav"], avoid_repeat = 1 } #! goes with `random`
        i = { random = ["x.wav", "y.wav"], weights = [1] } #! one weight for each
        j = { sequence = ["x.wav"], delay = 1 } #! continuous = true
        k = { repeat = "x.wav" } #! add `rate_hz
        l = { switch.wod = "x.wav", by = "floor" } #! did you mean `wood`?
        m = { blend = [{ at = 0, play = "x.wav" }], by = "p", follow_pitch = true } #! above zero
        n = { play = "x.wav", release = { play = "y.wav", loop = true } } #! release sound is endless
        o = { play = "x.wav", curves = [{ by = "p", volume_db = [[1, 0], [0, 0]] }] } #! inputs rising
        p = { play = "x.wav", curves = [{ by = "p", rate_hz = [[0, 1]] }] } #! only a `repeat`
        q = { repeat = { play = "x.wav", loop = true }, rate_hz = 2 } #! pile up"#,
    );
}

#[test]
fn events_buses_and_clips_that_make_no_sense_are_refused() {
    expect(
        r#"buses.a.parent = "b" #! a → b → a
        buses.b.sends_db.a = 0
        buses.under_the_cycle.parent = "a"
        buses.master.parent = "a" #! only the output
        clips."x.wav".loop_points = [0.5, 0.5] #! empty or reversed
        clips."y.wav".loop_points_frames = [9000, 9001] #! 8000 frames
        [events]
        a = { play = "x.wav", range = [5, 5] } #! is empty
        b = { play = "y.wav", range = [0, 5] } #! silent everywhere
        c = { play = "x.wav", doppler = 2 } #! make it 3D
        d = { play = "x.wav", actions = [{ stop = "a" }] } #! not both
        e = { play = { play = "x.wav", sends_db.a = 0 }, sends_db = { b = 0, master = 0 } } #! more than 2 buses"#,
    );
}

#[test]
fn names_with_one_id_are_caught() {
    // A published collision of 32-bit FNV-1a.
    expect(
        r#"events.costarring.play = "x.wav"
        events.liquid.play = "x.wav" #! the same id
        events.a = { play = "x.wav", id = 7 }
        events.b = { play = "x.wav", id = 7 } #! the same id
        events.c = { play = "x.wav" }
        events.d = { play = "x.wav", id = "c" } #! the same id
        switches.s.values = ["costarring", "liquid"] #! the same id"#,
    );
}

#[test]
fn what_is_idle_or_cannot_lock_gets_a_warning() {
    expect(
        r#"parameters.p = {}
        sounds.spare.play = "x.wav" #? no event plays the sound `spare`
        clips."z.wav".stream = true #? no sound plays this clip
        clips."x.wav".markers.far = 9 #? past the end
        buses.a.ducked_by = [{ bus = "master", volume_db = -6 }] #? its own sound
        [events]
        a = { layers = ["x.wav", "y.wav"], loop = true, sync = "locked" }
        b = { layers = ["x.wav", "short.wav"], loop = true, sync = "locked" } #? unequal length
        c = { play = "x.wav", loop = true, sync = "locked", variation = "independent" } #? is independent
        d = { play = "x.wav", loop = true, sync = "locked", curves = [{ by = "p", pitch_cents = [[0, 1]] }] } #? its pitch
        e = { sequence = ["x.wav"], continuous = true, order = "random", loop = true, sync = "locked" } #? random sequence
        f = { play = "x.wav", sync = "locked" } #? does not loop
        g = { play = "x.wav", loop = true, unreliable = true } #? sent reliably
        h = { random = ["x.wav", "y.wav"], avoid_repeat = 2 } #? at most 1
        i = { random = ["x.wav", "y.wav"], avoid_repeat = 1, weights = [1, 2] } #? weights do not count"#,
    );
}

fn chain_of(kind: &str, length: usize) -> String {
    let links = (0..length).map(|index| {
        format!("sounds.s{index} = {{ {} }}\n", kind.replace("NEXT", &format!("'s{}'", index + 1)))
    });
    format!("events.e.play = 's0'\nsounds.s{length}.play = 'x.wav'\n{}", String::from_iter(links))
}

fn first_error(text: &str) -> Option<String> {
    problems_of(&recipe(text, AnySound)).first().map(|problem| problem.message().to_owned())
}

#[test]
fn depth_and_fan_out_stop_at_their_limits() {
    assert_eq!(first_error(&chain_of("layers = [NEXT]", 16)), None);
    for text in
        [chain_of("layers = [NEXT]", 17), chain_of("layers = [NEXT]", 3000), chain_of("play = NEXT", 3000)]
    {
        assert_eq!(first_error(&text).unwrap(), "sounds are nested more than 16 deep");
    }
    assert_eq!(first_error(&chain_of("layers = [NEXT, NEXT]", 7)), None);
    assert_eq!(
        first_error(&chain_of("layers = [NEXT, NEXT]", 8)).unwrap(),
        "`e` can start 511 clips and containers at once"
    );
    let wide = |children| chain_of(&format!("shuffle = [{}]", "NEXT,".repeat(children)), 16);
    assert_eq!(first_error(&wide(256)), None);
    assert_eq!(first_error(&wide(257)).unwrap(), "`shuffle` has 257 items");
}

#[test]
fn nesting_without_end_is_an_error_and_no_crash() {
    let inline = format!("events.e = {}'x.wav'{}", "{ play = ".repeat(5000), " }".repeat(5000));
    let dotted = format!("events.e{} = 'x.wav'", ".play".repeat(5000));
    let within_toml = format!("events.e{} = 'x.wav'", ".play".repeat(75));
    for text in [inline, dotted, within_toml] {
        assert!(first_error(&text).is_some());
    }
}
