//! The cost of a voice against its pitch, from two octaves down to three up, on AVX2 where there is that.

use cuewire::internal::Simd;

use super::chart::{Line, draw_lines};
use super::engines::cuewire::Settings;
use super::engines::{Contestant, Depth};
use super::scene::Scene;
use super::timing::{LEVEL_TOLERANCE_DB, Run, interleave};
use super::{Options, VOICES, save, verdict};
use crate::Result;

const MONO_CENTS: [i16; 12] = [-2400, -1200, -100, 370, 400, 700, 1000, 1200, 1700, 2400, 3000, 3600];
const STEREO_CENTS: [i16; 5] = [-100, 370, 400, 700, 1200];

pub fn run(options: &Options) -> Result<()> {
    let simd = if Simd::Avx2.is_available() { Simd::Avx2 } else { Simd::best() };
    let ours = [("high", Depth::Sixteen), ("high", Depth::Float), ("fast", Depth::Sixteen)];
    let mut field = options
        .field(ours.map(|(quality, depth)| Contestant::Cuewire(Settings { quality, depth, simd })), true);
    let lines = table(options, &field, 1, &MONO_CENTS)?;
    field.retain(|&one| one != Contestant::Firewheel && !one.is_sinc());
    table(options, &field, 2, &STEREO_CENTS)?;
    save(&options.chart.with_file_name("pitch.svg"), &draw_lines(&lines)?)
}

fn table(options: &Options, field: &[Contestant], channels: usize, pitches: &[i16]) -> Result<Vec<Line>> {
    let kind = if channels == 1 { "mono" } else { "stereo" };
    println!("\n## Pitch: ns per voice and frame, for {VOICES} voices of {kind} 48 kHz clips\n");
    let names: Vec<_> = field.iter().map(|contestant| contestant.name()).collect();
    println!("| Cents | {} | The first, times the speed of the | Target |", names.join(" | "));
    println!("{}|", "|---".repeat(field.len() + 3));
    let mut lines: Vec<_> = field.iter().map(|&contestant| Line { contestant, points: Vec::new() }).collect();
    for &cents in pitches {
        let pitch = (f32::from(cents) / 1200.0).exp2();
        let scene = Scene::at_pitch(pitch, channels, VOICES);
        let runs = field.iter().map(|contestant| Ok(Run::new(&scene, contestant.play(&scene)?)));
        let mut runs = runs.collect::<Result<Vec<_>>>()?;
        // Slowed noise takes longer to show its level.
        interleave(&mut runs, options.rounds() * pitch.recip().round().max(1.0) as usize)?;
        let mut cells = Vec::new();
        for ((run, line), name) in runs.iter().zip(&mut lines).zip(&names) {
            // Far up, some peers lose a part of the signal. That spares them no work, so it is only noted.
            let level = if line.contestant.is_ours() { run.checked_level(name)? } else { run.level() };
            let note =
                if level.abs() > LEVEL_TOLERANCE_DB { format!(" ({level:+.1} dB)") } else { String::new() };
            cells.push(format!("{:.2}{note}", run.costs.median()));
            line.points.push((cents.into(), run.costs.median()));
        }
        let is_rival = |one: Contestant| if cents <= 1200 { !one.is_ours() } else { one.is_sinc() };
        let rivals = field.iter().zip(&runs).filter(|it| is_rival(*it.0)).map(|it| &it.1.costs);
        let lead =
            rivals.min_by(|a, b| a.median().total_cmp(&b.median())).map(|rival| rival.over(&runs[0].costs));
        let comparison = lead.map_or("|".into(), |lead| match cents {
            ..=1200 => format!("fastest peer: {lead} | 1.25: {}", verdict(lead.median() >= 1.25)),
            2400 => format!("sinc: {lead} | 3: {}", verdict(lead.median() >= 3.0)),
            _ => format!("sinc: {lead} |"),
        });
        println!("| {cents} | {} | {comparison} |", cells.join(" | "));
    }
    Ok(lines)
}
