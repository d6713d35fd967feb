//! What is on its way to one client. It never waits: what a slow client has no room for is dropped and counted.

use std::cell::Cell;
use std::io::{ErrorKind, Write};
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crossbeam_channel::{Receiver, Sender};
use cuewire_error::Result;
use cuewire_host::thread::{Threads, spawn};
use rosc::OscType;

use super::counts::Counts;
use super::local::{self, Stream};
use super::packet;

/// How much a packet matters, as the bytes that may be waiting when it is added.
#[derive(Clone, Copy)]
pub(super) enum Priority {
    /// Something that was subscribed to.
    News = 256 << 10,
    /// A reply or an error.
    Answer = 1 << 20,
}

pub(super) enum Outbox {
    Stream { packets: Sender<Vec<u8>>, state: Arc<State>, dropped: Cell<i32> },
    Udp(Arc<UdpSocket>, SocketAddr),
}

#[derive(Default)]
pub(super) struct State {
    waiting_bytes: AtomicUsize,
    is_abandoned: AtomicBool,
    counts: Arc<Counts>,
}

impl Outbox {
    /// When it is dropped, its thread writes what is left for as long as that is read, and hangs up.
    pub fn for_stream(stream: Arc<Stream>, counts: Arc<Counts>, threads: &mut Threads) -> Result<Self> {
        let (packets, receiver) = crossbeam_channel::unbounded();
        let state = Arc::new(State { counts, ..State::default() });
        let shared = Arc::clone(&state);
        threads.push(spawn("cuewire-reply", move || {
            write_all(&stream, &receiver, &shared);
            // A client that has stopped reading may still have commands waiting to be read.
            receiver.iter().for_each(drop);
            local::hang_up(&stream);
        })?);
        Ok(Self::Stream { packets, state, dropped: Cell::new(0) })
    }

    pub fn send(&self, packet: &[u8], weight: Priority) {
        match self {
            // UDP promises nothing, and its clients know that.
            Self::Udp(socket, to) => drop(socket.send_to(packet, to)),
            Self::Stream { state, dropped, .. } if state.waiting_bytes.load(Relaxed) > weight as usize => {
                dropped.set(dropped.get().saturating_add(1));
                state.counts.messages_dropped.add(1);
            }
            Self::Stream { packets, state, dropped } => {
                let missed = Some(dropped.take()).filter(|&count| count > 0);
                let apology = missed.map(|count| packet::encode("/dropped", vec![OscType::Int(count)]));
                for framed in apology.as_deref().into_iter().chain([packet]).map(packet::framed) {
                    state.waiting_bytes.fetch_add(framed.len(), Relaxed);
                    let _ = packets.send(framed);
                }
            }
        }
    }
}

impl Drop for Outbox {
    fn drop(&mut self) {
        if let Self::Stream { state, .. } = self {
            state.is_abandoned.store(true, Relaxed);
        }
    }
}

fn write_all(mut stream: &Stream, packets: &Receiver<Vec<u8>>, state: &State) {
    while let Ok(mut bytes) = packets.recv() {
        packets.try_iter().take(packets.len()).for_each(|more| bytes.extend(more));
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            match stream.write(rest) {
                Ok(written @ 1..) => {
                    state.waiting_bytes.fetch_sub(written, Relaxed);
                    rest = &rest[written..];
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock && !state.is_abandoned.load(Relaxed) => {}
                _ => return,
            }
        }
    }
}
