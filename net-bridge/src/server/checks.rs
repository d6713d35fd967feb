//! What a client may post.

use cuewire_dsp::Decibels;
use cuewire_model::bank::Event;
use cuewire_model::session::PeerId;
use glam::Vec3;

use super::context::Context;
use super::entities::Entities;
use super::rules::{ClientPost, ask_game};
use crate::notice::Rejection;
use crate::wire::{Ask, Audience};

/// The most that a client adds to an event's level for others, so that none can deafen them.
pub(super) fn within_a_clients_volume(volume: Decibels) -> Decibels {
    Decibels(volume.0.min(12.0))
}

/// A client whose listener is unknown is too far from everywhere, or it could lift the limit by not telling.
pub(super) fn is_too_far(cx: &Context, peer: PeerId, event: &Event, position: Option<Vec3>) -> bool {
    let limit = event.net.max_post_distance.or(cx.rules.max_post_distance);
    let (Some(limit), Some(position), Some(presence)) = (limit, position, cx.peers.presence(peer)) else {
        return false;
    };
    peer != PeerId::SERVER && presence.distance_to(position).is_none_or(|distance| distance > limit)
}

pub(super) fn check_rate(cx: &mut Context, peer: PeerId, event: &Event) -> Result<(), Rejection> {
    let presence = cx.peers.presence_mut(peer).ok_or(Rejection::Gone)?;
    presence.may_post(event, cx.now, cx.rules.max_post_rate_hz).then_some(()).ok_or(Rejection::TooFrequent)
}

pub(super) fn check_rights(entities: &Entities, ask: &Ask, event: &Event) -> Result<(), Rejection> {
    let owner = ask.post.entity.and_then(|entity| entities.owner(entity));
    if event.net.server_only {
        Err(Rejection::ServerOnly)
    } else if owner.is_some_and(|owner| owner != ask.post.id.poster) {
        Err(Rejection::NotOwner)
    } else {
        Ok(())
    }
}

/// Whether the poster is in the post's group and scene, and near its place.
pub(super) fn check_reach(
    cx: &Context,
    entities: &Entities,
    ask: &Ask,
    event: &Event,
) -> Result<(), Rejection> {
    let (peer, places) = (ask.post.id.poster, [ask.post.position, entities.position_of(&ask.post)]);
    if matches!(ask.audience, Audience::Group(group) if !cx.peers.is_in_group(peer, group)) {
        Err(Rejection::NotInGroup)
    } else if cx.peers.presence(peer).and_then(|presence| presence.ready_since(ask.post.scene)).is_none() {
        Err(Rejection::NotInScene)
    } else if places.into_iter().any(|place| is_too_far(cx, peer, event, place)) {
        Err(Rejection::TooFar)
    } else {
        Ok(())
    }
}

pub(super) fn ask_validator(cx: &mut Context, ask: &Ask, event: &Event) -> Result<(), Rejection> {
    let Some(validator) = &mut cx.rules.validator else { return Ok(()) };
    ask_game(|| validator(&ClientPost { ask, event: &event.name })).map_err(Rejection::Vetoed)
}
