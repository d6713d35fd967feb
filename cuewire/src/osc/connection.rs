//! The threads that wait on sockets, so that the dispatcher never does.

use std::io::{BufReader, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use crossbeam_channel::Sender;

use super::local::{Listener, Stream};
use super::outbox::{Outbox, Weight};
use super::packet::{self, MAX_PACKET_BYTES};
use super::report;
use crate::engine::spawn;

const MAX_CONNECTIONS: usize = 256;
/// How long a wait on UDP lasts, and a pause after an error.
const PATIENCE: Duration = Duration::from_millis(50);

/// Who sent something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ClientId {
    Connection(u64),
    Udp(SocketAddr),
}

pub(super) enum Input {
    Opened(ClientId, Outbox),
    Packet(ClientId, Vec<u8>),
    /// With what it did wrong, if it did not simply leave.
    Closed(ClientId, Option<String>),
}

pub(super) fn accept(listener: &Listener, inputs: &Sender<Input>, closing: &AtomicBool) {
    // Each reader holds a clone, so this counts them.
    let readers = Arc::new(());
    for number in 0.. {
        let accepted = listener.accept();
        if closing.load(Relaxed) {
            return;
        }
        let Ok((stream, outbox)) = accepted.and_then(|stream| {
            let stream = Arc::new(stream);
            Ok((Arc::clone(&stream), Outbox::for_stream(stream).map_err(std::io::Error::other)?))
        }) else {
            // The process is out of files or threads for now.
            thread::sleep(PATIENCE);
            continue;
        };
        if Arc::strong_count(&readers) > MAX_CONNECTIONS {
            outbox.send(
                &report::error("", 0, &format!("there are already {MAX_CONNECTIONS} clients")),
                Weight::Answer,
            );
            continue;
        }
        let (inputs, reader) = (inputs.clone(), Arc::clone(&readers));
        // Without a thread the connection is dropped, which its client sees.
        let _ = spawn("cuewire-client", move || {
            read_stream(&stream, ClientId::Connection(number), outbox, &inputs);
            drop(reader);
        });
    }
}

fn read_stream(stream: &Stream, id: ClientId, outbox: Outbox, inputs: &Sender<Input>) -> Option<()> {
    inputs.send(Input::Opened(id, outbox)).ok()?;
    let mut stream = BufReader::new(stream);
    loop {
        match packet::read_framed(&mut stream, MAX_PACKET_BYTES) {
            Ok(packet) => inputs.send(Input::Packet(id, packet)).ok()?,
            Err(error) => {
                let fault = (error.kind() == ErrorKind::InvalidData).then(|| error.to_string());
                return inputs.send(Input::Closed(id, fault)).ok();
            }
        }
    }
}

pub(super) fn read_datagrams(socket: &UdpSocket, inputs: &Sender<Input>, closing: &AtomicBool) {
    if let Err(cause) =
        socket.set_read_timeout(Some(PATIENCE)).and(socket.set_write_timeout(Some(Duration::from_millis(1))))
    {
        return tracing::error!("cannot listen for OSC on UDP: {cause}");
    }
    // The default buffer holds only a few hundred datagrams. The system may grant less.
    let _ = socket2::SockRef::from(socket).set_recv_buffer_size(4 << 20);
    let mut buffer = vec![0; 1 << 16];
    while !closing.load(Relaxed) {
        match socket.recv_from(&mut buffer) {
            Ok((length, from)) => {
                drop(inputs.send(Input::Packet(ClientId::Udp(from), buffer[..length].to_vec())))
            }
            // Windows reports a reply to a closed port as a reset here.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::ConnectionReset
                ) => {}
            Err(_) => thread::sleep(PATIENCE),
        }
    }
}
