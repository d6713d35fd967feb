//! Events and their actions.

use cuewire_model::bank::{
    Action, ActionKind, Attenuation, Bank, Cone, Ducking, Event, MAX_ACTIONS, MAX_CHILDREN,
    MAX_NODES_PER_POST, MAX_SENDS, NodeIndex, NodeKind, Spatial,
};

use super::super::posts::stays_small;
use super::super::shape::{Shape, distinct_sends, is_chooser, send_targets};
use super::super::spatial::NEAREST;
use super::mix::is_duck;
use super::sound::{are_settings, is_line};
use super::{are_points, are_seconds, is_indexed};
use crate::bank::format::{Amount, Cut, Hertz, Metres, Rate};

pub(super) fn are_sound(bank: &Bank, shapes: &[Shape]) -> bool {
    is_indexed(&bank.events, |event| event.id)
        && bank.has_music == bank.events.iter().any(|event| event.music.is_some())
        && bank.events.iter().enumerate().all(|(place, event)| {
            has_sound_numbers(event)
                && bank.buses.get(event.bus).is_some()
                && are_settings(bank, &event.settings, shapes)
                && event.actions.len() <= MAX_ACTIONS
                && event.actions.is_sorted_by_key(|action| action.delay)
                && event.actions.iter().all(|action| is_action(bank, action))
                && fits_its_sounds(bank, event, shapes)
                && stays_small(bank, &mut vec![place], &mut 0)
        })
}

fn has_sound_numbers(event: &Event) -> bool {
    let limits = [event.limit, event.emitter_limit];
    limits.iter().all(|limit| are_seconds([limit.cooldown]) && limit.instances != Some(0))
        && event.priority <= 100
        && are_seconds([event.fade_out.into(), event.net.resume_seconds])
        && event.queue.and_then(|queue| queue.timeout).is_none_or(|timeout| are_seconds([timeout]))
        && event.stinger.is_none_or(|stinger| is_line(stinger.on))
        && event.net.max_rate_hz.is_none_or(Rate::allows)
        && [event.net.max_post_distance, event.scatter].into_iter().flatten().all(Metres::allows)
        && event.spatial.as_ref().is_none_or(is_spatial)
}

fn is_spatial(
    Spatial { near, far, attenuation, far_octaves, spread, cone, doppler, radius }: &Spatial,
) -> bool {
    let drawn = if let Attenuation::Drawn(points) = attenuation { Some(points) } else { None };
    let is_cone = |cone: Cone| {
        [0.0, cone.inner_degrees, cone.outer_degrees, 360.0].is_sorted()
            && Cut::allows(cone.outer_volume.0)
            && cone.outer_low_pass_hz.is_none_or(Hertz::allows)
    };
    (NEAREST..*far).contains(near)
        && [*far, *radius].into_iter().all(Metres::allows)
        && far_octaves.abs() <= *super::OCTAVES.end()
        && (0.0..=100.0).contains(doppler)
        && drawn.into_iter().chain(spread).all(|points| are_points(points, 0.0..=1.0))
        && cone.is_none_or(is_cone)
}

fn is_action(bank: &Bank, action: &Action) -> bool {
    are_seconds([action.delay])
        && match action.kind {
            ActionKind::Play { fade, .. } | ActionKind::Stop { fade, .. } => are_seconds([fade]),
            ActionKind::SetParameter { value, .. } => Amount::allows(value),
            ActionKind::Duck { bus, depth, envelope } => is_duck(bank, Ducking { bus, depth, envelope }),
            ActionKind::Post(event) => bank.events.get(event).is_some(),
            ActionKind::Pause(_) | ActionKind::Resume(_) => true,
            ActionKind::SetSwitch { .. } | ActionKind::SetState { .. } => true,
        }
}

/// What the compiler works out from an event's sounds, and the limits that it puts on them.
fn fits_its_sounds(bank: &Bank, event: &Event, shapes: &[Shape]) -> bool {
    let shape = |node: NodeIndex| &shapes[node.0 as usize];
    let below = || event.played().chain(event.settings.release).map(shape);
    let own_sends = send_targets(&event.settings.sends, &event.settings.curves);
    let is_music = |node| matches!(bank.node(node).kind, NodeKind::Music(_));
    event.endless == event.played().any(|node| shape(node).is_endless(event.settings.looping))
        && event.music.is_none_or(|music| is_music(music) && event.played().any(|node| node == music))
        && event.played().all(|node| !is_music(node) || event.music == Some(node))
        && event.choosers.len() <= MAX_CHILDREN
        && event.choosers.iter().all(|&node| is_chooser(bank.node(node)))
        && below().all(|shape| shape.at_once <= MAX_NODES_PER_POST)
        && distinct_sends(own_sends.chain(below().flat_map(|shape| shape.sends.iter().copied()))).len()
            <= MAX_SENDS
}
