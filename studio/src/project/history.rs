//! Undo and redo.

use std::collections::{BTreeMap, VecDeque};

use super::file::Bytes;

const MOST_STEPS: usize = 1000;

/// What turns one text into another: all but their common start and end.
pub struct Delta {
    kept: [usize; 2],
    middle: Vec<u8>,
}

impl Delta {
    pub fn between(from: &[u8], to: &[u8]) -> Self {
        let start = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        let end =
            from[start..].iter().rev().zip(to[start..].iter().rev()).take_while(|(a, b)| a == b).count();
        Self { kept: [start, end], middle: to[start..to.len() - end].into() }
    }

    pub fn applied(&self, from: &[u8]) -> Bytes {
        [&from[..self.kept[0]], &self.middle, &from[from.len() - self.kept[1]..]].concat().into()
    }
}

/// By the name of the file.
pub type Deltas = BTreeMap<String, Delta>;

#[derive(Clone, Copy)]
pub enum Direction {
    Undo,
    Redo,
}

#[derive(Default)]
pub struct History {
    stacks: [VecDeque<Deltas>; 2],
    /// That of the newest edit, while nothing else has happened.
    gesture: Option<String>,
}

impl History {
    pub fn next(&self, direction: Direction) -> Option<&Deltas> {
        self.stacks[direction as usize].back()
    }

    /// Takes off the newest step if this gesture made it, since a whole drag is undone at once.
    pub fn reopen(&mut self, gesture: Option<&str>) -> Deltas {
        let goes_on = gesture.is_some() && self.gesture.as_deref() == gesture;
        self.stacks[Direction::Undo as usize].pop_back_if(|_| goes_on).unwrap_or_default()
    }

    /// `back` undoes an edit.
    pub fn record(&mut self, back: Deltas, gesture: Option<String>) {
        let [undo, redo] = &mut self.stacks;
        undo.push_back(back);
        undo.drain(..undo.len().saturating_sub(MOST_STEPS));
        redo.clear();
        self.gesture = gesture;
    }

    /// The next step in this direction has been taken, and `back` reverses it.
    pub fn moved(&mut self, direction: Direction, back: Deltas) {
        self.stacks[direction as usize].pop_back();
        self.stacks[1 - direction as usize].push_back(back);
        self.gesture = None;
    }
}
