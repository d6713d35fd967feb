//! The floor for a relay: a loop that moves as many datagrams, of the same mean sizes, and does nothing with them.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::thread;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use cuewire::internal::net::transport::{Datagrams, Udp};

use super::system::on_another_core;
use crate::Result;

/// As a busy relay's steps are.
const STEP: Duration = Duration::from_micros(1500);

/// What goes one way, for all peers together.
#[derive(Clone, Copy)]
pub struct Flow {
    pub datagrams_per_second: f64,
    pub bytes_per_second: f64,
}

impl Flow {
    /// Calls `step` with the numbers of the datagrams that have fallen due and one such datagram, for so long.
    fn pace(self, seconds: f64, mut step: impl FnMut(std::ops::Range<usize>, &[u8])) {
        let datagram = vec![1; (self.bytes_per_second / self.datagrams_per_second).round() as usize];
        let (began, mut done) = (Instant::now(), 0);
        while began.elapsed().as_secs_f64() < seconds {
            let (now, due) =
                (Instant::now(), (began.elapsed().as_secs_f64() * self.datagrams_per_second) as usize);
            step(std::mem::replace(&mut done, due)..due, &datagram);
            thread::sleep(STEP.saturating_sub(now.elapsed()));
        }
    }
}

/// The share of a core that it takes.
pub fn cores(peers: usize, [up, down]: [Flow; 2], seconds: f64) -> Result<f64> {
    let anywhere = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
    let (mut server, address) = Udp::listen(anywhere)?;
    let open = |_| {
        let socket = UdpSocket::bind(anywhere)?;
        socket.connect(address).and_then(|()| socket.set_nonblocking(true)).map(|()| socket)
    };
    let sockets = (0..peers).map(open).collect::<std::io::Result<Vec<_>>>()?;
    let addresses = sockets.iter().map(UdpSocket::local_addr).collect::<std::io::Result<Vec<_>>>()?;
    let serve = move || {
        let (began, mut buffer, mut received) = (ThreadTime::now(), [0; 1500], 0);
        down.pace(seconds, |due, datagram| {
            received += std::iter::from_fn(|| server.receive(&mut buffer)).count();
            due.for_each(|number| server.send(addresses[number % peers], datagram));
            server.flush();
        });
        (began.elapsed().as_secs_f64() / seconds, received)
    };
    let (serving, mut buffer, mut heard) = (on_another_core(|| thread::spawn(serve))?, [0; 1500], 0);
    up.pace(seconds, |due, datagram| {
        for socket in due.map(|number| &sockets[number % peers]) {
            heard += std::iter::from_fn(|| socket.recv(&mut buffer).ok()).count();
            let _ = socket.send(datagram);
        }
    });
    let (cores, received) = serving.join().map_err(|_| "the bare loop panicked")?;
    let is_whole = |count: usize, flow: Flow| count as f64 >= 0.95 * flow.datagrams_per_second * seconds;
    if is_whole(received, up) && is_whole(heard, down) {
        Ok(cores)
    } else {
        Err("the bare loop fell behind".into())
    }
}
