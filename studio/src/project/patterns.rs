//! Paths that pass as an edit, since it cannot see outside the folder, but would reach further once they are saved.

use std::collections::BTreeSet;
use std::path::Path;

use cuewire::internal::assets::path_beside;
use serde_json::Value as Json;

use super::Confined;
use crate::error::{Error, Result};

/// Refuses a pattern for files outside the folder, or a way through other folders, unless `file` already `says` it.
pub fn check<'a>(
    source: &Confined,
    file: &Path,
    says: &Json,
    values: impl Iterator<Item = &'a Json>,
) -> Result<()> {
    let mut outside = BTreeSet::new();
    values.for_each(|value| gather(value, &mut outside));
    outside.retain(|written| {
        let path = path_beside(file, written);
        if is_pattern(written) { !source.holds(&path) } else { !source.knows_way(&path) }
    });
    let mut known = BTreeSet::new();
    if !outside.is_empty() {
        gather(says, &mut known);
    }
    outside.difference(&known).next().map_or(Ok(()), |written| {
        Err(Error::new(format_args!("`{written}` is outside the bank's folder; write it in an editor")))
    })
}

fn is_pattern(text: &str) -> bool {
    text.contains('*') || text.contains("{language}")
}

fn gather<'a>(value: &'a Json, paths: &mut BTreeSet<&'a str>) {
    match value {
        Json::String(text) if is_pattern(text) || text.contains("..") => _ = paths.insert(text),
        Json::Array(items) => items.iter().for_each(|item| gather(item, paths)),
        Json::Object(table) => table.values().for_each(|item| gather(item, paths)),
        _ => {}
    }
}
