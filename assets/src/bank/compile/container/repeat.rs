//! `repeat`: one child again and again.

use cuewire_model::bank::{NodeKind, Order, Repeat};

use super::{Compiler, lacks, playlist};
use crate::Place;
use crate::bank::format::{self, Child, Container};

/// Seconds between the starts of the fastest repeat.
const SHORTEST_INTERVAL: f64 = 0.001;

pub(super) fn compile<'a>(
    compiler: &mut Compiler<'a, '_>,
    child: &'a Child,
    written: &Container,
    settings: &format::Settings,
    place: Place<'a>,
) -> Option<NodeKind> {
    let child = compiler.child(child, place.get("repeat"));
    let by_curve =
        settings.curves.iter().find_map(|curve| Some(curve.rate_hz.as_ref()?.0.first()?[1].0.into()));
    let interval = written.interval.map(|ends| ends.map(|seconds| seconds.0));
    if let Some([least, most]) = interval {
        let (message, help) = match written.rate_hz {
            Some(_) => ("the `repeat` has both `rate_hz` and `interval`", "remove one of them"),
            None => (
                "the interval is reversed or too short",
                "give the least and then the most seconds, over 0.001",
            ),
        };
        if written.rate_hz.is_some() || least > most || least.midpoint(most) < SHORTEST_INTERVAL {
            return compiler.resolver.fail(place.get("interval").error(message).help(help));
        }
    }
    let by_interval = interval.map(|[least, most]| 1.0 / least.midpoint(most));
    let rate_hz = written.rate_hz.map(|rate| rate.0).or(by_interval).or(by_curve);
    if rate_hz.is_none() && child.is_some_and(|child| compiler.bank.node(child).kind.is_piece()) {
        let count = written.count.or_else(|| lacks(compiler, "repeat", "count", "2", place))?;
        return playlist(compiler, vec![child?], Order::Forward, count.into(), place);
    }
    let rate_hz = rate_hz.or_else(|| lacks(compiler, "repeat", "rate_hz", "10", place))?;
    if written.count.is_none() && compiler.shape(child?).is_endless(false) {
        let problem = place.get("repeat").error("an endless sound that is repeated for ever would pile up");
        return compiler.resolver.fail(problem.help("remove the child's `loop`, or add a `count`"));
    }
    let ring_out = written.ring_out.unwrap_or(true);
    let vary_interval = interval.map_or(0.0, |[least, most]| (most - least) / 2.0);
    Some(NodeKind::Repeat(Repeat { child: child?, rate_hz, vary_interval, count: written.count, ring_out }))
}
