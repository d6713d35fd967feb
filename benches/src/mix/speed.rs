//! Every engine on the same three scenes.

use cuewire::internal::Simd;

use super::engines::cuewire::Settings;
use super::engines::{Contestant, Depth};
use super::scene::{Scene, Workload};
use super::timing::{Run, Samples, interleave};
use super::{Options, VOICES, verdict};
use crate::Result;

/// The costs of one workload, in nanoseconds per voice and frame.
pub struct Race {
    pub workload: Workload,
    pub costs: Vec<(Contestant, Samples)>,
}

pub fn run(options: &Options, workload: Workload) -> Result<Race> {
    let scene = Scene::new(workload, VOICES);
    let field = options.field(ours(workload), workload != Workload::Plain);
    let runs = field.iter().map(|contestant| Ok(Run::new(&scene, contestant.play(&scene)?)));
    let mut runs = runs.collect::<Result<Vec<_>>>()?;
    interleave(&mut runs, options.rounds())?;

    let peers =
        field.iter().zip(&runs).filter(|(contestant, _)| !contestant.is_ours()).map(|(_, run)| &run.costs);
    let fastest_peer = peers.min_by(|a, b| a.median().total_cmp(&b.median()));
    println!("\n## {}: {VOICES} voices, blocks of {}\n", workload.name(), scene.block);
    println!("| Engine | ns per voice and frame | Level (dB) | Times the fastest peer's speed | Target |");
    println!("|---|---|---|---|---|");
    for (&contestant, run) in field.iter().zip(&runs) {
        let name = contestant.name();
        let comparison = match (contestant, fastest_peer) {
            (Contestant::Cuewire(settings), Some(peer)) => {
                let (lead, target) = (peer.over(&run.costs), target(workload, settings));
                format!("{lead} | {target}: {}", verdict(lead.median() >= target))
            }
            _ => "|".into(),
        };
        println!("| {name} | {} | {:+.2} | {comparison} |", run.costs, run.checked_level(&name)?);
    }
    Ok(Race { workload, costs: field.into_iter().zip(runs.into_iter().map(|run| run.costs)).collect() })
}

/// The best path with both kinds of clip, and AVX2 too where it is not the best.
fn ours(workload: Workload) -> Vec<Contestant> {
    let mut variants = vec![(Simd::best(), Depth::Sixteen), (Simd::best(), Depth::Float)];
    if Simd::best() == Simd::Avx512 {
        variants.extend([(Simd::Avx2, Depth::Sixteen), (Simd::Avx2, Depth::Float)]);
    }
    let qualities: &[_] = if workload == Workload::Plain { &["high"] } else { &["fast", "high"] };
    let of_quality = |&quality| variants.iter().map(move |&(simd, depth)| Settings { quality, simd, depth });
    qualities.iter().flat_map(of_quality).map(Contestant::Cuewire).collect()
}

fn target(workload: Workload, settings: Settings) -> f64 {
    match (workload, settings.quality) {
        (Workload::Plain, _) if settings.depth == Depth::Float => 5.0,
        (Workload::Plain, _) => 6.0,
        (Workload::Pitched, "fast") => 3.0,
        (Workload::Pitched, _) => 2.0,
        (Workload::Moving, "fast") => 4.0,
        (Workload::Moving, _) => 3.0,
    }
}
