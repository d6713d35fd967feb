//! A client's guess at what its events' limits will do to a loop that it posts.

use cuewire_dsp::SessionTime;
use cuewire_model::bank::{Event, Limit, Sync};
use cuewire_model::notice::Reason;
use cuewire_model::rules::{Cooldowns, StealCandidate, victims};
use cuewire_model::{EmitterId, Handle, Id};
use rustc_hash::FxHashMap;

/// Beyond this many loops or cooldowns, the guess leaves the rest out.
const CAPACITY: usize = 1024;

/// The networked loops here whose events have limits. The server has the last word, except on a local emitter, of
/// which it knows nothing.
#[derive(Debug)]
pub struct LoopLimits {
    cooldowns: Cooldowns,
    loops: FxHashMap<Handle, (Id, Option<EmitterId>, SessionTime)>,
}

impl LoopLimits {
    pub(crate) fn new() -> Self {
        let mut cooldowns = Cooldowns::new(1e9, CAPACITY);
        cooldowns.reserve(CAPACITY);
        // At under half its capacity a table reuses its memory for ever.
        Self { cooldowns, loops: FxHashMap::with_capacity_and_hasher(2 * CAPACITY + 2, Default::default()) }
    }

    /// Whether an event's loops have limits.
    pub fn apply_to(event: &Event) -> bool {
        event.net.sync != Sync::Locked && [event.limit, event.emitter_limit] != [Limit::default(); 2]
    }

    /// The loop on the same emitter whose place a new one takes, if any, or why it is refused.
    pub fn judge(
        &self,
        event: &Event,
        handle: Handle,
        emitter: Option<EmitterId>,
        now: SessionTime,
    ) -> Result<Option<Handle>, Reason> {
        if !self.loops.contains_key(&handle) && self.cooldowns.refuses(event, emitter, now.0.into()) {
            return Err(Reason::Cooldown);
        }
        let rival = |key: Handle, posted: SessionTime| StealCandidate {
            key,
            posted: (posted.0.into(), key.0),
            audibility: 1.0,
            level: 1.0,
            distance: 0.0,
            is_out_of_range: false,
            is_exempt: false,
        };
        let rivals = |on: Option<EmitterId>| {
            let others = self
                .loops
                .iter()
                .filter(move |(other, it)| **other != handle && it.0 == event.id && it.2 <= now);
            others
                .filter(move |(_, it)| on.is_none() || on == it.1)
                .map(move |(&other, it)| rival(other, it.2))
        };
        let is_crowded = emitter.is_some()
            && event.emitter_limit.instances.is_some_and(|most| rivals(emitter).count() >= most as usize);
        Ok(victims(event, emitter, &rival(handle, now), rivals)?.first().copied().filter(|_| is_crowded))
    }

    /// Counts a loop that starts at a time.
    pub fn enter(&mut self, event: &Event, handle: Handle, emitter: Option<EmitterId>, start: SessionTime) {
        if Self::apply_to(event) && self.loops.len() < CAPACITY && !self.loops.contains_key(&handle) {
            self.loops.insert(handle, (event.id, emitter, start));
            self.cooldowns.begin(event, emitter, handle, start.0.into(), start.0.into());
        }
    }

    pub(crate) fn leave(&mut self, handle: Handle) {
        self.loops.remove(&handle);
    }
}
