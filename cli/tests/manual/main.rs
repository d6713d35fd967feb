//! The manual: its links lead somewhere, and its recipes sound as they say.

mod links;
mod page;
mod recipes;
