//! Turns what the tap tells into entries.

use std::io::{self, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use crossbeam_channel::Receiver;
use cuewire_audio_core::{Setup, SilentRenderer, TapEvent, TapReader};
use cuewire_dsp::binaural::Head;
use cuewire_dsp::{CELL, Frame, Layout};
use cuewire_model::bank::Bank;
use cuewire_model::record::Field;
use rustc_hash::FxHashMap;

use super::checkpoint;
use super::format::{self, Anchor, Item, RecordedBank, append_entry, kind};
use cuewire_assets::output::GrowingFile;

/// Cells after which an entry is written although nothing has happened, and the file is brought up to date.
const HEARTBEAT: u64 = 64;
/// A checkpoint is due after this much work, in units of one voice for one cell. That keeps the catching up in
/// a seek short however busy the game is, and a quiet recording small.
const WORK_BETWEEN_CHECKPOINTS: u64 = 300_000;
const WORK_OF_A_CELL: u64 = 8;
const WORK_OF_A_COMMAND: u64 = 4;

pub(super) struct Writer {
    setup: Setup,
    tap: TapReader,
    pub file: GrowingFile,
    /// What the file's header says.
    format: u32,
    silent: SilentRenderer,
    /// The files of each bank arrive from the loading thread, ahead of the bank itself.
    announced: Receiver<RecordedBank>,
    known_banks: FxHashMap<u64, RecordedBank>,
    /// The news of a cell that has not yet ended.
    banks: Vec<Arc<Bank>>,
    items: Vec<Item>,
    unwritten: Vec<u8>,
    written: u64,
    last_anchor: u64,
    /// The cells that the silent renderer has run, that entries account for, and that the file accounts for.
    cells_run: u64,
    cells_told: u64,
    cells_flushed: u64,
    work: u64,
}

impl Writer {
    pub fn create(
        path: &Path,
        (setup, head): (Setup, Option<&Head>),
        (bank, described): (&Arc<Bank>, RecordedBank),
        tap: TapReader,
        announced: Receiver<RecordedBank>,
    ) -> io::Result<Self> {
        // A pipe's header cannot be corrected afterwards.
        let is_special = std::fs::metadata(path).is_ok_and(|file| !file.is_file());
        let is_new = is_special || setup.layout == Layout::Binaural;
        let format = if is_new { format::NEWEST_FORMAT } else { format::FIRST_FORMAT };
        let mut start = [&format::MAGIC[..], &format.to_le_bytes()].concat();
        append_entry(&mut start, kind::SETUP, |out| format::write_setup(&setup, head, out));
        let anchor = Anchor { offset: start.len() as u64, previous: 0, cell: 0 };
        append_entry(&mut start, kind::BANK, |out| {
            anchor.write(out);
            described.write(out);
        });
        Ok(Self {
            setup,
            tap,
            file: GrowingFile::create(path, &start)?,
            format,
            silent: SilentRenderer::new(&setup, bank),
            announced,
            known_banks: FxHashMap::default(),
            banks: Vec::new(),
            items: Vec::new(),
            unwritten: Vec::new(),
            written: start.len() as u64,
            last_anchor: anchor.offset,
            cells_run: 0,
            cells_told: 0,
            cells_flushed: 0,
            work: 0,
        })
    }

    /// Takes in what the tap has told. An `eager` call leaves nothing unwritten.
    pub fn pump(&mut self, eager: bool) -> io::Result<()> {
        let (overflowed, panicked) = (self.tap.has_overflowed(), self.tap.has_panicked());
        let mixed = self.tap.mixed();
        for _ in 0..self.tap.waiting() {
            match self.tap.take() {
                Some(TapEvent::Bank(bank)) => self.banks.push(bank),
                Some(TapEvent::EndOfCell(frame)) => self.end_cell(self.cell_of(frame)),
                told => {
                    let Some(item) = told.and_then(Item::of) else { break };
                    if self.format == format::FIRST_FORMAT && !item.is_format_1() {
                        self.raise_format()?;
                    }
                    self.items.push(item);
                }
            }
        }
        self.idle_until(self.cell_of(mixed));
        if eager || overflowed || panicked || self.cells_run >= self.cells_flushed + HEARTBEAT {
            self.flush()?;
        }
        match overflowed {
            true => {
                Err(io::Error::other("the disk or the recording thread could not keep up with the commands"))
            }
            false if panicked => Err(io::Error::other("the audio thread panicked")),
            false => Ok(()),
        }
    }

    /// Ends the recording at the last frame that has been handed out.
    pub fn finish(&mut self) -> io::Result<()> {
        let frames = self.tap.handed_out() - self.setup.start;
        self.pump(false)?;
        self.beat();
        append_entry(&mut self.unwritten, kind::END, |out| frames.write(out));
        self.flush()?;
        self.file.complete()
    }

    pub fn is_blank(&self) -> bool {
        self.tap.mixed() == self.setup.start
    }

    /// Done before the entry that needs it is written, so that an older release never takes that for damage.
    fn raise_format(&mut self) -> io::Result<()> {
        self.format = format::NEWEST_FORMAT;
        self.file.file.seek(SeekFrom::Start(format::MAGIC.len() as u64))?;
        self.file.write(&self.format.to_le_bytes())?;
        self.file.file.seek(SeekFrom::End(0)).map(drop)
    }

    fn cell_of(&self, frame: Frame) -> u64 {
        (frame - self.setup.start) / CELL as u64
    }

    fn end_cell(&mut self, cell: u64) {
        self.idle_until(cell);
        for bank in std::mem::take(&mut self.banks) {
            self.known_banks.extend(self.announced.try_iter().map(|known| (known.content_hash, known)));
            let unknown = || RecordedBank { content_hash: bank.content_hash, files: Vec::new() };
            let described = self.known_banks.get(&bank.content_hash).cloned().unwrap_or_else(unknown);
            self.append_anchor(kind::BANK, |_, out| described.write(out));
            self.silent.adopt(bank);
        }
        append_entry(&mut self.unwritten, kind::CELL, |out| {
            (cell - self.cells_told).write(out);
            self.items.iter().for_each(|item| item.write(out));
        });
        self.cells_told = cell + 1;
        self.silent.run(self.items.iter().filter_map(Item::command));
        self.work += WORK_OF_A_COMMAND * self.items.len() as u64;
        self.items.clear();
        self.count_cell();
    }

    fn idle_until(&mut self, cell: u64) {
        while self.cells_run < cell {
            self.silent.run([]);
            self.count_cell();
        }
    }

    fn count_cell(&mut self) {
        self.cells_run += 1;
        let counts = self.silent.player().counts();
        self.work += WORK_OF_A_CELL + u64::from(counts.voices + counts.virtual_plays.min(CELL as u32));
        if self.work >= WORK_BETWEEN_CHECKPOINTS && self.silent.is_settled() {
            self.work = 0;
            self.append_anchor(kind::CHECKPOINT, |writer, out| {
                checkpoint::write(&writer.silent, &writer.setup.capacities, out)
            });
        }
        if self.cells_run >= self.cells_told + HEARTBEAT {
            self.beat();
        }
    }

    /// Says that nothing has happened up to the last cell that was run.
    fn beat(&mut self) {
        if let Some(gap) = self.cells_run.checked_sub(self.cells_told + 1) {
            append_entry(&mut self.unwritten, kind::CELL, |out| gap.write(out));
            self.cells_told = self.cells_run;
        }
    }

    fn append_anchor(&mut self, kind: u8, fill: impl FnOnce(&Self, &mut Vec<u8>)) {
        let mut unwritten = std::mem::take(&mut self.unwritten);
        let anchor = Anchor {
            offset: self.written + unwritten.len() as u64,
            previous: self.last_anchor,
            cell: self.cells_run,
        };
        append_entry(&mut unwritten, kind, |out| {
            anchor.write(out);
            fill(self, out);
        });
        (self.unwritten, self.last_anchor, self.cells_told) = (unwritten, anchor.offset, anchor.cell);
    }

    fn flush(&mut self) -> io::Result<()> {
        self.silent.retire_banks();
        self.file.write(&self.unwritten)?;
        self.written += self.unwritten.len() as u64;
        self.unwritten.clear();
        self.cells_flushed = self.cells_run;
        Ok(())
    }
}
