//! TOML as people save it, read into typed values with every mistake reported at once.
//!
//! A type's JSON Schema is the one description of its keys: editors complete from it, and files are checked by it.

mod check;
mod paths;
mod schema;
mod text;
mod tree;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use paths::mend_pasted_paths;
pub use schema::Schema;
use serde::de::DeserializeOwned;
pub use text::Encoding;
use toml::de::{DeTable, DeValue};
pub use tree::composed;
use tree::{Node, Value};

use crate::{Problem, Problems};

/// The largest bank or scene file, in bytes.
pub const MAX_TEXT_BYTES: usize = 64 << 20;
/// After this many syntax errors the file is most likely not TOML at all.
const MAX_SYNTAX_ERRORS: usize = 20;
const MAX_EXCERPT_CHARS: usize = 120;

/// Reads a file for [`Document::parse`], and no further than it takes to see that it is too large.
pub fn read_text(file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A file's name and lines, to point into.
#[derive(Debug)]
struct Lines {
    path: PathBuf,
    text: String,
    starts: Vec<u32>,
}

impl Lines {
    fn number_at(&self, offset: u32) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }

    fn error(&self, offset: u32, message: String) -> Problem {
        let number = self.number_at(offset);
        let rest = self.text[self.starts[number - 1] as usize..].trim_start_matches([' ', '\t']);
        let excerpt: String =
            rest.chars().take_while(|&letter| letter != '\n').take(MAX_EXCERPT_CHARS).collect();
        Problem::in_file(&self.path, message).on_line(number as u32, excerpt.replace('\t', " "))
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Problem {
        let offset = error.span().map_or(0, |span| span.start.min(self.text.len()));
        let problem = self.error(offset as u32, format!("not valid TOML: {}", error.message()));
        let line = self.text[self.starts[self.number_at(offset as u32) - 1] as usize..].lines().next();
        problem.help(match line.unwrap_or_default() {
            line if line.contains(['“', '”', '‘', '’']) => "use straight quotes: \"",
            line if line.contains(['−', '–']) => "use a plain hyphen as the minus sign: -",
            line if line.contains('\u{a0}') => "replace the no-break space in this line with a plain one",
            line if line.starts_with(['<', '=', '>']) => "finish the merge that left this marker",
            line if line.starts_with("```") => "remove this fence, which came with pasted text",
            _ if error.message().contains("duplicate") => "remove or rename one of the two",
            line if line.trim_start().starts_with('[') => {
                "a heading is `[kind.name]`; put a name with spaces or accents in quotes"
            }
            _ => "write `key = value`, with text in quotes, a point in decimals and commas in lists",
        })
    }
}

/// A parsed file.
#[derive(Debug)]
pub struct Document {
    lines: Arc<Lines>,
    root: Node,
}

/// Keys of one table, to be added to another. Messages and paths still go by the file that they are written in.
pub(crate) struct CopiedKeys(Vec<(String, Node)>, bool);

impl Document {
    /// Parses the bytes of the file at `path`. `None`, with every syntax error reported, if it is not TOML.
    pub fn parse(path: impl Into<PathBuf>, bytes: &[u8], problems: &mut Problems) -> Option<Self> {
        let path = path.into();
        if bytes.len() > MAX_TEXT_BYTES {
            let message = format!("the file is larger than {} MiB", MAX_TEXT_BYTES >> 20);
            problems.push(Problem::in_file(path, message).help("name a TOML file, or split this one"));
            return None;
        }
        let Some(text::Text { text, guessed }) = text::decode(bytes) else {
            problems.push(Problem::in_file(path, "this is not a text file").help("name a TOML file"));
            return None;
        };
        if guessed {
            let problem = Problem::in_file(&path, "the file is not Unicode, and was read as Windows-1252");
            problems.push(problem.help("save it as UTF-8").into_warning());
        }
        let starts =
            std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        let lines = Lines { path, text, starts };

        let (table, errors) = DeTable::parse_recoverable(&lines.text);
        if !errors.is_empty() {
            // One slip often confuses the rest of its line.
            let mut errors: Vec<_> =
                errors.iter().take(1000).map(|error| lines.syntax_error(error)).collect();
            errors.sort_by_key(Problem::line);
            errors.dedup_by_key(|problem| problem.line());
            errors.into_iter().take(MAX_SYNTAX_ERRORS).for_each(|problem| problems.push(problem));
            return None;
        }
        let mut duplicates = Vec::new();
        let root = Node::new(&DeValue::Table(table.into_inner()), 0, 0, &mut duplicates);
        for offset in duplicates {
            let problem = lines.error(offset, "this name is given twice, in two Unicode normal forms".into());
            problems.push(problem.help("remove or rename one of the two"));
        }
        Some(Self { lines: Arc::new(lines), root })
    }

    /// Reports and drops whatever `schema`, which is `T`'s, does not allow, and returns the rest.
    /// `None` if what is left lacks something that `T` requires.
    pub fn read<T: DeserializeOwned>(&mut self, schema: &Schema, problems: &mut Problems) -> Option<T> {
        let json = self.checked(schema, problems)?;
        serde_json::from_value(json)
            .map_err(|error| problems.push(Problem::in_file(self.path(), error.to_string())))
            .ok()
    }

    fn checked(&mut self, schema: &Schema, problems: &mut Problems) -> Option<serde_json::Value> {
        let mut checker = check::Checker { schema, lines: &self.lines, problems };
        checker.check(&mut self.root, schema.json(), "the file").then(|| self.root.to_json())
    }

    /// Adds keys that the table at a path lacks.
    pub(crate) fn add_keys(&mut self, path: [&str; 2], CopiedKeys(keys, damaged): CopiedKeys) {
        let table = path.into_iter().try_fold(&mut self.root, |node, key| node.get_mut(key));
        if let Some(Node { value: Value::Table(entries), damaged: own, .. }) = table {
            *own |= damaged;
            entries.extend(keys);
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            entries.dedup_by(|later, first| later.0 == first.0);
        }
    }

    /// The file that it came from.
    pub fn path(&self) -> &Path {
        &self.lines.path
    }

    /// The whole file. After [`Self::read`], lists are numbered as they are in the value that it returned.
    pub fn root(&self) -> Place<'_> {
        Place { lines: &self.lines, node: &self.root }
    }
}

