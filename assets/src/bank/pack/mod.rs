//! Reading packs: bank files and their sounds in one file.

pub(super) mod index;
mod open;
mod precompiled;
mod section;

use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cuewire_model::bank::Bank;
pub(super) use open::Pack;
pub(super) use precompiled::Precompiled;
use rustc_hash::FxHashMap;

use super::decode::Cache;
use super::{BankInputs, Built, Progress};
use crate::source::OpenFile;
use crate::{Problem, Problems};

/// The packs among a bank's files.
#[derive(Clone, Default)]
pub(super) struct Packs {
    all: Vec<Arc<Pack>>,
    /// By the path of each bank file in them: the pack's place, and the file's in that.
    texts: FxHashMap<PathBuf, (usize, usize)>,
}

impl std::ops::Deref for Packs {
    type Target = [Arc<Pack>];

    fn deref(&self) -> &Self::Target {
        &self.all
    }
}

fn unusable(path: &Path, error: &io::Error) -> Problems {
    let mut problems = Problems::default();
    problems.push(
        Problem::in_file(path, error.to_string()).help("copy it again, or make it with `cuewire pack`"),
    );
    problems
}

impl Packs {
    /// What `earlier` has read is not read again.
    pub fn open(recipe: &BankInputs, earlier: Option<&Built>) -> Result<Self, Problems> {
        let mut packs = Self::default();
        for (path, given) in &recipe.roots {
            let earlier = earlier.filter(|_| given.is_none());
            let known = earlier.and_then(|earlier| earlier.packs.iter().find(|pack| pack.path == *path));
            if known.is_some() || earlier.is_some_and(|earlier| earlier.texts.contains_key(path)) {
                packs.all.extend(known.cloned());
                continue;
            }
            let version = recipe.source.version(path);
            let file: Box<dyn OpenFile> = match given {
                Some(bytes) => Box::new(Cursor::new(Arc::clone(bytes))),
                // It is reported when it is read as text.
                None => {
                    let Ok(file) = recipe.source.open(path) else { continue };
                    file
                }
            };
            packs.all.extend(
                Pack::open(path, version, file).map_err(|error| unusable(path, &error))?.map(Arc::new),
            );
        }
        for (place, pack) in packs.all.iter().enumerate() {
            packs
                .texts
                .extend(pack.texts().enumerate().map(|(text, (path, ..))| (path.into(), (place, text))));
        }
        Ok(packs)
    }

    pub fn at(&self, path: &Path) -> Option<&Pack> {
        self.all.iter().find(|pack| pack.path == path).map(Arc::as_ref)
    }

    /// If a bank file is in a pack: that pack's place, and the clip that the file means by a path.
    pub fn clip_named(&self, file: &Path, written: &str) -> Option<(usize, Option<u32>)> {
        let &(pack, text) = (!self.all.is_empty()).then(|| self.texts.get(file))??;
        Some((pack, self.all[pack].clips_in(text).get(written).copied()))
    }

    /// If a bank file is in a pack: the paths that it names, each with its clip.
    pub fn clips_in(&self, file: &Path) -> Option<&FxHashMap<String, u32>> {
        self.texts.get(file).map(|&(pack, text)| self.all[pack].clips_in(text))
    }
}

/// The bank, if it is one pack that has it ready. With an earlier bank, its sounds are worth more than the time.
pub(super) fn precompiled(
    recipe: &BankInputs,
    packs: &Packs,
    is_first: bool,
    progress: &Progress,
) -> Result<Option<(Bank, Cache)>, Problems> {
    let ([pack], [_]) = (&packs[..], &recipe.roots[..]) else { return Ok(None) };
    let is_as_packed = is_first && recipe.own_clips.is_empty() && (recipe.with_audio || !pack.has_audio());
    let opened = pack.compiled().and_then(|compiled| match compiled {
        Some((Bank::LAYOUT, bytes)) if is_as_packed => precompiled::open(pack, &bytes, recipe, progress),
        _ => Ok(None),
    });
    opened.map_err(|error| unusable(&pack.path, &error))
}
