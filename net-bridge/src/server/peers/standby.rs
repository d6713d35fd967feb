//! Peers to the records of a standby copy, and back.

use cuewire_dsp::SessionTime;
use cuewire_model::session::PeerId;

use super::{Peers, place};
use crate::secure::SessionKey;
use crate::server::standby::{Sink, Subject};
use crate::wire::{PeerRecord, Record};

/// What a token is known by. With the token itself, any holder of a copy could pass for its peer.
pub(super) fn proof_of(token: u64) -> u64 {
    let hash = SessionKey::from_passphrase(&format!("cuewire token {token}")).to_bytes();
    hash.first_chunk().filter(|_| token != 0).map_or(0, |&bytes| u64::from_le_bytes(bytes))
}

impl Peers {
    pub fn last_given(&self) -> u16 {
        self.last_given as u16
    }

    pub fn set_last_given(&mut self, peer: u16) {
        self.last_given = peer.into();
    }

    pub fn records(&self, sink: Sink) {
        for (peer, state) in self.states().filter(|(peer, _)| *peer != PeerId::SERVER) {
            let record = PeerRecord {
                peer,
                name_id: state.name_id,
                name: state.has_joined().then(|| state.name.clone()),
                proof: state.proof,
                groups: state.groups.clone(),
                is_silenced: state.is_silenced,
            };
            sink(Subject::Peer(peer), Record::Peer(record));
        }
    }

    /// A client is as one that has just lost its connection. The server's own game keeps its name and presence.
    pub fn restore(&mut self, peer: PeerId, record: PeerRecord, now: SessionTime) {
        let state = place(&mut self.states, peer).get_or_insert_default();
        (state.groups, state.is_silenced) = (record.groups, record.is_silenced);
        if peer != PeerId::SERVER {
            (state.name_id, state.proof, state.away_since) =
                (record.name_id, record.proof, record.name.as_ref().map(|_| now));
            state.name = record.name.unwrap_or_default();
        }
    }
}
