//! Finds a file whose name was typed on another system: with backslashes, in another case or Unicode form.

use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::document::{Place, composed};
use crate::problem::nearest;
use crate::source::FileSource;
use crate::{Problem, Problems};

/// Searching for a near name costs the size of the folder, so only the first missing files get one.
const MAX_SEARCHES: usize = 50;

/// The path that `written` means in the file `naming`, with either kind of slash.
pub fn path_beside(naming: &Path, written: &str) -> PathBuf {
    let joined = naming.parent().unwrap_or(Path::new("")).join(written.replace('\\', "/"));
    joined.components().filter(|part| *part != Component::CurDir).collect()
}

/// Finds the file that is named `written` at `place`, relative to that file, or reports that there is none.
pub fn find_file(
    source: &dyn FileSource,
    place: Place<'_>,
    written: &str,
    problems: &mut Problems,
) -> Option<PathBuf> {
    Finder::new(source).find(place, written, problems)
}

/// Stands for the chosen language in a path.
pub(crate) const LANGUAGE: &str = "{language}";

/// A folder's entries, by their names in lower case and normal form C.
type Listing = FxHashMap<String, Vec<OsString>>;

/// Finds many files, and lists each folder once.
pub(crate) struct Finder<'a> {
    source: &'a dyn FileSource,
    listings: FxHashMap<PathBuf, Option<Arc<Listing>>>,
    searches: usize,
}

impl<'a> Finder<'a> {
    pub(crate) fn new(source: &'a dyn FileSource) -> Self {
        Self { source, listings: FxHashMap::default(), searches: 0 }
    }

    /// Names are compared with the listing even where the system ignores case, so that every platform warns.
    pub(crate) fn find(
        &mut self,
        place: Place<'_>,
        written: &str,
        problems: &mut Problems,
    ) -> Option<PathBuf> {
        let mut path = path_beside(place.path(), "");
        let mut other_case = false;
        for part in
            Path::new(&written.replace('\\', "/")).components().filter(|part| *part != Component::CurDir)
        {
            let (Component::Normal(name), Some(listing)) = (part, self.listing(&path)) else {
                path.push(part);
                continue;
            };
            let name = composed(&name.to_string_lossy());
            let alike = listing.get(&name.to_lowercase()).map_or(&[][..], Vec::as_slice);
            match (alike.iter().find(|entry| composed(&entry.to_string_lossy()) == name), alike) {
                (Some(exact), _) => path.push(exact),
                (None, [only]) => {
                    other_case = true;
                    path.push(only);
                }
                (None, _) => {
                    // A source need not list all that it has, and on Unix a backslash can be part of a name.
                    let spellings =
                        [path_beside(place.path(), written), path_beside(place.path(), "").join(written)];
                    if let Some(found) = spellings.into_iter().find(|path| self.source.open(path).is_ok()) {
                        return Some(found);
                    }
                    problems.push(self.missing(place, written, &name, &listing));
                    return None;
                }
            }
        }
        if other_case {
            let problem = place.warning(format!("`{written}` is in another letter case than its file"));
            problems.push(problem.help(format!("spell it as in `{}`", path.display())));
        }
        Some(path)
    }

    /// The names in the folder that is `written` at `place`, in normal form C. None if it cannot be listed.
    pub(crate) fn names_in(&mut self, place: Place<'_>, written: &str) -> Option<Vec<String>> {
        let folder = self.find(place, written, &mut Problems::default())?;
        Some(
            self.listing(&folder)?
                .values()
                .flatten()
                .filter_map(|name| name.to_str().map(composed))
                .collect(),
        )
    }

    fn missing(&mut self, place: Place<'_>, written: &str, name: &str, listing: &Listing) -> Problem {
        let problem = place.error(format!("there is no file `{written}`"));
        if written.contains(LANGUAGE) {
            return problem
                .help("`{language}` needs a list such as `languages = [\"en\", \"de\"]` in the main bank");
        }
        if written.contains('*') {
            return problem
                .help(format!("a pattern works only in a list, as in `shuffle = [\"{written}\"]`"));
        }
        self.searches += 1;
        if self.searches <= MAX_SEARCHES {
            let names = listing.values().flatten().filter_map(|entry| entry.to_str());
            if let Some(near) = nearest(name, names) {
                return problem.help(format!("did you mean `{near}` for `{name}`?"));
            }
        }
        let looked_at = path_beside(place.path(), written);
        problem.help(format!(
            "paths are relative to the file that names them: this is `{}`",
            looked_at.display()
        ))
    }

    fn listing(&mut self, folder: &Path) -> Option<Arc<Listing>> {
        if let Some(known) = self.listings.get(folder) {
            return known.clone();
        }
        let names: io::Result<Vec<OsString>> = self.source.list(folder);
        let listing = names.ok().map(|names| {
            let mut listing = Listing::default();
            for name in names {
                listing.entry(composed(&name.to_string_lossy()).to_lowercase()).or_default().push(name);
            }
            Arc::new(listing)
        });
        self.listings.insert(folder.to_owned(), listing.clone());
        listing
    }
}
