//! Which files a bank has. It does not tell that of those whose texts it was given.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use cuewire::internal::assets::source::without_dots;
use cuewire::internal::assets::{composed, path_beside};

use crate::edit;

/// Whether `roots` lead to `wanted`, through `texts`.
pub fn reach<'a>(
    roots: &[PathBuf],
    texts: impl Iterator<Item = (&'a Path, &'a [u8])>,
    wanted: &Path,
) -> bool {
    let mut unread: HashMap<_, _> = texts.map(|(path, text)| (plain(path), text)).collect();
    let (mut named, wanted) = (VecDeque::from(roots.to_vec()), plain(wanted));
    let mut is_found = roots.iter().any(|root| plain(root) == wanted);
    while let Some(file) = named.pop_front().filter(|_| !is_found) {
        let says = unread.remove(&plain(&file)).and_then(|text| edit::read(text).ok()).unwrap_or_default();
        for written in says["include"].as_array().into_iter().flatten().filter_map(|name| name.as_str()) {
            let included = path_beside(&file, written);
            is_found |= plain(&included) == wanted;
            named.push_back(included);
        }
    }
    is_found
}

/// A bank finds a file in any letter case.
fn plain(path: &Path) -> String {
    composed(&without_dots(path).to_string_lossy()).to_lowercase()
}
