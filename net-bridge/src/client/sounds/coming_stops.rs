//! Stops of many plays that wait for their moment. The audio thread then takes what has been posted meanwhile too, so
//! the server must be told of such loops.

use cuewire_dsp::SessionTime;
use cuewire_model::Handle;
use cuewire_model::command::{Plays, When};
use cuewire_model::rules::{Selection, outright_fade};
use cuewire_model::tempo::Tempo;

use super::Sounds;
use crate::client::context::Context;
use crate::wire::Timing;

/// Beyond it the oldest stops only what had been posted before it.
const MAX_STOPS: usize = 256;

#[derive(Default)]
pub(super) struct ComingStops(Vec<(Plays, f32, SessionTime)>);

/// A line is taken to be the tempo's.
fn time_of(timing: Timing, tempo: Option<Tempo>) -> Option<SessionTime> {
    match timing {
        Timing::Now(time) | Timing::At(time) => Some(time),
        Timing::Line(time, line) => tempo.map(|tempo| tempo.time_of(tempo.next_line(time, line))),
    }
}

impl Sounds {
    pub fn expect_stop(
        &mut self,
        cx: &Context,
        (plays, fade): (Plays, f32),
        timing: Timing,
        tempo: Option<Tempo>,
    ) {
        let (stops, is_of_one) = (&mut self.coming_stops.0, matches!(plays, Plays::Handle(_)));
        stops.extend(time_of(timing, tempo).filter(|_| !is_of_one).map(|time| (plays, fade, time)));
        stops.retain(|stop| stop.2 > cx.now.heard());
        stops.drain(..stops.len().saturating_sub(MAX_STOPS));
    }

    /// Has a new loop end at each of those that will find it playing.
    pub fn meet_coming_stops(
        &mut self,
        cx: &mut Context,
        handle: Handle,
        timing: Timing,
        tempo: Option<Tempo>,
    ) {
        let Some((id, start)) = self.table.id_of(handle).zip(time_of(timing, tempo)) else { return };
        for (plays, fade, time) in self.coming_stops.0.clone() {
            let is_taken =
                self.table.get(id).is_some_and(|sound| sound.is_in(Selection::of(plays), &cx.bank));
            if is_taken && start.max(cx.now.heard()) < time {
                self.stop_one(
                    cx,
                    id,
                    outright_fade(plays, fade),
                    true,
                    When::Session(time),
                    Timing::At(time),
                );
            }
        }
    }
}
