//! The audio thread's end of an engine.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use cuewire_dsp::binaural::Head;
use cuewire_dsp::mix::{BusBuffers, Gains, Mixer};
use cuewire_dsp::{CELL, CallbackStamp, Feed, Frame, HostTime, Layout};
use cuewire_model::Id;
use cuewire_model::bank::Bank;
use cuewire_model::command::Timed;
use cuewire_model::notice::{Happened, MusicPoint, Notice};
use cuewire_model::space::Sighting;
use cuewire_voices::player::{Banks, Outlets, Player, Salvage};
use cuewire_voices::space::Panner;
use rtrb::{Consumer, Producer};

use crate::buses::{Controls, Graph};
use crate::live::LiveFeed;
use crate::loader::BankSwap;
use crate::queue::Reader;
use crate::recovery::{Phase, Recovery};
use crate::rollback::Rollback;
use crate::status::StatusWriter;
use crate::tap::WatchedFeed;
use crate::{ReplayInput, Setup, SilentRenderer, Source, Status, Tap, TapEvent, guard};

pub(crate) struct Rings {
    /// The game's, then the bridge's.
    pub commands: [Reader; 2],
    pub swaps: Consumer<BankSwap>,
    pub retired: Producer<BankSwap>,
    pub rollback: Consumer<Box<Rollback>>,
    pub notices: Producer<Notice>,
    pub stamps: Producer<CallbackStamp>,
    /// It comes with the first mesh.
    pub lookout: Consumer<Producer<Sighting>>,
}

/// Where a cell's commands come from, and where they are copied to.
struct CommandSources<'a> {
    rings: &'a mut [Reader; 2],
    scripted: &'a mut Vec<Timed>,
    taps: &'a mut [Tap],
}

impl CommandSources<'_> {
    /// Takes the script's commands, and then so many from each ring.
    #[inline]
    fn read(self, counts: [usize; 2], mut take: impl FnMut(&Timed)) {
        self.scripted.drain(..).for_each(|timed| take(&timed));
        for ((ring, count), source) in self.rings.iter_mut().zip(counts).zip([Source::Game, Source::Bridge]) {
            ring.read(count, |timed| {
                take(timed);
                self.taps.iter_mut().for_each(|tap| tap.tell(TapEvent::Command(source, timed.clone())));
            });
        }
    }
}

/// Mixes whole cells and hands them out in blocks of any size, so the output does not depend on those sizes.
/// Once it renders, no method allocates, frees, locks or waits, except after a panic.
pub struct Renderer {
    setup: Setup,
    player: Player,
    /// Absent until the game uses ticks.
    rollback: Option<Box<Rollback>>,
    banks: Banks,
    mixer: Mixer,
    /// Absent unless the layout is binaural.
    head: Option<Head>,
    sightings: Option<Producer<Sighting>>,
    panner: Panner,
    buffers: BusBuffers,
    graph: Box<Graph>,
    feed: LiveFeed,
    rings: Rings,
    status: StatusWriter,
    taps: Vec<Tap>,
    script: ReplayInput,
    recovery: Recovery,
    phase: Phase,
    /// The last cell, interleaved.
    mixed: Box<[f32]>,
    /// Samples of it that have been handed out.
    taken: usize,
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Renderer").field("setup", &self.setup).finish_non_exhaustive()
    }
}

fn new_mixer(&Setup { rate, layout, ref capacities, simd, .. }: &Setup, head: Option<&Head>) -> Mixer {
    let buses = capacities.buses as usize;
    let mixer = Mixer::new(Player::mixer_slots(capacities), buses, layout.channels(), rate, simd);
    head.into_iter().fold(mixer, |mixer, head| mixer.with_head(head, buses, rate))
}

