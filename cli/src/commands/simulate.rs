//! `cuewire simulate`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cuewire::Scene;
use cuewire::simulate::{Report, Simulation, WhyNot};
use serde_json::json;

use crate::capacity::CapacityArgs;
use crate::console::Console;
use crate::failure::{Failure, Outcome};
use crate::interrupt::Interrupt;

/// Play a scene on a server and its peers, in virtual time
///
/// Writes PEER.wav for each peer, report.json, and timeline.svg, a picture of who heard what.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cuewire simulate ambush.toml -o out --seed 7")]
pub struct Args {
    /// The scene file
    scene: PathBuf,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Use this seed in place of the scene's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    capacities: CapacityArgs,
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let mut scene = console.loading(|bank| Scene::open_with(&args.scene, bank))?;
    scene.choose_capacities(&args.capacities.choices());
    if let Some(seed) = args.seed {
        scene.set_seed(seed);
    }
    scene.bank().warnings().iter().chain(scene.warnings()).for_each(|warning| console.note(warning));
    let simulation = Simulation::new(&scene)?;
    let interrupt = Interrupt::watch()?;
    let progress = console.progress("simulating", (scene.script().seconds * 1e3) as u64);
    let report = simulation.write_watched(&args.output, |seconds| {
        progress.set_position((seconds * 1e3) as u64);
        if interrupt.is_raised() { Err(Failure::new("interrupted; no file was written")) } else { Ok(()) }
    })?;
    drop(progress);

    let tallies: Vec<_> = report.peers.keys().map(|peer| Tally::of(&report, peer)).collect();
    let folder = args.output.display().to_string();
    let mut text = format!("simulated {} s with seed {} into {folder}", report.seconds, report.seed);
    let width = tallies.iter().map(|tally| tally.peer.chars().count()).max().unwrap_or(0);
    for Tally { peer, heard, missed } in &tallies {
        let meant = heard + missed.values().sum::<usize>();
        text += &format!("\n  {peer:width$}  heard {heard} of {meant} posts");
        text.extend(missed.iter().map(|(why, count)| format!("; {count} {}", why.replace('_', " "))));
        if report.peers[*peer].connected.is_empty() {
            text += "; never joined";
        }
        text.extend(
            report.peers[*peer].overflows.iter().map(|overflow| format!("\n    overflow: {overflow}")),
        );
    }
    let peers: BTreeMap<_, _> = tallies
        .iter()
        .map(|Tally { peer, heard, missed }| {
            let mut value = json!({ "heard": heard, "missed": missed });
            if let overflows @ [_, ..] = &report.peers[*peer].overflows[..] {
                value["overflows"] = json!(overflows);
            }
            (peer, value)
        })
        .collect();
    console.report(
        &json!({ "output": folder, "seconds": report.seconds, "seed": report.seed, "peers": peers }),
        text,
    )
}

/// The posts that were meant for one peer.
struct Tally<'a> {
    peer: &'a str,
    heard: usize,
    /// By their reasons, as `report.json` spells them.
    missed: BTreeMap<String, usize>,
}

impl<'a> Tally<'a> {
    fn of(report: &Report, peer: &'a str) -> Self {
        let mut tally = Self { peer, heard: 0, missed: BTreeMap::new() };
        for post in &report.posts {
            match post.peers[peer].why_not {
                None => tally.heard += 1,
                Some(WhyNot::NotAddressed) => {}
                Some(why) => *tally.missed.entry(why.to_string().replace(' ', "_")).or_default() += 1,
            }
        }
        tally
    }
}
