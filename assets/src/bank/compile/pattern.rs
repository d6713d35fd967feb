//! Patterns such as `steps/gravel_*.wav`, which stand for the files that they match.

use super::Compiler;
use crate::Place;
use crate::find::LANGUAGE;

const SLASHES: [char; 2] = ['/', '\\'];

impl<'a> Compiler<'a, '_> {
    pub(super) fn is_pattern(&self, written: &str) -> bool {
        written.contains('*')
            && !self.resolver.names().sounds.contains_key(written)
            && !self.is_from_game(written)
    }

    /// The paths that a pattern stands for. Only a bank without audio may have none.
    pub(super) fn matches(&mut self, pattern: &'a str, place: Place<'a>) -> Option<Vec<String>> {
        self.clips.written.insert(pattern.into());
        let (folder, name) = pattern.split_at(pattern.rfind(SLASHES).map_or(0, |slash| slash + 1));
        let language = self.bank.languages.first().map_or(LANGUAGE, String::as_str);
        let (names, language) = match self.packs.clips_in(place.path()) {
            Some(paths) => {
                let inside = paths.keys().filter_map(|path| path.strip_prefix(folder));
                (Some(inside.filter(|name| !name.contains(SLASHES)).map(String::from).collect()), LANGUAGE)
            }
            None => (self.finder.names_in(place, &folder.replace(LANGUAGE, language)), language),
        };
        // A file may have a star in its name.
        if !name.contains('*') && names.is_some() || names.iter().flatten().any(|listed| listed == name) {
            return Some(vec![pattern.into()]);
        }
        let mut found: Vec<_> =
            names.iter().flatten().filter_map(|listed| filled(name, listed, language)).collect();
        found.sort_by_cached_key(|name| (natural(name), name.clone()));
        if found.is_empty() && self.recipe.with_audio {
            let help = match names {
                _ if folder.contains('*') => "only a file's name can have `*`, and not its folder's",
                Some(_) => "paths are relative to the file that names them",
                None => "its folder is missing or cannot be listed; a pack needs no listing",
            };
            return self.resolver.fail(place.error(format!("no file matches `{pattern}`")).help(help));
        }
        Some(found.into_iter().map(|name| format!("{folder}{name}")).collect())
    }
}

/// A name that matches, with `{language}` where the pattern has it. A star matches no leading dot.
fn filled(pattern: &str, name: &str, language: &str) -> Option<String> {
    let (lower, last) = (name.to_ascii_lowercase(), pattern.matches('*').count());
    let (mut written, mut reached) = (String::new(), 0);
    for (place, piece) in pattern.split('*').enumerate() {
        let wanted = piece.replace(LANGUAGE, language).to_ascii_lowercase();
        let rest = &lower[reached..];
        let gap = match place {
            0 => (rest.starts_with(&wanted) && !(wanted.is_empty() && name.starts_with('.'))).then_some(0),
            _ if place == last => rest.strip_suffix(&wanted).map(str::len),
            _ => rest.find(&wanted),
        };
        let (start, end) = (reached + gap?, reached + gap? + wanted.len());
        written += &name[reached..start];
        written += if piece.contains(LANGUAGE) { piece } else { &name[start..end] };
        reached = end;
    }
    Some(written)
}

/// Sorts numbers by their value, and letters whatever their case.
fn natural(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let key = |run: &[u8]| match run[0].is_ascii_digit() {
        true => {
            let digits: Vec<u8> = run.iter().copied().skip_while(|&digit| digit == b'0').collect();
            (usize::from(b'0') << 16 | digits.len(), digits)
        }
        false => (usize::from(run[0].to_ascii_lowercase()) << 16, Vec::new()),
    };
    runs.map(key).collect()
}
