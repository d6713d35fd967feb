//! A real `cuewire relay`, with a key and culling, under a crowd that this process plays over loopback.

mod audit;
mod bare;
mod crowd;
mod peer;
mod process;
mod socket;
mod system;
mod world;

use std::path::{Path, PathBuf};

use self::audit::Audit;
use self::bare::Flow;
use self::crowd::{Crowd, LOOPS_PER_PEER};
use self::process::{Relay, cpu_seconds};
use self::world::{IN_EARSHOT, RANGE, SPEED};
use crate::Result;

/// Peers that join under the full load, to be timed.
const LATECOMERS: usize = 20;
/// The crowds that are tried in turn until the relay saturates, and the two that the targets speak of.
const CROWDS: [usize; 9] = [100, 500, 750, 1000, 1250, 1500, 2000, 3000, 4000];
const JUDGED: [usize; 2] = [100, 1000];
/// How long the others are measured for.
const GLANCE_SECONDS: f64 = 4.0;
const MOST_ADDED_MS: f64 = 10.0;
const SATURATED_MS: f64 = 100.0;
const MOST_TIMES_BARE: f64 = 1.6;
const MOST_GROWTH: f64 = 1.5;

#[derive(clap::Args)]
pub struct Options {
    /// Measure only crowds of these sizes.
    #[arg(long, num_args = 1.., value_parser = clap::value_parser!(u16).range(50..=4000))]
    peers: Vec<u16>,
    /// How long to measure those, or the crowds of 100 and 1,000. The relay's memory stops growing after 26 s of posts.
    #[arg(long, default_value_t = 25, value_parser = clap::value_parser!(u16).range(1..=600))]
    seconds: u16,
    /// Post an unreliable event.
    #[arg(long)]
    unreliable: bool,
    /// The `cuewire` to measure, in place of the one beside this program.
    #[arg(long)]
    program: Option<PathBuf>,
    /// Let the relay use every core, the crowd's too. Otherwise it has one to itself.
    #[arg(long)]
    all_cores: bool,
    /// Follow each row with a line of JSON.
    #[arg(long)]
    json: bool,
}

struct Row {
    peers: usize,
    seconds: f64,
    /// Shares of a core: the relay's own code, the kernel on its behalf, and this process.
    cores: [f64; 3],
    /// The share of a core that a bare loop takes for the same datagrams.
    bare_cores: f64,
    kib_per_peer: f64,
    /// For one peer in a second: bytes up, bytes down and datagrams down.
    traffic: [f64; 3],
    receivers_per_post: f64,
    added_ms: Vec<f64>,
    join_ms: Vec<f64>,
    audit: Audit,
}

impl Row {
    fn cores(&self) -> f64 {
        self.cores[0] + self.cores[1]
    }

    fn is_faultless(&self) -> bool {
        self.audit.missing + self.audit.stray == 0
    }

    fn slow_ms(&self) -> f64 {
        quantile(&self.added_ms, 0.99)
    }

    fn print_json(&self) {
        let figures = serde_json::json!({
            "peers": self.peers,
            "cores": self.cores(),
            "bare_cores": self.bare_cores,
            "added_p99_ms": self.slow_ms(),
            "lost": self.audit.missing,
        });
        println!("{figures}");
    }

    fn print(&self) {
        let ([up, down, datagrams], Audit { due, missing, stray }) = (self.traffic, &self.audit);
        let cells = [
            self.peers.to_string(),
            self.seconds.to_string(),
            format!("{:.1}", self.receivers_per_post),
            format!("{:.2} ({:.0}%)", self.cores(), 100.0 * self.cores[1] / self.cores()),
            format!("{:.2}", self.cores() / self.bare_cores),
            format!("{:.0}", self.cores() / self.peers as f64 * 1e6),
            format!("{:.0}", self.kib_per_peer),
            format!("{:.1}, {:.1}", quantile(&self.added_ms, 0.5), self.slow_ms()),
            format!("{missing} of {due}"),
            stray.to_string(),
            format!("{:.1}, {:.1}", up / 1e3, down / 1e3),
            format!("{datagrams:.0}"),
            format!("{:.0}, {:.0}", quantile(&self.join_ms, 0.5), quantile(&self.join_ms, 1.0)),
            format!("{:.2}", self.cores[2]),
        ];
        println!("| {} |", cells.join(" | "));
    }
}

const HEADINGS: [&str; 14] = [
    "Peers",
    "Seconds",
    "Receivers a post",
    "Cores (in the kernel)",
    "Times a bare loop",
    "CPU a peer, µs/s",
    "KiB a peer",
    "Added ms: p50, p99",
    "Lost",
    "Stray",
    "kB/s a peer: up, down",
    "Datagrams/s to a peer",
    "Join ms: median, worst",
    "The crowd's cores",
];

