//! All that the engine takes from the system. Without the `host` feature there is none, and asking for it is an error.

#[cfg(all(feature = "host", feature = "net"))]
pub(crate) use cuewire_host::socket::{connect, listen, run_bridge};
#[cfg(all(feature = "host", feature = "net"))]
pub(crate) use cuewire_host::thread::wait_until;
#[cfg(feature = "host")]
pub(crate) use cuewire_host::thread::{Periodic, Threads, spawn};
#[cfg(not(feature = "host"))]
pub(crate) use without_host::*;

pub(crate) const HAS_THREADS: bool = cfg!(feature = "host");

#[cfg(not(feature = "host"))]
mod without_host {
    use std::time::Duration;

    #[cfg(feature = "net")]
    use cuewire_net_bridge::{
        Bridge,
        transport::{Transport, Waker},
    };

    use crate::{Error, Result};

    fn lacks<T>(what: &str) -> Result<T> {
        Err(Error::setup(format_args!("this build has no `host` feature, and so no {what}")))
    }

    pub fn spawn(_: &str, _: impl FnOnce()) -> Result<()> {
        lacks("threads")
    }

    #[derive(Default)]
    pub struct Threads {}

    impl Threads {
        pub fn push<T>(&mut self, _: T) {}
    }

    pub enum Periodic {}

    impl Periodic {
        pub fn start(_: &str, _: Duration, _: impl FnMut() -> bool) -> Result<Self> {
            lacks("threads")
        }
    }

    /// Nothing can change meanwhile.
    #[cfg(feature = "net")]
    pub fn wait_until(_: Duration, mut condition: impl FnMut() -> bool) -> bool {
        condition()
    }

    #[cfg(feature = "net")]
    pub fn listen(_: &str, _: usize, _: bool) -> Result<(Box<dyn Transport>, std::net::SocketAddr)> {
        lacks("sockets")
    }

    #[cfg(feature = "net")]
    pub fn connect(_: &str) -> Result<Box<dyn Transport>> {
        lacks("sockets")
    }

    #[cfg(feature = "net")]
    pub fn run_bridge(
        _: impl FnOnce(Waker) -> Option<Bridge>,
        _: impl Fn() -> cuewire_dsp::HostTime,
    ) -> Result<()> {
        lacks("threads")
    }
}
