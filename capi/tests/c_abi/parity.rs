//! Every way in can do what the Rust API can. Its methods are listed from its source, and each must have been seen
//! to work in the programs of [`crate::effects`].

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use cuewire::internal::Call;

use crate::effects::{answered, called};
use crate::{committed_header, in_crate};

/// Methods that need no cue, and why.
const WITHOUT_CUE: &[(&str, &str)] = &[
    ("builder", "a scene's top-level keys and the daemon's flags make the engine"),
    ("rate_hz", "the same"),
    ("layout", "the same"),
    ("close_output", "whoever made the engine ends it"),
    ("at", "a cue's `at`, and a bundle's time tag"),
    ("batch", "cues of one moment, and a bundle"),
    ("next_notice", "a render's report, and the daemon's subscriptions"),
    ("bank", "a cue can hold only a bank's path"),
    ("set_bank", "the same"),
    ("post", "the cue calls `event`"),
];

/// Methods that a cue reaches by another verb, or by a key.
const UNDER_ANOTHER_NAME: &[(&str, &str)] = &[
    ("event", "post"),
    ("at_time", "start"),
    ("quantized", "quantize"),
    ("fade_out", "stop"),
    ("glide_parameter", "glide"),
    ("new_emitter", "emitter"),
    ("tick", "begin_tick"),
    ("frame", "time"),
    ("session_time", "time"),
    ("musical_time", "time"),
];

/// Methods that need no C function of their own name, and why.
const WITHOUT_C_FUNCTION: &[(&str, &str)] = &[
    ("builder", "CuewireEngineConfig"),
    ("event", "CuewirePost"),
    ("fade_out", "the `fade` of cuewire_stop"),
];

/// The Rust under a folder, without its comments.
fn source_under(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| source_under(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap_or_default();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

/// The documented public methods of a type, in a folder of the repository that rustfmt has laid out.
fn methods_of(folder: &str, type_name: &str) -> BTreeSet<String> {
    let source = source_under(&in_crate("..").join(folder));
    let (mut methods, mut is_inside, mut is_hidden) = (BTreeSet::new(), false, false);
    for line in source.lines() {
        if line.starts_with("impl") {
            let implemented =
                line.trim_end_matches(" {").rsplit(' ').next().and_then(|name| name.split('<').next());
            is_inside = implemented == Some(type_name) && !is_hidden;
        } else if line == "}" {
            is_inside = false;
        } else if let Some(rest) = line.strip_prefix("    pub fn ").filter(|_| is_inside && !is_hidden) {
            methods.extend(rest.split(['(', '<']).next().map(str::to_owned));
        }
        is_hidden = line.contains("#[doc(hidden)]") || (is_hidden && line.trim_start().starts_with("#["));
    }
    assert!(!methods.is_empty(), "no method of {type_name} was found");
    methods
}

#[track_caller]
fn assert_all(
    folder: &str,
    type_name: &str,
    lack: &str,
    excused: &[(&str, &str)],
    has_it: impl Fn(&str) -> bool,
) {
    let methods = methods_of(folder, type_name);
    let gone: Vec<_> = excused.iter().filter(|excuse| !methods.contains(excuse.0)).collect();
    assert!(gone.is_empty(), "these are excused, but are no methods of {type_name}: {gone:?}");
    let is_excused = |method: &str| excused.iter().any(|excuse| excuse.0 == method);
    let lacking: Vec<_> = methods.iter().filter(|method| !is_excused(method) && !has_it(method)).collect();
    assert!(lacking.is_empty(), "these methods of {type_name} have no {lack}: {lacking:?}");
}

#[test]
fn every_cue_has_been_seen_to_work_over_osc() {
    let answered = BTreeSet::from_iter(answered().into_iter().map(|message| message[0]));
    let idle =
        Vec::from_iter(Call::VERBS.iter().map(|verb| verb.name).filter(|verb| !answered.contains(verb)));
    assert!(idle.is_empty(), "give these beside their C calls in a program in tests/c: {idle:?}");
}

#[test]
fn every_method_has_a_cue_that_works() {
    let answered = answered();
    assert_all("engine/src", "Engine", "cue", WITHOUT_CUE, |method| {
        let other = UNDER_ANOTHER_NAME.iter().find(|pair| pair.0 == method);
        let word = other.map_or(method.trim_start_matches("set_"), |pair| pair.1);
        answered
            .iter()
            .any(|message| if other.is_some() { message.contains(&word) } else { message[0] == word })
    });
}

#[test]
fn every_method_has_a_c_function_that_works() {
    let called = called();
    assert_all("engine/src", "Engine", "C function", WITHOUT_C_FUNCTION, |method| {
        called.contains(&*format!("cuewire_{method}"))
    });
}

/// Each message stands beside a C call with the same effect, so this covers `CuewirePost` too.
#[test]
fn every_option_of_a_post_has_a_key_that_works() {
    let posts = answered().into_iter().filter(|message| message[0].starts_with("post"));
    let keys = BTreeSet::from_iter(posts.flatten().filter_map(|word| word.split('.').next()));
    let excused = [("at", "a bundle's time tag"), ("post_loop", "`lasting`"), ("post_input", "`input`")];
    assert_all("engine/src", "PostBuilder", "key", &excused, |method| {
        ["", "s", "es", "_db", "_cents"].iter().any(|ending| keys.contains(&*format!("{method}{ending}")))
    });
}

fn c_struct(name: &str) -> String {
    let opening = format!("typedef struct {name} {{");
    committed_header().split(&opening).nth(1).unwrap().split('}').next().unwrap().to_owned()
}

#[test]
fn every_setting_of_a_session_is_a_field_of_the_same_name() {
    for (name, by_address) in [("HostOptions", "listen"), ("JoinOptions", "connect")] {
        let fields = c_struct(&format!("Cuewire{name}"));
        assert_all(
            "engine/src",
            name,
            "field",
            &[(by_address, "`address`"), ("over", "`transport`")],
            // A field that is zero has its default, so one that is on by default is spelt the other way round.
            |method| [" ", "*", " no_"].iter().any(|before| fields.contains(&format!("{before}{method};"))),
        );
    }
}

#[test]
fn every_capacity_can_be_set_from_c() {
    let config = c_struct("CuewireEngineConfig");
    let capacities = serde_json::to_value(cuewire::Capacities::default()).unwrap();
    for name in capacities.as_object().unwrap().keys() {
        assert!(config.contains(&format!("uint32_t {name};")), "CuewireEngineConfig lacks `{name}`");
    }
}

#[test]
fn every_cue_is_in_the_scene_reference() {
    let page = fs::read_to_string(in_crate("../docs/scenes.md")).unwrap();
    let verbs = Call::VERBS.iter().map(|verb| verb.name);
    let lacking: Vec<_> = verbs.filter(|verb| !page.contains(&format!("`{verb} = "))).collect();
    assert!(lacking.is_empty(), "docs/scenes.md lacks {lacking:?}");
}
