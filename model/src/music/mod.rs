//! Where music stands at any age, and where it goes when its value changes. It needs no audio, so a relay works it
//! out as a player does.

mod piece;
mod score;

pub use piece::{Pass, Piece};
pub use score::{Arrangement, Bookmark, Exit, MAX_BOOKMARKS, MAX_RUNS, Run, Score, ScoreItem, Span};

use crate::bank::{ActionKind, Bank, Event, Line};
use crate::tempo::Quantize;
use crate::variation::mix_key;

/// Seconds before its line at which a stinger starts: the pick-up of a segment that it opens with.
pub fn stinger_pick_up(bank: &Bank, event: &Event, seed: u64) -> f64 {
    let opening = event.actions.iter().take_while(|action| action.delay == 0.0).zip(0..);
    let mut pieces = opening.filter_map(|(action, place)| match action.kind {
        ActionKind::Play { node, .. } if bank.node(node).kind.is_piece() => {
            Some(Piece::new(bank, node, (seed, mix_key(seed, place)), 0, event.settings.looping))
        }
        _ => None,
    });
    pieces.next().map_or(0.0, |piece| piece.pick_up())
}

impl From<Quantize> for Line {
    fn from(quantize: Quantize) -> Self {
        match quantize {
            Quantize::Beat => Self::Beats(1.0),
            Quantize::Bar => Self::Bar,
            Quantize::Beats(beats) => Self::Beats(beats),
        }
    }
}
