//! How closely two peers play together, read from their rendered audio.

mod baseline;
mod chart;
#[path = "../../../cuewire/tests/simulation/dial.rs"]
mod dial;
pub mod loopback;
mod pair;
mod proxy;

use std::path::PathBuf;

use cuewire::internal::net::transport::Link;

use self::pair::{JOINS, Pair};
use crate::Result;

/// A joiner's first figure is its worst in this many seconds from its first audible sample.
const OPENING: f64 = 5.0;
/// The stretch in which the settled figure is taken: a minute, from three minutes after the joiner began.
const SETTLED: (f64, f64) = (JOINS + 180.0, JOINS + 240.0);
/// For each of [`Link::PRESETS`], in ms: at first, and settled.
const TARGETS: [(f64, f64); 4] = [(0.1, 0.05), (1.0, 0.2), (1.0, 0.2), (3.0, 0.5)];

/// Times in seconds, each with how many milliseconds one peer was ahead of the other.
type Leads = Vec<(f64, f64)>;

#[derive(clap::Args)]
pub struct Options {
    /// Seeds of ten seconds each, for a joiner's first seconds.
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u64).range(1..))]
    joins: u64,
    /// Seeds of four minutes each, for the settled figures.
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    /// The length of the one long run.
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(5..=6000))]
    minutes: u32,
    /// Where to draw the error over time.
    #[arg(long, default_value = "target/sync.svg", value_name = "SVG")]
    chart: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    println!(
        "Two simulated peers; host and device clocks off by up to 100 ppm. Milliseconds apart, 99th percentile."
    );
    println!(
        "First: each of {} joiners' worst in its first {OPENING} s. Settled: the fourth minute of {} runs.",
        options.joins, options.seeds
    );
    println!(
        "The baseline is a smoothed half round trip: its clocks' error alone, with no device or audio.\n"
    );
    println!(
        "| Link | First: target | loops | cues | baseline | Settled: target | loops | cues | baseline | Audible after (s) | Jumps |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|---|");
    let (mut panels, mut misses) = (Vec::new(), Vec::new());
    for ((name, link), targets) in Link::PRESETS.into_iter().zip(TARGETS) {
        let short = each_seed(0..options.joins, |seed| Pair::simulate(link, seed, JOINS + 8.0, ""))?;
        let long = each_seed(0..options.seeds, |seed| Pair::simulate(link, seed + (1 << 32), SETTLED.1, ""))?;
        let baselines: Vec<_> = (0..options.joins.max(options.seeds))
            .map(|seed| baseline::leads(link, seed, SETTLED.1))
            .collect();

        let opening = |leads: &Leads| {
            leads.first().map_or(f64::INFINITY, |first| worst(within(leads, first.0, first.0 + OPENING)))
        };
        let first = [
            percentile(short.iter().map(|pair| opening(&pair.loops)), 0.99),
            percentile(short.iter().map(|pair| opening(&pair.cues)), 0.99),
            percentile(baselines.iter().map(opening), 0.99),
        ];
        let kinds: [Vec<&Leads>; 3] = [
            long.iter().map(|pair| &pair.loops).collect(),
            long.iter().map(|pair| &pair.cues).collect(),
            baselines.iter().take(long.len()).collect(),
        ];
        let settled = kinds
            .each_ref()
            .map(|runs| percentile(runs.iter().flat_map(|leads| within(leads, SETTLED.0, SETTLED.1)), 0.99));
        let audible = percentile(short.iter().map(|pair| pair.audible_after), 0.99);
        let jumps: usize = short.iter().chain(&long).map(|pair| pair.jumps).sum();
        let cells = |figures: [f64; 3]| figures.map(|figure| format!("{figure:.3}")).join(" | ");
        println!(
            "| {name} | {} | {} | {} | {} | {audible:.2} | {jumps} |",
            targets.0,
            cells(first),
            targets.1,
            cells(settled)
        );
        if first[0].max(first[1]) > targets.0
            || settled[0].max(settled[1]) > targets.1
            || name == "wan" && audible > 2.0
        {
            misses.push(name);
        }
        panels.push(chart::Panel::new(name, &kinds[0], &kinds[2]));
    }
    println!(
        "\n{}",
        if misses.is_empty() {
            "Every target is met.".into()
        } else {
            format!("MISSED on {}.", misses.join(", "))
        }
    );
    further_cases(options)?;
    if let Some(folder) = options.chart.parent() {
        std::fs::create_dir_all(folder)?;
    }
    std::fs::write(&options.chart, chart::draw(&panels, options.seeds)?)?;
    println!("\nThe error over time is drawn in {}.", options.chart.display());
    Ok(())
}

