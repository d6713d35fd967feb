//! A segment or a playlist with its draws made. Positions are seconds after its first downbeat, and come from
//! counts of beats, so they do not drift.

use arrayvec::ArrayVec;

use crate::bank::{Bank, Line, MAX_DEPTH, NodeIndex, NodeKind, Order, Playlist, Segment};
use crate::tempo::ON_THE_LINE;
use crate::variation::{Draw, mix_key, nth, turn_among};

/// Turns stay below this, so that no sum of them overflows.
const TURNS: u64 = 1 << 48;
/// Sets apart the turns of a loop that is reached again. Every count up to 10 divides it, so orders start afresh.
const TURNS_PER_LOOP: u64 = 2520 << 8;

/// See the module's description.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    bank: &'a Bank,
    node: NodeIndex,
    seed: u64,
    key: u64,
    /// How often the play has come here before.
    turn: u64,
    looping: bool,
}

/// One playing of one segment.
#[derive(Clone)]
pub struct Pass<'a> {
    /// The sounds under the piece down to the segment's child, each with the key of its draws.
    pub path: ArrayVec<(NodeIndex, u64), { MAX_DEPTH + 1 }>,
    /// The segment's.
    pub node: NodeIndex,
    /// What it is a pass of.
    pub segment: &'a Segment,
    /// How many came before it, for the shuffles inside.
    pub turn: u64,
    /// The position of its downbeat.
    pub downbeat: f64,
}

impl Pass<'_> {
    /// The position of its first sound.
    pub fn start(&self) -> f64 {
        self.downbeat - self.segment.pick_up()
    }

    /// The position of its exit.
    pub fn end(&self) -> f64 {
        self.downbeat + self.segment.seconds()
    }
}

/// A step that holds a position, or else where the steps end.
enum Found {
    Step(u64, f64),
    End(f64),
}

impl<'a> Piece<'a> {
    /// `seed` is the post's, and `key` this sound's. `looping` says that there is a `loop` above it.
    pub fn new(bank: &'a Bank, node: NodeIndex, (seed, key): (u64, u64), turn: u64, looping: bool) -> Self {
        Self {
            bank,
            node,
            seed,
            key,
            turn: turn % TURNS,
            looping: looping || bank.node(node).settings.looping,
        }
    }

    /// Its sound.
    pub fn node(&self) -> NodeIndex {
        self.node
    }

    /// Seconds before its first downbeat.
    pub fn pick_up(&self) -> f64 {
        self.pass_at(0.0).map_or(0.0, |pass| pass.segment.pick_up())
    }

    /// From its first downbeat to its last exit; infinite if it loops.
    pub fn seconds(&self) -> f64 {
        if self.looping { f64::INFINITY } else { self.position_of(self.steps()) }
    }

