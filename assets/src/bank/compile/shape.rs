//! What follows for a sound from everything under it.

use cuewire_dsp::Decibels;
use cuewire_model::Id;
use cuewire_model::bank::{Action, ActionKind, Curve, MAX_SENDS, Node, NodeIndex, NodeKind, Target};

use super::container::Span;
use crate::audio::Storage;

/// The sounds that these actions start.
pub(in crate::bank) fn played(actions: &[Action]) -> impl Iterator<Item = NodeIndex> {
    actions.iter().filter_map(|action| match action.kind {
        ActionKind::Play { node, .. } => Some(node),
        _ => None,
    })
}

/// The buses that fixed sends and curves feed.
pub(super) fn send_targets(sends: &[(Id, Decibels)], curves: &[Curve]) -> impl Iterator<Item = Id> {
    let by_curve = curves.iter().filter_map(|curve| match curve.target {
        Target::Send(bus) => Some(bus),
        _ => None,
    });
    sends.iter().map(|send| send.0).chain(by_curve)
}

/// Each bus once, up to one more than is allowed.
pub(super) fn distinct_sends(buses: impl Iterator<Item = Id>) -> Vec<Id> {
    let mut distinct = Vec::new();
    for bus in buses {
        if distinct.len() <= MAX_SENDS && !distinct.contains(&bus) {
            distinct.push(bus);
        }
    }
    distinct
}

pub(super) struct Shape {
    /// Containers on the longest way down.
    pub depth: usize,
    /// The most clips and containers that starting it starts.
    pub at_once: usize,
    /// It is, or has under it, a container that remembers its picks.
    pub remembers: bool,
    pub sends: Vec<Id>,
    /// What it asks for the files under it.
    pub storage: Option<Storage>,
    /// The most metres that a sound under it is scattered.
    pub scatter: Option<f32>,
    /// Of a segment or a playlist.
    pub span: Span,
    /// As it is, and with a `loop` above it.
    endless: [bool; 2],
}

impl Shape {
    pub fn of(node: &Node, storage: Option<Storage>, shapes: &[Self]) -> Self {
        let below: Vec<&Self> = node.kind.children().iter().map(|child| &shapes[child.0 as usize]).collect();
        let release = node.settings.release.map(|release| &shapes[release.0 as usize]);
        let all = || below.iter().copied().chain(release);
        let sizes = below.iter().map(|child| child.at_once);
        let started = if node.kind.is_simultaneous() {
            sizes.fold(0, usize::saturating_add)
        } else {
            sizes.max().unwrap_or(0)
        };
        let endless = [node.settings.looping, true].map(|loops| {
            node.kind.is_endless(loops)
                || below.iter().any(|child| child.is_endless(loops && !node.kind.takes_steps()))
        });
        let own_sends = send_targets(&node.settings.sends, &node.settings.curves);
        Self {
            depth: all().map(|child| child.depth + 1).max().unwrap_or(0),
            at_once: started.max(release.map_or(0, |release| release.at_once)).saturating_add(1),
            remembers: is_chooser(node) || all().any(|child| child.remembers),
            sends: distinct_sends(own_sends.chain(all().flat_map(|child| child.sends.iter().copied()))),
            storage,
            scatter: all()
                .filter_map(|child| child.scatter)
                .chain(node.settings.scatter.map(|it| it[1]))
                .reduce(f32::max),
            span: Span::of(node, &Vec::from_iter(below.iter().map(|child| child.span))),
            endless,
        }
    }

    pub fn is_endless(&self, looped_from_above: bool) -> bool {
        self.endless[usize::from(looped_from_above)]
    }
}

pub(super) fn is_chooser(node: &Node) -> bool {
    matches!(&node.kind, NodeKind::Pick(pick) if pick.order.has_memory())
}
