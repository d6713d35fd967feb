//! Space, measured in rendered audio through the public API.

mod beds;
mod binaural;
mod blocking;
mod distance;
mod examples;
#[cfg(feature = "geometry")]
mod geometry;
#[cfg(feature = "sofa")]
mod heads;
mod listeners;
mod live;
mod motion;
mod positions;
mod rig;
mod rooms;
mod speakers;
