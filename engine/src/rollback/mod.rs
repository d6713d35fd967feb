//! Rollback on the game's side: finding how a resimulation differs from what was predicted.
//!
//! Commands that belong to a tick are kept. Going back takes them out, the game gives them again, and the
//! difference goes to the audio thread as [edits](Edit) of its log. What follows from those is the player's affair.

mod entries;
mod journal;
mod ticks;
mod unmatched;

use cuewire_dsp::Frame;
use cuewire_model::bank::Prediction;
use cuewire_model::command::{Command, Post, Timed, When};
use cuewire_model::notice::Reason;
use cuewire_model::rollback::{Edit, EntryId, Place};
use cuewire_model::rules::{Identity, Outcome};
use cuewire_model::variation::mix_key;
use cuewire_model::{Capacities, EmitterId, Handle};

use self::entries::{Entries, Entry, Status};
use self::journal::{ChangeOrigin, Journal, Moment};
use self::ticks::Ticks;
use self::unmatched::Unmatched;
use crate::audio_port::Delivery;
use crate::net::Dispatch;
use crate::routing::Routing;
use crate::{Error, Result, check};

/// Ten seconds at 60 Hz.
const MAX_TOLERANCE_TICKS: u32 = 600;
/// Set in the ids of emitters that are made in a tick, to keep them apart from counted ones.
const MADE_IN_A_TICK: u64 = 1 << 62;
/// What a post of a `confirmed` event waits for in the player, where later commands reach it, until it is started.
const HELD_UNTIL: Frame = Frame(Frame::NEVER.0 - 1);

/// The ticks that may still be rolled back.
pub(crate) struct TickLog {
    /// Keys the draws of posts in ticks.
    seed: u64,
    capacity: usize,
    ticks: Ticks,
    entries: Entries,
    unmatched: Unmatched,
    journal: Journal,
    /// From `roll_back` to `end_rollback`.
    is_rolling_back: bool,
    /// The first tick of a resimulation, until its correction is sent, which a tick that is new also brings about.
    resimulating_from: Option<u64>,
    /// The first start of a tick that the audio thread has been asked to keep; none before any tick.
    kept_from: Option<EntryId>,
    emitters_in_tick: u64,
    ticks_let_go: u64,
}

impl TickLog {
    pub fn new(seed: u64, capacities: &Capacities) -> Self {
        Self {
            seed,
            capacity: capacities.history as usize,
            ticks: Ticks::default(),
            entries: Entries::default(),
            unmatched: Unmatched::new(),
            journal: Journal::new(),
            is_rolling_back: false,
            resimulating_from: None,
            kept_from: None,
            emitters_in_tick: 0,
            ticks_let_go: 0,
        }
    }

    /// How many ticks were confirmed for lack of room.
    pub fn ticks_let_go(&self) -> u64 {
        self.ticks_let_go
    }

    /// An emitter's id that is the same when the tick is resimulated.
    pub fn mint_emitter(&mut self, tick: u64) -> EmitterId {
        self.emitters_in_tick += 1;
        EmitterId(mix_key(mix_key(self.seed, tick), self.emitters_in_tick) >> 2 | MADE_IN_A_TICK)
    }

    fn moment(&self) -> Moment {
        (self.ticks.current(), self.entries.of_tick(self.ticks.current()).len())
    }

    /// For what happens now outside the ticks.
    #[inline]
    fn outside(&self) -> ChangeOrigin {
        self.ticks.open().map_or(ChangeOrigin::ForGood, |_| ChangeOrigin::Outside(self.moment()))
    }

    /// A seed that no other tick, event or emitter has a say in.
    fn seed_of(&self, post: &Post, tick: u64) -> u64 {
        let posts = self.entries.of_tick(tick).filter_map(Entry::post);
        let ordinal =
            posts.filter(|other| (other.event, other.emitter) == (post.event, post.emitter)).count();
        [tick, post.event.0.into(), post.emitter.map_or(0, |emitter| emitter.0), ordinal as u64]
            .into_iter()
            .fold(self.seed, mix_key)
    }

    /// The tick to let go of, if there are too many or they hold too much.
    fn overflow(&self) -> Option<u64> {
        let oldest = self.entries.overflow(self.capacity).or_else(|| self.ticks.overflow(self.capacity));
        oldest.filter(|&tick| self.resimulating_from.is_none_or(|from| tick < from))
    }
}

