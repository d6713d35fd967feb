//! An engine's last seconds in memory: a silent player that trails it, and all that it has been told since.

use std::collections::VecDeque;
use std::sync::Arc;

use cuewire_audio_core::buses::Effects;
use cuewire_audio_core::{Setup, SilentRenderer, Tap, TapEvent, TapReader, guard};
use cuewire_dsp::binaural::Head;
use cuewire_dsp::{CELL, Frame};
use cuewire_model::bank::Bank;
use cuewire_model::command::{Command, Plays, Timed};
use cuewire_model::space::{BodyChange, Pose};
use cuewire_model::{EmitterId, Handle};
use rustc_hash::{FxHashMap, FxHashSet};

use super::checkpoint;
use super::format::Item;
use super::player::RecordedCell;
use crate::geometry::{Geometry, Meshes};
use crate::{Error, Result, check};

/// Ten seconds of 1,000 emitters that move 60 times a second. Beyond it the oldest seconds go early.
const MAX_BYTES: usize = 32 << 20;
/// Seconds that are mixed before a kill-cam and dropped, so that ambiences have faded in and shadows are found.
pub(super) const RUN_UP: f64 = 0.4;

/// Stands in for a command that is left out, since a rollback's edit names the command that follows it.
pub(super) const NOTHING: Command = Command::Start(Handle(0));

/// Whether it tells of the game's rays, which were cast from its own listener.
pub(super) fn is_blocking(command: &Command) -> bool {
    matches!(command, Command::Emitter(_, BodyChange::Occlusion(_) | BodyChange::Obstruction(_)))
}

/// The news of one cell, as a recording would hold it.
#[derive(Default)]
struct Cell {
    first: Frame,
    banks: Vec<Arc<Bank>>,
    items: Vec<u8>,
    /// The meshes from then on, if they have changed.
    meshes: Option<Meshes>,
}

impl Cell {
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.items.capacity() + self.meshes.as_ref().map_or(0, Meshes::bytes)
    }
}

/// What an engine has been told since some cell, with the state that the player does not hold.
#[derive(Clone)]
pub(super) struct Script {
    setup: Setup,
    cells: VecDeque<Arc<Cell>>,
    /// These four are as of the cell that was taken last.
    pub poses: FxHashMap<EmitterId, Pose>,
    /// The occlusion and obstruction that the game has set. The trailing player is not told, as it could not forget.
    pub blocking: FxHashMap<EmitterId, [Option<BodyChange>; 2]>,
    /// The events, the emitters or all that the game has paused and not resumed.
    pub paused: FxHashSet<Plays>,
    pub meshes: Meshes,
}

impl Script {
    fn items(&self, cell: &Cell) -> Vec<Item> {
        Item::read_all(&cell.items, &self.setup.capacities).unwrap_or_default()
    }

    /// Takes the news of the cell that starts at a frame. Cells must be asked for in order.
    pub fn take(&mut self, first: Frame) -> RecordedCell {
        let mut taken = RecordedCell::default();
        while let Some(cell) = self.cells.pop_front_if(|cell| cell.first <= first) {
            taken.banks.extend_from_slice(&cell.banks);
            taken.items.append(&mut self.items(&cell));
            cell.meshes.iter().for_each(|meshes| self.meshes.clone_from(meshes));
        }
        let longest = self.poses.len().max(self.blocking.len()).max(self.paused.len());
        let has_room = longest <= 2 * self.setup.capacities.emitters as usize;
        for timed in taken.items.iter().filter_map(Item::command) {
            match timed.command {
                Command::Emitter(emitter, BodyChange::Move(pose) | BodyChange::Teleport(pose))
                    if has_room =>
                {
                    self.poses.insert(emitter, pose);
                }
                Command::Emitter(emitter, change) if has_room && is_blocking(&timed.command) => {
                    let kind = usize::from(matches!(change, BodyChange::Obstruction(_)));
                    self.blocking.entry(emitter).or_default()[kind] = Some(change);
                }
                Command::Pause(plays @ (Plays::All | Plays::Event(_) | Plays::Emitter(_))) if has_room => {
                    self.paused.insert(plays);
                }
                Command::Resume(Plays::All) => self.paused.clear(),
                Command::Resume(plays) => _ = self.paused.remove(&plays),
                Command::DestroyEmitter(emitter) => {
                    _ = (self.poses.remove(&emitter), self.blocking.remove(&emitter));
                    self.paused.remove(&Plays::Emitter(emitter));
                }
                _ => {}
            }
        }
        taken
    }

    /// Where an emitter is, or else where it first appears.
    pub fn first_pose(&self, wanted: EmitterId) -> Option<Pose> {
        let pose = |item: Item| match item.command()?.command {
            Command::Emitter(emitter, BodyChange::Move(pose) | BodyChange::Teleport(pose)) => {
                (emitter == wanted).then_some(pose)
            }
            _ => None,
        };
        self.poses
            .get(&wanted)
            .copied()
            .or_else(|| self.cells.iter().flat_map(|cell| self.items(cell)).find_map(pose))
    }
}

