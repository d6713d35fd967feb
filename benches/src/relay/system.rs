//! The system calls that the standard library lacks.
#![allow(unsafe_code)]

use std::io;
use std::net::UdpSocket;
use std::os::fd::AsRawFd;
use std::ptr;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

const BATCH: usize = 8;
const DATAGRAM_BYTES: usize = 1280;

fn checked(outcome: libc::c_int) -> io::Result<()> {
    if outcome < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Lets this process open as many sockets as it may ask for.
pub fn raise_file_limit() -> io::Result<()> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: it writes only to `limit`.
    checked(unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) })?;
    limit.rlim_cur = limit.rlim_max;
    // SAFETY: it only reads `limit`.
    checked(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &limit) })
}

/// Runs `start` on the last core and then moves this thread to the first, so that a process started there keeps a
/// core to itself. Otherwise Linux wakes each end of a loopback exchange on the other's core, and they share one.
pub fn on_another_core<T>(start: impl FnOnce() -> T) -> io::Result<T> {
    on_cores(|cores| &cores[cores.len() - 1..], start)
}

/// The same, for a process that may use any core.
pub fn on_every_core<T>(start: impl FnOnce() -> T) -> io::Result<T> {
    on_cores(|cores| cores, start)
}

fn on_cores<T>(choose: fn(&[usize]) -> &[usize], start: impl FnOnce() -> T) -> io::Result<T> {
    static CORES: OnceLock<Vec<usize>> = OnceLock::new();
    // SAFETY: a set of cores is only bits.
    let none: libc::cpu_set_t = unsafe { std::mem::zeroed() };
    let mut allowed = none;
    // SAFETY: it writes that many bytes of `allowed`.
    checked(unsafe { libc::sched_getaffinity(0, size_of_val(&allowed), &mut allowed) })?;
    // SAFETY: each core is within the set.
    let is_allowed = |&core: &usize| unsafe { libc::CPU_ISSET(core, &allowed) };
    let cores = CORES.get_or_init(|| (0..libc::CPU_SETSIZE as usize).filter(is_allowed).collect());
    let move_to = |cores: &[usize]| {
        let mut only = none;
        // SAFETY: each core is within the set, of which it reads that many bytes.
        checked(unsafe {
            cores.iter().for_each(|&core| libc::CPU_SET(core, &mut only));
            libc::sched_setaffinity(0, size_of_val(&only), &only)
        })
    };
    move_to(choose(cores))?;
    let started = start();
    move_to(&cores[..1]).map(|()| started)
}

/// How many of the ticks in `/proc` make a second.
pub fn ticks_hz() -> f64 {
    // SAFETY: it takes and gives a number.
    unsafe { libc::sysconf(libc::_SC_CLK_TCK) as f64 }
}

/// Has the kernel note when each datagram arrives.
pub fn stamp_arrivals(socket: &UdpSocket) -> io::Result<()> {
    let on: libc::c_int = 1;
    let (value, length) = ((&raw const on).cast(), size_of_val(&on) as _);
    // SAFETY: it reads that many bytes of `on`.
    checked(unsafe {
        libc::setsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_TIMESTAMPNS, value, length)
    })
}

/// Room for the datagrams that one call reads.
pub struct Batch(Box<[[u8; DATAGRAM_BYTES]; BATCH]>);

impl Batch {
    pub fn new() -> Self {
        Self(Box::new([[0; DATAGRAM_BYTES]; BATCH]))
    }

    /// Gives `take` every datagram that waits, with the time of its arrival, after [`stamp_arrivals`].
    pub fn read(
        &mut self,
        socket: &UdpSocket,
        mut take: impl FnMut(&[u8], SystemTime) -> crate::Result<()>,
    ) -> crate::Result<()> {
        loop {
            // SAFETY: these hold only integers and raw pointers, which may be zero.
            let (mut headers, mut extras): ([libc::mmsghdr; BATCH], [(libc::iovec, Stamp); BATCH]) =
                unsafe { std::mem::zeroed() };
            for ((header, (part, stamp)), buffer) in headers.iter_mut().zip(&mut extras).zip(&mut *self.0) {
                *part = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
                let header = &mut header.msg_hdr;
                (header.msg_iov, header.msg_iovlen) = (part, 1);
                (header.msg_control, header.msg_controllen) =
                    (ptr::from_mut(stamp).cast(), size_of::<Stamp>() as _);
            }
            // SAFETY: each header points to a buffer and a stamp, with their lengths, which outlive the call.
            let count = unsafe {
                libc::recvmmsg(socket.as_raw_fd(), headers.as_mut_ptr(), BATCH as _, 0, ptr::null_mut())
            };
            for index in 0..count.max(0) as usize {
                let Stamp { header, time } = &extras[index].1;
                if header.cmsg_type != libc::SCM_TIMESTAMPNS {
                    return Err("the kernel gave no time of arrival".into());
                }
                let arrival = SystemTime::UNIX_EPOCH + Duration::new(time.tv_sec as u64, time.tv_nsec as u32);
                take(&self.0[index][..headers[index].msg_len as usize], arrival)?;
            }
            if count < BATCH as libc::c_int {
                return Ok(());
            }
        }
    }
}

/// The one control message that is asked for.
#[repr(C)]
struct Stamp {
    header: libc::cmsghdr,
    time: libc::timespec,
}