impl Renderer {
    pub(crate) fn new(
        setup: Setup,
        bank: &Arc<Bank>,
        graph: Box<Graph>,
        feed: LiveFeed,
        rings: Rings,
        recovery: Recovery,
    ) -> Self {
        let Setup { rate, layout, capacities, start, .. } = setup;
        let (buses, channels) = (capacities.buses as usize, layout.channels());
        let player = Player::new(rate, &capacities, start, bank);
        let mut status = StatusWriter::new(&capacities);
        status.publish(&player);
        let head = (layout == Layout::Binaural).then(Head::built_in);
        Self {
            setup,
            player,
            rollback: None,
            banks: Banks::new(bank).with_live(crate::live::clips(capacities.live_sources, rate)),
            mixer: new_mixer(&setup, head.as_ref()),
            head,
            sightings: None,
            panner: Panner::new(layout),
            buffers: BusBuffers::new(buses, channels),
            graph,
            feed,
            rings,
            status,
            taps: Vec::new(),
            script: ReplayInput::default(),
            recovery,
            phase: Phase::Other,
            mixed: vec![0.0; CELL * channels].into(),
            taken: CELL * channels,
        }
    }

    /// What it was made with.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// What it publishes.
    pub fn status(&self) -> &Arc<Status> {
        &self.status.shared
    }

    /// What is playing.
    pub fn player(&self) -> &Player {
        &self.player
    }

    /// Replaces a binaural engine's built-in head. Call it before the first render.
    pub fn set_head(&mut self, head: &Head) {
        self.head.iter_mut().for_each(|own| own.clone_from(head));
        self.mixer = new_mixer(&self.setup, self.head.as_ref());
    }

    /// Tells a recorder all that follows. Call it before the first render.
    pub fn add_tap(&mut self, tap: Tap) {
        self.taps.push(tap);
    }

    /// From now on a panic costs a short silence, and no longer goes to whoever renders.
    pub fn survive_panics(&mut self) {
        self.recovery.turn_on();
    }

    /// What a replay adds to the next cell that is mixed.
    pub fn script(&mut self) -> &mut ReplayInput {
        &mut self.script
    }

    /// Goes on from where a silent renderer stands, whose newest bank it was built with. Call it before the first render.
    pub fn resume(&mut self, silent: SilentRenderer) {
        let live = crate::live::clips(self.setup.capacities.live_sources, self.setup.rate);
        (self.player, self.banks) = (silent.player, silent.banks.with_live(live));
        self.rollback = silent.rollback;
        self.direct(|player, _, _, out| player.restart_voices(out));
        self.script.in_any_order = true;
    }

    /// The next frame that [`Self::render`] hands out.
    pub fn frame(&self) -> Frame {
        Frame(self.player.cell().0 - ((self.mixed.len() - self.taken) / self.setup.layout.channels()) as u64)
    }

    /// Frames by which effects that look ahead make the output late.
    pub fn delay(&self) -> usize {
        self.graph.delay()
    }

    /// Says when the callback that is about to render was called, and how long its first frame takes to be heard.
    pub fn stamp(&mut self, called: HostTime, latency: f64) {
        // With no session nothing reads them.
        let _ = self.rings.stamps.push(CallbackStamp { frame: self.frame(), called, latency });
    }

    /// Fills `out` with the next interleaved samples.
    pub fn render(&mut self, mut out: &mut [f32]) {
        if self.rollback.is_none() && Rollback::is_needed_by(&self.script.commands) {
            self.rollback = Some(Rollback::new(&self.setup, self.banks.newest(&self.player)));
        }
        guard::without_allocating(|| {
            while !out.is_empty() {
                let samples = self.next_samples(out.len());
                let (filled, rest) = std::mem::take(&mut out).split_at_mut(samples.len());
                filled.copy_from_slice(samples);
                out = rest;
            }
        });
        self.taps.iter().for_each(|tap| tap.hand_out(self.frame()));
    }

    /// Renders frames that nobody will hear.
    pub fn skip(&mut self, frames: u64) {
        let mut left = (frames as usize).saturating_mul(self.setup.layout.channels());
        guard::without_allocating(|| {
            self.taps.iter_mut().filter(|_| frames > 0).for_each(|tap| tap.tell(TapEvent::Skipped(frames)));
            while left > 0 {
                left -= self.next_samples(left).len();
            }
        });
    }

