//! A first bank for a folder of sounds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use cuewire_model::Id;
use cuewire_model::bank::MAX_CHILDREN;

use crate::source::DiskFiles;
use crate::{audio, composed};

const MAX_FOLDER_DEPTH: usize = 32;
/// A clip that would take more memory than this is streamed: about 20 s of 16-bit stereo.
const STREAM_FROM_SAMPLES: u64 = 2_000_000;

/// The text of a bank, and what went into it.
pub struct Starter {
    /// The bank, for the top of the folder.
    pub text: String,
    /// The names of its events.
    pub events: Vec<String>,
    /// How many sound files they play.
    pub files: usize,
    /// Every other file, and each folder that was not searched, with the cause.
    pub left_out: Vec<(PathBuf, String)>,
}

/// Text as a TOML string.
fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => quoted.extend(['\\', letter]),
            _ if letter.is_control() => drop(write!(quoted, "\\u{:04X}", u32::from(letter))),
            _ => quoted.push(letter),
        }
    }
    quoted + "\""
}

/// A name as a TOML key.
pub(super) fn key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare { name.into() } else { quoted(name) }
}

/// `step` for `step_1`, `step01`, `step (2)` and `step-a`.
fn family(stem: &str) -> Option<&str> {
    const SEPARATORS: [char; 5] = ['_', '-', ' ', '.', '('];
    let inside = stem.strip_suffix(')').unwrap_or(stem);
    let without_number = inside.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let base = if without_number.len() < inside.len() {
        without_number
    } else {
        inside
            .strip_suffix(|letter: char| letter.is_ascii_alphabetic())
            .filter(|rest| rest.ends_with(SEPARATORS))?
    };
    Some(base.trim_end_matches(SEPARATORS).trim_end_matches('/')).filter(|base| !base.is_empty())
}

/// A sound file, by its path from the top of the folder.
struct Found {
    path: String,
    is_long: bool,
}

impl Found {
    fn stem(&self) -> &str {
        self.path
            .rsplit_once('.')
            .filter(|(_, ending)| !ending.contains('/'))
            .map_or(&self.path, |(stem, _)| stem)
    }

    /// A name with no dot or slash would be read as a sound's.
    fn written(&self) -> String {
        quoted(&if self.path.contains(['.', '/']) { self.path.clone() } else { format!("./{}", self.path) })
    }
}

/// Writes an event for each sound under `folder`, and one shuffle for each family of numbered or lettered ones.
pub fn starter(folder: &Path, progress: &super::Progress) -> io::Result<Starter> {
    let (mut paths, mut left_out) = (Vec::new(), Vec::new());
    walk(folder, 0, &mut paths, &mut left_out)?;
    paths.sort();
    // Opened as streams, they are checked and measured without being held.
    let files: Vec<_> = paths
        .iter()
        .map(|path| (super::decode::Whence::File(path.clone()), crate::audio::Storage::Streamed))
        .collect();
    let measured = super::decode::all(&(std::sync::Arc::new(DiskFiles) as _), &files, progress);
    let mut found = Vec::new();
    for (path, entry) in paths.iter().zip(measured) {
        let parts: Option<Vec<&str>> =
            path.strip_prefix(folder).unwrap_or(path).iter().map(|part| part.to_str()).collect();
        match (parts, entry) {
            (None, _) => left_out.push((path.clone(), "its name is not Unicode".into())),
            (_, Err(error)) => left_out.push((path.clone(), error.fault.to_string())),
            (Some(parts), Ok(entry)) => {
                let samples = entry.loaded.pcm.frames * entry.loaded.pcm.speakers.count() as u64;
                found
                    .push(Found { path: composed(&parts.join("/")), is_long: samples > STREAM_FROM_SAMPLES });
            }
        }
    }
    left_out.sort();
    let (text, events) = write_events(&found);
    Ok(Starter { text, events, files: found.len(), left_out })
}

fn walk(
    folder: &Path,
    depth: usize,
    paths: &mut Vec<PathBuf>,
    left_out: &mut Vec<(PathBuf, String)>,
) -> io::Result<()> {
    const ENDINGS: [&str; 10] = ["wav", "aif", "aiff", "flac", "ogg", "oga", "opus", "mp3", "m4a", "aac"];
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        let ending = path.extension().unwrap_or_default();
        let cause = if entry.file_name().as_encoded_bytes().starts_with(b".") {
            "its name starts with a dot".into()
        } else if !path.is_dir() {
            // A file with a sound's ending gets its exact fault from loading.
            let has_ending = ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known));
            match if has_ending { Ok(()) } else { audio::recognise(&DiskFiles, &path) } {
                Ok(()) => {
                    paths.push(path);
                    continue;
                }
                Err(fault) => fault.to_string(),
            }
        } else if entry.file_type()?.is_symlink() {
            "it is a link to a folder, which may lead back here".into()
        } else if depth >= MAX_FOLDER_DEPTH {
            format!("it is a folder more than {MAX_FOLDER_DEPTH} deep")
        } else if let Err(error) = walk(&path, depth + 1, paths, left_out) {
            format!("the folder cannot be read: {error}")
        } else {
            continue;
        };
        left_out.push((path, cause));
    }
    Ok(())
}

fn write_events(found: &[Found]) -> (String, Vec<String>) {
    let mut families: BTreeMap<&str, Vec<&Found>> = BTreeMap::new();
    for file in found {
        families.entry(family(file.stem()).unwrap_or(file.stem())).or_default().push(file);
    }
    let mut text = String::from("format = 1\n");
    let (mut names, mut taken) = (Vec::new(), BTreeSet::new());
    for (base, files) in &families {
        for files in files.chunks(MAX_CHILDREN) {
            let wanted = if let [only] = files { only.stem() } else { base };
            let mut numbered =
                std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted}_{number}")));
            let name = numbered.find(|name| taken.insert(Id::of(name))).unwrap_or_default();
            text += &format!("\n[events.{}]\n", key(&name));
            text += &match files {
                [only] => format!("play = {}\n", only.written()),
                _ => format!(
                    "shuffle = [\n{}]\n",
                    String::from_iter(files.iter().map(|file| format!("    {},\n", file.written())))
                ),
            };
            if files.iter().any(|file| file.is_long) {
                text += "stream = true\n";
            }
            names.push(name);
        }
    }
    (text, names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_single_letters_mark_a_family() {
        for stem in ["step_1", "step01", "step (2)", "step-a", "step B", "step/3"] {
            assert_eq!(family(stem), Some("step"), "{stem}");
        }
        for stem in ["steps", "step_on", "7", "a"] {
            assert_eq!(family(stem), None, "{stem}");
        }
    }
}
