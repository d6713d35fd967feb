//! Sends banks to the audio thread, and frees what comes back.

use std::sync::Arc;

use cuewire_dsp::Pcm;
use cuewire_model::bank::Bank;
use rtrb::{Consumer, Producer, PushError, RingBuffer};
use rustc_hash::FxHashMap;

use crate::Setup;
use crate::buses::{Effects, Graph, GraphError};

/// Banks on their way in. Beyond it only the newest waits.
const SWAPS: usize = 8;
/// Banks on their way out. Beyond it the audio thread holds them a while longer.
const RETIRED: usize = 64;

/// A bank with its effects, or only the bank once those have gone.
pub(crate) struct BankSwap {
    pub bank: Arc<Bank>,
    pub graph: Option<Box<Graph>>,
}

/// The loading thread's end of an engine.
pub struct Loader {
    setup: Setup,
    swaps: Producer<BankSwap>,
    waiting: Option<BankSwap>,
    retired: Consumer<BankSwap>,
    newest: Arc<Bank>,
    /// Clips of earlier banks, by address. A fading voice may outlive its bank, and must not free its clip.
    outgoing: FxHashMap<usize, Arc<Pcm>>,
}

impl std::fmt::Debug for Loader {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Loader").finish_non_exhaustive()
    }
}

fn clips(bank: &Bank) -> impl Iterator<Item = (usize, &Arc<Pcm>)> {
    bank.clips.iter().filter_map(|clip| clip.pcm.as_ref()).map(|pcm| (Arc::as_ptr(pcm).addr(), pcm))
}

impl Loader {
    pub(crate) fn new(setup: Setup, newest: Arc<Bank>) -> (Self, Consumer<BankSwap>, Producer<BankSwap>) {
        let (swaps, arriving) = RingBuffer::new(SWAPS);
        let (leaving, retired) = RingBuffer::new(RETIRED);
        (
            Self { setup, swaps, waiting: None, retired, newest, outgoing: FxHashMap::default() },
            arriving,
            leaving,
        )
    }

    /// Makes a bank's effects and sends both. Posts sent after this use it.
    pub fn swap(&mut self, bank: Arc<Bank>, effects: &Effects) -> Result<(), GraphError> {
        let Setup { rate, layout, capacities, .. } = self.setup;
        let graph = Box::new(Graph::new(&bank, rate, layout, &capacities, effects)?);
        self.outgoing.extend(clips(&self.newest).map(|(address, pcm)| (address, pcm.clone())));
        for (address, _) in clips(&bank) {
            self.outgoing.remove(&address);
        }
        self.newest = bank.clone();
        self.waiting = Some(BankSwap { bank, graph: Some(graph) });
        self.collect();
        Ok(())
    }

    /// Frees what the audio thread has finished with. Call it now and then.
    pub fn collect(&mut self) {
        while self.retired.pop().is_ok() {}
        self.outgoing.retain(|_, pcm| Arc::strong_count(pcm) > 1);
        if let Some(Err(PushError::Full(swap))) = self.waiting.take().map(|swap| self.swaps.push(swap)) {
            self.waiting = Some(swap);
        }
    }
}
