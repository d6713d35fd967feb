//! What all subcommands share.

use std::path::Path;

use crate::support::run;

#[test]
fn bad_usage_exits_with_2() {
    let ran = run(Path::new("."), &["completion"]);
    assert_eq!(ran.status, Some(2));
    assert!(ran.stderr.contains("completions"), "{}", ran.stderr);
}

#[test]
fn completions_know_the_flags() {
    let ran = run(Path::new("."), &["completions", "bash"]);
    assert_eq!(ran.status, Some(0));
    assert!(ran.stdout.contains("--json"));
}
