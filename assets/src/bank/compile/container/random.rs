//! `random`: one child, drawn each time.

use cuewire_model::bank::{MAX_CHILDREN, Order};

use super::{Children, Compiler};
use crate::Place;
use crate::bank::format::Container;

const MAX_WEIGHT: f64 = (1 << 20) as f64;

pub(super) fn order(
    compiler: &mut Compiler<'_, '_>,
    written: &Container,
    list: &Children,
    count_is_unsure: bool,
    place: Place<'_>,
) -> Order {
    let count = list.counts.len();
    let given: Vec<f64> = written.weights.iter().flatten().map(|weight| weight.0).collect();
    let is_sure = !count_is_unsure && !place.get("weights").is_damaged();
    if written.weights.is_some() && given.len() != count && is_sure {
        let problem =
            place.get("weights").error(format!("there are {} weights for {count} children", given.len()));
        compiler.resolver.report(problem.help("give one weight for each child"));
    }
    let heaviest = given.iter().copied().fold(0.0, f64::max);
    let scale = if given.iter().all(|weight| weight.fract() == 0.0) { 1.0 } else { MAX_WEIGHT / heaviest };
    let weights = given.iter().map(|weight| (weight * scale).round().max(1.0) as u32);
    let weights: Vec<u32> =
        weights.zip(&list.counts).flat_map(|(weight, &files)| vec![weight; files]).collect();

    let count = if list.is_unlisted { MAX_CHILDREN } else { list.counts.iter().sum() };
    let is_sure = is_sure && list.nodes.is_some();
    let wanted = usize::from(written.avoid_repeat.unwrap_or(0));
    let avoided = wanted.min(count - 1);
    if avoided < wanted && is_sure {
        let message = format!("of {count} children at most {avoided} can be avoided, not {wanted}");
        compiler.resolver.report(
            place.get("avoid_repeat").warning(message).help(format!("use {avoided}, or add children")),
        );
    } else if !weights.is_empty() && 2 * avoided >= count && is_sure {
        let problem = place.get("weights").warning("weights do not count when half the children are avoided");
        compiler.resolver.report(problem.help(format!("use `avoid_repeat = {}` or less", (count - 1) / 2)));
    }
    Order::Random { weights, avoid_repeat: avoided as u8 }
}
