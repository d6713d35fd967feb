//! The sockets of a session, and the thread that serves them.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};

use cuewire_dsp::HostTime;
use cuewire_error::{Error, Result, check};
use cuewire_net_bridge::Bridge;
use cuewire_net_bridge::bridge::BridgeThread;
use cuewire_net_bridge::transport::{Dialer, EnetTransport, Transport, Waker, system_resolver};

/// A server's transport at `HOST:PORT`, and the address that it got.
pub fn listen(address: &str, slots: usize, is_guarded: bool) -> Result<(Box<dyn Transport>, SocketAddr)> {
    let transport = listen_with(address, is_guarded, |address| EnetTransport::listen(address, slots))?;
    let bound = transport.local_address();
    Ok((Box::new(transport), bound))
}

/// What `bind` makes at `HOST:PORT`. A server that is not guarded stays on loopback.
pub fn listen_with<T>(
    address: &str,
    is_guarded: bool,
    bind: impl FnOnce(SocketAddr) -> io::Result<T>,
) -> Result<T> {
    let address = resolve(address)?;
    if !is_guarded && !address.ip().to_canonical().is_loopback() {
        return Err(Error::Session(format!(
            "anyone who can reach {address} could join; give the session a key (--key), or make it open (--open)"
        )));
    }
    bind(address).map_err(|cause| {
        Error::Session(match cause.kind() {
            io::ErrorKind::AddrInUse => format!("cannot listen on {address}: the port is in use"),
            _ => format!("cannot listen on {address}: {cause}"),
        })
    })
}

/// A client's transport to `HOST:PORT`. It looks a name up later, in the background.
pub fn connect(text: &str) -> Result<Box<dyn Transport>> {
    let Ok(address) = text.parse::<SocketAddr>() else {
        let dialer = Dialer::new(text, system_resolver()).map_err(|cause| unusable(text, &cause))?;
        return Ok(Box::new(dialer.on_abandoned_lookup(crate::pin::pin_library)));
    };
    check::within("the server's port", address.port(), 1..=u16::MAX)?;
    let transport = EnetTransport::client(address)
        .map_err(|cause| Error::Session(format!("cannot reach {address}: {cause}")))?;
    Ok(Box::new(transport))
}

/// Steps the bridge that `make` gives, if it gives one, until the result is dropped.
pub fn run_bridge(
    make: impl FnOnce(Waker) -> Option<Bridge>,
    now: impl Fn() -> HostTime + Send + 'static,
) -> Result<Option<BridgeThread>> {
    let no_thread = |cause| Error::Session(format!("cannot start the network's thread: {cause}"));
    let waker = Waker::new().map_err(no_thread)?;
    make(waker.clone()).map(|bridge| BridgeThread::start(bridge, waker, now).map_err(no_thread)).transpose()
}

/// Of a name's addresses a server takes IPv4, which is what a client tries first.
fn resolve(text: &str) -> Result<SocketAddr> {
    let found = text
        .to_socket_addrs()
        .and_then(|found| found.min_by_key(SocketAddr::is_ipv6).ok_or(io::ErrorKind::NotFound.into()));
    found.map_err(|cause| unusable(text, &cause))
}

fn unusable(text: &str, cause: &io::Error) -> Error {
    Error::Session(format!("cannot use `{}` as HOST:PORT: {cause}", text.escape_debug()))
}
