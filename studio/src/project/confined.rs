//! The disk as an edit may see it: the bank's folder, and whatever else its saved files name.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use cuewire::internal::assets::source::without_dots;
use cuewire::internal::lock;
use cuewire::{DiskFiles, FileSource, OpenFile};

#[derive(Clone)]
pub struct Confined {
    /// With no symbolic link in it.
    folder: Arc<Path>,
    outside: Arc<Mutex<Outside>>,
}

#[derive(Default)]
struct Outside {
    allowed: BTreeSet<PathBuf>,
    /// The folders that the saved files' paths leave by `..`.
    passed: BTreeSet<PathBuf>,
    is_learning: bool,
    refused: Option<PathBuf>,
}

impl Confined {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), outside: Arc::default() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Follows symbolic links, through as much of `path` as exists.
    pub fn holds(&self, path: &Path) -> bool {
        without_dots(path).starts_with(&self.folder)
            && self.knows_way(path)
            && path
                .ancestors()
                .find_map(|path| path.canonicalize().ok())
                .is_some_and(|real| real.starts_with(&self.folder))
    }

    /// Whether `../other/../bank` opens would tell whether there is an `other`.
    pub fn knows_way(&self, path: &Path) -> bool {
        passed(path).all(|folder| {
            let is_inside = || folder.canonicalize().map_or(true, |real| real.starts_with(&self.folder));
            self.folder.starts_with(&folder)
                || folder.starts_with(&self.folder) && is_inside()
                || lock(&self.outside).passed.contains(&folder)
        })
    }

    fn may_read(&self, path: &Path) -> bool {
        if self.holds(path) {
            return true;
        }
        let (is_known_way, plain) = (self.knows_way(path), without_dots(path));
        let mut outside = lock(&self.outside);
        if outside.is_learning {
            outside.passed.extend(passed(path));
            outside.allowed.insert(plain);
            return true;
        }
        is_known_way && outside.allowed.contains(&plain)
    }

    /// Whatever `load` opens is allowed from then on.
    pub fn learning<T>(&self, load: impl FnOnce() -> T) -> T {
        lock(&self.outside).is_learning = true;
        let loaded = load();
        lock(&self.outside).is_learning = false;
        loaded
    }

    /// A file that was refused since the last call.
    pub fn take_refused(&self) -> Option<PathBuf> {
        lock(&self.outside).refused.take()
    }

    /// From the folder, with plain slashes.
    pub fn name_of(&self, path: &Path) -> String {
        let path = without_dots(path);
        let shared = self.folder.iter().zip(&path).take_while(|(one, other)| one == other).count();
        let up = self.folder.iter().skip(shared).map(|_| "..".into());
        up.chain(path.iter().skip(shared).map(|part| part.to_string_lossy())).collect::<Vec<_>>().join("/")
    }
}

/// The folders that `path` leaves by `..`.
fn passed(path: &Path) -> impl Iterator<Item = PathBuf> {
    path.ancestors().filter(|way| way.ends_with("..")).filter_map(Path::parent).map(without_dots)
}

impl FileSource for Confined {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        if !self.may_read(path) {
            lock(&self.outside).refused = Some(without_dots(path));
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is outside the bank's folder"));
        }
        DiskFiles.open(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        if lock(&self.outside).is_learning || self.holds(folder) {
            return DiskFiles.list(folder);
        }
        let (outside, folder) = (lock(&self.outside), without_dots(folder));
        let known = outside.allowed.iter().map(PathBuf::as_path).chain([&*self.folder]);
        let names: BTreeSet<_> =
            known.filter_map(|path| path.strip_prefix(&folder).ok()?.iter().next()).collect();
        Ok(names.into_iter().map(OsString::from).collect())
    }

    fn version(&self, path: &Path) -> Option<u64> {
        self.may_read(path).then(|| DiskFiles.version(path))?
    }
}
