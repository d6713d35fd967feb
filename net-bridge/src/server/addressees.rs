//! Posts to a peer, a group or a scene that the session does not have.

use cuewire_dsp::SessionTime;
use cuewire_model::Id;
use cuewire_model::session::{Peer, PeerId};
use rustc_hash::FxHashMap;

use super::context::Context;
use super::peers::Peers;
use crate::notice::Addressee;
use crate::wire::{Ask, Audience, Down, Optional};

/// Seconds in which what is missing may yet come, as when a post races a peer's arrival.
const GRACE: f64 = 1.0;
/// Seconds after which a poster is told again of the same.
const QUIET_TIME: f64 = 10.0;
/// Beyond this many at once, a poster is not told.
const MAX_WATCHED: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Missing {
    Peer(Peer),
    Group(Id),
    Scene(Id),
}

impl Missing {
    /// What kind of thing it is, if it is still missing.
    fn check(self, peers: &Peers) -> Option<Addressee> {
        let is_ready =
            |scene| peers.presences().any(|(.., presence)| presence.ready_since(Some(scene)).is_some());
        match self {
            Self::Peer(peer) => (!peers.has_joined(peer)).then_some(Addressee::Peer),
            Self::Group(group) => (!peers.has_group(group)).then_some(Addressee::Group),
            Self::Scene(scene) => (!is_ready(scene)).then_some(Addressee::Scene),
        }
    }
}

/// By poster, event and what is missing: when it was posted, and whether the poster has been told.
#[derive(Debug, Default)]
pub(super) struct Addressees(FxHashMap<(PeerId, Id, Missing), (SessionTime, bool)>);

impl Addressees {
    pub fn watch(&mut self, cx: &Context, ask: &Ask) {
        let scene = ask.post.scene.map(Missing::Scene);
        let (peers, group) = match &ask.audience {
            Audience::Peers(peers) => (&peers[..], None),
            Audience::Group(group) => (&[][..], Some(Missing::Group(*group))),
            Audience::All | Audience::AllBut(_) => (&[][..], None),
        };
        let mut named = peers.iter().copied().map(Missing::Peer).chain(group).chain(scene);
        if let Some(missing) = named.find(|named| named.check(&cx.peers).is_some())
            && self.0.len() < MAX_WATCHED
        {
            self.0.entry((ask.post.id.poster, ask.post.event, missing)).or_insert((cx.now, false));
        }
    }

    pub fn sweep(&mut self, cx: &mut Context) {
        self.0.retain(|&(poster, event, missing), (posted, is_told)| {
            let waited = cx.now.seconds_since(*posted).abs();
            if waited >= GRACE && !std::mem::replace(is_told, true) {
                let Some(addressee) = missing.check(&cx.peers) else { return false };
                cx.peers.send(poster, &Down::Optional(Optional::Unaddressed(event, addressee)));
            }
            waited < QUIET_TIME
        });
    }
}
