//! The programs in `tests/c`, which check the effect of each call, and what they called as they ran.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::toolchain::{CProgram, declared_functions};

/// What a program printed when it made its calls from C, and when it sent them as OSC.
#[derive(Default)]
struct Output {
    from_c: String,
    over_osc: String,
}

static SOUND: LazyLock<Output> = LazyLock::new(|| either_way("sound"));
static SPACE: LazyLock<Output> = LazyLock::new(|| either_way("space"));
static FILES: LazyLock<Output> = LazyLock::new(|| either_way("files"));
static PEERS: LazyLock<Output> = LazyLock::new(|| either_way("peers"));
static TALK: LazyLock<Output> = LazyLock::new(|| either_way("talk"));
static SESSION: LazyLock<Output> =
    LazyLock::new(|| Output { from_c: build("session").run(&[]), ..Output::default() });
static MAILBOX: LazyLock<Output> =
    LazyLock::new(|| Output { from_c: build("mailbox").run(&[]), ..Output::default() });
static ALL: [&LazyLock<Output>; 7] = [&SOUND, &SPACE, &FILES, &PEERS, &TALK, &SESSION, &MAILBOX];

fn build(name: &str) -> CProgram {
    CProgram::build(&format!("tests/c/{name}.c"), false)
}

fn either_way(name: &str) -> Output {
    let program = build(name);
    Output { from_c: program.run(&[]), over_osc: program.run(&["CUEWIRE_TEST_OVER_OSC=1"]) }
}

fn lines<'a>(output: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    output.lines().filter_map(move |line| line.strip_prefix(start))
}

/// The C functions that succeeded.
pub fn called() -> BTreeSet<&'static str> {
    ALL.iter()
        .flat_map(|output| [&output.from_c, &output.over_osc])
        .flat_map(|text| lines(text, "called "))
        .collect()
}

/// The OSC messages that succeeded, each as its verb and its arguments.
pub fn answered() -> Vec<Vec<&'static str>> {
    ALL.iter()
        .flat_map(|output| lines(&output.over_osc, "answered /"))
        .map(|line| line.split(' ').collect())
        .collect()
}

#[track_caller]
fn assert_same_sound(output: &Output) {
    let [from_c, over_osc] =
        [&output.from_c, &output.over_osc].map(|text| Vec::from_iter(lines(text, "heard ")));
    assert!(!from_c.is_empty() && from_c.len() == over_osc.len());
    assert_eq!(Vec::from_iter(from_c.iter().zip(&over_osc).filter(|pair| pair.0 != pair.1)), []);
}

#[test]
fn plays_values_and_buses_sound_the_same_from_c_and_over_osc() {
    assert_same_sound(&SOUND);
}

#[test]
fn space_sounds_the_same_from_c_and_over_osc() {
    assert_same_sound(&SPACE);
}

#[test]
fn banks_recordings_and_outputs_work_the_same_from_c_and_over_osc() {
    assert_same_sound(&FILES);
}

#[test]
fn a_peer_on_loopback_hears_each_call_from_c_and_over_osc() {
    LazyLock::force(&PEERS);
}

#[test]
fn voice_chat_kill_cams_and_migration_work_from_c_and_over_osc() {
    assert_same_sound(&TALK);
}

#[test]
fn a_session_runs_over_a_transport_written_in_c() {
    LazyLock::force(&SESSION);
}

#[test]
fn a_session_runs_over_mailboxes() {
    LazyLock::force(&MAILBOX);
}

#[test]
fn mistakes_are_errors() {
    build("mistakes").run(&[]);
}

#[test]
fn every_function_of_the_header_is_called_and_succeeds() {
    let (called, declared) = (called(), declared_functions());
    let idle =
        Vec::from_iter(declared.iter().map(|function| &*function.0).filter(|name| !called.contains(name)));
    assert!(idle.is_empty(), "call these in a program in tests/c, and check their effects: {idle:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn the_library_exports_the_functions_of_the_header_and_no_others() {
    use crate::toolchain::{library_folder, succeed};
    let mut nm = std::process::Command::new("nm");
    let symbols = succeed(nm.args(["-D", "--defined-only"]).arg(library_folder().join("libcuewire_c.so")));
    let exported =
        BTreeSet::from_iter(symbols.lines().filter_map(|line| Some(line.split_once(" T ")?.1.to_owned())));
    assert_eq!(exported, declared_functions().into_iter().map(|function| function.0).collect());
}
