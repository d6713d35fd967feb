//! Every way in which an engine can run out of room with no call to fail, and how often each has happened.

use serde::{Deserialize, Serialize};

macro_rules! limits {
    ($($variant:ident $name:literal $capacity:expr, $outcome:literal;)*) => {
        /// A pool, a queue or a fixed number that can be reached.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Limit {
            $(#[doc = $outcome] $variant,)*
        }

        impl Limit {
            /// In order of discriminant.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// Its name, the capacity that sizes it if any does, and what happens beyond it.
            pub fn describe(self) -> (&'static str, Option<&'static str>, &'static str) {
                match self {
                    $(Self::$variant => ($name, $capacity, $outcome),)*
                }
            }
        }
    };
}

limits! {
    Voices "voices" Some("voices"), "plays were silenced for lack of voices";
    Plays "plays" Some("plays"), "plays were stolen or refused because too many were alive";
    Nodes "nodes" Some("nodes"), "posts or steps of containers were left out for lack of nodes";
    Emitters "emitters" Some("emitters"), "posts or changes were dropped because there were too many emitters";
    Commands "commands" Some("commands"), "posts or values were dropped because the queue of commands was full";
    Scheduled "scheduled" Some("scheduled"), "posts were refused, or commands took effect early, because too many were waiting";
    Notices "notices" Some("notices"), "notices were dropped because too many were unread";
    Values "values" Some("values"), "global values or offsets of states were dropped because too many were set";
    Streams "streams" Some("streams"), "streamed clips were silent because too many played at once";
    History "history" Some("history"), "ticks or commands could no longer be rolled back";
    Buses "buses" Some("buses"), "ducks or sends were dropped, or plays on a removed bus were moved, for lack of room";
    Cooldowns "cooldowns" Some("plays"), "cooldowns were not begun because too many were running";
    CatchUps "catch_ups" Some("plays"), "plays began without their history because too many were catching up";
    Music "music" Some("plays"), "posts of music were refused because too many were playing";
    LocalValues "local_values" None, "values were dropped because a play or an emitter holds 8 parameters and 8 switches";
    BankVersions "bank_versions" None, "plays were stolen because 32 versions of the bank were in use";
    Markers "markers" None, "markers were not reported because a clip passed more than 8 at once";
}

/// A count for each [`Limit`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overflows(pub [u64; Limit::ALL.len()]);

impl Overflows {
    /// Counts more of one.
    #[inline]
    pub fn add(&mut self, limit: Limit, count: impl Into<u64>) {
        self.0[limit as usize] = self.get(limit).saturating_add(count.into());
    }

    /// Counts all of another's too.
    pub fn add_all(&mut self, other: &Self) {
        Limit::ALL.into_iter().for_each(|limit| self.add(limit, other.get(limit)));
    }

    /// The count of one.
    pub fn get(&self, limit: Limit) -> u64 {
        self.0[limit as usize]
    }
}
