//! Decodes sound files on all cores, and holds each content once.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use cuewire_dsp::{Pcm, Samples};
use rustc_hash::FxHashMap;

use super::Progress;
use super::pack::Pack;
use crate::audio::{self, AudioError, Loaded, Storage};
use crate::source::FileSource;

/// A file that has been loaded.
#[derive(Clone)]
pub(super) struct Entry {
    pub path: PathBuf,
    pub version: Option<u64>,
    pub loaded: Loaded,
    pub storage: Storage,
}

/// Where a sound is to be read from.
pub(super) enum Whence<'a> {
    File(PathBuf),
    /// By its place in the pack.
    Packed(&'a Pack, u32),
}

/// By the path that the bank gives.
pub(super) type Cache = FxHashMap<PathBuf, Entry>;

/// What an earlier bank loaded.
#[derive(Clone, Copy)]
pub(super) struct PreviousLoad<'a> {
    pub cache: &'a Cache,
    /// The files may have changed since.
    pub reread: bool,
}

impl PreviousLoad<'_> {
    /// The earlier bank's copy, if it is still good.
    pub fn get(&self, source: &dyn FileSource, key: &PathBuf, storage: Storage) -> Option<Entry> {
        let unchanged =
            |entry: &Entry| entry.version.is_some() && entry.version == source.version(&entry.path);
        self.cache
            .get(key)
            .filter(|entry| entry.storage == storage && (!self.reread || unchanged(entry)))
            .cloned()
    }
}

/// Loads each file, and gives the results in the same order.
pub(super) fn all(
    source: &Arc<dyn FileSource>,
    files: &[(Whence<'_>, Storage)],
    progress: &Progress,
) -> Vec<Result<Entry, AudioError>> {
    let next = AtomicUsize::new(0);
    let load_next = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        let &(ref whence, storage) = files.get(index)?;
        let (path, version, loaded) = match whence {
            // The version is taken first, so that a change during the load shows at the next one.
            Whence::File(path) => (path.clone(), source.version(path), audio::load_as(source, path, storage)),
            Whence::Packed(pack, sound) => (pack.path.clone(), pack.version, pack.load(*sound, storage)),
        };
        Some((index, loaded.map(|loaded| Entry { path, version, loaded, storage })))
    };
    let mut results = Vec::with_capacity(files.len());
    progress(0, files.len());
    // Threads that only copy would queue for the pack's one file.
    let is_slight =
        |file: &&(Whence<'_>, _)| matches!(file.0, Whence::Packed(pack, sound) if pack.is_slight(sound));
    let laborious = files.len() - files.iter().filter(is_slight).count();
    thread::scope(|scope| {
        let (sender, receiver) = crossbeam_channel::unbounded();
        let mut threads = Vec::new();
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(laborious) {
            let sender = sender.clone();
            let work = move || std::iter::from_fn(load_next).try_for_each(|result| sender.send(result).ok());
            // If the system has no thread to give, this one does the work below.
            threads.extend(thread::Builder::new().name("cuewire-decode".into()).spawn_scoped(scope, work));
        }
        drop(sender);
        for result in receiver.into_iter().chain(std::iter::from_fn(load_next)) {
            results.push(result);
            progress(results.len(), files.len());
        }
        // A scope does not wait for its threads to leave the library's code, which may be unloaded next.
        for thread in threads {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// The clips in memory, by content.
pub(super) struct LoadedClips(FxHashMap<u64, Arc<Pcm>>);

impl LoadedClips {
    pub fn new(known: Option<PreviousLoad<'_>>) -> Self {
        let in_memory = known
            .iter()
            .flat_map(|known| known.cache.values())
            .filter(|entry| entry.storage == Storage::Decoded);
        Self(in_memory.map(|entry| (entry.loaded.hash, Arc::clone(&entry.loaded.pcm))).collect())
    }

    /// Makes a copy of a file, or a file that was saved again unchanged, use the samples already held.
    pub fn share(&mut self, entry: &mut Entry) {
        let new = &mut entry.loaded.pcm;
        let held = self.0.entry(entry.loaded.hash).or_insert_with(|| Arc::clone(new));
        let same_samples = match (&held.samples, &new.samples) {
            _ if Arc::ptr_eq(held, new) => return,
            (Samples::I16(held), Samples::I16(new)) => held == new,
            (Samples::F32(held), Samples::F32(new)) => held == new,
            _ => false,
        };
        if same_samples && (held.rate, held.speakers) == (new.rate, new.speakers) {
            *new = Arc::clone(held);
        }
    }
}
