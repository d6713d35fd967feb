//! `sequence`: its children in order, one on each post or all in turn.

use cuewire_model::bank::{Chain, NodeKind, Order};

use super::{Compiler, children, pick, playlist, random};
use crate::Place;
use crate::bank::format::{self, Child, Container};

pub(super) fn compile<'a>(
    compiler: &mut Compiler<'a, '_>,
    steps: &'a [Child],
    written: &Container,
    place: Place<'a>,
) -> Option<NodeKind> {
    let at = place.get("sequence");
    let list = children(compiler, steps, at);
    let drawn_by = ["weights", "avoid_repeat"].into_iter().find(|key| place.has(key));
    let order = match (written.order.unwrap_or(format::Order::Forward), drawn_by) {
        (format::Order::Forward, None) => Order::Forward,
        (format::Order::Reverse, None) => Order::Reverse,
        (format::Order::PingPong, None) => Order::PingPong,
        (format::Order::Random, None) => Order::Shuffle,
        (format::Order::Random, Some(_)) => random::order(compiler, written, &list, at.is_damaged(), place),
        (_, Some(key)) => {
            let problem = place.get(key).error(format!("`{key}` has no meaning in a fixed order"));
            compiler.resolver.report(problem.help("add `order = \"random\"`, or remove it"));
            Order::Forward
        }
    };
    let is_music = list.nodes.as_ref().is_some_and(|nodes| playlist::are_pieces(compiler, nodes, place));
    let continuous = written.continuous.unwrap_or(is_music);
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

    if !continuous {
        return pick(compiler, list, order, written, place);
    }
    let children = list.nodes?;
    let endless = children.iter().position(|&child| compiler.shape(child).is_endless(false));
    if let Some(index) = endless.filter(|index| order == Order::Forward && index + 1 < children.len()) {
        let problem = at.at(index).warning("this step is endless, so the steps after it may never play");
        compiler.resolver.report(problem.help("for an ending, give the loop a `release` sound"));
    }
    if is_music {
        return playlist::of_list(compiler, children, order, written, place);
    }
    Some(NodeKind::Chain(Chain { children, order, delay, crossfade }))
}
