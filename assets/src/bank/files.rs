//! Reads bank files and the files that they include, each once.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::BankInputs;
use super::format::{BankFile, Quality};
use super::pack::{Pack, Packs};
use crate::find::Finder;
use crate::source::without_dots;
use crate::{Document, Place, Problem, Problems, Schema, nearest, path_beside, read_text};

const MAX_INCLUDE_DEPTH: usize = 16;
const MAX_FILES: usize = 4096;

/// A bank file that has been read.
pub(super) struct File {
    pub document: Document,
    pub content: BankFile,
    /// Its own, or that of the file that included it.
    pub quality: Quality,
    /// The place of the bank file that was added, and brought this one.
    pub root: usize,
    pub is_packed: bool,
}

impl File {
    /// Whether what it defines takes the place of what an earlier file does.
    pub fn replaces(&self, earlier: &Self) -> bool {
        self.root > earlier.root && (self.is_packed || earlier.is_packed)
    }
}

/// A file's bytes, kept so that loading another bank does not pick up half an edit to this one.
#[derive(Clone)]
pub(super) struct Text {
    pub bytes: Arc<[u8]>,
    pub version: Option<u64>,
}

pub(super) type Texts = BTreeMap<PathBuf, Text>;

/// `None` if any of them could not be read as TOML.
pub(super) fn read(
    recipe: &BankInputs,
    packs: &Packs,
    known: Option<&Texts>,
    problems: &mut Problems,
) -> Option<(Vec<File>, Texts)> {
    let mut reader = Reader {
        recipe,
        known,
        problems,
        schema: super::schema(),
        finder: Finder::new(&*recipe.source),
        seen: FxHashSet::default(),
        root: 0,
        files: Vec::new(),
        texts: Texts::new(),
    };
    let mut complete = true;
    for (path, _) in &recipe.roots {
        complete &= match packs.at(path) {
            Some(pack) => reader.read_packed(pack).is_some(),
            None => reader.read(path, None, Quality::High, 0).is_some(),
        };
        reader.root += 1;
    }
    if complete {
        super::likes::resolve(&mut reader.files, reader.problems);
    }
    complete.then_some((reader.files, reader.texts))
}

struct Reader<'a> {
    recipe: &'a BankInputs,
    known: Option<&'a Texts>,
    problems: &'a mut Problems,
    schema: Schema,
    finder: Finder<'a>,
    seen: FxHashSet<PathBuf>,
    root: usize,
    files: Vec<File>,
    texts: Texts,
}

impl Reader<'_> {
    fn read(
        &mut self,
        path: &Path,
        included_at: Option<Place<'_>>,
        quality: Quality,
        depth: usize,
    ) -> Option<()> {
        if !self.seen.insert(without_dots(path)) {
            return Some(());
        }
        let bytes = self.bytes(path).map_err(|error| self.unreadable(path, included_at, &error)).ok()?;
        let mut document = Document::parse(path, &bytes, self.problems)?;
        let content: BankFile = document.read(&self.schema, self.problems)?;
        if bytes.trim_ascii().is_empty() {
            let problem = Problem::in_file(path, "the bank file is empty")
                .help("define an event under `[events.NAME]`");
            self.problems.push(problem.into_warning());
        }
        let quality = content.quality.unwrap_or(quality);
        let mut complete = true;
        for (index, written) in content.include.iter().enumerate() {
            let place = document.root().get("include").at(index);
            if depth >= MAX_INCLUDE_DEPTH || self.seen.len() >= MAX_FILES {
                let message = format!("includes go over {MAX_INCLUDE_DEPTH} deep, or over {MAX_FILES} files");
                self.problems.push(place.error(message).help("include fewer files, from the top one"));
                return None;
            }
            let beside = path_beside(path, written);
            let found = match self.given(&beside).is_some() || self.known(&beside).is_some() {
                true => Some(beside),
                false => self.finder.find(place, written, self.problems),
            };
            complete &= found.and_then(|found| self.read(&found, Some(place), quality, depth + 1)).is_some();
        }
        self.files.push(File { document, content, quality, root: self.root, is_packed: false });
        complete.then_some(())
    }

    /// A pack holds all that its files include, so nothing is looked for.
    fn read_packed(&mut self, pack: &Pack) -> Option<()> {
        for (path, bytes, is_fast) in pack.texts() {
            let mut document = Document::parse(path, bytes, self.problems)?;
            let content = document.read(&self.schema, self.problems)?;
            let quality = if is_fast { Quality::Fast } else { Quality::High };
            self.files.push(File { document, content, quality, root: self.root, is_packed: true });
        }
        Some(())
    }

    fn given(&self, path: &Path) -> Option<Arc<[u8]>> {
        let wanted = without_dots(path);
        let drafts = self.recipe.drafts.iter().map(|(path, text)| (path, text));
        let roots = self.recipe.roots.iter().filter_map(|(path, text)| Some((path, text.as_ref()?)));
        drafts.chain(roots).find(|(path, _)| without_dots(path) == wanted).map(|(_, text)| Arc::clone(text))
    }

    fn known(&self, path: &Path) -> Option<Text> {
        self.known?.get(path).cloned()
    }

    fn bytes(&mut self, path: &Path) -> io::Result<Arc<[u8]>> {
        if let Some(given) = self.given(path) {
            return Ok(given);
        }
        let text = match self.known(path) {
            Some(text) => text,
            None => {
                let version = self.recipe.source.version(path);
                Text { bytes: read_text(self.recipe.source.open(path)?)?.into(), version }
            }
        };
        self.texts.insert(path.to_owned(), text.clone());
        Ok(text.bytes)
    }

    fn unreadable(&mut self, path: &Path, included_at: Option<Place<'_>>, error: &io::Error) {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => "there is no such file".into(),
            _ => error.to_string(),
        };
        let mut problem = match included_at {
            Some(place) => place.error(format!("cannot read `{}`: {cause}", path.display())),
            None => Problem::in_file(path, format!("cannot read the bank: {cause}")),
        };
        let beside = self.recipe.source.list(&path_beside(path, "")).unwrap_or_default();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let others = beside.iter().filter_map(|other| other.to_str()).filter(|other| *other != name);
        if let Some(near) = nearest(&name, others) {
            problem = problem.help(format!("did you mean `{}`?", path.with_file_name(near).display()));
        }
        self.problems.push(problem.help("name a bank's TOML file; `cuewire init FOLDER` writes a first one"));
    }
}
