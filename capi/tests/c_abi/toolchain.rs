//! Building and running programs from the header and the libraries alone.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::{committed_header, in_crate};

/// What the static library needs of the system.
const SYSTEM_LIBRARIES: &[&str] = if cfg!(target_os = "macos") {
    &["-framework", "AudioToolbox", "-framework", "CoreAudio", "-framework", "Foundation"]
} else if cfg!(feature = "device") {
    &["-lasound", "-ldl"]
} else {
    &["-ldl"]
};

/// Cargo leaves the libraries beside this test.
pub fn library_folder() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().to_owned()
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    let said = String::from_utf8_lossy(&output.stdout).into_owned();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}: {}\n{complaint}", output.status);
    said
}

/// The name of each function in the header, and whether it returns a `CuewireResult`.
pub fn declared_functions() -> BTreeSet<(String, bool)> {
    let function = |line: &str| {
        let name = line.split_once('(')?.0.rsplit([' ', '*']).next()?;
        name.starts_with("cuewire_").then(|| (name.to_owned(), line.starts_with("CuewireResult ")))
    };
    committed_header().lines().filter(|line| !line.starts_with(['/', ' '])).filter_map(function).collect()
}

/// Macros by which each function prints its name when it is called, or if it can fail, when it has succeeded.
fn reporting_macros() -> String {
    let wrap = |(name, can_fail): &(String, bool)| match can_fail {
        true => format!("#define {name}(...) reported(\"{name}\", {name}(__VA_ARGS__))\n"),
        false => format!("#define {name}(...) (reported(\"{name}\", CUEWIRE_OK), {name}(__VA_ARGS__))\n"),
    };
    declared_functions().iter().map(wrap).collect()
}

pub struct CProgram(TempDir);

impl CProgram {
    pub fn build(source: &str, is_static: bool) -> Self {
        let (folder, libraries) = (tempfile::tempdir().unwrap(), library_folder());
        std::fs::write(folder.path().join("reported.h"), reporting_macros()).unwrap();
        let mut cc = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
        cc.args(["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I"]).arg(in_crate("include"));
        cc.arg("-I").arg(folder.path()).arg(in_crate(source)).arg("-o").arg(folder.path().join("program"));
        if is_static {
            cc.arg(libraries.join("libcuewire_c.a")).args(SYSTEM_LIBRARIES);
        } else {
            cc.arg("-L")
                .arg(&libraries)
                .arg("-lcuewire_c")
                .arg(format!("-Wl,-rpath,{}", libraries.display()));
        }
        succeed(cc.args(["-lm", "-pthread"]));
        Self(folder)
    }

    /// Runs it in an empty folder, under whatever `CUEWIRE_C_RUNNER` names, such as valgrind. It gives the output.
    pub fn run(&self, settings: &[&str]) -> String {
        let (folder, runner) =
            (tempfile::tempdir().unwrap(), std::env::var("CUEWIRE_C_RUNNER").unwrap_or_default());
        let mut run = Command::new("env");
        run.args(settings).args(runner.split_whitespace()).arg(self.0.path().join("program"));
        if cfg!(all(target_os = "linux", feature = "device")) {
            run.env("CUEWIRE_TEST_HAS_ALSA", "1");
        }
        // Cargo's search path would put an older library from `cargo build` first.
        succeed(
            run.env("CARGO_PKG_VERSION", env!("CARGO_PKG_VERSION"))
                .env_remove("LD_LIBRARY_PATH")
                .current_dir(&folder),
        )
    }
}
