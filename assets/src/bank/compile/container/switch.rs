//! `switch`: the child for the value of a switch, a state group, a range of a parameter, or the room.

use cuewire_model::Id;
use cuewire_model::bank::{Choice, MAX_CHILDREN, NodeKind, OnChange, Ranges, Switch};
use cuewire_model::tempo::Quantize;
use cuewire_model::variation::mix_key;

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
    let by = match &written.by {
        Some(name) => choice(compiler, name, written, place),
        None => lacks(compiler, "switch", "by", "\"SWITCH\"", place),
    };
    let cases: Vec<_> = (given.iter())
        .map(|(value, child)| {
            let node = compiler.child(child, at.get(value));
            Some((compiler.value_of(by.as_ref()?, value, at.get(value))?, node?))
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
        group: group_of(by.as_ref()?),
        by: by?,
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

fn choice(
    compiler: &mut Compiler<'_, '_>,
    name: &str,
    written: &Container,
    place: Place<'_>,
) -> Option<Choice> {
    let names = compiler.resolver.names();
    let is_group = names.switches.contains_key(name) || names.states.contains_key(name);
    let Some(given) = &written.ranges else {
        return match name {
            "room" if !is_group => Some(Choice::Room),
            _ if !is_group && names.parameters.contains_key(name) => {
                lacks(compiler, "switch", "ranges", "{ low = [0, 10], high = [10, 100] }", place)
            }
            _ => compiler.group_named(name, place.get("by")),
        };
    };
    let parameter = compiler.resolver.parameter_named(name, place.get("by"))?;
    let mut ranges: Vec<_> = given.iter().map(|(name, ends)| (ends.map(|end| end.0), name)).collect();
    ranges.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]).then(a.0[1].total_cmp(&b.0[1])));
    let mut reached = f32::MIN;
    for &([low, high], name) in &ranges {
        if low > high || low < std::mem::replace(&mut reached, high) {
            let problem = place
                .get("ranges")
                .get(name)
                .error(format!("`{name}` is reversed, or overlaps another range"));
            return compiler.resolver.fail(problem.help("give the lower number first; ranges may touch"));
        }
    }
    compiler.ranged.insert(parameter);
    Some(Choice::Ranges(
        parameter,
        Ranges(ranges.into_iter().map(|(ends, name)| (ends, Id::of(name))).collect()),
    ))
}

/// Peers name it in histories, so it depends on nothing but what is written.
fn group_of(choice: &Choice) -> Id {
    let Choice::Ranges(parameter, ranges) = choice else { return choice.reads().unwrap_or_default() };
    let words = ranges.0.iter().flat_map(|&([low, high], name)| [low.to_bits(), high.to_bits(), name.0]);
    Id(words.fold(parameter.0.into(), |key, word| mix_key(key, word.into())) as u32)
}
