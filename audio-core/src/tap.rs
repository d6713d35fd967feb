//! Tells a recorder all that changes the output, and plays the same back.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use cuewire_dsp::{Feed, Frame, LoopRegion, Pcm};
use cuewire_model::bank::Bank;
use cuewire_model::command::Timed;
use rtrb::{Consumer, Producer, RingBuffer};

use crate::Setup;
use crate::live::VoiceCell;

/// Room for this many full command queues, so that the recorder can wait a while for its disk.
const QUEUES: usize = 8;

/// Who sent a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The game on this machine.
    Game,
    /// The network.
    Bridge,
}

/// A streamed voice that was silent for a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Underrun {
    /// How many voices the feed was asked about before it in the cell.
    pub turn: u32,
    /// The first frame that it wanted.
    pub first: i64,
}

/// One thing that the audio thread was told or met with.
#[derive(Debug)]
pub enum TapEvent {
    /// It took a command.
    Command(Source, Timed),
    /// It took a bank.
    Bank(Arc<Bank>),
    /// A stream had no data.
    Underrun(Underrun),
    /// It played voice chat, which the game wants recorded.
    Voice(VoiceCell),
    /// This many frames were mixed that nobody heard.
    Skipped(u64),
    /// All since the last of these belongs to the cell that starts at this frame.
    EndOfCell(Frame),
}

#[derive(Debug, Default)]
struct Progress {
    mixed: AtomicU64,
    handed_out: AtomicU64,
    overflowed: AtomicBool,
    panicked: AtomicBool,
}

/// The audio thread's end. Once anything is lost it stays silent, since what follows could not be replayed.
pub struct Tap {
    ring: Producer<TapEvent>,
    progress: Arc<Progress>,
    has_news: bool,
    overflowed: bool,
}

/// The recorder's end.
#[derive(Debug)]
pub struct TapReader {
    ring: Consumer<TapEvent>,
    progress: Arc<Progress>,
}

impl Tap {
    /// Both ends, for an engine that has not yet rendered.
    pub fn new(setup: &Setup) -> (Self, TapReader) {
        let capacities = &setup.capacities;
        // One cell can bring two full queues; small queues get the room of the default ones.
        let commands = capacities.commands as usize;
        let room =
            (QUEUES * commands.min(1 << 14)).max(3 * commands).max(1 << 15) + 2 * capacities.voices as usize;
        let (producer, consumer) = RingBuffer::new(room);
        let progress = Arc::new(Progress {
            mixed: setup.start.0.into(),
            handed_out: setup.start.0.into(),
            ..Progress::default()
        });
        let tap = Self { ring: producer, progress: progress.clone(), has_news: false, overflowed: false };
        (tap, TapReader { ring: consumer, progress })
    }

    /// A bank that is dropped here is still held by the player.
    pub(crate) fn tell(&mut self, told: TapEvent) {
        self.has_news = true;
        if !self.overflowed && self.ring.push(told).is_err() {
            self.overflowed = true;
            self.progress.overflowed.store(true, Release);
        }
    }

    /// No replay would do what follows a panic.
    pub(crate) fn give_up(&mut self) {
        self.overflowed = true;
        self.progress.panicked.store(true, Release);
    }

    pub(crate) fn end_cell(&mut self, cell: Frame, next: Frame) {
        if self.has_news {
            self.tell(TapEvent::EndOfCell(cell));
            self.has_news = false;
        }
        if !self.overflowed {
            self.progress.mixed.store(next.0, Release);
        }
    }

    pub(crate) fn hand_out(&self, frame: Frame) {
        if !self.overflowed {
            self.progress.handed_out.store(frame.0, Release);
        }
    }
}

impl TapReader {
    /// The frame up to which audio has been handed out. Read it before [`Self::mixed`].
    pub fn handed_out(&self) -> Frame {
        Frame(self.progress.handed_out.load(Acquire))
    }

    /// The frame before which every cell has been told in full.
    pub fn mixed(&self) -> Frame {
        Frame(self.progress.mixed.load(Acquire))
    }

    /// Whether the tap has given up because its ring was full.
    pub fn has_overflowed(&self) -> bool {
        self.progress.overflowed.load(Acquire)
    }

    /// Whether it has given up because the audio thread panicked.
    pub fn has_panicked(&self) -> bool {
        self.progress.panicked.load(Acquire)
    }

    /// How many things there are to take.
    pub fn waiting(&self) -> usize {
        self.ring.slots()
    }

    /// The oldest of them.
    pub fn take(&mut self) -> Option<TapEvent> {
        self.ring.pop().ok()
    }
}

/// What a replay has a renderer do in its next cell, beside what its queues bring.
#[derive(Debug, Default)]
pub struct ReplayInput {
    /// Taken in order.
    pub commands: Vec<Timed>,
    /// These voices are silent although their data is there.
    pub underruns: Vec<Underrun>,
    /// Voice chat.
    pub voices: Vec<VoiceCell>,
    /// After a seek voices are mixed in another order, so an underrun is known only by its frame.
    pub in_any_order: bool,
}

/// A feed whose underruns are recorded, or dictated by a script.
pub(crate) struct WatchedFeed<'a> {
    pub feed: &'a mut dyn Feed,
    /// It has panicked, and gives nothing for now.
    pub is_resting: bool,
    pub taps: &'a mut [Tap],
    pub script: &'a mut ReplayInput,
    pub turn: u32,
}

impl Feed for WatchedFeed<'_> {
    fn prepare(&mut self, pcm: &Arc<Pcm>, looping: Option<LoopRegion>, first: i64, count: usize) -> bool {
        let this = Underrun { turn: self.turn, first };
        self.turn += 1;
        let ReplayInput { underruns, in_any_order, .. } = self.script;
        if let Some(index) =
            underruns.iter().position(|&then| then == this || (*in_any_order && then.first == first))
        {
            underruns.swap_remove(index);
            return false;
        }
        let ready = !self.is_resting && self.feed.prepare(pcm, looping, first, count);
        self.taps.iter_mut().filter(|_| !ready).for_each(|tap| tap.tell(TapEvent::Underrun(this)));
        ready
    }

    fn expect(&mut self, pcm: &Arc<Pcm>, first: u64) {
        if !self.is_resting {
            self.feed.expect(pcm, first);
        }
    }

    fn is_16_bit(&self, pcm: &Pcm) -> bool {
        self.feed.is_16_bit(pcm)
    }

    fn read(&mut self, pcm: &Pcm, channel: usize, first: u64, out: &mut [f32]) {
        self.feed.read(pcm, channel, first, out);
    }
}
