//! `cuewire ids`. Each language's constants are compiled, and print the names back.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use crate::support::run;

/// Keywords, names that come to one identifier, and what would end a string or a comment.
const EVENTS: [&str; 16] = [
    "door.open",
    "door_open",
    "door-open",
    "DoorOpen",
    "self",
    "class",
    "events",
    "to_string",
    "3d",
    "_",
    "扉",
    "café 🔔",
    "a\"b",
    "a\\b",
    "*/ ??/",
    "${x}",
];

/// `main` gets the names of the events' constants, and `script` builds and runs it.
fn check(language: &str, ending: &str, main: fn(Vec<&str>) -> String, script: &str) {
    let folder = tempfile::tempdir().unwrap();
    let events = EVENTS.map(|name| format!("events.'{name}'.play = 'a.wav'\n")).concat();
    let others =
        "switches.floor.values = ['wood', 'Wood']\nparameters.type.range = [0, 1]\nlanguages = ['pt-BR']";
    fs::write(folder.path().join("bank.toml"), events + others).unwrap();
    let ran = run(folder.path(), &["ids", "bank.toml", "--lang", language]);
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    let lines = ran.stdout.lines().filter(|line| line.contains('"')).take(EVENTS.len());
    let constants = lines.map(|line| {
        let before = line.split([':', '=', '"']).next().unwrap();
        before.split_whitespace().last().unwrap()
    });
    fs::write(folder.path().join(format!("main.{ending}")), ran.stdout.clone() + &main(constants.collect()))
        .unwrap();
    let output = Command::new("sh")
        .args(["-c", script])
        .current_dir(&folder)
        .env("LC_ALL", "C.UTF-8")
        .output()
        .unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{printed}{errors}");
    assert_eq!(BTreeSet::from_iter(printed.lines()), BTreeSet::from(EVENTS));
}

fn each(names: Vec<&str>, statement: &str) -> String {
    names.into_iter().map(|name| statement.replace("NAME", name)).collect()
}

#[test]
fn rust() {
    let main =
        |names: Vec<&str>| format!("fn main() {{ {} }}", each(names, "println!(\"{}\", events::NAME);"));
    check("rust", "rs", main, "rustc -D warnings main.rs && ./main");
}

#[test]
fn c() {
    let main = |names: Vec<&str>| {
        format!("#include <stdio.h>\nint main(void) {{ {} }}\n", each(names, "puts(NAME);"))
    };
    check("c", "c", main, "cc -std=c99 -Wall -Werror -pedantic main.c -o main && ./main");
}

#[test]
#[ignore = "`./x test-platforms` installs the compiler"]
fn bindings_csharp() {
    let main = |names: Vec<&str>| {
        format!(
            "class P {{ static void Main() {{ {} }} }}",
            each(names, "System.Console.WriteLine(Events.NAME);")
        )
    };
    check("csharp", "cs", main, "mcs -warnaserror main.cs && mono main.exe");
}

#[test]
#[ignore = "`./x test-platforms` installs the compiler"]
fn bindings_typescript() {
    let main = |names: Vec<&str>| each(names, "console.log(Events.NAME);");
    check("typescript", "ts", main, "tsc --strict --skipLibCheck main.ts && node main.js");
}
