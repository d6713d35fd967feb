//! `cuewire demo`.

mod level;
mod script;
mod sounds;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use cuewire::internal::Draft;
use cuewire::{Bank, Engine, Layout, Output, WavFormat, WavWriter};
use serde_json::json;

use self::script::Cast;
use self::sounds::Sound;
use crate::console::Console;
use crate::failure::{Failure, Outcome};

const BANK: &str = include_str!("bank.toml");
const PLAYERS: [&str; 2] = ["ana", "ben"];
const FALLBACK_FOLDER: &str = "cuewire-demo";
/// Generous, since the demo is often the first thing run, in a debug build.
const BUFFER_FRAMES: u32 = 1024;

/// Play a short scene with a server and two players
#[derive(clap::Args)]
pub struct Args {
    /// Write each player's sound to a WAV file in this folder, instead of playing it
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Only write the demo's bank and sounds to this folder
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    export: Option<PathBuf>,
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let sounds = sounds::all();
    if let Some(folder) = &args.export {
        return export(&sounds, folder, console);
    }
    let add = |bank: cuewire::BankBuilder, sound: &Sound| {
        bank.clip(&sound.file, sounds::RATE, sound.channels, &sound.samples)
    };
    let bank = sounds.iter().fold(Bank::builder().text("bank.toml", BANK), add).build()?;

    let mut folder = args.output;
    let [ana, ben] = match start_players(&bank, folder.as_deref())? {
        Some(players) => players,
        None => {
            console.note("No sound device can be used, so each player's sound goes to a WAV file instead.");
            let players = start_players(&bank, Some(folder.insert(FALLBACK_FOLDER.into())))?;
            players.ok_or_else(|| Failure::new(format_args!("cannot write to {FALLBACK_FOLDER}")))?
        }
    };
    let cast = Cast { server: Engine::builder(bank).inert()?, ana, ben, shares_speakers: folder.is_none() };
    script::perform(&cast, console)?;
    cast.ana.close_output()?;
    cast.ben.close_output()?;
    let Some(folder) = folder else { return Ok(()) };
    let [ana, ben] = PLAYERS.map(|name| recording(&folder, name).display().to_string());
    console.report(&json!({ "files": [ana, ben] }), format_args!("Wrote {ana} and {ben}."))
}

fn recording(folder: &Path, player: &str) -> PathBuf {
    folder.join(player).with_extension("wav")
}

fn cannot_write(path: &Path) -> impl FnOnce(std::io::Error) -> Failure {
    move |cause| Failure::new(format_args!("cannot write {}: {cause}", path.display()))
}

/// On files in `folder`, or else on the default device; none if that cannot play both.
fn start_players(bank: &Bank, folder: Option<&Path>) -> Outcome<Option<[Engine; 2]>> {
    if let Some(folder) = folder {
        fs::create_dir_all(folder).map_err(cannot_write(folder))?;
    }
    let mut players = Vec::new();
    for name in PLAYERS {
        let output = folder.map_or_else(Output::default, |folder| Output::wav(recording(folder, name)));
        let player = Engine::builder(bank.clone()).output(output.buffer_frames(BUFFER_FRAMES)).start()?;
        if folder.is_none() && player.output().is_some_and(|output| output.problem.is_some()) {
            break;
        }
        players.push(player);
    }
    Ok(players.try_into().ok())
}

fn export(sounds: &[Sound], folder: &Path, console: &Console) -> Outcome {
    let bank = folder.join("bank.toml");
    if fs::read(&bank).is_ok_and(|text| text != BANK.as_bytes()) {
        return Err(Failure::new(format_args!(
            "{} is not the demo's; export to another folder",
            bank.display()
        )));
    }
    fs::create_dir_all(folder.join("sounds")).map_err(cannot_write(folder))?;
    for sound in sounds {
        let layout = Layout::from_channels(sound.channels).unwrap_or_default();
        let mut wav = WavWriter::create(folder.join(&sound.file), sounds::RATE, layout, WavFormat::Int16)?;
        wav.write(&sound.samples)?;
        wav.finish()?;
    }
    let written = Draft::beside(&bank)
        .and_then(|mut draft| draft.file.write_all(BANK.as_bytes()).and_then(|()| draft.publish()));
    written.map_err(cannot_write(&bank))?;
    let (bank, count) = (bank.display().to_string(), sounds.len());
    console
        .report(&json!({ "bank": bank, "sounds": count }), format_args!("Wrote {bank} and {count} sounds."))
}
