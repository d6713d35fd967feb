//! Where commands go in a build with a network.

mod options;
mod port;
mod routes;
mod voices;

pub(crate) use options::room;
pub use options::{HostOptions, JoinOptions};
pub(crate) use port::Port;
pub(crate) use voices::Microphone;

use crate::Error;

pub(crate) fn in_session() -> Error {
    Error::Session("this engine is in a session already; leave that first".into())
}
