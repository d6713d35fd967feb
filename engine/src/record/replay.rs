//! Rendering a recording.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use cuewire_assets::source::{DiskFiles, FileSource};
use cuewire_audio_core::buses::Effects;
use cuewire_dsp::{CELL, Frame, Layout};
use cuewire_model::bank::Bank as CompiledBank;

use super::banks::BankFinder;
use super::cursor::{Cursor, Entry};
use super::format::RecordedBank;
use super::index::Index;
use super::player::{Player, RecordedCell};
use super::viewpoint::Viewpoint;
use crate::coordinates::Coordinates;
use crate::{Bank, Error, Result, simd};

const MOST_WARNINGS: usize = 100;

/// Plays a file from [`EngineBuilder::record`](crate::EngineBuilder::record) again, giving the samples of the recorded engine's master bus.
///
/// It may be moved to any thread. It reads files and allocates, so keep it out of an audio callback.
///
/// ```no_run
/// let mut replay = cuewire::Replay::open("match.cwr")?;
/// replay.seek(replay.seconds() - 5.0)?;
/// let mut block = [0.0; 1024];
/// while replay.render(&mut block)? > 0 {}
/// # Ok::<(), cuewire::Error>(())
/// ```
pub struct Replay {
    pub(super) cursor: Cursor,
    pub(super) index: Index,
    pub(super) finder: BankFinder,
    pub(super) effects: Effects,
    /// Read, but for a cell that has not come.
    pub(super) upcoming: Option<Entry>,
    /// Made by the first render or by a seek.
    pub(super) player: Option<Player>,
    /// In frames from the start.
    pub(super) position: u64,
    pub(super) viewpoint: Option<Viewpoint>,
    pub(super) coordinates: Coordinates,
    warnings: Vec<String>,
}

impl Replay {
    /// Opens a recording, with the bank files that it names. For any other bank, or one with the game's own
    /// effects, see [`EngineBuilder::replay`](crate::EngineBuilder::replay). A file that is still being written is read as far as it goes now.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(&DiskFiles, path.as_ref(), None, Effects::default(), None)
    }

    pub(crate) fn new(
        source: &dyn FileSource,
        path: &Path,
        bank: Option<Bank>,
        effects: Effects,
        simd: Option<&str>,
    ) -> Result<Self> {
        let mut cursor = Cursor::open(source, path)?;
        cursor.setup.simd = simd::choose(simd)?;
        let index = Index::read(&mut cursor)?;
        let finder = BankFinder::new(path, index.banks.iter().map(|bank| &bank.1), bank)?;
        let mut replay = Self {
            cursor,
            index,
            finder,
            effects,
            upcoming: None,
            player: None,
            position: 0,
            viewpoint: None,
            coordinates: Coordinates::default(),
            warnings: Vec::new(),
        };
        if !replay.index.is_complete {
            replay.warn(format!("the recording was not closed; it is whole up to {:.3} s", replay.seconds()));
        }
        if replay.cursor.release != env!("CARGO_PKG_VERSION") {
            replay.warn(format!(
                "Cuewire {} recorded it, and may have mixed differently",
                replay.cursor.release
            ));
        }
        replay.bank_for(&replay.index.banks[0].1.clone());
        Ok(replay)
    }

    /// Frames a second.
    pub fn rate_hz(&self) -> u32 {
        self.cursor.setup.rate.0
    }

    /// The speakers that it was mixed for.
    pub fn layout(&self) -> Layout {
        self.cursor.setup.layout
    }

    /// Its length in frames.
    pub fn frames(&self) -> u64 {
        self.index.frames
    }

    /// Its length.
    pub fn seconds(&self) -> f64 {
        self.index.frames as f64 / self.cursor.setup.rate.hz()
    }

    /// The frame of the recorded engine's clock that the next [`render`](Self::render) starts with.
    pub fn frame(&self) -> Frame {
        self.cursor.setup.start + self.position
    }

    /// Why the sound may not be what was heard, such as a bank that differs. Rendering and seeking can add more.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Overwrites `out` with the next frames, interleaved, and returns how many there were: fewer than fit only
    /// at the end, after which `out` is set to zero. The samples are the same for any sizes of `out`.
    pub fn render(&mut self, out: &mut [f32]) -> Result<usize> {
        out.fill(0.0);
        if self.player.is_none() {
            self.seek_frame(self.position)?;
        }
        self.guarded(|replay| replay.play(out))
    }

    pub(super) fn play(&mut self, mut out: &mut [f32]) -> Result<usize> {
        let (channels, from) = (self.layout().channels(), self.position);
        while out.len() >= channels && self.position < self.index.frames {
            let into_cell = self.position % CELL as u64;
            if into_cell == 0 {
                self.cue_player()?;
            }
            let frames =
                (CELL as u64 - into_cell).min(self.index.frames.saturating_sub(self.position)) as usize;
            let (now, later) = out.split_at_mut(frames.min(out.len() / channels) * channels);
            let Some(player) = &mut self.player else { break };
            player.renderer.render(now);
            if player.renderer.player().is_stuck() {
                return Err(self.nonsense());
            }
            if let Some(fault) = player.streaming.next_fault() {
                self.warn(fault);
            }
            self.position += (now.len() / channels) as u64;
            out = later;
        }
        Ok((self.position - from) as usize)
    }

    fn cue_player(&mut self) -> Result<()> {
        let cell = self.cues_for(self.position / CELL as u64)?;
        let Some(player) = &mut self.player else { return Ok(()) };
        player.cue(cell, &self.effects)?;
        self.viewpoint
            .iter_mut()
            .try_for_each(|viewpoint| player.edit(|commands, now| viewpoint.edit(commands, now)))
    }

    /// Cells must be asked for in order.
    pub(super) fn cues_for(&mut self, now: u64) -> Result<RecordedCell> {
        let mut cues = RecordedCell::default();
        loop {
            match self.upcoming.take().map_or_else(|| self.cursor.next(), |entry| Ok(Some(entry)))? {
                Some(Entry::Cell(cell, items)) if cell <= now => {
                    cues.items = items;
                    return Ok(cues);
                }
                Some(Entry::Bank(anchor, bank)) if anchor.cell <= now => {
                    cues.banks.push(self.bank_for(&bank))
                }
                Some(Entry::Checkpoint(anchor, _)) if anchor.cell <= now => {}
                Some(Entry::End(_)) | None => {
                    self.index.frames = self.index.frames.min(now * CELL as u64);
                    self.warn(format!("the recording is damaged at {:.3} s, and ends there", self.seconds()));
                    return Ok(cues);
                }
                later => {
                    self.upcoming = later;
                    return Ok(cues);
                }
            }
        }
    }

    pub(super) fn bank_for(&mut self, recorded: &RecordedBank) -> Arc<CompiledBank> {
        let (bank, difference) = self.finder.find(recorded);
        difference.into_iter().for_each(|difference| self.warn(difference));
        Arc::clone(bank.compiled())
    }

    fn warn(&mut self, warning: String) {
        if self.warnings.len() < MOST_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Checksums catch accidents, but a forged checkpoint can still fail one of the engine's bounds checks.
    pub(super) fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|_| Err(self.nonsense()));
        if outcome.is_err() {
            self.player = None;
        }
        outcome
    }

    pub(super) fn nonsense(&self) -> Error {
        Error::recording(&self.cursor.path, "it holds a state that no engine can be in")
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Replay")
            .field("path", &self.cursor.path)
            .field("frame", &self.frame())
            .finish_non_exhaustive()
    }
}
