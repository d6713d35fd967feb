//! Where a bank's files come from: the disk, memory, or the game's own archive.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Cursor, Read, Seek};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// An open file. Anything that can be read and sought is one.
///
/// One loading or streaming thread reads it at a time, never the audio thread, so it may block.
pub trait OpenFile: Read + Seek + Send + Sync {}

impl<T: Read + Seek + Send + Sync> OpenFile for T {}

/// Opens the files that banks name.
///
/// It is called from loading threads and the streaming worker, several at once, and never from the audio
/// thread, so it may block. A streamed file is opened once for each place in it that is playing.
pub trait FileSource: Send + Sync + 'static {
    /// Opens a file, positioned at its start. A missing one is [`io::ErrorKind::NotFound`].
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>>;

    /// The names of the files and folders directly inside `folder`, which is empty for the top.
    ///
    /// It serves to find a file whose name differs in case or Unicode form. Without it names must be exact.
    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let _ = folder;
        Err(io::ErrorKind::Unsupported.into())
    }

    /// A number that changes whenever the file does. Without one a reload decodes the file again.
    fn version(&self, path: &Path) -> Option<u64> {
        let _ = path;
        None
    }
}

/// The file system.
///
/// Safe on any thread; not real-time safe.
#[derive(Clone, Copy, Debug, Default)]
pub struct DiskFiles;

impl FileSource for DiskFiles {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        // Asked first, because opening a named pipe waits for a writer.
        let kind = fs::metadata(path)?.file_type();
        if kind.is_dir() {
            return Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder"));
        }
        if !kind.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
        }
        Ok(Box::new(fs::File::open(path)?))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
    }

    fn version(&self, path: &Path) -> Option<u64> {
        let metadata = fs::metadata(path).ok()?;
        let mut hasher = DefaultHasher::new();
        (metadata.len(), metadata.modified().ok()?).hash(&mut hasher);
        // Copying tools restore the time of modification, but cannot restore these.
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
        }
        Some(hasher.finish())
    }
}

/// Files held in memory, such as those from `include_bytes!`.
///
/// Safe on any thread; not real-time safe.
#[derive(Clone, Default)]
pub struct MemoryFiles {
    files: BTreeMap<PathBuf, SharedBytes>,
}

#[derive(Clone)]
struct SharedBytes(Arc<dyn AsRef<[u8]> + Send + Sync>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

impl MemoryFiles {
    /// No files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds or replaces a file. The bytes are not copied.
    #[must_use]
    pub fn with(mut self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        self.files.insert(without_dots(path.as_ref()), SharedBytes(Arc::new(bytes)));
        self
    }
}

impl std::fmt::Debug for MemoryFiles {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_set().entries(self.files.keys()).finish()
    }
}

impl FileSource for MemoryFiles {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        let bytes = self.files.get(&without_dots(path)).ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(Cursor::new(bytes.clone())))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let folder = without_dots(folder);
        let names: BTreeSet<_> = (self.files.range(folder.clone()..))
            .map_while(|(path, _)| path.strip_prefix(&folder).ok())
            .filter_map(|rest| rest.iter().next())
            .collect();
        if names.is_empty() {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(names.into_iter().map(OsString::from).collect())
    }
}

/// One spelling for paths that reach a file by different detours.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}

/// The whole of a file, unless it has more than `most` bytes.
pub fn read_all(source: &dyn FileSource, path: &Path, most: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = source
        .open(path)
        .and_then(|file| io::Read::read_to_end(&mut io::Read::take(file, most + 1), &mut bytes));
    match read.map_err(|cause| format!("it cannot be read: {cause}"))? as u64 > most {
        true => Err(format!("it is larger than {} MiB", most >> 20)),
        false => Ok(bytes),
    }
}
