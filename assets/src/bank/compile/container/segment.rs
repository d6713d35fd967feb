//! `tempo` and `bars`, which make any sound a segment.

use cuewire_model::Id;
use cuewire_model::bank::{NodeIndex, NodeKind, Segment};

use super::{Body, Compiler};
use crate::Place;
use crate::bank::format::Container;

/// Passes come no faster than this, in seconds.
pub(in crate::bank::compile) const SHORTEST: f64 = 0.01;

/// Leaves a sound that has none of a segment's keys as it is.
pub(super) fn compile<'a>(
    compiler: &mut Compiler<'a, '_>,
    body: Option<Body>,
    written: &Container,
    place: Place<'a>,
) -> Option<Body> {
    let Some(key) = ["tempo", "bars", "beats_per_bar", "entry_beats"].into_iter().find(|key| place.has(key))
    else {
        return body;
    };
    let Some((bpm, bars)) = written.tempo.zip(written.bars) else {
        let (lacking, example) = if written.tempo.is_none() { ("tempo", 120) } else { ("bars", 8) };
        let problem = place.get(key).error(format!("the segment has no `{lacking}`"));
        let problem = problem.help(format!("add `{lacking} = {example}`"));
        return if place.is_damaged() { None } else { compiler.resolver.fail(problem) };
    };
    let child = match body? {
        Body::One(node) => node,
        Body::Container(kind) => {
            let id = compiler.next_id();
            compiler.add_plain_node(id, kind, place)?
        }
    };
    if compiler.shape(child).is_endless(false) {
        let problem =
            place.get("bars").error("what the segment plays is endless, so its passes would pile up");
        return compiler.resolver.fail(problem.help("move `loop` to the sound that has `bars`"));
    }
    let name = name(compiler, child);
    compiler.bank.sound_names.insert(Id::of(&name), name.clone());
    let segment = Segment {
        name: Id::of(&name),
        child,
        bpm,
        beats_per_bar: written.beats_per_bar.unwrap_or(4),
        entry_beats: written.entry_beats.unwrap_or(0.0),
        bars,
        markers: Vec::new(),
    };
    if segment.seconds() < SHORTEST {
        let problem = place.get("bars").error(format!("the segment is shorter than {SHORTEST} s"));
        return compiler.resolver.fail(problem.help("check `tempo` and `bars`"));
    }
    Some(Body::Container(NodeKind::Segment(segment)))
}

/// That of its sound or event; or if it is written in place, of what it plays first.
fn name(compiler: &Compiler<'_, '_>, child: NodeIndex) -> String {
    let bank = &compiler.bank;
    let first = std::iter::successors(Some(child), |&node| bank.node(node).kind.child(0)).last();
    match (compiler.own_name, first.map(|node| &bank.node(node).kind)) {
        (Some((name, nesting)), _) if nesting == compiler.nesting => name.into(),
        (_, Some(&NodeKind::Clip(clip))) => bank.clip(clip).name.clone(),
        _ => "@silence".into(),
    }
}
