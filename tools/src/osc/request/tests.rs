use serde_json::json;

use super::*;

/// Integers, floats, strings and the tag `I`, as their spelling suggests.
fn message(line: &str) -> OscMessage {
    let mut words = line.split(' ');
    let arg = |word: &str| match word {
        "I" => OscType::Inf,
        _ => word.parse().map(OscType::Int).or(word.parse().map(OscType::Float)).unwrap_or(word.into()),
    };
    OscMessage { addr: words.next().unwrap().into(), args: words.map(arg).collect() }
}

fn keys(routes: &Routes, line: &str) -> Json {
    let message = message(line);
    let route = &routes.0[&message.addr];
    keys_of(&message.args, &route.shape, route.positional).unwrap().into()
}

/// Arguments that give `shape` a value at `path`.
fn example(path: &str, shape: &Shape) -> Vec<OscType> {
    fn value(shape: &Shape) -> Option<OscType> {
        match &shape.list {
            _ if shape.text => Some(shape.words.first().map_or("x", String::as_str).into()),
            _ if shape.integer || shape.number || shape.flag => Some(OscType::Float(1.0)),
            Some((items, length)) => {
                let item = value(items).unwrap_or_else(|| table(items).to_string().into());
                Some(OscType::Array(rosc::OscArray { content: vec![item; length.unwrap_or(1)] }))
            }
            None => None,
        }
    }
    fn table(shape: &Shape) -> Json {
        let plain = |shape: &Shape| match &shape.list {
            _ if shape.text => json!(shape.words.first().map_or("x", String::as_str)),
            Some((_, Some(length))) => json!(vec![1; *length]),
            _ => json!(1),
        };
        shape
            .keys
            .iter()
            .filter(|(_, inner)| inner.is_required)
            .map(|(key, inner)| (key.clone(), plain(inner)))
            .collect()
    }
    match (value(shape), &shape.any_key) {
        (Some(value), _) => vec![path.into(), value],
        (None, Some(inner)) => example(&format!("{path}.x"), inner),
        (None, None) => {
            shape.keys.iter().flat_map(|(key, inner)| example(&format!("{path}.{key}"), inner)).collect()
        }
    }
}

#[test]
fn every_key_of_every_cue_can_be_given_over_osc() {
    let routes = Routes::new();
    assert_eq!(routes.0.len(), Call::VERBS.len() + OWN_POSITIONAL.len(), "two commands share an address");
    let schema = Schema::of::<Cue>();
    for (verb, rule) in Call::VERBS.iter().zip(schema.json()["anyOf"].as_array().unwrap()) {
        let (addr, declared) = (format!("/{}", verb.name), rule["properties"].as_object().unwrap());
        assert!(!declared.contains_key("reply_id") && !declared.contains_key("namespace"), "{addr}");
        let route = &routes.0[&addr];
        let of = |key: &str| example(key, &route.shape.keys[key]);
        // The verb's own value comes first, without its key, unless it is a table.
        let mut args =
            Vec::from_iter(of(verb.name).into_iter().skip(usize::from(of(verb.name)[0] == verb.name.into())));
        args.retain(|_| !route.shape.keys[verb.name].is_implied);
        let others = declared.keys().filter(|key| *key != verb.name && !SCENE_KEYS.contains(&key.as_str()));
        args.extend(others.clone().flat_map(|key| of(key)));

        let given =
            keys_of(&args, &route.shape, route.positional).unwrap_or_else(|cause| panic!("{addr}: {cause}"));
        assert_eq!(given.len(), others.count() + 1, "{addr}");
        match routes.parse(&OscMessage { addr, args }).1 {
            Ok(Request { command: Command::Cue(cue), .. }) => assert_eq!(cue.call.verb(), verb.name),
            other => panic!("/{}: {other:?}", verb.name),
        }
    }
}

#[test]
fn the_manual_has_the_servers_own_addresses_and_its_examples_are_right() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/daemon.md")).unwrap();
    for positional in OWN_POSITIONAL {
        assert!(manual.contains(&format!("`/{}", positional[0])), "{}", positional[0]);
    }
    let routes = Routes::new();
    for example in manual.lines().filter(|line| line.starts_with('/')) {
        routes.parse(&message(example)).1.unwrap_or_else(|cause| panic!("{example}: {cause}"));
    }
}

