//! The threads that wait on sockets, so that the dispatcher never does.

use std::io::{BufRead, BufReader, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use cuewire_error::lock;
use cuewire_host::thread::{Threads, spawn, wait_until};

use super::counts::Counts;
use super::local::{self, Listener, Stream};
use super::outbox::{Outbox, Priority};
use super::packet::{self, MAX_PACKET_BYTES};
use super::report;

const MAX_CONNECTIONS: usize = 256;
/// How long a wait on UDP lasts, and a pause after an error.
const PATIENCE: Duration = Duration::from_millis(20);
/// How long a server that is closing waits for clients to take what they were sent.
const LAST_REPLIES: Duration = Duration::from_millis(250);
/// After this many bytes a reader waits until they have been dealt with, so that the others get their turn.
const BYTES_PER_TURN: usize = 4096;

/// Who sent something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ClientId {
    Connection(u64),
    Udp(SocketAddr),
}

/// When the packet that a connection is in the middle of began to arrive.
pub(super) type PacketBegun = Arc<Mutex<Option<Instant>>>;

pub(super) enum Input {
    Opened(ClientId, Outbox, PacketBegun),
    Packet(ClientId, Vec<u8>),
    /// A reader waits until this is dropped.
    EndOfTurn(Sender<()>),
    /// With the error about a packet that was too long, if it did not simply leave.
    Closed(ClientId, Option<String>),
}

/// One reader's way to the dispatcher.
#[derive(Clone)]
pub(super) struct Intake {
    inputs: Sender<Input>,
    closing: Arc<AtomicBool>,
    bytes_this_turn: usize,
}

impl Intake {
    pub fn new(inputs: Sender<Input>, closing: Arc<AtomicBool>) -> Self {
        Self { inputs, closing, bytes_this_turn: 0 }
    }

    fn is_closing(&self) -> bool {
        self.closing.load(Relaxed)
    }

    /// Gives nothing once the dispatcher has ended.
    fn pass_on(&mut self, id: ClientId, packet: Vec<u8>) -> Option<()> {
        self.bytes_this_turn += packet.len();
        self.inputs.send(Input::Packet(id, packet)).ok()?;
        if self.bytes_this_turn >= BYTES_PER_TURN {
            self.bytes_this_turn = 0;
            let (sender, dropped) = crossbeam_channel::bounded(0);
            self.inputs.send(Input::EndOfTurn(sender)).ok()?;
            while dropped.recv_timeout(PATIENCE).is_err_and(|error| error.is_timeout()) && !self.is_closing()
            {
            }
        }
        Some(())
    }
}

pub(super) fn accept(listener: &Listener, intake: Intake, counts: &Arc<Counts>) {
    // A connection keeps its place until both its threads have ended.
    let mut open: Vec<Weak<Stream>> = Vec::new();
    let mut threads = Threads::default();
    for number in 0.. {
        let accepted = listener.accept();
        if intake.is_closing() {
            break;
        }
        threads.join_finished();
        let Ok((stream, outbox)) = accepted.and_then(|stream| {
            let stream = Arc::new(stream);
            let outbox = Outbox::for_stream(Arc::clone(&stream), Arc::clone(counts), &mut threads);
            Ok((stream, outbox.map_err(std::io::Error::other)?))
        }) else {
            // The process is out of files or threads for now.
            thread::sleep(PATIENCE);
            continue;
        };
        open.retain(|stream| stream.strong_count() > 0);
        if open.len() >= MAX_CONNECTIONS {
            counts.connections_refused.add(1);
            outbox.send(
                &report::error("", 0, &format!("there are already {MAX_CONNECTIONS} clients")),
                Priority::Answer,
            );
            continue;
        }
        open.push(Arc::downgrade(&stream));
        let intake = intake.clone();
        // Without a thread the connection is dropped, which its client sees.
        let reader = spawn("cuewire-client", move || {
            read_stream(&stream, ClientId::Connection(number), outbox, intake);
        });
        reader.into_iter().for_each(|reader| threads.push(reader));
    }
    // A client that reads gets its last replies, and is hung up on once the dispatcher has ended.
    drop(intake);
    wait_until(LAST_REPLIES, || open.iter().all(|stream| stream.strong_count() == 0));
    open.iter().filter_map(Weak::upgrade).for_each(|stream| local::hang_up(&stream));
}

fn read_stream(stream: &Stream, id: ClientId, outbox: Outbox, mut intake: Intake) -> Option<()> {
    let begun = PacketBegun::default();
    intake.inputs.send(Input::Opened(id, outbox, Arc::clone(&begun))).ok()?;
    let mut stream = BufReader::new(stream);
    loop {
        // Between packets a client may be silent for ever. Any other error comes again from the read below.
        while stream.fill_buf().is_err_and(|error| error.kind() == ErrorKind::Interrupted) {}
        *lock(&begun) = Some(Instant::now());
        let read = packet::read_framed(&mut stream, MAX_PACKET_BYTES);
        *lock(&begun) = None;
        match read {
            Ok(packet) => intake.pass_on(id, packet)?,
            Err(error) => {
                let fault = (error.kind() == ErrorKind::InvalidData).then(|| error.to_string());
                return intake.inputs.send(Input::Closed(id, fault)).ok();
            }
        }
    }
}

pub(super) fn read_datagrams(socket: &UdpSocket, mut intake: Intake) {
    if let Err(cause) =
        socket.set_read_timeout(Some(PATIENCE)).and(socket.set_write_timeout(Some(Duration::from_millis(1))))
    {
        return tracing::error!("cannot listen for OSC on UDP: {cause}");
    }
    // The default buffer holds only a few hundred datagrams. The system may grant less.
    let _ = socket2::SockRef::from(socket).set_recv_buffer_size(4 << 20);
    let mut buffer = vec![0; 1 << 16];
    while !intake.is_closing() {
        match socket.recv_from(&mut buffer) {
            Ok((length, from)) => _ = intake.pass_on(ClientId::Udp(from), buffer[..length].to_vec()),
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