    /// A bus's own output in the last cell that was mixed, a plane for each channel.
    pub fn stem(&self, bus: Id) -> Option<&[[f32; CELL]]> {
        self.player.bus_controls().slot_of(bus).map(|slot| self.buffers.bus(slot.into()))
    }

    fn next_samples(&mut self, most: usize) -> &[f32] {
        if self.taken == self.mixed.len() {
            self.make_cell();
            self.taken = 0;
        }
        let first = self.taken;
        self.taken = first.saturating_add(most).min(self.mixed.len());
        &self.mixed[first..self.taken]
    }

    fn make_cell(&mut self) {
        let cell = self.player.cell();
        if !self.recovery.rests() {
            match guard::catch(|| self.mix_cell(cell)) {
                Ok(()) => return,
                Err(panic) => guard::excused(|| self.clear_up(cell, panic)),
            }
        }
        self.player.skip_to(cell + CELL as u64);
        self.mixed.fill(0.0);
        self.status.publish_frame(self.player.cell());
    }

    /// Leaves nothing that would do the same again at once. The player is mended when the rest is over.
    #[cold]
    fn clear_up(&mut self, cell: Frame, panic: guard::Panic) {
        let suspect = guard::catch(|| match self.phase {
            Phase::Plays => self.player.last_worked_on(),
            Phase::Voices => self.player.owner_of(self.mixer.last_mixed()),
            Phase::Commands | Phase::Other => None,
        });
        self.recovery.plan(panic, self.phase, suspect.ok().flatten());
        self.rings.commands.iter_mut().for_each(Reader::finish_broken_read);
        self.taps.iter_mut().for_each(Tap::give_up);
        // Its past would lead to the same panic. What it had taken in for this cell is still to be done.
        if let Some(rollback) = self.rollback.take() {
            let _ = guard::catch(|| self.script.commands.extend(rollback.not_handed_out(cell).cloned()));
            self.rollback = Some(Rollback::new(&self.setup, self.banks.newest(&self.player)));
        }
    }

    #[cold]
    fn salvage(&mut self, kept: Salvage) {
        self.mixer = new_mixer(&self.setup, self.head.as_ref());
        self.direct(|player, _, _, out| player.salvage(kept, out));
    }

    fn mix_cell(&mut self, cell: Frame) {
        self.phase = Phase::Other;
        if let Some(kept) = self.recovery.take_pending() {
            guard::excused(|| self.salvage(kept));
        }
        // Counted first, so that no command is seen before a bank that was sent ahead of it.
        let counts = self.rings.commands.each_ref().map(Reader::waiting);
        if self.rollback.is_none() {
            self.rollback = self.rings.rollback.pop().ok();
        }
        self.phase = Phase::Commands;
        self.direct(|player, rollback, sources, out| {
            if let Some(rollback) = rollback {
                sources.read(counts, |timed| rollback.take(timed, player, out));
                rollback.correct(player, out);
            }
        });
        self.swap_banks();
        self.run_player(cell, counts);
        self.show_sightings();
        self.mix_voices();
        self.taps.iter_mut().for_each(|tap| tap.end_cell(cell, self.player.cell()));
        let (buses, bank) = (self.player.bus_controls(), self.banks.newest(&self.player));
        let (parameter, meters) = (&|id| self.player.parameter(id, bank), &self.status.shared.meters);
        self.graph.process(Controls { cell, buses, parameter, meters }, &mut self.buffers, &mut self.mixed);
        for (panic, place, is_games) in self.graph.take_panics() {
            let report = if is_games { Recovery::report_games } else { Recovery::report };
            guard::excused(|| report(&mut self.recovery, panic, &{ place }, "it is bypassed for a while"));
        }
        if let Some(rollback) = &self.rollback {
            self.status.shared.missed_edits.store(rollback.missed(), Relaxed);
        }
        self.status.publish(&self.player);
    }

    fn run_player(&mut self, cell: Frame, counts: [usize; 2]) {
        self.phase = Phase::Plays;
        self.direct(|player, _, _, out| player.begin_cell(out));
        self.phase = Phase::Commands;
        self.direct(|player, rollback, sources, out| match rollback {
            Some(rollback) => rollback.hand_out(cell, |timed| player.take(timed, out)),
            None => sources.read(counts, |timed| player.take(timed, out)),
        });
        self.phase = Phase::Plays;
        self.direct(|player, _, _, out| player.end_cell(out));
    }

