//! `cuewire check`.

use std::path::PathBuf;

use cuewire::{Bank, BankError, Problem};
use indicatif::HumanBytes;
use serde_json::{Value, json};

use crate::console::{Console, counted};
use crate::failure::{Failure, Outcome};

/// Report every error and warning in a bank, and its size
#[derive(clap::Args)]
pub struct Args {
    /// The bank file, and any others that are loaded with it
    #[arg(required = true)]
    bank: Vec<PathBuf>,
    /// Check only the definitions, as a dedicated server reads them
    #[arg(long)]
    without_audio: bool,
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let loaded = console.loading(|builder| {
        let builder = args.bank.iter().fold(builder, |builder, file| builder.file(file));
        if args.without_audio { builder.without_audio() } else { builder }.build()
    });
    let mut problems = problems_of(&loaded).to_vec();
    for (bank, language) in loaded.iter().flat_map(|bank| bank.languages().skip(1).map(move |it| (bank, it)))
    {
        let translated = bank.to_builder().language(language).build();
        let news = problems_of(&translated).iter().filter(|problem| !bank.warnings().contains(problem));
        problems.extend(news.cloned());
    }
    let errors = problems.iter().filter(|problem| problem.is_error()).count();
    let warnings = problems.len() - errors;
    let mut report = json!({ "errors": errors, "warnings": warnings, "problems": problems });
    let tally = format!("{}, {}", counted(errors, "error"), counted(warnings, "warning"));
    if !console.json {
        problems.iter().for_each(|problem| console.note(problem));
    }
    let (Ok(bank), 0) = (&loaded, errors) else {
        console.report(&report, tally)?;
        return Err(Failure::Reported);
    };
    let size = add_size(bank, &mut report);
    console.report(&report, format_args!("{size}\n{tally}"))
}

fn problems_of(loaded: &Result<Bank, BankError>) -> &[Problem] {
    loaded.as_ref().map_or_else(BankError::problems, Bank::warnings)
}

/// Adds the bank's size to `report`, and returns it in words.
fn add_size(bank: &Bank, report: &mut Value) -> String {
    let (events, clips, buses) = (bank.events().len(), &bank.compiled().clips, bank.compiled().buses.len());
    let streamed = clips.iter().filter(|clip| clip.is_streamed()).count();
    let audio = clips.iter().filter_map(|clip| clip.pcm.as_ref());
    let seconds = audio.fold(0.0, |sum, pcm| sum + pcm.frames as f64 / pcm.rate.hz());
    let fingerprint = format!("{:016x}", bank.fingerprint());
    report["events"] = events.into();
    report["buses"] = buses.into();
    report["clips"] = clips.len().into();
    report["streamed_clips"] = streamed.into();
    report["audio_seconds"] = seconds.into();
    report["memory_bytes"] = bank.memory_bytes().into();
    report["fingerprint"] = fingerprint.as_str().into();
    format!(
        "{}, {}, {} ({streamed} streamed)\n{seconds:.1} s of audio, {} in memory; fingerprint {fingerprint}",
        counted(events, "event"),
        counted(buses, "bus"),
        counted(clips.len(), "clip"),
        HumanBytes(bank.memory_bytes() as u64),
    )
}
