//! A list that never grows past the room that it was made with.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Deserializer, Serialize};

/// Copies and restored lists have the same room, so they too can be used on the audio thread.
#[derive(Debug, Serialize)]
pub(super) struct List<T> {
    room: u16,
    items: Vec<T>,
    refused: u64,
}

impl<T> List<T> {
    pub fn new(room: usize) -> Self {
        let room = u16::try_from(room).unwrap_or(u16::MAX);
        Self { room, items: Vec::with_capacity(room.into()), refused: 0 }
    }

    /// Gives the new item's place, or nothing if the list is full.
    pub fn push(&mut self, item: T) -> Option<usize> {
        let place = self.items.len();
        self.refused += u64::from(place >= self.room.into());
        (place < self.room.into()).then(|| {
            self.items.push(item);
            place
        })
    }

    /// The first item that matches, or else a new one if there is room.
    pub fn find_or_push(&mut self, matches: impl Fn(&T) -> bool, new: impl FnOnce() -> T) -> Option<&mut T> {
        let place = self.items.iter().position(matches).or_else(|| self.push(new()))?;
        self.items.get_mut(place)
    }

    /// How many items have found it full.
    pub fn refused(&self) -> u64 {
        self.refused
    }

    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        self.items.retain(keep);
    }
}

impl<T: Clone> Clone for List<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.room.into());
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        (self.room, self.refused) = (source.room, source.refused);
        self.items.clear();
        self.items.reserve_exact(source.room.into());
        self.items.extend_from_slice(&source.items);
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Saved<T> {
            room: u16,
            items: Vec<T>,
            refused: u64,
        }
        let Saved { room, mut items, refused } = Saved::deserialize(deserializer)?;
        items.reserve_exact(usize::from(room).saturating_sub(items.len()));
        Ok(Self { room, items, refused })
    }
}

impl<T> Deref for List<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}
