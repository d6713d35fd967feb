//! `cuewire pack`.

mod encoders;

use std::cmp::Reverse;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use cuewire::internal::assets::Printable;
use cuewire::internal::assets::bank::{BankInputs, Encode, PackReport, write_pack};
use cuewire::internal::{Draft, Pcm};
use indicatif::HumanBytes;
use serde_json::json;

use crate::console::{Console, counted};
use crate::failure::{Failure, Outcome};

/// How many of the largest events and files are listed without `--json`.
const LISTED: usize = 10;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Encoding {
    /// Lossless
    Flac,
    /// Lossy, and about a tenth of the size
    Opus,
}

/// Write a bank and its sounds as one file, to ship
#[derive(clap::Args)]
pub struct Args {
    /// The bank file
    bank: PathBuf,
    /// The pack to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// A pack that this one is loaded after, and may use or replace parts of; may be repeated
    #[arg(long, value_name = "PACK")]
    over: Vec<PathBuf>,
    /// Encode the sound files that are not compressed
    #[arg(long)]
    encode: Option<Encoding>,
    /// Opus's kilobits a second, for each channel
    #[arg(long, default_value_t = 64, value_name = "N", value_parser = clap::value_parser!(u32).range(24..=256))]
    kbit: u32,
    /// Leave the sounds out, for a dedicated server
    #[arg(long, conflicts_with = "encode")]
    without_audio: bool,
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let roots = args.over.iter().chain([&args.bank]).map(|path| (path.clone(), None)).collect();
    let recipe = BankInputs { roots, with_audio: !args.without_audio, ..BankInputs::default() };
    let encode = |pcm: &Pcm, is_looped| match args.encode {
        Some(Encoding::Opus) if pcm.speakers.count() <= 2 => {
            Ok(Some((encoders::opus(pcm, is_looped, args.kbit)?, false)))
        }
        // FLAC holds no more.
        _ if pcm.speakers.count() > 8 => Ok(None),
        _ => Ok(encoders::flac(pcm)?.map(|file| (file, true))),
    };
    let failed =
        |error: std::io::Error| Failure::new(format_args!("cannot write {}: {error}", args.output.display()));
    let draft = Draft::beside(&args.output).map_err(failed)?;
    let (mut file, encode) = (BufWriter::new(&draft.file), args.encode.map(|_| &encode as &Encode<'_>));
    let report = match write_pack(&recipe, encode, &mut file, &console.sound_progress()).map_err(failed)? {
        Ok(report) => report,
        Err(problems) => {
            problems.into_sorted().iter().for_each(|problem| console.note(problem));
            return Err(Failure::new(format_args!("{} was not written", args.output.display())));
        }
    };
    file.flush().map_err(failed)?;
    drop(file);
    if report.texts.is_empty() {
        return Err(Failure::Usage(format!("{} is a pack already; name its bank file", args.bank.display())));
    }
    let output = args.output.canonicalize().ok();
    let mut read = report.texts.iter().chain(&args.over).chain(report.files.iter().map(|file| &file.path));
    if output.is_some() && read.any(|path| path.canonicalize().ok() == output) {
        return Err(Failure::Usage(format!("{} is one of the pack's sources", args.output.display())));
    }
    draft.publish().map_err(failed)?;
    tell(report, &args, console)
}

fn tell(mut report: PackReport, args: &Args, console: &Console) -> Outcome {
    report.events.sort_by_key(|(name, bytes)| (Reverse(*bytes), name.clone()));
    report.files.sort_by_key(|file| Reverse(file.bytes));
    let files: Vec<_> = report.files.iter().map(|file| (file.path.to_string_lossy(), file)).collect();
    let (events, sounds) = (counted(report.events.len(), "event"), counted(files.len(), "sound file"));
    let mut text =
        format!("{}: {}, with {events} and {sounds}", args.output.display(), HumanBytes(report.bytes));
    let by_event = Vec::from_iter(report.events.iter().map(|(name, bytes)| (&**name, *bytes)));
    let by_file = Vec::from_iter(files.iter().map(|(name, file)| (&**name, file.bytes)));
    for (kind, sizes) in [("events", by_event), ("files", by_file)].into_iter().filter(|_| !files.is_empty())
    {
        text += &format!("\nthe largest {kind}:");
        let line = |&(name, bytes)| format!("\n{:>12}  {}", HumanBytes(bytes).to_string(), Printable(name));
        text.extend(sizes.iter().take(LISTED).map(line));
    }
    if !console.json {
        report.warnings.iter().for_each(|warning| console.note(warning));
    }
    let events = report.events.iter().map(|(name, bytes)| json!({ "event": name, "bytes": bytes }));
    let files = files
        .iter()
        .map(|(name, it)| json!({ "file": name, "bytes": it.bytes, "source_bytes": it.source_bytes }));
    let (events, files) = (Vec::from_iter(events), Vec::from_iter(files));
    console.report(
        &json!({ "bytes": report.bytes, "events": events, "files": files, "warnings": report.warnings }),
        text,
    )
}
