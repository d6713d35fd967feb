//! `sequence`: its children in order, one on each post or all in turn.

use cuewire_model::bank::{Chain, NodeKind, Order, Pick};

use super::{Compiler, children, random};
use crate::Place;
use crate::bank::format::{self, Child, Container, Scope};

pub(super) fn compile<'a>(
    compiler: &mut Compiler<'a, '_>,
    steps: &'a [Child],
    written: &Container,
    place: Place<'a>,
) -> Option<NodeKind> {
    let at = place.get("sequence");
    let drawn_by = ["weights", "avoid_repeat"].into_iter().find(|key| place.has(key));
    let order = match (written.order.unwrap_or(format::Order::Forward), drawn_by) {
        (format::Order::Forward, None) => Order::Forward,
        (format::Order::Reverse, None) => Order::Reverse,
        (format::Order::PingPong, None) => Order::PingPong,
        (format::Order::Random, None) => Order::Shuffle,
        (format::Order::Random, Some(_)) => {
            random::order(compiler, written, steps.len(), at.is_damaged(), place)
        }
        (_, Some(key)) => {
            let problem = place.get(key).error(format!("`{key}` has no meaning in a fixed order"));
            compiler.resolver.report(problem.help("add `order = \"random\"`, or remove it"));
            Order::Forward
        }
    };
    let continuous = written.continuous == Some(true);
    let stray: &[&str] = if continuous { &["scope"] } else { &["delay", "crossfade"] };
    for key in stray.iter().filter(|key| place.has(key) && !place.is_damaged()) {
        let (which, help) = match continuous {
            true => ("a continuous sequence", "remove it: each post plays the whole sequence"),
            false => ("a sequence of one step per post", "add `continuous = true`"),
        };
        compiler
            .resolver
            .report(place.get(key).error(format!("`{key}` has no meaning in {which}")).help(help));
    }
    let [delay, crossfade] = [written.delay, written.crossfade].map(|time| time.map_or(0.0, |time| time.0));
    if delay > 0.0 && crossfade > 0.0 {
        let problem = place.get("crossfade").error("steps cannot both overlap and have a gap");
        compiler.resolver.report(problem.help("remove `delay` or `crossfade`"));
    }

    let children = children(compiler, steps, at)?;
    if !continuous {
        return Some(NodeKind::Pick(Pick { children, order, global: written.scope == Some(Scope::Global) }));
    }
    let endless = children.iter().position(|&child| compiler.shape(child).is_endless(false));
    if let Some(index) = endless.filter(|index| order == Order::Forward && index + 1 < children.len()) {
        let problem = at.at(index).warning("this step is endless, so the steps after it may never play");
        compiler.resolver.report(problem.help("for an ending, give the loop a `release` sound"));
    }
    Some(NodeKind::Chain(Chain { children, order, delay, crossfade }))
}