#[test]
fn unnamed_values_come_first_and_any_kind_of_number_serves() {
    let routes = Routes::new();
    for (line, expected) in [
        ("/post door", json!({ "post": "door" })),
        ("/post door 1 2.5 -3", json!({ "post": "door", "position": [1.0, 2.5, -3.0] })),
        ("/post name name 7.0", json!({ "post": "name", "name": "7" })),
        ("/post a emitter 7 age 0.1", json!({ "post": "a", "emitter": 7, "age": 0.1 })),
        (
            "/post a parameters.x.y 2 lasting 1",
            json!({ "post": "a", "parameters": { "x.y": 2.0 }, "lasting": true }),
        ),
        (
            "/post a key.tick 9.0 to [\"b\",\"c\"]",
            json!({ "post": "a", "key": { "tick": 9 }, "to": ["b", "c"] }),
        ),
        ("/post a to ana quantize 3", json!({ "post": "a", "to": ["ana"], "quantize": 3.0 })),
        ("/switch mode play", json!({ "switch": "mode", "value": "play" })),
        ("/parameter rpm emitter car value 3", json!({ "parameter": "rpm", "emitter": "car", "value": 3.0 })),
        (
            "/portal p 0 0 0 a b width 2",
            json!({ "portal": "p", "position": [0.0, 0.0, 0.0], "rooms": ["a", "b"], "width": 2.0 }),
        ),
        ("/stop_all 0.5", json!({ "stop_all": true, "fade": 0.5 })),
        ("/stop_all 1", json!({ "stop_all": true, "fade": 1.0 })),
        ("/sync 1", json!({ "sync": true, "reply_id": 1 })),
        ("/pause_all 1", json!({ "pause_all": true })),
        ("/stop_all I", json!({ "stop_all": true })),
        ("/stop_all I 0.5", json!({ "stop_all": true, "fade": 0.5 })),
        ("/post door I", json!({ "post": "door" })),
        ("/post door lasting I", json!({ "post": "door", "lasting": true })),
        ("/mute sfx I", json!({ "mute": "sfx", "on": true })),
    ] {
        assert_eq!(keys(&routes, line), expected, "{line}");
    }
}

#[test]
fn errors_name_the_cause_and_keep_the_reply_id() {
    let routes = Routes::new();
    for (line, cause) in [
        ("/psot door", "did you mean `/post`?"),
        ("/set_switch mood fight", "did you mean `/switch`?"),
        ("/post_loop door", "lasting true"),
        ("/post door 1 2", "`position` takes 3 numbers, not 2"),
        ("/post door 1 2 3 4", "expected the name of a key, not 4"),
        ("/post door volume 1", "did you mean `volume_db`?"),
        ("/post door volume_db NaN", "`volume_db` takes a number, not NaN"),
        ("/post door volume_db I", "`volume_db` takes a number, not infinity"),
        ("/post door name a name b", "`name` is given twice"),
        ("/parameter rpm", "`value` is missing"),
        ("/parameter rpm fast", "`value` takes a number, not `fast`"),
        ("/subscribe all", "takes `notices`, `meters`, `status`"),
    ] {
        let (label, request) = routes.parse(&message(&format!("{line} reply_id 7")));
        let error = request.unwrap_err();
        assert!(error.contains(cause) && label.reply_id == 7, "{line}: {error}");
    }
}

#[test]
fn any_arguments_give_a_request_or_an_error() {
    let routes = Routes::new();
    let odd =
        ["", "[", "{}", "[[1]]", "a.b", "key.", "true", "1e999"].map(OscType::from).into_iter().chain([
            OscType::Int(-1),
            OscType::Long(i64::MIN),
            OscType::Float(f32::NAN),
            OscType::Double(1e300),
            OscType::Float(1.0),
            OscType::Nil,
            OscType::Inf,
            OscType::Blob(vec![1]),
            OscType::Array(rosc::OscArray { content: Vec::new() }),
        ]);
    let mut accepted = 0;
    for (number, (addr, route)) in (0..).zip(&routes.0) {
        let pool: Vec<OscType> =
            odd.clone().chain(route.shape.keys.keys().map(|key| key.as_str().into())).collect();
        for case in 0..200 {
            let draw = |index| cuewire_model::variation::mix_key(number << 32 | case, index) as usize;
            let args = (0..case % 7).map(|index| pool[draw(index) % pool.len()].clone()).collect();
            match routes.parse(&OscMessage { addr: addr.clone(), args }).1 {
                Ok(_) => accepted += 1,
                Err(cause) => assert!(!cause.is_empty() && !cause.contains("takes ,"), "{addr}: {cause}"),
            }
        }
    }
    assert!(accepted > 100);
}