/// The history, with the way out for its commands, borrowed for one call.
pub(crate) struct Rollback<'a> {
    history: &'a mut TickLog,
    out: Dispatch<'a>,
}

impl<'a> Rollback<'a> {
    #[inline]
    pub fn new(history: &'a mut TickLog, out: Dispatch<'a>) -> Self {
        Self { history, out }
    }

    /// Gives the frame that the tick began on, if it is being resimulated.
    pub fn begin_tick(&mut self, tick: u64, now: Frame) -> Result<Option<Frame>> {
        self.history.ticks.check(tick, self.history.resimulating_from.is_some())?;
        if self.history.ticks.is_new(tick) {
            self.end_resimulation(now)?;
        }
        let history = &mut *self.history;
        if tick != history.ticks.current() {
            history.emitters_in_tick = 0;
        }
        if history.resimulating_from.is_some() {
            history.ticks.revisit(tick);
        } else if let Some(id) = history.ticks.begin(tick, now) {
            history.ticks.reserve(history.capacity + 1);
            history.entries.reserve(history.capacity + 1);
            history.journal.reserve(2 * history.capacity);
            history.kept_from.get_or_insert(id);
            self.out.audio.prepare_rollback(self.out.bank);
            self.correct(tick, now)?;
            edit(&mut self.out, When::Now, Edit::Tick(id));
        }
        self.make_room(now);
        Ok(self.history.resimulating_from.map(|_| self.history.ticks.frame_of(tick)))
    }

    pub fn go_back(&mut self, tick: u64) -> Result<()> {
        let history = &mut *self.history;
        if history.is_rolling_back {
            return Err(Error::invalid(
                "`roll_back`",
                "called after the last `end_rollback`",
                "inside a rollback",
            ));
        }
        history.ticks.go_back(tick)?;
        // A tick that is still ahead takes nothing out, and the game may go on with the one that it is in.
        history.resimulating_from = Some(history.ticks.current());
        (history.is_rolling_back, history.emitters_in_tick) = (true, 0);
        history.journal.undo_from(tick, self.out.chooser);
        for entry in history.entries.undo_from(tick) {
            history.unmatched.add(entry, history.ticks.start_of(entry.tick));
        }
        Ok(())
    }

    pub fn end(&mut self, now: Frame) -> Result<()> {
        if !std::mem::take(&mut self.history.is_rolling_back) {
            return Err(Error::invalid("`end_rollback`", "called after `roll_back`", "outside a rollback"));
        }
        self.end_resimulation(now)
    }

    pub fn confirm_tick(&mut self, tick: u64, now: Frame) {
        // What is being resimulated is not known yet.
        if let Some(last) = self.history.resimulating_from.map_or(Some(tick), |from| from.checked_sub(1)) {
            self.confirm(tick.min(last), now);
        }
    }

    pub fn forget_ticks(&mut self, now: Frame) -> Result<()> {
        self.history.is_rolling_back = false;
        self.end_resimulation(now)?;
        self.correct(u64::MAX, now)?;
        self.history.ticks.start_again();
        self.confirm(u64::MAX, now);
        let history = &mut *self.history;
        history.ticks.start_again();
        history.entries.start_again();
        (history.seed, history.emitters_in_tick) = (mix_key(history.seed, u64::MAX), 0);
        self.out.forget_keys();
        Ok(())
    }

    pub fn set_tolerance(&mut self, ticks: u32) -> Result<()> {
        let ticks = check::within("the tolerance", ticks, 0..=MAX_TOLERANCE_TICKS)?;
        self.history.unmatched.set_tolerance(ticks.into());
        Ok(())
    }

    /// Takes a command, other than a post, that belongs to no tick.
    #[inline]
    pub fn submit_outside_ticks(&mut self, timed: Timed) -> Result<()> {
        let made = self.history.outside();
        self.history.journal.note(&timed, made, &mut self.out);
        self.out.route(timed)
    }

    /// Takes a post that belongs to no tick, or is for other machines.
    #[inline]
    pub fn post_outside_ticks(&mut self, when: When, post: Post, routing: &Routing<'_>) -> Result<Handle> {
        let made = self.history.outside();
        self.out.post(when, post, routing, |places| self.history.journal.note_turns(places, made))
    }