    /// The pass that holds a position: the first for one before it, and none after its end.
    pub fn pass_at(&self, position: f64) -> Option<Pass<'a>> {
        let (mut piece, mut path, mut downbeat) = (*self, ArrayVec::new(), 0.0);
        loop {
            let Found::Step(step, start) = piece.find(position - downbeat, piece.steps()) else {
                return None;
            };
            downbeat += start;
            match &self.bank.node(piece.node).kind {
                NodeKind::Playlist(list) => piece = piece.child(list, step),
                NodeKind::Segment(segment) => {
                    path.try_push((segment.child, mix_key(piece.key, step))).ok()?;
                    let turn = piece.first_turn().wrapping_add(step);
                    return Some(Pass { path, node: piece.node, segment, turn, downbeat });
                }
                _ => return None,
            }
            path.try_push((piece.node, piece.key)).ok()?;
        }
    }

    /// The pass that begins at an exit, or holds any other position.
    pub fn pass_from(&self, position: f64) -> Option<Pass<'a>> {
        self.pass_at(position + ON_THE_LINE)
    }

    /// The first such point at or after a position, unless it has ended by then.
    pub fn line_from(&self, position: f64, line: Line) -> Option<f64> {
        let mut pass = self.pass_at(position - ON_THE_LINE)?;
        let within = position - ON_THE_LINE - pass.downbeat;
        let beats = match line {
            Line::Now => return Some(position),
            Line::End => return Some(pass.end()),
            Line::Beats(beats) => beats,
            Line::Bar => pass.segment.beats_per_bar.into(),
            Line::Marker => {
                let mut ahead = pass.segment.markers.iter().find(|marker| marker.0 >= within);
                if ahead.is_none() && !pass.segment.markers.is_empty() {
                    let Some(next) = self.pass_from(pass.end()) else { return Some(pass.end()) };
                    (ahead, pass) = (next.segment.markers.first(), next);
                }
                return Some(ahead.map_or(pass.end(), |marker| pass.downbeat + marker.0));
            }
        };
        let lines = libm::ceil(within.max(0.0) / pass.segment.seconds_of(beats));
        Some(pass.end().min(pass.downbeat + pass.segment.seconds_of(lines * beats)))
    }

    /// Whether a segment's exit is at this position.
    pub fn has_exit_at(&self, position: f64) -> bool {
        self.pass_at(position - ON_THE_LINE).is_none_or(|pass| pass.end() - position < ON_THE_LINE)
    }

    /// Seconds since it last went back to its top.
    pub fn position_in_round(&self, position: f64) -> f64 {
        let steps = self.playlist().map_or(1, |list| list.steps);
        match self.find(position + ON_THE_LINE, self.steps()) {
            Found::Step(step, _) => (position - self.position_of(step - step % steps)).max(0.0),
            Found::End(_) => 0.0,
        }
    }

    fn playlist(&self) -> Option<&'a Playlist> {
        if let NodeKind::Playlist(list) = &self.bank.node(self.node).kind { Some(list) } else { None }
    }

    fn steps(&self) -> u64 {
        if self.looping { TURNS } else { self.playlist().map_or(1, |list| list.steps) }
    }

    fn first_turn(&self) -> u64 {
        let turns = match (self.looping, self.playlist()) {
            (true, Some(_)) => TURNS_PER_LOOP,
            // Its variations open with the next one.
            (true, None) => TURNS_PER_LOOP + 1,
            (false, _) => self.steps(),
        };
        self.turn.wrapping_mul(turns) % TURNS
    }

    fn position_of(&self, step: u64) -> f64 {
        match self.find(f64::INFINITY, step) {
            Found::Step(..) => f64::INFINITY,
            Found::End(position) => position,
        }
    }

    fn child(&self, list: &Playlist, step: u64) -> Self {
        let (count, order) = (list.children.len(), &list.order);
        let run = mix_key(Draw::Order.key(self.seed), self.bank.node(self.node).id.0.into());
        let recurring = if list.cycle.is_some() { step } else { list.period.wrap(step) };
        let turn = self.first_turn() + recurring;
        let place = match list.cycle {
            Some(_) if self.looping => nth(order, count, mix_key(run, self.turn), step),
            None if self.looping => list.period.nth(order, count, mix_key(run, self.turn), step),
            _ if *order == Order::PingPong && list.steps > 1 => nth(order, count, run, step),
            _ => nth(order, count, run, turn),
        };
        let turn = match order {
            Order::Random { .. } | Order::PingPong => turn,
            _ => turn_among(list.children.iter().copied(), place, turn / count as u64),
        };
        Self::new(self.bank, list.children[place], (self.seed, mix_key(self.key, recurring)), turn, false)
    }

    /// Looks among the first `steps`. It passes over whole cycles or periods, so it takes a bounded time.
    fn find(&self, position: f64, steps: u64) -> Found {
        let skip = |(step, start): (u64, f64), (count, seconds): (u64, f64)| {
            let times = (((position - start) / seconds) as u64).min((steps - step) / count.max(1));
            (step + times * count, if times > 0 { start + times as f64 * seconds } else { start })
        };
        let list = match &self.bank.node(self.node).kind {
            NodeKind::Playlist(list) => list,
            NodeKind::Segment(segment) => {
                let (step, start) = skip((0, 0.0), (1, segment.seconds()));
                return if step < steps { Found::Step(step, start) } else { Found::End(start) };
            }
            _ => return Found::End(0.0),
        };
        let (mut step, mut start) = list.cycle.map_or((0, 0.0), |cycle| skip((0, 0.0), cycle));
        let (period, mut second_period) = (list.period.turns(), 0.0);
        while step < steps {
            let end = start + self.child(list, step).seconds();
            if end > position || end.is_infinite() {
                return Found::Step(step, start);
            }
            (step, start) = (step + 1, end);
            if step == period {
                second_period = start;
            } else if step == 2 * period && list.cycle.is_none() {
                (step, start) = skip((step, start), (period, start - second_period));
            }
        }
        Found::End(start)
    }
}
