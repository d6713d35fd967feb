//! The conformance suite, with the game's side of each mailbox going through the C functions.

#![expect(unsafe_code, reason = "this is the C ABI")]

use cuewire::transport::{Connection, Delivery, Hangup, Outgoing, TransportEvent};
use cuewire_c::mailbox::{self, CuewireMailbox, CuewireOutgoing};

use crate::suite::Stack;

fn next_outgoing(mailbox: *mut CuewireMailbox) -> Option<Outgoing> {
    let mut next = CuewireOutgoing { struct_size: size_of::<CuewireOutgoing>() as u32, ..Default::default() };
    // SAFETY: it is a whole struct.
    assert!(unsafe { mailbox::cuewire_mailbox_next_outgoing(mailbox, &raw mut next) } as i32 >= 0);
    let delivery = if next.reliable { Delivery::Reliable } else { Delivery::Unreliable };
    Some(match next.kind {
        mailbox::CUEWIRE_OUTGOING_CONNECT => Outgoing::Connect,
        mailbox::CUEWIRE_OUTGOING_DISCONNECT => Outgoing::Disconnect(Connection(next.connection)),
        mailbox::CUEWIRE_OUTGOING_SEND => {
            // SAFETY: the bytes last until the next call.
            let message = unsafe { std::slice::from_raw_parts(next.bytes, next.count) };
            Outgoing::Send(Connection(next.connection), delivery, message.to_vec())
        }
        _ => return None,
    })
}

fn deliver(mailbox: *mut CuewireMailbox, event: TransportEvent) -> bool {
    // The header's CUEWIRE_TRANSPORT_ constants.
    let (kind, reliable, message) = match &event {
        TransportEvent::Connected(_) => (1, false, &[][..]),
        TransportEvent::Received(_, delivery, message) => (2, *delivery == Delivery::Reliable, &message[..]),
        TransportEvent::Disconnected(_, Hangup::Unreachable) => (5, false, &[][..]),
        _ => (3, false, &[][..]),
    };
    let (connection, bytes, count) = (event.connection().0, message.as_ptr(), message.len());
    let event = mailbox::CuewireTransportEvent { kind, reliable, connection, bytes, count };
    // SAFETY: the message outlives the call.
    unsafe { mailbox::cuewire_mailbox_deliver(mailbox, Some(&event), 0.0) as i32 == 0 }
}

fn stack() -> Stack {
    let mut mailboxes = [std::ptr::null_mut(); 3];
    mailboxes
        .iter_mut()
        .for_each(|handle| assert_eq!(mailbox::cuewire_mailbox_create(Some(handle)) as i32, 0));
    let tick = crate::netcode::frame(
        move |end| next_outgoing(mailboxes[end]),
        move |end, event| deliver(mailboxes[end], event),
    );
    Stack::boxed(mailboxes.map(|handle| mailbox::take_transport(handle).ok().flatten().unwrap()), tick)
}

conformance! {
    through_c: crate::mailbox::stack(),
}