    /// Takes a command, other than a post, that belongs to a tick.
    pub fn submit_in_tick(&mut self, timed: Timed, tick: u64) -> Result<()> {
        let made = self.enter(tick)?;
        self.history.journal.note(&timed, made, &mut self.out);
        self.add(Entry::new(tick, timed))
    }

    /// Takes a local post that belongs to a tick. Gives the handle of the post that it repeats, if any.
    pub fn post_in_tick(
        &mut self,
        when: When,
        mut post: Post,
        routing: &Routing<'_>,
        tick: u64,
    ) -> Result<Handle> {
        let bank = self.out.bank.compiled();
        let Some(event) = bank.events.get(post.event) else { return Ok(post.handle) };
        let made = self.enter(tick)?;
        let earlier = self.history.unmatched.find(&post, routing.key, tick);
        if let Some(earlier) = &earlier {
            post.handle = earlier.handle();
        } else if let Some(duplicate) = self.out.claim_key(&post, routing.key) {
            return Ok(duplicate);
        }
        let (history, chooser) = (&mut *self.history, &mut *self.out.chooser);
        match (routing.key, routing.count) {
            (None, _) => {
                post.seed = history.seed_of(&post, tick);
                history.journal.note_turns(chooser.choose(bank, &mut post), made);
            }
            (Some(_), Some(count)) => chooser.choose_counted(bank, &mut post, count),
            (Some(_), None) => {}
        }
        let (handle, is_held) = (post.handle, event.net.prediction == Prediction::Confirmed);
        for action in event.actions.iter().filter(|_| !is_held) {
            if let Some(Outcome::SetSwitch { scope, group, value }) =
                Outcome::of(&action.kind, Identity::of(&post))
            {
                history.journal.note_switch(scope, group, value, made, chooser);
            }
        }
        let timed = Timed {
            when: if is_held { When::Frame(HELD_UNTIL) } else { when },
            command: Command::Post(post),
        };
        let mut entry = Entry { key: routing.key, scene: routing.scene, is_held, ..Entry::new(tick, timed) };
        if let Some(earlier) = earlier {
            history.unmatched.repeat(earlier, &mut entry, event);
        }
        self.add(entry).map(|()| handle)
    }

    /// Gets ready for a command of a tick.
    fn enter(&mut self, tick: u64) -> Result<ChangeOrigin> {
        if tick != self.history.ticks.current() || self.history.ticks.is_new(tick) {
            self.begin_tick(tick, self.out.frame())?;
        }
        self.make_room(self.history.ticks.frame_of(tick));
        let moment = self.history.moment();
        self.history.journal.redo_until(moment, moment, self.out.chooser);
        Ok(ChangeOrigin::InTick(moment))
    }

    /// Keeps an entry, and sends it unless it has to be compared first.
    fn add(&mut self, mut entry: Entry) -> Result<()> {
        let (tick, entries) = (entry.tick, &mut self.history.entries);
        if self.history.resimulating_from.is_some() {
            entries.push(entry);
            return Ok(());
        }
        if entry.status == Status::Reposted {
            entries.push(entry);
            return self.correct(tick, self.out.frame().max(self.history.ticks.frame_of(tick)));
        }
        let (id, mut sent) = (entries.mint_id(), Ok(()));
        entry.id = deliver(&mut self.out, Edit::Tag(id), &entry, entry.timed.when, &mut sent).then_some(id);
        entries.push(Entry { status: Status::Sent, ..entry });
        sent
    }

    fn end_resimulation(&mut self, now: Frame) -> Result<()> {
        let history = &mut *self.history;
        if history.resimulating_from.take().is_none() {
            return Ok(());
        }
        let moment = history.moment();
        history.journal.redo_until((u64::MAX, usize::MAX), moment, self.out.chooser);
        for (id, command) in history.entries.compare() {
            history.unmatched.take_back(id, &command);
        }
        self.correct(moment.0.saturating_add(1), now)
    }

