//! Lists of segments, which are joined exit to downbeat.

use cuewire_model::bank::{Node, NodeIndex, NodeKind, Order, Playlist};
use cuewire_model::variation::Period;

use super::{Compiler, kind_at};
use crate::Place;
use crate::bank::format::Container;

/// The draws of a playlist with no cycle recur after about this much [`Span::work`].
const WORK_PER_PERIOD: u64 = 128;
/// A few milliseconds.
const MOST_WORK: u64 = 100_000;

/// What a playlist needs to know of its children.
#[derive(Clone, Copy, Default)]
pub(in crate::bank::compile) struct Span {
    /// From its first downbeat to its last exit, if that is always the same and it does not loop.
    seconds: Option<f64>,
    /// About how many steps it takes to find a place in it.
    work: u64,
}

impl Span {
    pub fn of(node: &Node, below: &[Self]) -> Self {
        let span = match &node.kind {
            NodeKind::Segment(segment) => Self { seconds: Some(segment.seconds()), work: 1 },
            NodeKind::Playlist(list) => Self::of_list(list, below),
            _ => Self::default(),
        };
        Self { seconds: span.seconds.filter(|_| !node.settings.looping), ..span }
    }

    fn of_list(list: &Playlist, below: &[Self]) -> Self {
        let seconds = list.cycle.and_then(|(steps, seconds)| match list.order {
            _ if list.steps.is_multiple_of(steps) => Some((list.steps / steps) as f64 * seconds),
            Order::PingPong if list.steps == steps + 1 => Some(seconds + below[0].seconds?),
            _ => None,
        });
        let walked = list.cycle.map_or(3 * list.period.turns(), |cycle| cycle.0);
        Self { seconds, work: walked.saturating_mul(step_work(below)) }
    }
}

fn step_work(children: &[Span]) -> u64 {
    children.iter().map(|child| child.work).max().unwrap_or(1).saturating_add(children.len() as u64 / 8)
}

/// Warns of a list that has only some.
pub(super) fn are_pieces(compiler: &mut Compiler<'_, '_>, children: &[NodeIndex], place: Place<'_>) -> bool {
    let pieces = children.iter().filter(|&&child| compiler.bank.node(child).kind.is_piece()).count();
    if (1..children.len()).contains(&pieces) {
        let at = place.get(kind_at(place).unwrap_or_default());
        let problem = at.warning("only some of these are segments, so they are not joined exit to downbeat");
        compiler.resolver.report(problem.help("give each of them `tempo` and `bars`"));
    }
    pieces == children.len()
}

/// A round of a sequence, shuffle or random; or one step, if it is not continuous.
pub(super) fn of_list(
    compiler: &mut Compiler<'_, '_>,
    children: Vec<NodeIndex>,
    order: Order,
    written: &Container,
    place: Place<'_>,
) -> Option<NodeKind> {
    if let Some(key) = ["delay", "crossfade", "scope"].into_iter().find(|key| place.has(key)) {
        let problem = place.get(key).error(format!("`{key}` has no meaning in a list of segments"));
        compiler.resolver.report(problem.help("remove it: they are joined exit to downbeat"));
    }
    let steps = match children.len() as u64 {
        _ if written.continuous == Some(false) => 1,
        count if order == Order::PingPong => 2 * count - 1,
        count => count,
    };
    playlist(compiler, children, order, steps, place)
}

pub(in crate::bank::compile) fn playlist(
    compiler: &mut Compiler<'_, '_>,
    children: Vec<NodeIndex>,
    order: Order,
    steps: u64,
    place: Place<'_>,
) -> Option<NodeKind> {
    let below: Vec<Span> = children.iter().map(|&child| compiler.shape(child).span).collect();
    let list = derived(children, order, steps, &below);
    if Span::of_list(&list, &below).work > MOST_WORK {
        let problem = place.error("playlists of unequal lengths are nested too deeply here");
        return compiler
            .resolver
            .fail(problem.help("merge some of them, or give their segments equal lengths"));
    }
    Some(NodeKind::Playlist(list))
}

fn derived(children: Vec<NodeIndex>, order: Order, steps: u64, below: &[Span]) -> Playlist {
    let lengths: Option<Vec<f64>> = below.iter().map(|child| child.seconds).collect();
    let cycle = lengths.and_then(|lengths| {
        let (count, sum) = (lengths.len(), lengths.iter().sum::<f64>());
        match order {
            _ if lengths.iter().all(|&length| length == lengths[0]) => Some((1, lengths[0])),
            Order::Forward | Order::Reverse | Order::Shuffle => Some((count as u64, sum)),
            Order::PingPong => Some((2 * count as u64 - 2, 2.0 * sum - lengths[0] - lengths[count - 1])),
            Order::Random { .. } => None,
        }
    });
    let period = Period::near(WORK_PER_PERIOD / step_work(below), &order, children.len());
    Playlist { children, order, steps, cycle, period }
}

/// Whether a list that was read ready-made is what its children make it.
pub(in crate::bank::compile) fn is_as_derived(list: &Playlist, below: &[Span]) -> bool {
    let own = derived(list.children.clone(), list.order.clone(), list.steps, below);
    (1..=u32::MAX.into()).contains(&list.steps)
        && (own.cycle, own.period.turns()) == (list.cycle, list.period.turns())
        && Span::of_list(list, below).work <= MOST_WORK
}
