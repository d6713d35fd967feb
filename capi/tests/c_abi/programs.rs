//! The examples in C and Python, and the header in C++.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::process::Command;

use crate::in_crate;
use crate::toolchain::{CProgram, library_folder, succeed};

#[test]
fn the_c_example_runs_on_the_static_library() {
    let said = CProgram::build("examples/two_players.c", true).run(&[]);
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
#[cfg(target_os = "linux")]
fn the_library_can_be_unloaded_once_its_engine_is_destroyed() {
    let folder = tempfile::tempdir().unwrap();
    let (program, sound) = (folder.path().join("unload"), folder.path().join("long.wav"));
    let mut wav =
        cuewire::WavWriter::create(sound, 48_000, cuewire::Layout::Mono, Default::default()).unwrap();
    wav.write(&vec![0.5; 480_000]).and_then(|()| wav.finish()).unwrap();
    std::fs::write(folder.path().join("bank.toml"), "events.long = { play = 'long.wav', stream = true }")
        .unwrap();
    let mut cc = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
    cc.args(["-Wall", "-Werror", "-I"]).arg(in_crate("include")).arg(in_crate("tests/c/unload.c"));
    succeed(cc.arg("-o").arg(&program).args(["-ldl", "-pthread"]));
    succeed(Command::new(program).arg(library_folder().join("libcuewire_c.so")).current_dir(&folder));
}

#[test]
fn the_header_is_valid_cpp() {
    let mut compiler = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
    compiler.args(["-fsyntax-only", "-Wall", "-Werror", "-x", "c++"]).arg(in_crate("include/cuewire.h"));
    compiler.output().expect("this test needs a C++ compiler, as `c++` or in CXX");
    succeed(&mut compiler);
}
