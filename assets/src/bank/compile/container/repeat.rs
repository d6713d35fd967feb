//! `repeat`: one child again and again.

use cuewire_model::bank::{NodeKind, Repeat};

use super::{Compiler, lacks};
use crate::Place;
use crate::bank::format::{self, Child, Container};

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
    let rate_hz = written.rate_hz.map(|rate| rate.0).or(by_curve);
    let rate_hz = rate_hz.or_else(|| lacks(compiler, "repeat", "rate_hz", "10", place))?;
    if written.count.is_none() && compiler.shape(child?).is_endless(false) {
        let problem = place.get("repeat").error("an endless sound that is repeated for ever would pile up");
        return compiler.resolver.fail(problem.help("remove the child's `loop`, or add a `count`"));
    }
    let ring_out = written.ring_out.unwrap_or(true);
    Some(NodeKind::Repeat(Repeat { child: child?, rate_hz, count: written.count, ring_out }))
}
