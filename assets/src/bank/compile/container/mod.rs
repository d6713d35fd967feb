//! The kinds of container.

mod blend;
mod random;
mod repeat;
mod sequence;
mod switch;

use cuewire_model::bank::{NodeIndex, NodeKind, Order, Pick};

use super::Compiler;
use crate::Place;
use crate::bank::format::{self, Child, Container, Scope};
use crate::problem::either;

/// The keys of which a sound has exactly one.
const KINDS: [&str; 8] = ["play", "random", "shuffle", "sequence", "layers", "repeat", "blend", "switch"];

/// The keys that belong to some kinds only.
const OPTIONS: [(&str, &[&str]); 16] = [
    ("weights", &["random", "sequence"]),
    ("avoid_repeat", &["random", "sequence"]),
    ("scope", &["random", "shuffle", "sequence"]),
    ("order", &["sequence"]),
    ("continuous", &["sequence"]),
    ("delay", &["sequence"]),
    ("crossfade", &["sequence"]),
    ("rate_hz", &["repeat"]),
    ("count", &["repeat"]),
    ("ring_out", &["repeat"]),
    ("by", &["blend", "switch"]),
    ("follow_pitch", &["blend"]),
    ("default", &["switch"]),
    ("on_change", &["switch"]),
    ("fade", &["switch"]),
    ("quantize", &["switch"]),
];

/// What a sound plays.
pub(super) enum Body {
    One(NodeIndex),
    Container(NodeKind),
}

/// The first key at `place` that says what to play.
pub(super) fn kind_at(place: Place<'_>) -> Option<&'static str> {
    KINDS.into_iter().find(|kind| place.has(kind))
}

pub(super) fn body<'a>(
    compiler: &mut Compiler<'a, '_>,
    written: &'a Container,
    settings: &format::Settings,
    place: Place<'a>,
) -> Option<Body> {
    let Some(kind) = kind_at(place) else {
        let problem =
            place.error("there is nothing here to play").help(format!("give it {}", either(&KINDS)));
        return if place.is_damaged() { None } else { compiler.resolver.fail(problem) };
    };
    for second in KINDS.into_iter().filter(|other| *other != kind && place.has(other)) {
        let problem = place.get(second).error(format!("`{kind}` and `{second}` cannot be in one sound"));
        compiler.resolver.report(problem.help("make one a child of the other, or put both under `layers`"));
    }
    refuse_stray_options(compiler, kind, place);

    let at = place.get(kind);
    let global = written.scope == Some(Scope::Global);
    Some(Body::Container(match written {
        Container { play: Some(child), .. } => return compiler.child(child, at).map(Body::One),
        Container { random: Some(all), .. } => {
            let order = random::order(compiler, written, all.len(), at.is_damaged(), place);
            NodeKind::Pick(Pick { children: children(compiler, all, at)?, order, global })
        }
        Container { shuffle: Some(all), .. } => {
            NodeKind::Pick(Pick { children: children(compiler, all, at)?, order: Order::Shuffle, global })
        }
        Container { sequence: Some(all), .. } => sequence::compile(compiler, all, written, place)?,
        Container { layers: Some(all), .. } => NodeKind::Layers(children(compiler, all, at)?),
        Container { repeat: Some(child), .. } => repeat::compile(compiler, child, written, settings, place)?,
        Container { blend: Some(layers), .. } => blend::compile(compiler, layers, written, place)?,
        _ => switch::compile(compiler, written, place)?,
    }))
}

pub(super) fn refuse_stray_options(compiler: &mut Compiler<'_, '_>, kind: &str, place: Place<'_>) {
    for (key, kinds) in OPTIONS.into_iter().filter(|(key, kinds)| place.has(key) && !kinds.contains(&kind)) {
        let help = match key {
            "delay" => "to start late, write `actions = [{ play = …, delay = … }]` in the event".into(),
            "fade" => "an event has `fade_in` and `fade_out`".into(),
            _ => format!("remove it; it goes with {}", either(kinds)),
        };
        compiler
            .resolver
            .report(place.get(key).error(format!("`{key}` has no meaning beside `{kind}`")).help(help));
    }
}

/// Compiles all of them, so that each mistake is found, before it gives up on any.
fn children<'a>(
    compiler: &mut Compiler<'a, '_>,
    written: &'a [Child],
    place: Place<'a>,
) -> Option<Vec<NodeIndex>> {
    let all: Vec<_> =
        written.iter().enumerate().map(|(index, child)| compiler.child(child, place.at(index))).collect();
    all.into_iter().collect()
}

fn lacks<T>(
    compiler: &mut Compiler<'_, '_>,
    kind: &str,
    key: &str,
    example: &str,
    place: Place<'_>,
) -> Option<T> {
    let problem = place
        .get(kind)
        .error(format!("the `{kind}` has no `{key}`"))
        .help(format!("add `{key} = {example}`"));
    if place.is_damaged() { None } else { compiler.resolver.fail(problem) }
}
