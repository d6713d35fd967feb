//! The server's side of the session's status.

use cuewire_model::Handle;
use cuewire_model::session::PeerId;

use super::Server;
use crate::status::{LoopRecord, PeerStatus, SessionStatus};
use crate::transport::Transport;
use crate::wire::SoundId;

/// Marks the handle by which the server's game names a loop that it does not play. The rest is the loop's serial.
pub(super) const UNHEARD: u64 = Handle::REMOTE | 1 << 62;

impl Server {
    pub fn describe(&self, transport: &dyn Transport, status: &mut SessionStatus) {
        let (mut unplaced, mut other_banks) = (0, 0);
        for (peer, seat) in self.seats.iter() {
            let Some((line, connection)) = seat.line.as_ref().and_then(|line| Some((line, line.connection?)))
            else {
                continue;
            };
            unplaced += usize::from(line.listeners.is_empty());
            other_banks += usize::from(line.other_bank);
            let link = transport.stats(connection);
            status.peers.push(PeerStatus {
                peer,
                name: seat.name.clone(),
                round_trip: link.round_trip,
                loss: link.loss,
                bytes_sent: link.bytes_sent,
                bytes_received: link.bytes_received,
                loops: self.sounds_of(peer).count(),
            });
        }
        (status.lead, status.counts) = (Some(self.lead), self.journal.counts);
        let peers = status.peers.len();
        if self.rules.culling && unplaced > 0 {
            status.warnings.push(format!(
                "culling is on, but {unplaced} of {peers} peers have no listener position and get every sound"
            ));
        }
        if other_banks > 0 {
            status
                .warnings
                .push(format!("{other_banks} of {peers} peers have a bank that differs from the server's"));
        }
        if self.lead >= self.rules.max_lead {
            status.warnings.push(
                "a peer's link needs more than the longest lead, so it may miss scheduled posts".into(),
            );
        }
    }

    /// Every loop, in the order of posting. `played` gives the handle of one that the server's own game has.
    pub fn loops(&self, played: impl Fn(SoundId) -> Option<Handle>) -> Vec<LoopRecord> {
        let mut loops: Vec<_> = self.sounds.iter().filter(|(_, sound)| sound.lasting).collect();
        loops.sort_unstable_by_key(|(_, sound)| sound.serial);
        let records = loops.into_iter().map(|(&id, sound)| LoopRecord {
            handle: played(id).unwrap_or(Handle(UNHEARD | sound.serial)),
            event: sound.post.event,
            owner: sound.owner,
            entity: sound.post.entity,
        });
        records.collect()
    }

    /// Stops a loop by a handle from [`Self::loops`] that the server's own game does not play.
    pub fn stop_unheard(&mut self, handle: Handle, fade: f32, timing: crate::wire::Timing) {
        if handle.0 & UNHEARD == UNHEARD
            && let Some((&id, _)) = self.sounds.iter().find(|(_, sound)| UNHEARD | sound.serial == handle.0)
        {
            self.stop(PeerId::SERVER, id, fade, timing);
        }
    }

    pub fn connections(&self) -> usize {
        self.links.len()
    }
}
