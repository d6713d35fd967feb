//! Sounds and their containers.

use cuewire_model::bank::{
    Bank, Blend, Choice, Line, MAX_CHILDREN, MAX_DEPTH, Music, Node, NodeIndex, NodeKind, Order, Repeat,
    Segment, Settings, Switch,
};
use cuewire_model::tempo::Quantize;

use super::super::container::{SHORTEST_SEGMENT, is_as_derived};
use super::super::shape::Shape;
use super::{are_seconds, is_curve};
use crate::bank::format::{Amount, Hertz, Level, Metres, Pitch, Positive, Rate, Share};

/// None if any sound breaks a rule.
pub(super) fn shapes(bank: &Bank) -> Option<Vec<Shape>> {
    let mut shapes = Vec::with_capacity(bank.nodes.len());
    for node in &bank.nodes {
        let is_sound = are_settings(bank, &node.settings, &shapes) && is_kind(bank, node, &shapes);
        let shape = is_sound.then(|| Shape::of(node, None, &shapes));
        shapes.push(shape.filter(|shape| shape.depth <= MAX_DEPTH)?);
    }
    (bank.longest_tail >= 0.0).then_some(shapes)
}

fn ends(node: NodeIndex, shapes: &[Shape]) -> bool {
    !shapes[node.0 as usize].is_endless(false)
}

pub(super) fn are_settings(bank: &Bank, settings: &Settings, shapes: &[Shape]) -> bool {
    Level::allows(settings.volume.0)
        && Pitch::allows(settings.pitch.0)
        && (0.0..=48.0).contains(&settings.vary_volume.0)
        && (0.0..=4800.0).contains(&settings.vary_pitch.0)
        && are_seconds([
            settings.offset,
            settings.vary_offset,
            settings.start_delay,
            settings.vary_start_delay,
        ])
        && settings.chance.is_none_or(Share::allows)
        && settings.scatter.is_none_or(|ends| ends.is_sorted() && ends.into_iter().all(Metres::allows))
        && [settings.low_pass_hz, settings.high_pass_hz].into_iter().flatten().all(Hertz::allows)
        && settings.release.is_none_or(|release| ends(release, shapes))
        && settings.sends.iter().all(|&(bus, level)| bank.buses.get(bus).is_some() && Level::allows(level.0))
        && settings.curves.iter().all(|curve| is_curve(bank, curve))
}

fn is_kind(bank: &Bank, node: &Node, shapes: &[Shape]) -> bool {
    match &node.kind {
        NodeKind::Clip(_) | NodeKind::Silence => true,
        NodeKind::Layers(children) => children.len() <= MAX_CHILDREN,
        NodeKind::Pick(pick) => is_order(&pick.order, pick.children.len(), pick.is_unlisted),
        NodeKind::Chain(chain) => {
            is_order(&chain.order, chain.children.len(), false)
                && are_seconds([chain.delay, chain.crossfade])
                && chain.delay.min(chain.crossfade) == 0.0
        }
        NodeKind::Repeat(repeat) => is_repeat(repeat, shapes),
        NodeKind::Blend(blend) => is_blend(blend),
        NodeKind::Switch(switch) => is_switch(switch),
        NodeKind::Segment(segment) => is_segment(segment) && ends(segment.child, shapes),
        NodeKind::Playlist(list) => {
            is_order(&list.order, list.children.len(), false)
                && list.children.iter().all(|&child| bank.node(child).kind.is_piece())
                && is_as_derived(
                    list,
                    &Vec::from_iter(list.children.iter().map(|it| shapes[it.0 as usize].span)),
                )
        }
        NodeKind::Music(music) => is_music(bank, music, shapes),
    }
}

/// An `unlisted` pick stands for files that were never counted.
fn is_order(order: &Order, children: usize, is_unlisted: bool) -> bool {
    let Order::Random { weights, avoid_repeat } = order else { return children <= MAX_CHILDREN };
    children <= MAX_CHILDREN
        && (is_unlisted || usize::from(*avoid_repeat) < children)
        && [0, children].contains(&weights.len())
        && weights.iter().all(|weight| (1..=1 << 20).contains(weight))
}

fn is_repeat(&Repeat { child, rate_hz, vary_interval, count, .. }: &Repeat, shapes: &[Shape]) -> bool {
    // A curve may start it at rest, and an interval may be a day.
    (rate_hz == 0.0 || (1e-45..0.001).contains(&rate_hz) || Rate::allows(rate_hz))
        && are_seconds([vary_interval])
        && vary_interval * rate_hz <= 1.000_001
        && count.map_or_else(|| ends(child, shapes), |count| count > 0)
}

fn is_blend(Blend { layers, follow_pitch, .. }: &Blend) -> bool {
    layers.len() <= MAX_CHILDREN
        && layers.is_sorted_by(|one, next| one.0 < next.0)
        && layers.iter().all(|&(at, _)| Amount::allows(at) && (at > 0.0 || !follow_pitch))
}

fn is_choice(choice: &Choice) -> bool {
    let Choice::Ranges(_, ranges) = choice else { return true };
    let ends = ranges.0.iter().flat_map(|range| range.0);
    ends.clone().is_sorted() && ends.into_iter().all(Amount::allows)
}

fn is_switch(switch: &Switch) -> bool {
    switch.cases.len() <= MAX_CHILDREN
        && is_choice(&switch.by)
        && are_seconds([switch.fade])
        && !matches!(switch.quantize, Some(Quantize::Beats(beats)) if !Positive::allows(beats))
}

fn is_segment(segment: &Segment) -> bool {
    (1.0..=1000.0).contains(&segment.bpm)
        && (1..=1000).contains(&segment.beats_per_bar)
        && (0.0..=1000.0).contains(&segment.entry_beats)
        && (0.001..=100_000.0).contains(&segment.bars)
        && segment.seconds() >= SHORTEST_SEGMENT
        && segment.markers.is_sorted_by_key(|marker| marker.0)
        && segment.markers.iter().all(|marker| (0.0..=segment.seconds()).contains(&marker.0))
}

pub(super) fn is_line(line: Line) -> bool {
    !matches!(line, Line::Beats(beats) if beats != 1.0)
}

fn is_music(bank: &Bank, Music { by, cases, transitions }: &Music, shapes: &[Shape]) -> bool {
    let is_piece = |node| bank.node(node).kind.is_piece();
    (1..=MAX_CHILDREN).contains(&cases.len())
        && transitions.len() <= MAX_CHILDREN
        && by.as_ref().map_or(cases.len() == 1 && transitions.is_empty(), is_choice)
        && cases.iter().all(|case| is_piece(case.1))
        && transitions.iter().all(|rule| {
            is_line(rule.exit)
                && are_seconds([rule.fade_out, rule.fade_in])
                && rule.bridge.is_none_or(|bridge| is_piece(bridge) && ends(bridge, shapes))
        })
}
