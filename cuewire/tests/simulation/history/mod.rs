//! Everyone hears the same, whatever a sound has been through.
//!
//! Each seed gives a random bank and script. The audio of a machine that joined late, was culled, paused, lost its
//! link or its host, rolled back or sought is compared with that of one that knew all along. `CUEWIRE_SEEDS=5000` runs more
//! seeds, and `CUEWIRE_SEEDS=17..18` one.

mod bank;
mod case;
mod clips;
mod compare;
mod coverage;
mod draw;
mod extras;
mod generate;
mod music;
mod run;
mod schema;
mod script;
mod shrink;
mod sounds;
mod surroundings;
mod troubles;

use std::collections::BTreeMap;
use std::path::Path;

use self::case::{Case, Kind};
use self::run::{Failure, Runner};

/// Of this many cases it is asked whether they could have failed, which takes another run of each.
const AUDITED: usize = 280;

#[derive(Debug, Default)]
struct Tally {
    cases: usize,
    failed: usize,
    audited: usize,
    silent: usize,
    untouched: usize,
}

#[test]
fn a_machine_with_a_troubled_past_hears_what_one_that_knew_all_along_hears() {
    let most_shrunk = std::env::var("CUEWIRE_SHRINK").map_or(1, |count| count.parse().unwrap());
    let (runner, mut tallies, mut failed) = (Runner::new(), BTreeMap::<Kind, Tally>::new(), Vec::new());
    for (index, seed) in crate::support::seeds(70).enumerate() {
        let mut case = generate::case(seed);
        let tally = tallies.entry(case.kind).or_default();
        tally.cases += 1;
        let verdict = runner.judge(&mut case).and_then(|compared| {
            if index < AUDITED {
                tally.audited += 1;
                match compared.is_silent() {
                    true => tally.silent += 1,
                    false => tally.untouched += usize::from(!runner.depends_on_history(&case, compared)?),
                }
            }
            Ok(())
        });
        if let Err(failure) = verdict {
            println!("seed {seed}, {:?}: {}", case.kind, describe(&failure));
            if failed.len() < most_shrunk {
                explain(&runner, seed, case, failure);
            }
            tally.failed += 1;
            failed.push(seed);
        }
    }
    tallies.iter().for_each(|(kind, tally)| println!("{kind:?}: {tally:?}"));
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
    for (kind, tally) in tallies.iter().filter(|(_, tally)| tally.audited >= 10) {
        assert!(2 * (tally.silent + tally.untouched) <= tally.audited, "most {kind:?} cases could not fail");
    }
}

fn describe(failure: &Failure) -> &str {
    match failure {
        Failure::Refused(words) | Failure::Disagreed(words, _) => words,
        Failure::Panicked => "it panicked",
    }
}

fn explain(runner: &Runner, seed: u64, case: Case, failure: Failure) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("history/{seed}"));
    run::save(&case, &folder.join("whole"));
    let (case, failure) = shrink::shrink(runner, case, failure);
    let text = run::save(&case, &folder);
    let how = match case.kind {
        Kind::Session => "`cuewire simulate scene.toml -o out`: `ben` should end as `ana` does",
        Kind::Absence | Kind::Rollback => "`cuewire render`: `scene.toml` should end as `truth.toml` does",
        Kind::Seek => "`cuewire render --record`, then `cuewire replay --from`",
    };
    println!("shrunk in {}, {}\n{how}\n{text}", folder.display(), describe(&failure));
}
