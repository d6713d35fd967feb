//! Space, measured in rendered audio through the public API.

mod blocking;
mod distance;
mod examples;
mod listeners;
mod live;
mod motion;
mod positions;
mod rig;
mod rooms;
mod speakers;