    /// One that finds no room has another turn soon.
    fn show_sightings(&mut self) {
        if self.sightings.is_none() {
            self.sightings = self.rings.lookout.pop().ok();
        }
        if let Some(ring) = &mut self.sightings {
            self.player.sight(&self.banks, |sighting| _ = ring.push(sighting));
        }
    }

    fn mix_voices(&mut self) {
        self.phase = Phase::Voices;
        self.buffers.clear();
        let mut is_resting = self.recovery.feed.rests();
        if !is_resting && let Err(panic) = guard::catch(|| self.feed.begin_cell()) {
            self.recovery.feed.fail();
            self.recovery.report(
                panic,
                "the feed of streams and live sources",
                "they are silent for a while",
            );
            is_resting = true;
        }
        let (feed, taps, script) = (&mut self.feed, &mut self.taps[..], &mut self.script);
        feed.record(|voice| taps.iter_mut().for_each(|tap| tap.tell(TapEvent::Voice(voice))));
        std::mem::swap(&mut feed.replayed, &mut script.voices);
        self.mixer.mix(&mut self.buffers, &mut WatchedFeed { feed, is_resting, taps, script, turn: 0 });
        self.script.underruns.clear();
        self.feed.replayed.clear();
        self.phase = Phase::Other;
    }

    /// Lends the player its outlets.
    fn direct<T>(
        &mut self,
        work: impl FnOnce(&mut Player, Option<&mut Rollback>, CommandSources<'_>, &mut Outlets<'_>) -> T,
    ) -> T {
        let (ring, status) = (&mut self.rings.notices, &self.status.shared);
        let mut notices = |notice: Notice| {
            // The last quarter of the queue is kept for the starts and ends of plays.
            let recurs = matches!(
                notice,
                Notice::Beat { .. }
                    | Notice::Play { what: Happened::Looped, .. }
                    | Notice::Music { what: MusicPoint::Bar | MusicPoint::Beat, .. }
            );
            if (recurs && ring.slots() < ring.buffer().capacity() / 4) || ring.push(notice).is_err() {
                status.lost_notices.fetch_add(1, Relaxed);
            }
        };
        let mut out = Outlets {
            banks: &self.banks,
            mixer: Some(&mut self.mixer),
            panner: &self.panner,
            playheads: Some(&mut self.status.playheads),
            notices: &mut notices,
            gains: Gains::SILENT,
        };
        let sources = CommandSources {
            rings: &mut self.rings.commands,
            scripted: &mut self.script.commands,
            taps: &mut self.taps,
        };
        work(&mut self.player, self.rollback.as_deref_mut(), sources, &mut out)
    }

    /// Takes on new banks, and sends back one that has no play left. Each waits until the way back has room.
    fn swap_banks(&mut self) {
        while !self.rings.retired.is_full()
            && let Ok(BankSwap { bank, mut graph }) = self.rings.swaps.pop()
        {
            let slot = self.direct(|player, _, _, out| player.vacant_bank_slot(out));
            self.taps.iter_mut().for_each(|tap| tap.tell(TapEvent::Bank(Arc::clone(&bank))));
            let bank = self.banks.replace(slot, bank);
            self.player.adopt_bank(slot, &self.banks);
            self.rollback.iter_mut().for_each(|rollback| rollback.note_bank(slot, &self.player));
            if let Some(graph) = &mut graph {
                graph.inherit(&mut self.graph);
                std::mem::swap(graph, &mut self.graph);
            }
            let _ = self.rings.retired.push(BankSwap { bank, graph });
        }
        if !self.rings.retired.is_full()
            && let Some(bank) = self.banks.retire(&self.player, |slot| Rollback::needs(&self.rollback, slot))
        {
            let _ = self.rings.retired.push(BankSwap { bank, graph: None });
        }
    }
}
