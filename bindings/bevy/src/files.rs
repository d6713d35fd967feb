//! The engine reads a bank's files through Bevy's asset sources, and Bevy says when they change.

use std::collections::HashMap;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::asset::io::{AssetReaderError, Reader};
use bevy::asset::{AssetPath, AssetServerMode, AsyncReadExt, AsyncSeekExt};
use bevy::prelude::*;
use bevy::tasks::block_on;
use cuewire::internal::assets::source::without_dots;
use cuewire::{FileSource, OpenFile};

use crate::SoundBank;

struct Watched {
    /// Bevy reloads only what has a handle.
    handle: Handle<SoundBank>,
    version: u64,
    is_missing: bool,
}

#[derive(Resource, Clone)]
pub struct AssetFiles {
    server: AssetServer,
    watched: Arc<Mutex<HashMap<PathBuf, Watched>>>,
}

/// A source is spelt as a first folder, so that the paths in a bank are relative to it.
pub fn path_of(asset: &AssetPath<'_>) -> PathBuf {
    asset
        .source()
        .as_str()
        .map(|source| PathBuf::from(format!("{source}:/")))
        .unwrap_or_default()
        .join(asset.path())
}

fn asset_of(path: &Path) -> AssetPath<'static> {
    let text = without_dots(path).to_string_lossy().replace('\\', "/");
    match text.split_once(":/") {
        Some((source, rest)) => AssetPath::from_path_buf(rest.into()).with_source(source.to_owned()),
        None => AssetPath::from_path_buf(text.into()),
    }
}

impl AssetFiles {
    pub fn new(server: AssetServer) -> Self {
        Self { server, watched: Arc::default() }
    }

    fn watched(&self) -> MutexGuard<'_, HashMap<PathBuf, Watched>> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether this is a change to a file that the engine has asked for.
    pub fn note(&self, event: &AssetEvent<SoundBank>) -> bool {
        let (AssetEvent::Added { id } | AssetEvent::Modified { id }) = *event else { return false };
        let mut watched = self.watched();
        let file = self.server.get_path(id).and_then(|asset| watched.get_mut(&path_of(&asset)));
        let changed =
            file.filter(|file| file.handle.id() == id && (file.is_missing || event.is_modified(id)));
        changed.map(|file| (file.version, file.is_missing) = (file.version + 1, false)).is_some()
    }

    fn read(&self, asset: &AssetPath<'_>) -> io::Result<Box<dyn OpenFile>> {
        let mut file = AssetFile::try_new((self.server.clone(), asset.clone_owned()), |(server, asset)| {
            let source = server.get_source(asset.source()).map_err(io::Error::other)?;
            let reader = match server.mode() {
                AssetServerMode::Unprocessed => source.reader(),
                AssetServerMode::Processed => source.processed_reader().map_err(io::Error::other)?,
            };
            block_on(reader.read(asset.path())).map_err(|error| match error {
                AssetReaderError::NotFound(_) => {
                    io::Error::new(io::ErrorKind::NotFound, "there is no such asset")
                }
                other => io::Error::other(other),
            })
        })?;
        if file.stream_position().is_ok() {
            return Ok(Box::new(file));
        }
        // A source need not be able to seek.
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Box::new(Cursor::new(bytes)))
    }
}

impl FileSource for AssetFiles {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        let asset = asset_of(path);
        let file = self.read(&asset);
        if self.server.watching_for_changes() {
            let watch =
                || Watched { handle: self.server.load(&asset), version: 0, is_missing: file.is_err() };
            self.watched().entry(path_of(&asset)).or_insert_with(watch);
        }
        file
    }

    /// With no watcher nothing is known, and a reload reads everything again.
    fn version(&self, path: &Path) -> Option<u64> {
        let version = || self.watched().get(&path_of(&asset_of(path))).map_or(0, |file| file.version);
        self.server.watching_for_changes().then(version)
    }
}

type BorrowedReader<'a> = Box<dyn Reader + 'a>;

self_cell::self_cell! {
    struct AssetFile {
        owner: (AssetServer, AssetPath<'static>),
        #[not_covariant]
        dependent: BorrowedReader,
    }
}

impl Read for AssetFile {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.with_dependent_mut(|_, reader| block_on(reader.read(bytes)))
    }
}

impl Seek for AssetFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.with_dependent_mut(|_, reader| block_on(reader.seekable().map_err(io::Error::other)?.seek(to)))
    }
}
