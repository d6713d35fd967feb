//! A UDP proxy on loopback that delays and drops as a [`Link`] does.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use cuewire::internal::net::transport::{Dice, Link};

const IDLE: Duration = Duration::from_millis(100);

/// When a datagram is due, where it goes, and its bytes.
type Parcel = (Instant, SocketAddr, Vec<u8>);

/// It serves one client, and stops when it is dropped.
pub struct Proxy {
    pub address: SocketAddr,
    stopping: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Proxy {
    pub fn start(server: SocketAddr, link: Link) -> io::Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_read_timeout(Some(IDLE))?;
        let (address, outlet) = (socket.local_addr()?, socket.try_clone()?);
        let (stopping, (parcels, arrivals)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
        let stop = Arc::clone(&stopping);
        let reader = thread::spawn(move || {
            let (mut dice, mut client, mut buffer) = (Dice::new(1, 0), None, [0; 2048]);
            while !stop.load(Relaxed) {
                let Ok((length, from)) = socket.recv_from(&mut buffer) else { continue };
                let towards_server = from != server;
                client = if towards_server { Some(from) } else { client };
                let to = if towards_server { Some(server) } else { client };
                if let Some((to, delay)) = to.zip(link.draw_delay(towards_server, &mut dice)) {
                    let _ = parcels.send((
                        Instant::now() + Duration::from_secs_f64(delay),
                        to,
                        buffer[..length].to_vec(),
                    ));
                }
            }
        });
        Ok(Self {
            address,
            stopping,
            threads: vec![reader, thread::spawn(move || deliver(&arrivals, &outlet))],
        })
    }
}

fn deliver(arrivals: &mpsc::Receiver<Parcel>, outlet: &UdpSocket) {
    let mut waiting = BinaryHeap::<Reverse<Parcel>>::new();
    loop {
        let wait = waiting.peek().map_or(IDLE, |next| next.0.0.saturating_duration_since(Instant::now()));
        match arrivals.recv_timeout(wait) {
            Ok(parcel) => waiting.push(Reverse(parcel)),
            Err(mpsc::RecvTimeoutError::Disconnected) => return,
            Err(mpsc::RecvTimeoutError::Timeout) => {
                if let Some(Reverse((_, to, bytes))) = waiting.pop() {
                    // One that cannot be sent is one more loss.
                    let _ = outlet.send_to(&bytes, to);
                }
            }
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.stopping.store(true, Relaxed);
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
