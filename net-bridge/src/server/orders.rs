//! What only the server's own game can ask for.

use cuewire_model::session::ServerCall;
use cuewire_model::tempo::Tempo;

use super::Server;
use crate::notice::Ending;
use crate::wire::{Cause, Down};

impl Server {
    pub fn obey(&mut self, order: ServerCall) {
        match order {
            ServerCall::Group(peer, group, member) => {
                let Some(peer) = self.seat_for(peer) else { return };
                if let Some(seat) = self.seats.get_mut(peer) {
                    seat.groups.retain(|&other| other != group);
                    seat.groups.extend(member.then_some(group));
                }
                self.survey(peer, false);
            }
            ServerCall::Own(entity, None) => self.set_owner(entity, None, false),
            ServerCall::Own(entity, Some(peer)) => {
                if let Some(peer) = self.seat_for(peer) {
                    self.set_owner(entity, Some(peer), false);
                }
            }
            ServerCall::Hide(id, peer, hidden) => {
                let Some(peer) = self.seat_for(peer) else { return };
                let Some(entity) = self.entity(id) else { return };
                entity.hidden.set(peer, hidden);
                let sounds = entity.sounds.clone();
                self.reconcile_sight(id, peer, false);
                sounds.into_iter().for_each(|sound| self.reconcile(sound, peer, Cause::Approached));
            }
            ServerCall::Listeners(peer, listeners) => {
                let Some(peer) = self.seat_for(peer) else { return };
                if let Some(seat) = self.seats.get_mut(peer) {
                    seat.supplied = listeners;
                }
                self.relocate(peer);
            }
            ServerCall::Kick(peer, reason) => {
                if let Some(peer) = self.seats.find(peer) {
                    self.expel(peer, Ending::Refused(reason));
                }
            }
            ServerCall::Tempo(bpm, beats_per_bar, from) => {
                // A change must reach every peer before its bar. The first grid has nothing to interrupt.
                let earliest = self.now.plus_seconds(if self.tempo.is_some() { self.lead } else { 0.0 });
                let from = from.map_or(earliest, |from| from.max(earliest));
                self.set_tempo(Tempo::changed(self.tempo, from, bpm, beats_per_bar));
            }
            ServerCall::AdoptTempo(tempo) => self.set_tempo(tempo),
        }
    }

    fn set_tempo(&mut self, tempo: Tempo) {
        self.tempo = Some(tempo);
        self.seats.send_to(&self.seats.present.clone(), &Down::Tempo(tempo));
    }
}
