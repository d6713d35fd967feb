use serde_json::{Value as Json, json};

use super::{Step, read, rewrite, set};

fn changed(text: &[u8], path: &Json, value: &Json) -> Vec<u8> {
    let path: Vec<Step> = serde_json::from_value(path.clone()).unwrap();
    rewrite(text, |says| set(says, &path, value.clone()))
        .unwrap_or_else(|error| panic!("{path:?} = {value}: {error}"))
}

/// With every kind of line end.
#[track_caller]
fn check(before: &str, path: Json, value: Json, after: &str) {
    for end in ["\n", "\r\n", "\r", "\r\r\n"].into_iter().filter(|&end| end == "\n" || before.contains('\n'))
    {
        let made = changed(before.replace('\n', end).as_bytes(), &path, &value);
        assert_eq!(String::from_utf8(made).unwrap(), after.replace('\n', end));
    }
}

#[test]
fn a_value_is_replaced_where_it_stands() {
    check(
        "[a]\nx   =  1.50 # why\ny = 0x10\n",
        json!(["a", "x"]),
        json!(-6),
        "[a]\nx   =  -6 # why\ny = 0x10\n",
    );
    check(
        "a.x = 1\nb.x = 2\na.y = 3\n",
        json!(["a", "y"]),
        json!("é\""),
        "a.x = 1\nb.x = 2\na.y = \"é\\\"\"\n",
    );
    check("a = [{x=1,y=2}]\n", json!(["a", 0, "y"]), json!(0.5), "a = [{x=1,y=0.5}]\n");
}

#[test]
fn only_the_numbers_that_differ_are_written() {
    let curve = |level| format!("c = [\n  [0.0, -30.0], # calm\n  [1e0, {level}], # storm\n]\n");
    check(&curve("0.0"), json!(["c"]), json!([[0, -30], [1, -3]]), &curve("-3"));
    // In the text they stand in another order than in their tables.
    let spread = |x, y, z| format!("t.a.x = {x}\nt.b = {y}\nt.a.z = {z}\n");
    check(
        &spread(1, 2, 3),
        json!(["t"]),
        json!({ "a": { "x": 100, "z": -30 }, "b": 20 }),
        &spread(100, 20, -30),
    );
    assert!(rewrite(b"a = 1", |says| set(says, &[Step::Key("a".into())], u64::MAX.into())).is_err());
}

#[test]
fn a_new_key_is_written_as_its_neighbours_are() {
    check(
        "[a]\n  x = 1 # x\n\n# b\n[b]\n",
        json!(["a", "y"]),
        json!(2),
        "[a]\n  x = 1 # x\n  y = 2\n\n# b\n[b]\n",
    );
    check("[a]\nx = 1", json!(["a", "y"]), json!(2), "[a]\nx = 1\ny = 2");
    check("[a]\nb.x = 1\nc = 2\n", json!(["a", "b", "y"]), json!(2), "[a]\nb.x = 1\nb.y = 2\nc = 2\n");
    check("a = { b.x = 1, c = 2 }\n", json!(["a", "b", "y"]), json!(2), "a = { b.x = 1, b.y = 2, c = 2 }\n");
    check("a = {}\n", json!(["a", "two words"]), json!(true), "a = { \"two words\" = true }\n");
    check(
        "[a]\n",
        json!(["a", "list"]),
        json!([{ "a": 1, "type": "eq" }]),
        "[a]\nlist = [\n    { type = \"eq\", a = 1 },\n]\n",
    );
}

#[test]
fn a_new_entry_gets_a_section_after_the_last_of_its_kind() {
    let new = json!({ "bus": "b", "play": "x.wav" });
    check("", json!(["events", "e"]), new.clone(), "[events.e]\nplay = \"x.wav\"\nbus = \"b\"\n");
    let after = "[events.d]\nx = 1\n\n[events.e]\nplay = \"x.wav\"\nbus = \"b\"\n\n# Mix\n[buses.b]\n";
    check("[events.d]\nx = 1\n\n# Mix\n[buses.b]\n", json!(["events", "e"]), new, after);
}

