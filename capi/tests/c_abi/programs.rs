//! C and Python programs, built from the header and the libraries alone.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::in_crate;

/// What the static library needs of the system.
const SYSTEM_LIBRARIES: &[&str] = if cfg!(target_os = "macos") {
    &["-framework", "AudioToolbox", "-framework", "CoreAudio", "-framework", "Foundation"]
} else if cfg!(feature = "device") {
    &["-lasound", "-ldl"]
} else {
    &["-ldl"]
};

/// Cargo leaves the libraries beside this test.
fn library_folder() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().to_owned()
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    let said = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(
        output.status.success(),
        "{command:?}: {}\n{said}{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    said
}

fn compiler(source: &str, program: &Path) -> Command {
    let mut cc = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
    cc.args(["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I"]).arg(in_crate("include"));
    cc.arg(in_crate(source)).arg("-o").arg(program);
    cc
}

/// Runs it in an empty folder, under whatever `CUEWIRE_C_RUNNER` names, such as valgrind.
fn run_c(source: &str, is_static: bool) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (program, libraries) = (folder.path().join("program"), library_folder());
    let mut cc = compiler(source, &program);
    if is_static {
        cc.arg(libraries.join("libcuewire_c.a")).args(SYSTEM_LIBRARIES);
    } else {
        cc.arg("-L").arg(&libraries).arg("-lcuewire_c").arg(format!("-Wl,-rpath,{}", libraries.display()));
    }
    succeed(cc.args(["-lm", "-pthread"]));
    let runner = std::env::var("CUEWIRE_C_RUNNER").unwrap_or_default();
    // Cargo's search path would put an older library from `cargo build` first.
    let mut run = Command::new("env");
    succeed(
        run.args(runner.split_whitespace()).arg(&program).env_remove("LD_LIBRARY_PATH").current_dir(&folder),
    )
}

#[test]
fn the_c_example_runs_on_the_static_library() {
    let said = run_c("examples/two_players.c", true);
    assert!(said.contains("ben hears `bell` from the network, on his right"), "{said}");
}

#[test]
fn the_python_example_runs_on_the_shared_library() {
    let folder = tempfile::tempdir().unwrap();
    let library = library_folder().join(format!("{DLL_PREFIX}cuewire_c{DLL_SUFFIX}"));
    let wav = folder.path().join("out.wav");
    let said = succeed(Command::new("python3").arg(in_crate("examples/chimes.py")).arg(library).arg(&wav));
    for line in ["chime started on frame 24000", "chime started on frame 48000", "did you mean `chime`?"] {
        assert!(said.contains(line), "{said}");
    }
    assert_eq!(std::fs::metadata(wav).unwrap().len(), 44 + 96_000 * 2 * 2);
}

#[test]
fn mistakes_are_errors() {
    run_c("tests/c/mistakes.c", false);
}

#[test]
fn calls_make_the_sound_that_they_should() {
    run_c("tests/c/sound.c", false);
}

#[test]
fn a_session_runs_over_a_transport_written_in_c() {
    run_c("tests/c/session.c", false);
}

#[test]
fn the_header_is_valid_cpp() {
    let mut compiler = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
    if compiler
        .args(["-fsyntax-only", "-Wall", "-Werror", "-x", "c++"])
        .arg(in_crate("include/cuewire.h"))
        .output()
        .is_err()
    {
        return println!("skipped: there is no C++ compiler");
    }
    succeed(&mut compiler);
}
