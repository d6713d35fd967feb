//! One-shots, which the server sends on and does not keep.

use std::sync::Arc;

use cuewire_model::bank::Event;
use cuewire_model::session::PeerId;

use super::context::Context;
use super::entities::Entities;
use super::peers::{Item, PeerSet};
use crate::journal::{Trace, Withheld};
use crate::wire::{Ask, Down, Way};

#[derive(Debug, Default)]
pub(super) struct Relay {
    /// Those of the last post, kept for their room.
    receivers: Vec<PeerId>,
}

impl Relay {
    /// Sends a one-shot to every peer that should hear it and is not in `told`, which a keyed post adds to.
    pub fn send(
        &mut self,
        cx: &mut Context,
        entities: &mut Entities,
        ask: &Ask,
        event: &Event,
        told: &mut PeerSet,
    ) {
        let (mut post, peers) = (ask.post.clone(), &mut self.receivers);
        let (id, range) = (post.id, event.range());
        let place = range.zip(entities.position_of(&post));
        post.position = post.position.or(place.map(|place| place.1));
        if let Some(entity) = post.entity {
            entities.note_one_shot(cx, entity, range, post.position);
        }

        match place.filter(|_| cx.rules.culling) {
            Some((range, centre)) => {
                cx.peers.index().search(centre, range, peers);
                peers.extend_from_slice(cx.peers.unplaced());
            }
            None => cx.peers.present()[..].clone_into(peers),
        }
        let needs_copy = |peer: PeerId| !(told.has(peer) || ask.heard && peer == id.poster);
        peers.retain(|&peer| needs_copy(peer) && entities.allows(cx, peer, &post, &ask.audience).is_ok());
        if cx.journal.trace.is_some() {
            for peer in cx
                .peers
                .present()
                .to_vec()
                .into_iter()
                .filter(|&peer| needs_copy(peer) && !peers.contains(&peer))
            {
                let why = entities.allows(cx, peer, &post, &ask.audience).err().unwrap_or(Withheld::Culled);
                cx.journal.trace(Trace::Withheld(id, peer, why));
            }
        }
        if post.key.is_some() {
            peers.iter().chain(ask.heard.then_some(&id.poster)).for_each(|&peer| _ = told.set(peer, true));
        }
        entities.note_told(&post, peers.iter().copied().chain([id.poster]));

        let way = if event.net.unreliable { Way::Repeated } else { Way::Reliable };
        let message = Arc::new(Down::Post(post));
        for &peer in peers.iter() {
            if cx.rules.budget_bytes_per_second.is_some() {
                let position = place.map(|place| place.1);
                cx.offer(peer, event.priority, position, Item::Post(id, message.clone(), way));
            } else {
                // This spares two atomic operations for each receiver.
                cx.send_post(peer, id, &message, way);
            }
        }
        if let Some(poster) = cx.peers.presence_mut(id.poster) {
            poster.note_receivers(id.number, peers);
        }
    }
}