#[test]
fn items_come_and_go_with_their_commas() {
    check("a = [1, 2]\n", json!(["a"]), json!([0, 1, 2, 3]), "a = [0, 1, 2, 3]\n");
    check("a = [\n  1 # one\n]\n", json!(["a", 1]), json!(2), "a = [\n  1, # one\n  2\n]\n");
    check("a = [\n  1,\n  2,\n]\n", json!(["a", 0]), Json::Null, "a = [\n  2,\n]\n");
    check("a = [1, 2, 3]\n", json!(["a", 2]), Json::Null, "a = [1, 2]\n");
    check(
        "[[a]]\nx = 1\n\n[b]\n",
        json!(["a", 1]),
        json!({ "x": 2 }),
        "[[a]]\nx = 1\n\n[[a]]\nx = 2\n\n[b]\n",
    );
}

#[test]
fn removing_leaves_comments_and_the_table() {
    check("[a]\nx = 1 # why\ny = 2\n", json!(["a", "x"]), Json::Null, "[a]\n# why\ny = 2\n");
    check("a = { x = 1, y = 2 }\n", json!(["a", "x"]), Json::Null, "a = { y = 2 }\n");
    check("[a]\nb.x = 1\n", json!(["a", "b", "x"]), Json::Null, "[a]\nb = {}\n");
    check("[a]\n\n[b]\nx = 1\n\n[b.c]\n\n# c\n[c]\n", json!(["b"]), Json::Null, "[a]\n\n# c\n[c]\n");
}

#[test]
fn marks_encodings_and_pasted_paths_stay() {
    let text = |level| {
        format!("\u{feff}[events.\"é\"]\r\nplay = \"ui\\new\\tone.wav\"\r\nvolume_db = {level}\r\n\u{1a}")
    };
    let encoders: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.chars().skip(1).map(|letter| letter as u8).collect(),
    ];
    for encode in encoders {
        assert_eq!(
            changed(&encode(&text(1)), &json!(["events", "é", "volume_db"]), &json!(-2)),
            encode(&text(-2))
        );
    }
    let path = [Step::Key("a".into())];
    let refusal = rewrite(b"# caf\xe9\n", |says| set(says, &path, "日".into())).unwrap_err();
    assert!(refusal.to_string().contains("Windows-1252"), "{refusal}");
}

fn places(value: &Json, path: &[Json], found: &mut Vec<Json>) {
    let steps: Vec<(Json, &Json)> = match value {
        Json::Object(table) => {
            table.iter().map(|(key, item)| (json!(key), item)).chain([(json!("new"), &Json::Null)]).collect()
        }
        Json::Array(list) => {
            list.iter().chain([&Json::Null]).enumerate().map(|(index, item)| (json!(index), item)).collect()
        }
        _ => Vec::new(),
    };
    for (step, item) in steps {
        let path = [path, &[step]].concat();
        places(item, &path, found);
        found.push(path.into());
    }
}

#[test]
fn any_place_of_an_untidy_file_takes_any_value() {
    let text = "top = 1\nd.a.x = 1\nother = [ ]\nd.b = { p.q = 1, r = [1,2 ,3], p.s = { } }\n\
        [[e.list]]\nx = 1\n[e.list.inner]\ny = [[0, 1], [2, 3]]\n[f . 'g h']\n\t\"k\" = '''a\n# b'''\n\
        [[e.list]]\n[[e.list.deep]]\nz = [ # c\n  { a = 1 } # d\n  , 2\n]\n[f]\nm = {\n  a = 1, # e\n  b = 2,\n}\n[d.a.sub]";
    let (says, mut paths) = (read(text.as_bytes()).unwrap(), Vec::new());
    places(&says, &[], &mut paths);
    assert!(paths.len() > 50);
    for path in &paths {
        for value in
            [Json::Null, json!(7), json!({}), json!([]), json!({ "a": { "b": 1 } }), json!([{ "a": 1 }, "x"])]
        {
            let (mut expected, steps) =
                (says.clone(), serde_json::from_value::<Vec<Step>>(path.clone()).unwrap());
            if set(&mut expected, &steps, value.clone()).is_ok() && super::json::check(&expected).is_ok() {
                let made = String::from_utf8(changed(text.as_bytes(), path, &value)).unwrap();
                assert_eq!(toml::from_str::<Json>(&made).unwrap(), expected, "{made}");
            }
        }
    }
}
