//! Which room something is in, as a crossfade from the room that it was in.

use cuewire_model::Id;
use cuewire_model::space::Rooms;
use serde::{Deserialize, Serialize};

use super::glide::SmoothingClock;

const CROSSING_SECONDS: f32 = 0.3;

/// Rooms are slots; `None` is outdoors.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct RoomOccupancy {
    pub room: Option<u16>,
    pub previous: Option<u16>,
    /// The share that is still in `previous`.
    pub leaving: f32,
    /// Where it really is. A crossing ends before the next begins, since only two rooms can be mixed.
    pub wanted: Option<u16>,
}

impl RoomOccupancy {
    /// Wholly in one room.
    #[inline]
    pub fn within(room: Option<u16>) -> Self {
        Self { room, previous: room, leaving: 0.0, wanted: room }
    }

    /// Moves on by a cell, and says whether anything changed.
    #[inline]
    pub fn advance(&mut self, clock: &SmoothingClock) -> bool {
        if self.wanted != self.room && (self.leaving == 0.0 || self.wanted == self.previous) {
            *self = Self {
                room: self.wanted,
                previous: self.room,
                leaving: 1.0 - self.leaving,
                wanted: self.wanted,
            };
        } else if self.leaving == 0.0 {
            return false;
        }
        self.leaving = (self.leaving - clock.seconds / CROSSING_SECONDS).max(0.0);
        true
    }

    /// The rooms that it is in, each with its share.
    #[inline]
    pub fn shares(&self) -> impl Iterator<Item = (Option<u16>, f32)> + use<> {
        [(self.room, 1.0 - self.leaving), (self.previous, self.leaving)]
            .into_iter()
            .filter(|&(_, share)| share > 0.0)
    }

    /// The reverb send here, with `otherwise` standing in where a room has none.
    pub fn reverb(&self, rooms: &Rooms, otherwise: Option<(Id, f32)>) -> Option<(Id, f32)> {
        let send = |room| rooms.room(room).and_then(|room| room.reverb).or(otherwise);
        let (new, old) = (1.0 - self.leaving, self.leaving);
        match (send(self.room), send(self.previous)) {
            (Some((bus, a)), Some((same, b))) if bus == same => Some((bus, a * new + b * old)),
            // A voice has one send for rooms, so between two buses it passes through zero.
            (Some((bus, gain)), Some(_)) if new >= old => Some((bus, gain * (new - old))),
            (Some(_), Some((bus, gain))) => Some((bus, gain * (old - new))),
            (Some((bus, gain)), None) => Some((bus, gain * new)),
            (None, Some((bus, gain))) if old > 0.0 => Some((bus, gain * old)),
            (None, _) => None,
        }
    }
}