/// A copy of a ring, which the engine's later news leaves alone.
pub(crate) struct Past {
    pub(super) setup: Setup,
    pub(super) head: Option<Head>,
    pub(super) effects: Effects,
    pub(super) tail: SilentRenderer,
    pub(super) script: Script,
    pub(super) now: Frame,
}

pub(crate) struct Ring {
    past: Past,
    seconds: f64,
    tap: TapReader,
    /// The cell that has not yet ended.
    open: Cell,
    bytes: usize,
    newest_meshes: Meshes,
    has_panicked: bool,
}

impl Ring {
    pub fn new(
        (setup, head): (Setup, Option<Head>),
        effects: Effects,
        bank: &Arc<Bank>,
        seconds: f64,
    ) -> (Self, Tap) {
        let ((tap, reader), tail) = (Tap::new(&setup), SilentRenderer::new(&setup, bank));
        let (cells, poses, blocking, paused, meshes) = Default::default();
        let script = Script { setup, cells, poses, blocking, paused, meshes };
        let past = Past { setup, head, effects, tail, script, now: setup.start };
        let (open, newest_meshes) = Default::default();
        (Self { past, seconds, tap: reader, open, bytes: 0, newest_meshes, has_panicked: false }, tap)
    }

    /// Takes in what the audio thread has told, and lets go of what is too old.
    pub fn pump(&mut self, geometry: &Geometry) {
        if self.has_panicked {
            return (0..self.tap.waiting()).for_each(|_| drop(self.tap.take()));
        }
        if let Some(meshes) = geometry.meshes_after(&self.newest_meshes) {
            self.newest_meshes.clone_from(&meshes);
            self.push(Cell { first: self.past.now, meshes: Some(meshes), ..Cell::default() });
        }
        self.past.now = self.tap.mixed();
        for _ in 0..self.tap.waiting() {
            match self.tap.take() {
                Some(TapEvent::Bank(bank)) => self.open.banks.push(bank),
                Some(TapEvent::EndOfCell(first)) => {
                    let cell = Cell { first, ..std::mem::take(&mut self.open) };
                    self.push(cell);
                }
                told => told.and_then(Item::of).iter().for_each(|item| item.write(&mut self.open.items)),
            }
        }
        // Its player meets the same panics as the audio thread's.
        self.has_panicked = guard::catch(|| self.trail()).is_err();
    }

    fn push(&mut self, mut cell: Cell) {
        cell.items.shrink_to_fit();
        self.bytes += cell.bytes();
        self.past.script.cells.push_back(Arc::new(cell));
    }

    fn trail(&mut self) {
        let Past { setup, tail, script, now, .. } = &mut self.past;
        let kept = setup.rate.frames(self.seconds + RUN_UP) + CELL as u64;
        // It cannot be copied in the middle of a rollback.
        while let cell = tail.player().cell()
            && cell < *now
            && (*now - cell > kept || self.bytes > MAX_BYTES || !tail.is_settled())
        {
            self.bytes -=
                script.cells.iter().take_while(|it| it.first <= cell).map(|it| it.bytes()).sum::<usize>();
            let RecordedCell { banks, items } = script.take(cell);
            banks.into_iter().for_each(|bank| tail.adopt(bank));
            let nothing = Timed { when: Default::default(), command: NOTHING };
            let commands = items.iter().filter_map(Item::command);
            tail.run(commands.map(|timed| if is_blocking(&timed.command) { &nothing } else { timed }));
        }
        tail.retire_banks();
    }

    /// For a kill-cam that goes this many seconds back.
    pub fn copy(&mut self, geometry: &Geometry, seconds: f64) -> Result<Past> {
        check::within("a kill-cam's seconds", seconds, 0.0..=self.seconds)?;
        self.pump(geometry);
        if self.has_panicked || self.tap.has_panicked() || self.tap.has_overflowed() {
            return Err(Error::setup(
                "the engine's last seconds are lost: it has panicked, or could not keep up",
            ));
        }
        let Past { setup, head, effects, tail, script, now } = &self.past;
        let mut saved = Vec::new();
        checkpoint::write(tail, &setup.capacities, &mut saved);
        let tail = checkpoint::read(&saved, setup, tail.player().cell(), &mut |hash| {
            tail.bank_slots()
                .map(|slot| tail.banks().get(slot))
                .find(|bank| bank.content_hash == hash)
                .cloned()
        });
        let tail =
            tail.ok_or_else(|| Error::setup("the engine's state is too large to copy for a kill-cam"))?;
        Ok(Past {
            setup: *setup,
            head: head.clone(),
            effects: effects.clone(),
            tail,
            script: script.clone(),
            now: *now,
        })
    }
}
