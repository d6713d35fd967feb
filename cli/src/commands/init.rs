//! `cuewire init`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cuewire::internal::assets::bank::starter;
use serde_json::json;

use crate::console::{Console, counted};
use crate::failure::{Failure, Outcome};

/// Write a first bank, FOLDER/bank.toml, for a folder of sounds
#[derive(clap::Args)]
pub struct Args {
    /// The folder; those inside it are searched too
    folder: PathBuf,
}

pub fn run(args: Args, console: &Console) -> Outcome {
    let (folder, path) = (args.folder.display(), args.folder.join("bank.toml"));
    if path.symlink_metadata().is_ok() {
        return Err(Failure::new(format!("{} already exists; move it away to start again", path.display())));
    }
    let found = starter(&args.folder, &console.sound_progress())
        .map_err(|cause| Failure::new(format!("cannot read the folder {folder}: {cause}")))?;
    for (file, cause) in &found.left_out {
        console.note(format_args!("{}: warning: left out: {cause}", file.display()));
    }
    if found.events.is_empty() {
        return Err(Failure::new(format!("there is no usable sound file in {folder}")));
    }
    write_new(&path, &found.text)
        .map_err(|cause| Failure::new(format!("cannot write {}: {cause}", path.display())))?;

    let left_out: Vec<_> = found
        .left_out
        .iter()
        .map(|(file, cause)| json!({ "file": file.to_string_lossy(), "cause": cause }))
        .collect();
    let report = json!({ "bank": path.to_string_lossy(), "events": found.events, "clips": found.files, "left_out": left_out });
    let (events, files) = (counted(found.events.len(), "event"), counted(found.files, "sound file"));
    console.report(&report, format_args!("Wrote {}: {events} from {files}.", path.display()))
}

fn write_new(path: &Path, text: &str) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(text.as_bytes()).and_then(|()| file.sync_data()).inspect_err(|_| {
        // Half a bank would stop the next attempt.
        let _ = fs::remove_file(path);
    })
}
