//! The cost of a voice against its pitch, from two octaves down to two up.

use super::engines::cuewire::Settings;
use super::engines::{Contestant, Depth};
use super::scene::Scene;
use super::timing::{Run, interleave};
use super::{Options, VOICES, verdict};
use crate::Result;

/// Any higher, OpenAL Soft's sinc loses more of the level than a run may.
const CENTS: [i16; 10] = [-2400, -1200, -100, 370, 400, 700, 1000, 1200, 1700, 2400];

pub fn run(options: &Options) -> Result<()> {
    let ours = |quality, depth| Contestant::Cuewire(Settings { quality, depth, ..Settings::usual() });
    let ours = [ours("high", Depth::Sixteen), ours("high", Depth::Float), ours("fast", Depth::Sixteen)];
    let mut field =
        Vec::from_iter(ours.into_iter().chain(Contestant::PEERS).chain([Contestant::OPENAL_SINC]));
    field.retain(|&contestant| options.admits(contestant));
    println!("\n## Pitch: ns per voice and frame, for {VOICES} voices of 48 kHz clips\n");
    let names: Vec<_> = field.iter().map(|contestant| contestant.name()).collect();
    println!("| Cents | {} | The first, times the speed of the | Target |", names.join(" | "));
    println!("{}|", "|---".repeat(field.len() + 3));
    for cents in CENTS {
        let pitch = (f32::from(cents) / 1200.0).exp2();
        let scene = Scene::at_pitch(pitch, VOICES);
        let runs = field.iter().map(|contestant| Ok(Run::new(&scene, contestant.play(&scene)?)));
        let mut runs = runs.collect::<Result<Vec<_>>>()?;
        // Slowed noise takes longer to show its level.
        interleave(&mut runs, options.rounds() * pitch.recip().round().max(1.0) as usize)?;
        runs.iter().zip(&names).try_for_each(|(run, name)| run.checked_level(name).map(drop))?;
        let is_rival = |contestant: Contestant| match cents {
            ..=1200 => !contestant.is_ours(),
            _ => contestant == Contestant::OPENAL_SINC,
        };
        let rivals = field.iter().zip(&runs).filter(|it| is_rival(*it.0)).map(|it| &it.1.costs);
        let lead =
            rivals.min_by(|a, b| a.median().total_cmp(&b.median())).map(|rival| rival.over(&runs[0].costs));
        let comparison = lead.map_or("|".into(), |lead| match cents {
            ..=1200 => format!("fastest peer: {lead} | 1.25: {}", verdict(lead.median() >= 1.25)),
            2400 => format!("sinc: {lead} | 3: {}", verdict(lead.median() >= 3.0)),
            _ => format!("sinc: {lead} |"),
        });
        let costs: Vec<_> = runs.iter().map(|run| format!("{:.2}", run.costs.median())).collect();
        println!("| {cents} | {} | {comparison} |", costs.join(" | "));
    }
    Ok(())
}
