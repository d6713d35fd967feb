//! The other end, for `cuewire send`, `cuewire top` and the studio.

use std::io::{self, BufReader, ErrorKind, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use cuewire_host::thread::spawn;
use rosc::{OscMessage, OscType};
use serde_json::{Value as Json, json};

use super::local::{self, Stream};
use super::packet;

const MAX_REPLY_BYTES: usize = 16 << 20;
const WAITING_REPLIES: usize = 1024;

/// The daemon's reply, or the cause that its error gave.
pub type Answer = Result<Json, String>;

enum Link {
    /// A pipe has no read timeout, so a thread does the reading.
    Stream(Arc<Stream>, Receiver<Vec<u8>>),
    Udp(UdpSocket),
}

/// A connection to a daemon.
pub struct OscClient {
    link: Link,
    last_id: i32,
}

impl OscClient {
    /// Over its socket or named pipe.
    pub fn at_socket(path: &Path) -> io::Result<Self> {
        let stream = Arc::new(local::connect(path)?);
        let ((sender, packets), shared) = (crossbeam_channel::bounded(WAITING_REPLIES), Arc::clone(&stream));
        let read = move || {
            let mut stream = BufReader::new(&*shared);
            while packet::read_framed(&mut stream, MAX_REPLY_BYTES)
                .is_ok_and(|packet| sender.send(packet).is_ok())
            {}
        };
        spawn("cuewire-answers", read).map_err(io::Error::other)?;
        Ok(Self { link: Link::Stream(stream, packets), last_id: 0 })
    }

    /// Over UDP.
    pub fn at_udp(daemon: SocketAddr) -> io::Result<Self> {
        let socket = UdpSocket::bind(match daemon {
            _ if daemon.ip().is_loopback() => SocketAddr::new(daemon.ip(), 0),
            SocketAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
            SocketAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, 0).into(),
        })?;
        socket.connect(daemon)?;
        Ok(Self { link: Link::Udp(socket), last_id: 0 })
    }

    /// Sends a command as a shell would spell it, and waits for its answer. News that comes first is passed over.
    pub fn ask(&mut self, address: &str, words: &[&str], patience: Duration) -> io::Result<Answer> {
        self.exchange(address, words.iter().map(|word| argument(word)).collect(), patience, drop)
    }

    /// The same with arguments as they are. `other` is given each message that comes before the answer.
    pub fn exchange(
        &mut self,
        address: &str,
        args: Vec<OscType>,
        patience: Duration,
        mut other: impl FnMut(OscMessage),
    ) -> io::Result<Answer> {
        self.last_id = self.last_id % i32::MAX + 1;
        let args = args.into_iter().chain(["reply_id".into(), self.last_id.into()]);
        self.send(&packet::encode(address, args.collect()))?;
        let deadline = Instant::now() + patience;
        loop {
            let OscMessage { addr, args } = self.receive(deadline)?;
            match (addr.as_str(), &args[..]) {
                // An error with no id is about the connection, or a packet that could not be read.
                ("/error", [_, OscType::Int(id), OscType::String(cause)])
                    if [0, self.last_id].contains(id) =>
                {
                    return Ok(Err(cause.clone()));
                }
                ("/reply", [_, OscType::Int(id), OscType::String(json)]) if *id == self.last_id => {
                    return Ok(Ok(serde_json::from_str(json)?));
                }
                _ => other(OscMessage { addr, args }),
            }
        }
    }

    /// The next message of a subscription.
    pub fn next_news(&mut self, patience: Duration) -> io::Result<Json> {
        let deadline = Instant::now() + patience;
        loop {
            let OscMessage { addr, args } = self.receive(deadline)?;
            match (addr.as_str(), &args[..]) {
                ("/news/notice" | "/news/status", [OscType::String(json)]) => {
                    return Ok(serde_json::from_str(json)?);
                }
                ("/news/meter", [OscType::String(bus), OscType::Float(peak), OscType::Float(rms)]) => {
                    return Ok(json!({ "bus": bus, "peak_db": peak, "rms_db": rms }));
                }
                ("/dropped", [OscType::Int(count)]) => return Ok(json!({ "dropped": count })),
                _ => {}
            }
        }
    }

    /// Shows that it is still there, which keeps subscriptions over UDP alive.
    pub fn renew(&self) -> io::Result<()> {
        self.send(&packet::encode("/sync", Vec::new()))
    }

    fn send(&self, packet: &[u8]) -> io::Result<()> {
        match &self.link {
            Link::Stream(stream, _) => (&**stream).write_all(&packet::framed(packet)),
            Link::Udp(socket) => socket.send(packet).map(drop),
        }
    }

    fn receive(&self, deadline: Instant) -> io::Result<OscMessage> {
        let left = deadline
            .checked_duration_since(Instant::now())
            .filter(|left| !left.is_zero())
            .ok_or(ErrorKind::TimedOut)?;
        let packet = match &self.link {
            Link::Stream(_, packets) => packets.recv_timeout(left).map_err(|error| {
                if error.is_timeout() { ErrorKind::TimedOut } else { ErrorKind::ConnectionAborted }
            })?,
            Link::Udp(socket) => {
                let mut buffer = vec![0; 1 << 16];
                socket.set_read_timeout(Some(left))?;
                let length = socket.recv(&mut buffer).map_err(|error| match error.kind() {
                    ErrorKind::WouldBlock | ErrorKind::Interrupted => ErrorKind::TimedOut.into(),
                    _ => error,
                })?;
                buffer.truncate(length);
                buffer
            }
        };
        packet::decode(&packet).map_err(|cause| io::Error::new(ErrorKind::InvalidData, cause))
    }
}

impl Drop for OscClient {
    fn drop(&mut self) {
        if let Link::Stream(stream, _) = &self.link {
            local::hang_up(stream);
        }
    }
}

/// The server reads numbers from text where it expects them. Only an emitter can be either a name or a number.
fn argument(word: &str) -> OscType {
    word.parse::<i64>()
        .ok()
        .filter(|number| number.to_string() == word)
        .map_or_else(|| word.into(), OscType::Long)
}