/// A value in a file, to report a problem at. A step to something that is not there stays where it is.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    lines: &'a Arc<Lines>,
    node: &'a Node,
}

impl<'a> Place<'a> {
    /// A key of this table.
    pub fn get(self, key: &str) -> Self {
        let node = self.node.get(key).unwrap_or(self.node);
        Self { node, lines: node.origin.as_ref().unwrap_or(self.lines) }
    }

    /// The keys of this table that are wanted.
    pub(crate) fn copy_keys(self, is_wanted: impl Fn(&str) -> bool) -> CopiedKeys {
        let Value::Table(entries) = &self.node.value else { return CopiedKeys(Vec::new(), true) };
        let copy = |(key, node): &(String, Node)| {
            (key.clone(), Node { origin: Some(self.get(key).lines.clone()), ..node.clone() })
        };
        CopiedKeys(entries.iter().filter(|entry| is_wanted(&entry.0)).map(copy).collect(), self.node.damaged)
    }

    /// An item of this list.
    pub fn at(self, index: usize) -> Self {
        match &self.node.value {
            Value::List(items) => Self { node: items.get(index).unwrap_or(self.node), ..self },
            _ => self,
        }
    }

    /// Whether this table has the key.
    pub fn has(self, key: &str) -> bool {
        self.node.get(key).is_some()
    }

    /// Whether something directly inside was reported and dropped, which may be why something seems missing.
    pub fn is_damaged(self) -> bool {
        self.node.damaged
    }

    /// The value here.
    pub(crate) fn to_json(self) -> serde_json::Value {
        self.node.to_json()
    }

    /// The file.
    pub fn path(self) -> &'a Path {
        &self.lines.path
    }

    /// The line, counted from 1.
    pub fn line(self) -> usize {
        self.lines.number_at(self.node.offset)
    }

    /// An error here.
    pub fn error(self, message: impl Into<String>) -> Problem {
        self.lines.error(self.node.offset, message.into())
    }

    /// A warning here.
    pub fn warning(self, message: impl Into<String>) -> Problem {
        self.error(message).into_warning()
    }
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}:{}", self.path().display(), self.line())
    }
}
