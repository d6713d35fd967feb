//! Streams whose decoder shares no memory with the engine. Orders and pages go between them as bytes.

use std::path::Path;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};
use cuewire_dsp::{Feed, Samples};
use cuewire_model::Capacities;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::cache::{PageCache, PageSource};
use super::decoders::Decoders;
use super::worker::{Delivery, PageId, Supplier, WorkerLink};
use super::{Counts, Streaming, UNREAD_FAULTS};
use crate::audio::Fault;
use crate::audio::bytes::{Bytes, SharedFile};
use crate::audio::streamed::StreamedClip;
use crate::audio::track::Track;
use crate::source::MemoryFiles;

/// Samples as little-endian bytes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Raw<'a> {
    pub is_float: bool,
    pub bytes: &'a [u8],
}

impl Raw<'_> {
    /// Shows `take` these samples, or as many of them as there are.
    pub fn of<T>(samples: &Samples, first: usize, count: usize, take: impl FnOnce(Raw<'_>) -> T) -> T {
        let bytes: Vec<u8> = match samples {
            Samples::I16(all) => all[first..].iter().take(count).flat_map(|it| it.to_le_bytes()).collect(),
            Samples::F32(all) => all[first..].iter().take(count).flat_map(|it| it.to_le_bytes()).collect(),
            Samples::External(_) => Vec::new(),
        };
        take(Raw { is_float: matches!(samples, Samples::F32(_)), bytes: &bytes })
    }

    pub fn integers(&self) -> impl Iterator<Item = i16> {
        self.bytes.as_chunks().0.iter().map(|&bytes| i16::from_le_bytes(bytes))
    }

    pub fn floats(&self) -> impl Iterator<Item = f32> {
        self.bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))
    }

    pub fn samples(&self) -> Samples {
        if self.is_float {
            Samples::F32(self.floats().collect())
        } else {
            Samples::I16(self.integers().collect())
        }
    }
}

/// The answer to one order, with any fault to tell of.
#[derive(Serialize, Deserialize)]
struct Answer<'a>(PageId, #[serde(borrow)] Option<Raw<'a>>, Option<String>);

/// The engine's end.
pub struct Orders {
    supplier: Supplier,
    faults: Sender<String>,
}

/// Starts an engine's streaming, with no thread and no decoder.
pub fn start(capacities: &Capacities) -> (Streaming, Box<dyn Feed + Send>, Orders) {
    let ((link, supplier), counts) = (WorkerLink::new(), Arc::<Counts>::default());
    let (report, faults) = crossbeam_channel::bounded(UNREAD_FAULTS);
    let feed = PageCache::new(capacities.streams as usize, PageSource::Worker(link), counts.clone());
    (
        Streaming { counts, faults, thread: Arc::default() },
        Box::new(feed),
        Orders { supplier, faults: report },
    )
}

impl Orders {
    /// For [`Streamer::serve`], if there are any.
    pub fn take(&mut self) -> Option<Vec<u8>> {
        let mut orders = Vec::new();
        self.supplier.take_orders(&mut orders);
        orders.sort_by_key(|order| (order.due, order.page));
        let pages = Vec::from_iter(orders.iter().map(|order| order.page));
        (!pages.is_empty()).then(|| postcard::to_stdvec(&pages).ok())?
    }

    /// Takes one of the streamer's answers.
    pub fn deliver(&mut self, answer: &[u8]) -> postcard::Result<()> {
        let Answer(page, samples, fault) = postcard::from_bytes(answer)?;
        // A full queue holds enough faults that nobody is reading.
        fault.into_iter().for_each(|fault| _ = self.faults.try_send(fault));
        self.supplier.deliver(page, samples.map_or(Delivery::Failed, |raw| Delivery::Page(raw.samples())));
        Ok(())
    }
}

/// The decoding end, which holds the streams' files.
pub struct Streamer {
    clips: FxHashMap<u64, StreamedClip>,
    decoders: Decoders,
    faults: Receiver<String>,
}

impl Streamer {
    /// For so many streams at once.
    pub fn new(streams: usize) -> Self {
        let (report, faults) = crossbeam_channel::bounded(UNREAD_FAULTS);
        Self { clips: FxHashMap::default(), decoders: Decoders::new(streams, report, false), faults }
    }

    /// Takes a file that has been loaded as a stream elsewhere, and so has been checked.
    pub fn add(&mut self, name: &Path, bytes: Vec<u8>) -> Result<(), Fault> {
        let source = Arc::new(MemoryFiles::new().with(name, bytes));
        let mut file = Bytes::new(SharedFile::open(&*source, name)?, None);
        let track = Arc::new(Track::measure(&mut file)?.0);
        let clip = StreamedClip::new(source, name, track, file.fingerprint()?, file.len(), None);
        self.clips.insert(clip.key(), clip);
        Ok(())
    }

    /// Frees the files of all other streams.
    pub fn keep_only(&mut self, keys: &[u64]) {
        self.clips.retain(|key, _| keys.contains(key));
    }

    /// Answers each order. `cell` is the time, as a count of cells.
    pub fn serve(&mut self, orders: &[u8], cell: u64, mut send: impl FnMut(&[u8])) -> postcard::Result<()> {
        for page in postcard::from_bytes::<Vec<PageId>>(orders)? {
            let samples = self.clips.get(&page.0).and_then(|clip| self.decoders.decode(clip, page.1, cell));
            let fault = self.faults.try_recv().ok();
            send(&match samples {
                Some(all) => {
                    Raw::of(&all, 0, usize::MAX, |raw| postcard::to_stdvec(&Answer(page, Some(raw), fault)))
                }
                None => postcard::to_stdvec(&Answer(page, None, fault)),
            }?);
        }
        self.decoders.tidy(cell);
        Ok(())
    }
}
