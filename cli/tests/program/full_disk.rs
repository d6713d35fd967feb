//! Commands that write several files, on disks that fill up at every stage of their work.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::render::folder_with;
use crate::support::Ran;

const EARLIER: [&str; 8] =
    ["out.wav", "master.wav", "music.wav", "run.cwr", "ana.wav", "bo.wav", "report.json", "timeline.svg"];
const SCENE: &str = "seconds = 0.19
    peers = [{ name = 'ana', rate = 8000 }, { name = 'bo' }]\ncues = [{ post = 'quiet' }]";

/// Runs a shell line with `kib` free in the folder `disk`, and leaves a copy of that in `after`. The disk is a tmpfs
/// in a private namespace. Where that is not allowed, a limit on each file's size stands in.
fn run_with_room(folder: &Path, kib: u32, line: &str) -> Ran {
    let shell = |private: bool, script: &str| {
        let mut command = Command::new("env");
        command.args(["unshare", "--map-root-user", "--mount"].iter().filter(|_| private));
        command
            .args(["sh", "-c", script, env!("CARGO_BIN_EXE_cuewire")])
            .current_dir(folder)
            .output()
            .unwrap()
    };
    let mount = format!("mount -t tmpfs -o size={}k tmpfs disk", kib as usize + 4 * EARLIER.len());
    let can_mount = shell(true, &format!("rm -rf disk after; mkdir disk && {mount}")).status.success();
    let (before, limit) = match can_mount {
        true => (mount, String::new()),
        false => ("rm -rf disk after; mkdir disk".into(), format!("trap '' XFSZ; ulimit -f {};", 2 * kib)),
    };
    let fill = format!("for file in {}; do echo earlier > disk/$file; done", EARLIER.join(" "));
    let script = format!("{before}; {fill}; ({limit} {line}); status=$?; cp -R disk after; exit $status");
    let output = shell(can_mount, &script);
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn is_earlier(folder: &Path, name: &str) -> bool {
    fs::read(folder.join("after").join(name)).is_ok_and(|bytes| bytes == b"earlier\n")
}

#[test]
fn a_render_or_a_simulation_replaces_all_of_its_files_or_none() {
    let folder = folder_with(SCENE);
    let render = "\"$0\" render scene.toml -o disk/out.wav --stems disk --record disk/run.cwr";
    for (line, step_kib) in [(render, 28), ("\"$0\" simulate scene.toml -o disk", 12)] {
        let fails = |kib: &u32| {
            let ran = run_with_room(folder.path(), *kib, line);
            if ran.status != Some(0) {
                assert!(ran.status == Some(1) && ran.stderr.contains("cannot write disk/"), "{}", ran.stderr);
                assert!(EARLIER.iter().all(|name| is_earlier(folder.path(), name)), "{line} with {kib} KiB");
                assert_eq!(fs::read_dir(folder.path().join("after")).unwrap().count(), EARLIER.len());
            }
            ran.status != Some(0)
        };
        let failures = (0..400).step_by(step_kib).take_while(fails).count();
        assert!(
            failures > 1 && !is_earlier(folder.path(), if line == render { "run.cwr" } else { "bo.wav" })
        );
    }
}

#[test]
fn output_in_real_time_keeps_the_earlier_file_and_says_where() {
    let folder = folder_with("");
    let play = "\"$0\" play bank.toml quiet --output disk/out.wav";
    for (kib, kept) in [(0, "out.wav"), (60, "out.wav.earlier")] {
        let ran = run_with_room(folder.path(), kib, play);
        assert!(ran.status == Some(1) && ran.stderr.contains("cannot write disk/out.wav"), "{}", ran.stderr);
        assert!(is_earlier(folder.path(), kept) && ran.stderr.contains(kept), "{}", ran.stderr);
    }
    assert_eq!(run_with_room(folder.path(), 4000, play).status, Some(0));
    assert_eq!(fs::read_dir(folder.path().join("after")).unwrap().count(), EARLIER.len());
}
