//! Linux's control messages for the address that a datagram was sent to, or is to be sent from.
#![allow(unsafe_code)]

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::os::fd::AsRawFd;

use libc::{IP_PKTINFO, IPPROTO_IP, IPPROTO_IPV6, IPV6_PKTINFO, c_int, in_pktinfo, in6_pktinfo, msghdr};

/// Has the socket say which address each datagram was sent to.
pub(super) fn enable(socket: &UdpSocket) -> io::Result<()> {
    let turn_on = |level, option| {
        let on: c_int = 1;
        // SAFETY: the kernel reads an integer from there, during the call.
        let failed = unsafe {
            libc::setsockopt(socket.as_raw_fd(), level, option, (&raw const on).cast(), size_of_val(&on) as _)
        };
        if failed == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    };
    if socket.local_addr()?.is_ipv6() {
        turn_on(IPPROTO_IPV6, libc::IPV6_RECVPKTINFO)?;
    }
    // Also on an IPv6 socket, since only this one gives an address from which a broadcast can be answered.
    turn_on(IPPROTO_IP, IP_PKTINFO)
}

/// Room for one control message of each family, aligned as they are.
#[derive(Clone, Copy, Default)]
pub(super) struct Control([u64; 10]);

impl Control {
    /// Lends it to the kernel to fill.
    pub fn lend(&mut self, header: &mut msghdr) {
        (header.msg_control, header.msg_controllen) = (self.0.as_mut_ptr().cast(), size_of::<Self>() as _);
    }

    /// Has `header` send from that address. The route chooses the interface.
    pub fn set_source(&mut self, header: &mut msghdr, source: IpAddr) {
        match source.to_canonical() {
            IpAddr::V4(source) => {
                let address = libc::in_addr { s_addr: source.to_bits().to_be() };
                let info = in_pktinfo { ipi_ifindex: 0, ipi_spec_dst: address, ipi_addr: address };
                self.write(header, IPPROTO_IP, IP_PKTINFO, info);
            }
            IpAddr::V6(source) => {
                let info =
                    in6_pktinfo { ipi6_addr: libc::in6_addr { s6_addr: source.octets() }, ipi6_ifindex: 0 };
                self.write(header, IPPROTO_IPV6, IPV6_PKTINFO, info);
            }
        }
    }

    fn write<T>(&mut self, header: &mut msghdr, level: c_int, kind: c_int, info: T) {
        const { assert!(size_of::<libc::cmsghdr>() + size_of::<T>() + 8 <= size_of::<Self>()) };
        self.lend(header);
        // SAFETY: the header points to this buffer, which is aligned for a control message and holds this one.
        unsafe {
            let message = libc::CMSG_FIRSTHDR(header);
            ((*message).cmsg_level, (*message).cmsg_type) = (level, kind);
            (*message).cmsg_len = libc::CMSG_LEN(size_of::<T>() as _) as _;
            libc::CMSG_DATA(message).cast::<T>().write_unaligned(info);
            header.msg_controllen = libc::CMSG_SPACE(size_of::<T>() as _) as _;
        }
    }
}

/// The address from which to answer the datagram.
///
/// # Safety
///
/// The kernel has just filled `header`, and the [`Control`] that was lent to it, if any, is alive.
pub(super) unsafe fn called(header: &msghdr) -> Option<IpAddr> {
    if header.msg_flags & libc::MSG_CTRUNC != 0 {
        return None;
    }
    let mut found = None;
    // SAFETY: the macros stay within what the kernel wrote, and no message was cut short.
    unsafe {
        let mut next = libc::CMSG_FIRSTHDR(header);
        while let Some(message) = next.as_ref() {
            let data = libc::CMSG_DATA(next);
            match (message.cmsg_level, message.cmsg_type) {
                (IPPROTO_IP, IP_PKTINFO) => {
                    let address = data.cast::<in_pktinfo>().read_unaligned().ipi_spec_dst.s_addr;
                    return Some(Ipv4Addr::from_bits(u32::from_be(address)).into());
                }
                (IPPROTO_IPV6, IPV6_PKTINFO) => {
                    let address =
                        Ipv6Addr::from(data.cast::<in6_pktinfo>().read_unaligned().ipi6_addr.s6_addr);
                    found = (!address.is_multicast()).then_some(address.into());
                }
                _ => {}
            }
            next = libc::CMSG_NXTHDR(header, next);
        }
    }
    found
}