pub fn run(options: &Options) -> Result<()> {
    system::raise_file_limit()?;
    let program = options.program.clone().unwrap_or(std::env::current_exe()?.with_file_name("cuewire"));
    // What a relay takes with room for nobody is no peer's.
    let bare_kib = Relay::start(&program, 1, options)?.resident_kib()?;
    println!(
        "Each peer moves at {SPEED} m/s, owns {LOOPS_PER_PEER} loops, and posts 10 {} sounds a second that carry \
         {RANGE} m, with {IN_EARSHOT} others in earshot. An empty relay takes {:.1} MiB.\n",
        if options.unreliable { "unreliable" } else { "reliable" },
        bare_kib / 1024.0
    );
    println!("| {} |\n|{}", HEADINGS.join(" | "), "---|".repeat(HEADINGS.len()));
    let row = |peers: usize, seconds: f64| {
        measure(&program, peers, seconds, options, bare_kib).inspect(|row| {
            row.print();
            if options.json {
                row.print_json();
            }
        })
    };
    let seconds = options.seconds.into();
    if !options.peers.is_empty() {
        let rows = options.peers.iter().map(|&peers| row(peers.into(), seconds));
        return check(&rows.collect::<Result<Vec<_>>>()?);
    }
    let mut judged = Vec::new();
    for peers in CROWDS {
        if JUDGED.contains(&peers) {
            judged.push(row(peers, seconds)?);
            continue;
        }
        let verdict = match row(peers, GLANCE_SECONDS) {
            Ok(row) if row.is_faultless() && row.slow_ms() <= SATURATED_MS => continue,
            Ok(_) => format!("posts go astray or take over {SATURATED_MS} ms"),
            Err(fault) => fault.to_string(),
        };
        println!("\nSaturated at {peers} peers: {verdict}.");
        break;
    }
    print_targets(judged.as_array().ok_or("it saturated before the targets could be judged")?);
    judged.last().filter(|_| options.json).into_iter().for_each(Row::print_json);
    check(&judged)
}

fn check(rows: &[Row]) -> Result<()> {
    match rows.iter().find(|row| !row.is_faultless()) {
        Some(row) => Err(format!("with {} peers, the wrong sounds were delivered", row.peers).into()),
        None => Ok(()),
    }
}

fn print_targets([few, many]: &[Row; 2]) {
    let apart = |one: f64, other: f64| one.max(other) / one.min(other);
    let cpu = apart(few.cores() / few.peers as f64, many.cores() / many.peers as f64);
    println!("\n| Figure | Measured | At most |\n|---|---|---|");
    for (name, measured, most) in [
        ("Cores for 1,000 peers", many.cores(), 1.0),
        ("Times the CPU of a bare loop", many.cores() / many.bare_cores, MOST_TIMES_BARE),
        ("Messages lost", many.audit.missing as f64, 0.0),
        ("Added ms at the 99th percentile", many.slow_ms(), MOST_ADDED_MS),
        ("CPU a peer, times apart at 100 and 1,000", cpu, MOST_GROWTH),
        ("Memory a peer, times apart", apart(few.kib_per_peer, many.kib_per_peer), MOST_GROWTH),
    ] {
        println!("| {name} | {measured:.2}{} | {most} |", if measured > most { ", **missed**" } else { "" });
    }
}

/// The time, CPU as in [`Row::cores`], and the sums of [`Row::traffic`], so far.
fn totals(relay: &Relay, crowd: &Crowd) -> Result<[f64; 8]> {
    let ([user, kernel], own) = (relay.cpu_seconds()?, cpu_seconds(std::process::id())?);
    let sum = |of: fn(&peer::Peer) -> u64| crowd.peers.iter().map(of).sum::<u64>() as f64;
    let (up, down) = (sum(|peer| peer.bytes()[0]), sum(|peer| peer.bytes()[1]));
    Ok([
        crowd.clock.now(),
        user,
        kernel,
        own[0] + own[1],
        up,
        down,
        sum(|peer| peer.datagrams),
        sum(peer::Peer::datagrams_sent),
    ])
}

fn measure(program: &Path, peers: usize, seconds: f64, options: &Options, bare_kib: f64) -> Result<Row> {
    let relay = Relay::start(program, peers + LATECOMERS, options)?;
    let mut crowd = Crowd::new(relay.address()?, peers, LATECOMERS, options.unreliable)?;
    crowd.admit(peers, 1000.0)?;
    crowd.light_fires()?;
    crowd.posters = peers;
    crowd.run_for(1.0)?;

    let before = totals(&relay, &crowd)?;
    crowd.run_for(seconds)?;
    let after = totals(&relay, &crowd)?;
    let [_, user, kernel, own, up, down, datagrams, datagrams_up] =
        std::array::from_fn(|index| (after[index] - before[index]) / (after[0] - before[0]));
    let kib_per_peer = (relay.resident_kib()? - bare_kib) / peers as f64;

    crowd.admit(LATECOMERS, 20.0)?;
    crowd.posters = 0;
    crowd.run_for(1.0)?;
    let audit = crowd.audit();
    drop(relay);
    let flows = [(datagrams_up, up), (datagrams, down)]
        .map(|(datagrams_per_second, bytes_per_second)| Flow { datagrams_per_second, bytes_per_second });

    let steady = || crowd.shots().filter(|shot| (before[0]..after[0]).contains(&shot.sent));
    let added_ms = sorted_ms(steady().flat_map(|shot| &shot.heard).map(|heard| heard.1.into()));
    let joins = crowd.peers[peers..].iter().filter_map(|peer| Some(peer.joined? - peer.called));
    Ok(Row {
        peers,
        seconds,
        cores: [user, kernel, own],
        bare_cores: bare::cores(peers, flows, seconds.min(GLANCE_SECONDS))?,
        kib_per_peer,
        traffic: [up, down, datagrams].map(|sum| sum / peers as f64),
        receivers_per_post: added_ms.len() as f64 / steady().count() as f64,
        added_ms,
        join_ms: sorted_ms(joins),
        audit,
    })
}

fn sorted_ms(seconds: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sorted: Vec<_> = seconds.map(|seconds| seconds * 1e3).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    let rank = (sorted.len() as f64 * share).ceil() as usize;
    sorted.get(rank.saturating_sub(1)).copied().unwrap_or(f64::INFINITY)
}
