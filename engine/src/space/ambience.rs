//! Plays each room's ambience at the level that the listeners' places call for.

use cuewire_dsp::Decibels;
use cuewire_model::command::{Command, Plays, Post};
use cuewire_model::space::Rooms;
use cuewire_model::{Handle, Id};
use glam::Vec3;

use super::CommandSink;
use crate::Result;

/// Two ambiences cross over this many metres on either side of an open portal.
const CROSSING: f32 = 3.0;
/// Seconds that each change of level takes, which is what softens a teleport or a walk through a wall.
const FADE: f32 = 0.3;
/// A smaller change of gain is not worth a command.
const LEAST_CHANGE: f32 = 0.005;

#[derive(Default)]
pub(crate) struct Ambiences(Vec<Ambience>);

struct Ambience {
    room: u16,
    event: Id,
    /// Its play, while it can be heard, and the gain that that was last given.
    playing: Option<(Handle, f32)>,
    /// The gain that is being worked out.
    wanted: f32,
}

impl Ambiences {
    /// Gives a room this ambience, or none. One that stays the same plays on.
    pub(super) fn assign(
        &mut self,
        room: u16,
        event: Option<Id>,
        outbox: &mut dyn CommandSink,
    ) -> Result<()> {
        if let Some(index) = self.0.iter().position(|ambience| ambience.room == room) {
            if Some(self.0[index].event) == event {
                return Ok(());
            }
            Ambience { wanted: 0.0, ..self.0.remove(index) }.send(outbox)?;
        }
        self.0.extend(event.map(|event| Ambience { room, event, playing: None, wanted: 0.0 }));
        Ok(())
    }

    /// The same for another listener, with none playing yet.
    pub(super) fn afresh(&self) -> Self {
        Self(self.0.iter().map(|it| Ambience { playing: None, wanted: 0.0, ..*it }).collect())
    }

    pub(crate) fn has_event(&self, event: Id) -> bool {
        self.0.iter().any(|ambience| ambience.event == event)
    }

    pub(crate) fn update(
        &mut self,
        rooms: &Rooms,
        listeners: &[Option<Vec3>],
        outbox: &mut dyn CommandSink,
    ) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        self.0.iter_mut().for_each(|ambience| ambience.wanted = 0.0);
        for &listener in listeners.iter().flatten() {
            let here = rooms.room_at(listener);
            // Against a power of 1 for this room: so in an open doorway the two are equal.
            let leaks = || {
                rooms.portals_of(here).filter_map(|(_, portal)| {
                    let nearness = 1.0 - portal.position.distance(listener) / CROSSING;
                    let other = portal.rooms[usize::from(portal.rooms[0] == here)];
                    (nearness > 0.0)
                        .then(|| nearness * portal.closed.gain(1.0 - portal.openness))
                        .map(|gain| (other, gain * gain))
                })
            };
            let total = 1.0 + leaks().map(|(_, power)| power).sum::<f32>();
            for (room, power) in leaks().chain([(here, 1.0)]) {
                if let Some(ambience) = self.0.iter_mut().find(|ambience| Some(ambience.room) == room) {
                    ambience.wanted = ambience.wanted.max((power / total).sqrt());
                }
            }
        }
        self.0.iter_mut().try_for_each(|ambience| ambience.send(outbox))
    }
}

impl Ambience {
    fn send(&mut self, outbox: &mut dyn CommandSink) -> Result<()> {
        let handle = match self.playing {
            None if self.wanted == 0.0 => return Ok(()),
            Some((handle, _)) if self.wanted == 0.0 => {
                self.playing = None;
                // A stop alone would let a fade in that is under way go on rising.
                outbox.send(Command::SetVolume { handle, volume: Decibels::SILENCE, fade: FADE })?;
                return outbox.send(Command::Stop { plays: Plays::Handle(handle), fade: 2.0 * FADE });
            }
            Some((_, gain))
                if gain == self.wanted
                    || (self.wanted < 1.0 && (gain - self.wanted).abs() < LEAST_CHANGE) =>
            {
                return Ok(());
            }
            Some((handle, _)) => handle,
            None => {
                let (handle, seed) = outbox.mint_post();
                let post = Post { volume: Decibels::SILENCE, ..Post::new(handle, self.event, seed) };
                // A full queue is no fault of the move that led here, and the next one tries again.
                if outbox.send(Command::Post(post)).is_err() {
                    return Ok(());
                }
                handle
            }
        };
        self.playing = Some((handle, self.wanted));
        outbox.send(Command::SetVolume { handle, volume: Decibels::from_gain(self.wanted), fade: FADE })
    }
}
