//! `switch`: the child for the value of a switch.

use cuewire_model::bank::{MAX_CHILDREN, NodeKind, OnChange, Switch};
use cuewire_model::tempo::Quantize;

use super::{Compiler, lacks};
use crate::Place;
use crate::bank::format::{self, Container, GridLine};

const DEFAULT_SWITCH_FADE: f64 = 0.1;

pub(super) fn compile<'a>(
    compiler: &mut Compiler<'a, '_>,
    written: &'a Container,
    place: Place<'a>,
) -> Option<NodeKind> {
    let (given, at) = (written.switch.as_ref()?, place.get("switch"));
    let group = match &written.by {
        Some(name) => compiler.resolver.switch_named(name, place.get("by")),
        None => lacks(compiler, "switch", "by", "\"SWITCH\"", place),
    };
    let cases: Vec<_> = (given.iter())
        .map(|(value, child)| {
            let node = compiler.child(child, at.get(value));
            Some((compiler.switch_value(group?, value, at.get(value))?, node?))
        })
        .collect();
    let default = written.default.as_ref().and_then(|child| compiler.child(child, place.get("default")));
    if given.is_empty() && !at.is_damaged() {
        return compiler
            .resolver
            .fail(at.error("`switch` is empty").help("give it a child for a value: `{ wood = \"a.wav\" }`"));
    }
    if given.len() > MAX_CHILDREN {
        let problem = at.error(format!("`switch` has {} children", given.len()));
        return compiler.resolver.fail(problem.help(format!("the limit is {MAX_CHILDREN}")));
    }
    let on_change = match written.on_change {
        None | Some(format::OnChange::NextPost) => OnChange::NextPost,
        Some(format::OnChange::Crossfade) => OnChange::Crossfade,
        Some(format::OnChange::Restart) => OnChange::Restart,
    };
    let idle = ["fade", "quantize"].into_iter().find(|key| place.has(key));
    if let Some(key) = idle.filter(|_| on_change == OnChange::NextPost && !place.is_damaged()) {
        let problem =
            place.get(key).warning(format!("`{key}` does nothing, since a running play does not change"));
        compiler.resolver.report(problem.help("add `on_change = \"crossfade\"` or `\"restart\"`"));
    }
    Some(NodeKind::Switch(Switch {
        group: group?,
        cases: cases.into_iter().collect::<Option<_>>()?,
        default,
        on_change,
        fade: written.fade.map_or(DEFAULT_SWITCH_FADE, |fade| fade.0),
        quantize: written.quantize.map(|quantize| match quantize {
            format::Quantize::Line(GridLine::Beat) => Quantize::Beat,
            format::Quantize::Line(GridLine::Bar) => Quantize::Bar,
            format::Quantize::Beats(beats) => Quantize::Beats(beats.0),
        }),
    }))
}
