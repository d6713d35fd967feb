//! Version 1's flags and OSC addresses work for ever. Never edit these files: what a release adds goes in new ones.

use std::path::Path;

use crate::support::run;

#[test]
fn every_command_still_has_its_flags() {
    for line in concat!(
        include_str!("version_1/flags.txt"),
        include_str!("version_1/shipping-flags.txt"),
        include_str!("version_1/platform-flags.txt"),
        include_str!("version_1/second-flags.txt")
    )
    .lines()
    {
        let mut words = line.split(' ');
        let help = run(Path::new("."), &[words.next().unwrap(), "-h"]);
        assert_eq!(help.status, Some(0), "{line}");
        for flag in words {
            assert!(help.stdout.split([' ', ',', '\n']).any(|word| word == flag), "{flag} in {line}");
        }
    }
}

#[test]
fn every_address_still_takes_its_unnamed_values_in_their_order() {
    let listed = run(Path::new("."), &["send", "--list"]).stdout;
    for promised in concat!(
        include_str!("version_1/addresses.txt"),
        include_str!("version_1/shipping-addresses.txt"),
        include_str!("version_1/platform-addresses.txt"),
        include_str!("version_1/second-addresses.txt")
    )
    .lines()
    {
        // A value may become optional, but not the other way round.
        let starts = |line: &str| {
            let mut words = line.split(' ');
            promised
                .split(' ')
                .all(|was| words.next().is_some_and(|now| now == was || now == format!("[{was}]")))
        };
        assert!(listed.lines().any(starts), "{promised}");
    }
}
