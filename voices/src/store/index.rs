//! A type for the places in each pool, so that one cannot be used in another.

use serde::{Deserialize, Serialize};

/// A place in a pool.
pub trait Place: Copy + Eq {
    fn at(place: u32) -> Self;
    fn place(self) -> u32;
}

macro_rules! indices {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(u32);

        impl Place for $name {
            #[inline]
            fn at(place: u32) -> Self {
                Self(place)
            }

            #[inline]
            fn place(self) -> u32 {
                self.0
            }
        }
    )*};
}

indices!(PlayIndex, PartIndex, EmitterIndex, CommandIndex, ReplayIndex, EventIndex);
