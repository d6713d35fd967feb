//! Changes values in a TOML file, and leaves every other byte as it was.
//!
//! `toml_edit` finds where things stand. Its own printing would change line ends and gather dotted keys, so the
//! text is spliced instead: one small step at a time, until it reads as what is wanted.

mod insert;
mod json;
mod layout;
mod numbers;
mod remove;
mod spelling;
mod step;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::HashSet;
use std::hash::BuildHasher;

use cuewire::internal::assets::{Encoding, mend_pasted_paths};
pub use json::{Step, merged, set};
use serde_json::Value as Json;

use self::layout::{Layout, Splice};
use self::tree::Node;
use crate::error::{Error, Result};

/// Each changes one value, or adds or removes one with all that it holds.
const MOST_STEPS: usize = 4096;
const BYTE_ORDER_MARK: char = '\u{feff}';
const END_OF_FILE_MARK: char = '\u{1a}';

/// What a file says.
pub fn read(bytes: &[u8]) -> Result<Json> {
    let (text, _) = Encoding::decode(bytes).ok_or_else(not_text)?;
    Ok(Node::parse(&for_parser(without_marks(&text)))?.to_json())
}

/// The file after `change` has been made to what it says.
pub fn rewrite(bytes: &[u8], change: impl FnOnce(&mut Json) -> Result<()>) -> Result<Vec<u8>> {
    let (whole, encoding) = Encoding::decode(bytes).ok_or_else(not_text)?;
    let start = whole.len() - whole.trim_start_matches(BYTE_ORDER_MARK).len();
    let mut text = without_marks(&whole).to_owned();
    let (before, after) = (&whole[..start], &whole[start + text.len()..]);

    let view = for_parser(&text);
    let root = Node::parse(&view)?;
    let mut wanted = root.to_json();
    change(&mut wanted)?;
    json::check(&wanted)?;
    match numbers::splices(&root, &wanted).filter(|splices| splices.len() <= MOST_STEPS) {
        Some(splices) => apply(&mut text, splices, ""),
        None => step_towards(&wanted, &mut text, view, root)?,
    }
    let unwritable =
        || Error::new("the file is in Windows-1252, which lacks one of these letters; save it as UTF-8");
    encoding.encode(&[before, &text, after].concat()).ok_or_else(unwritable)
}

fn step_towards(wanted: &Json, text: &mut String, mut view: String, mut root: Node) -> Result<()> {
    let (line_end, mut seen) = (line_end_of(text), HashSet::new());
    while let Some(splices) = step::first(&root, wanted, Layout(&view)) {
        if !seen.insert(seen.hasher().hash_one(&*text)) || seen.len() > MOST_STEPS {
            return Err(Error::new("this change cannot be written into the file; make it in an editor"));
        }
        apply(text, splices, line_end);
        view = for_parser(text);
        root = Node::parse(&view)?;
    }
    Ok(())
}

fn apply(text: &mut String, mut splices: Vec<Splice>, line_end: &str) {
    splices.sort_by_key(|splice| splice.0.start);
    for (range, new) in splices.into_iter().rev() {
        text.replace_range(range, &new.replace('\n', line_end));
    }
}

fn not_text() -> Error {
    Error::new("this is not a text file")
}

fn without_marks(text: &str) -> &str {
    text.trim_start_matches(BYTE_ORDER_MARK).trim_end_matches(END_OF_FILE_MARK)
}

/// That of the first line.
fn line_end_of(text: &str) -> &'static str {
    let rest = text.find(['\r', '\n']).map_or("", |at| &text[at..]);
    ["\r\r\n", "\r\n", "\r"].into_iter().find(|end| rest.starts_with(end)).unwrap_or("\n")
}

/// The text as banks are read, with every byte in its place.
fn for_parser(text: &str) -> String {
    mend_pasted_paths(text.replace("\r\r\n", "  \n").replace("\r\n", " \n").replace('\r', "\n"))
}
