//! The pitched scene for headphones, beside OpenAL Soft's HRTF.

use super::engines::cuewire::Settings;
use super::engines::{Contestant, Depth};
use super::scene::{Scene, Workload};
use super::timing::{Run, interleave};
use super::{Options, VOICES, verdict};
use crate::Result;

const TARGET: f64 = 5.0;
/// Each head has its own level in each direction. Further than this from a pan's, an engine is not playing the scene.
const LEVEL_TOLERANCE_DB: f64 = 6.0;

pub fn run(options: &Options) -> Result<()> {
    let scene = Scene { is_binaural: true, ..Scene::new(Workload::Pitched, VOICES) };
    let ours = ["fast", "high"].map(|quality| Contestant::Cuewire(Settings { quality, ..Settings::usual() }));
    let peers = options.libraries.iter().map(|library| Contestant::openal_linear(library, Depth::Sixteen));
    let field = Vec::from_iter(ours.into_iter().chain(peers));
    let runs = field.iter().map(|contestant| Ok(Run::new(&scene, contestant.play(&scene)?)));
    let mut runs = runs.collect::<Result<Vec<_>>>()?;
    interleave(&mut runs, options.rounds())?;

    let fastest_peer =
        runs[ours.len()..].iter().map(|run| &run.costs).min_by(|a, b| a.median().total_cmp(&b.median()));
    println!("\n## binaural: {VOICES} pitched voices, blocks of {}\n", scene.block);
    println!("| Engine | ns per voice and frame | Level (dB) | Times the fastest peer's speed | Target |");
    println!("|---|---|---|---|---|");
    for (contestant, run) in field.iter().zip(&runs) {
        let (name, lead) =
            (contestant.name(), fastest_peer.filter(|_| contestant.is_ours()).map(|it| it.over(&run.costs)));
        let comparison = lead
            .map_or("|".into(), |lead| format!("{lead} | {TARGET}: {}", verdict(lead.median() >= TARGET)));
        println!("| {name} | {} | {:+.2} | {comparison} |", run.costs, run.level());
        if !(-LEVEL_TOLERANCE_DB..=LEVEL_TOLERANCE_DB).contains(&run.level()) {
            return Err(format!("{name} is not playing the scene").into());
        }
    }
    Ok(())
}