    /// Sends the edits that make the log true, if any are needed, and tells the session what it has wrong.
    fn correct(&mut self, next_tick: u64, now: Frame) -> Result<()> {
        let (TickLog { ticks, entries, unmatched, journal, .. }, out) = (&mut *self.history, &mut self.out);
        let (bank, mut sent) = (out.bank.compiled(), Ok(()));
        out.begin_batch();
        unmatched.expire(next_tick, bank, |play| {
            tell_session(
                out,
                Timed { when: When::Frame(now), command: Command::Cancel(play, Reason::RolledBack) },
            );
        });
        let mut is_edited = unmatched.edits().map(|next| edit(out, When::Now, next)).count() > 0;
        entries.send(ticks, |entry, id, place| {
            is_edited = true;
            if let Command::DestroyEmitter(emitter) = entry.timed.command {
                journal.note_told_destroyed(emitter);
            }
            entry.id.inspect(|&id| edit(out, When::Now, Edit::Move(id, place))).or_else(|| {
                let insert = Edit::Insert { id, place, is_new: entry.status == Status::New };
                deliver(out, insert, entry, not_before(entry.timed.when, place), &mut sent).then_some(id)
            })
        });
        journal.correct_session(bank, |timed| tell_session(out, timed));
        if is_edited {
            edit(out, When::Frame(now), Edit::Correct);
        }
        out.end_batch();
        sent
    }

    /// A history that is full lets go of its oldest tick.
    fn make_room(&mut self, now: Frame) {
        while let Some(oldest) = self.history.overflow() {
            self.history.ticks_let_go += 1;
            self.confirm(oldest, now);
        }
    }

    /// Lets go of the ticks up to this one, and starts their held posts.
    fn confirm(&mut self, tick: u64, now: Frame) {
        let (history, when) = (&mut *self.history, When::Frame(now));
        while let Some(entry) = history.entries.confirm(tick) {
            if let Some(post) = entry.post().filter(|_| entry.is_held) {
                // Only a post can be refused.
                let _ = self.out.send(Timed { when, command: Command::Start(post.handle) });
            }
        }
        history.ticks.confirm(tick);
        history.journal.confirm(tick);
        let first = history.ticks.first_open();
        let first = history.unmatched.oldest().map_or(first, |oldest| oldest.min(first));
        if history.kept_from.as_mut().is_some_and(|kept_from| std::mem::replace(kept_from, first) != first) {
            edit(&mut self.out, when, Edit::Confirm(first));
        }
    }
}

fn edit(out: &mut Dispatch<'_>, when: When, edit: Edit) {
    // Only a post can be refused.
    let _ = out.send(Timed { when, command: Command::Rollback(edit) });
}

/// Routes a command whose effect here the resimulation sees to.
fn tell_session(out: &mut Dispatch<'_>, timed: Timed) {
    out.audio.set_delivery(Delivery::Withheld);
    // The audio thread is not asked, and the session refuses no value and no stop.
    let _ = out.route(timed);
    out.audio.set_delivery(Delivery::Plain);
}

/// Sends an entry with a tag, and tells whether it went into the log. The first failure is kept in `sent`.
fn deliver(out: &mut Dispatch<'_>, tag: Edit, entry: &Entry, when: When, sent: &mut Result<()>) -> bool {
    let timed = Timed { when, command: entry.timed.command.clone() };
    // What is done to a networked play has been done everywhere, and cannot be taken back.
    let is_final = entry.post().is_none()
        && timed.command.handle().is_some_and(|play| out.router.session.is_networked(play));
    // A session is told only the value that a resimulation ends with.
    let is_local =
        matches!(tag, Edit::Insert { .. }) && journal::shared_value(&timed, out.bank.compiled()).is_some();
    out.audio.set_delivery(if is_final { Delivery::Plain } else { Delivery::Tagged(tag) });
    let outcome = match timed.command {
        Command::Post(post) => out.post_here(when, post, entry.scene),
        _ if is_local => out.send(timed),
        _ => out.route(timed),
    };
    let is_logged =
        out.audio.set_delivery(Delivery::Plain) == Delivery::Plain && !is_final && outcome.is_ok();
    if sent.is_ok() {
        *sent = outcome;
    }
    is_logged
}

/// The moment that a command would have had, had it been given when its tick was first played.
fn not_before(when: When, Place { frame, .. }: Place) -> When {
    match when {
        When::Now => When::Frame(frame),
        When::Frame(asked) => When::Frame(asked.max(frame)),
        When::Line(asked, line) => When::Line(asked.max(frame), line),
        When::Session(_) => when,
    }
}
