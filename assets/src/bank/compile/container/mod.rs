//! The kinds of container.

mod blend;
mod playlist;
mod random;
mod repeat;
mod segment;
mod sequence;
mod switch;

use cuewire_model::bank::{MAX_CHILDREN, NodeIndex, NodeKind, Order, Pick};
pub(super) use playlist::{Span, is_as_derived, playlist};
pub(super) use segment::SHORTEST as SHORTEST_SEGMENT;

use super::Compiler;
use crate::Place;
use crate::bank::format::{self, Child, Container, Scope};
use crate::problem::either;

/// The keys of which a sound has exactly one.
const KINDS: [&str; 8] = ["play", "random", "shuffle", "sequence", "layers", "repeat", "blend", "switch"];
/// What an event may have in their place.
const EVENT_KINDS: [&str; 2] = ["actions", "music"];

/// The keys that belong to some kinds only.
const OPTIONS: [(&str, &[&str]); 23] = [
    ("weights", &["random", "sequence"]),
    ("avoid_repeat", &["random", "sequence"]),
    ("scope", &["random", "shuffle", "sequence"]),
    ("order", &["sequence"]),
    ("continuous", &["sequence", "shuffle", "random"]),
    ("delay", &["sequence"]),
    ("crossfade", &["sequence"]),
    ("rate_hz", &["repeat"]),
    ("interval", &["repeat"]),
    ("count", &["repeat"]),
    ("ring_out", &["repeat"]),
    ("by", &["blend", "switch", "music"]),
    ("follow_pitch", &["blend"]),
    ("ranges", &["switch"]),
    ("default", &["switch"]),
    ("on_change", &["switch"]),
    ("fade", &["switch"]),
    ("quantize", &["switch"]),
    ("transitions", &["music"]),
    ("tempo", &KINDS),
    ("bars", &KINDS),
    ("beats_per_bar", &KINDS),
    ("entry_beats", &KINDS),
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

/// Whether an event takes a key from the one that it is like. What it plays itself replaces all that the other does.
pub(in crate::bank) fn is_inherited(key: &str, own: Place<'_>) -> bool {
    let mut kinds = KINDS.into_iter().chain(EVENT_KINDS);
    let rival = match key {
        "rate_hz" => "interval",
        "interval" => "rate_hz",
        _ => key,
    };
    let goes_with_its_kind = |kind: &str| match OPTIONS.iter().find(|option| option.0 == key) {
        Some((_, kinds)) => kinds.contains(&kind) && key != "weights",
        None => !KINDS.contains(&key) && !EVENT_KINDS.contains(&key),
    };
    key != "id" && !own.has(rival) && kinds.find(|kind| own.has(kind)).is_none_or(goes_with_its_kind)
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
        return if place.is_damaged() || place.has("like") { None } else { compiler.resolver.fail(problem) };
    };
    for second in KINDS.into_iter().filter(|other| *other != kind && place.has(other)) {
        let problem = place.get(second).error(format!("`{kind}` and `{second}` cannot be in one sound"));
        compiler.resolver.report(problem.help("make one a child of the other, or put both under `layers`"));
    }
    refuse_stray_options(compiler, kind, place);

    let at = place.get(kind);
    let container = |kind: Option<NodeKind>| kind.map(Body::Container);
    let body = match written {
        Container { play: Some(child), .. } => compiler.child(child, at).map(Body::One),
        Container { random: Some(all), .. } => {
            let list = children(compiler, all, at);
            let order = random::order(compiler, written, &list, at.is_damaged(), place);
            container(pick(compiler, list, order, written, place))
        }
        Container { shuffle: Some(all), .. } => {
            let list = children(compiler, all, at);
            container(pick(compiler, list, Order::Shuffle, written, place))
        }
        Container { sequence: Some(all), .. } => container(sequence::compile(compiler, all, written, place)),
        Container { layers: Some(all), .. } => {
            container(children(compiler, all, at).nodes.map(NodeKind::Layers))
        }
        Container { repeat: Some(child), .. } => {
            container(repeat::compile(compiler, child, written, settings, place))
        }
        Container { blend: Some(layers), .. } => container(blend::compile(compiler, layers, written, place)),
        _ => container(switch::compile(compiler, written, place)),
    };
    segment::compile(compiler, body, written, place)
}

/// One child each time; or of segments, a playlist.
fn pick(
    compiler: &mut Compiler<'_, '_>,
    list: Children,
    order: Order,
    written: &Container,
    place: Place<'_>,
) -> Option<NodeKind> {
    let children = list.nodes?;
    if playlist::are_pieces(compiler, &children, place) {
        return playlist::of_list(compiler, children, order, written, place);
    }
    if let Some(kind) = kind_at(place).filter(|&kind| kind != "sequence" && place.has("continuous")) {
        let problem = place.get("continuous").error(format!("`continuous` has no meaning beside `{kind}`"));
        compiler
            .resolver
            .report(problem.help("remove it; it goes with `sequence`, or with a list of segments"));
    }
    let global = written.scope == Some(Scope::Global);
    Some(NodeKind::Pick(Pick { children, order, global, is_unlisted: list.is_unlisted }))
}

pub(super) fn refuse_stray_options(compiler: &mut Compiler<'_, '_>, kind: &str, place: Place<'_>) {
    for (key, kinds) in OPTIONS.into_iter().filter(|(key, kinds)| place.has(key) && !kinds.contains(&kind)) {
        let help = match key {
            "delay" => "to start late, use `start_delay`".into(),
            "fade" => "an event has `fade_in` and `fade_out`".into(),
            _ if kinds == KINDS => "put it on a sound, which then is a segment".into(),
            _ => format!("remove it; it goes with {}", either(kinds)),
        };
        compiler
            .resolver
            .report(place.get(key).error(format!("`{key}` has no meaning beside `{kind}`")).help(help));
    }
}

/// A list's children, with its patterns written out.
struct Children {
    /// None if any has a mistake.
    nodes: Option<Vec<NodeIndex>>,
    /// How many each item of the list stands for.
    counts: Vec<usize>,
    /// See [`Pick::is_unlisted`].
    is_unlisted: bool,
}

/// Compiles all of them, so that each mistake is found, before it gives up on any.
fn children<'a>(compiler: &mut Compiler<'a, '_>, written: &'a [Child], place: Place<'a>) -> Children {
    let (mut nodes, mut counts, mut is_unlisted) = (Vec::new(), Vec::new(), false);
    for (index, child) in written.iter().enumerate() {
        let (at, before) = (place.at(index), nodes.len());
        match child {
            Child::Named(name) if compiler.is_pattern(name) => match compiler.matches(name, at) {
                Some(paths) if paths.is_empty() => {
                    is_unlisted = true;
                    nodes.push(compiler.silence(at));
                }
                Some(paths) if before + paths.len() + written.len() - index - 1 > MAX_CHILDREN => {
                    let problem = at.error(format!("`{name}` matches {} files", paths.len()));
                    nodes.push(
                        compiler.resolver.fail(problem.help(format!("a list's limit is {MAX_CHILDREN}"))),
                    );
                }
                Some(paths) => {
                    nodes.extend(paths.into_iter().map(|path| compiler.clip_node(path.into(), at)))
                }
                None => nodes.push(None),
            },
            _ => nodes.push(compiler.child(child, at)),
        }
        counts.push(nodes.len() - before);
    }
    Children { nodes: nodes.into_iter().collect(), counts, is_unlisted }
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