fn further_cases(options: &Options) -> Result<()> {
    let end = f64::from(options.minutes) * 60.0;
    let long = Pair::simulate(Link::WAN, 1, end, "")?;
    let [early, late] = [SETTLED.0, end - 60.0].map(|from| worst(within(&long.loops, from, from + 60.0)));
    println!(
        "\n{} minutes on wan: at worst {early:.3} ms in the fourth minute and {late:.3} ms in the last, {} jumps, largest trim {:.0} ppm.",
        options.minutes, long.jumps, long.largest_trim_ppm
    );

    let lopsided = Pair::simulate(Link { up_ms: 50.0, down_ms: 30.0, ..Link::WAN }, 1, 30.0, "")?;
    println!(
        "50 ms up and 30 ms down: {:.2} ms ahead of the server.",
        percentile(within(&lopsided.joiner, 0.0, 30.0), 0.5)
    );

    let recoveries = each_seed(0..options.seeds, |seed| {
        let at = 10.0 + seed as f64 * 0.0037;
        let pair = Pair::simulate(
            Link::WAN,
            seed,
            at + 2.0,
            &format!("incidents = [{{ at = {at}, peer = 'bo', xrun_ms = 20 }}]"),
        )?;
        let mut astray = pair.loops.iter().filter(|lead| lead.1.abs() > 1.0).map(|lead| lead.0);
        Ok(astray
            .next()
            .map_or(f64::INFINITY, |first| astray.next_back().unwrap_or(first) - first + pair::INTERVAL))
    })?;
    println!(
        "A 20 ms xrun on wan: back within 1 ms after at most {:.0} ms.",
        worst(recoveries.into_iter()) * 1e3
    );
    Ok(())
}

/// Runs the seeds on all cores, and gives their results in order.
fn each_seed<T: Send>(
    seeds: std::ops::Range<u64>,
    run: impl Fn(u64) -> cuewire::Result<T> + Sync,
) -> Result<Vec<T>> {
    let seeds: Vec<_> = seeds.collect();
    let share = seeds.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    std::thread::scope(|scope| {
        let work = |seeds: &[u64]| seeds.iter().map(|&seed| run(seed)).collect::<cuewire::Result<Vec<_>>>();
        let workers: Vec<_> = seeds.chunks(share).map(|seeds| scope.spawn(move || work(seeds))).collect();
        let mut results = Vec::new();
        for worker in workers {
            results.extend(worker.join().map_err(|_| "a simulation panicked")??);
        }
        Ok(results)
    })
}

/// The sizes of the leads in a stretch of time.
fn within(leads: &Leads, from: f64, until: f64) -> impl Iterator<Item = f64> {
    let range = leads.partition_point(|lead| lead.0 < from)..leads.partition_point(|lead| lead.0 < until);
    leads[range].iter().map(|lead| lead.1.abs())
}

fn worst(values: impl Iterator<Item = f64>) -> f64 {
    percentile(values, 1.0)
}

/// By nearest rank. With nothing measured it is infinite, which meets no target.
fn percentile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values
        .get(((values.len() as f64 * share).ceil() as usize).saturating_sub(1))
        .copied()
        .unwrap_or(f64::INFINITY)
}
