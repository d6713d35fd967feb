//! A transport with no callbacks.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use cuewire::transport::{Delivery, Mailbox, Outgoing, PolledTransport, SendError, Transport};

use crate::border::{CuewireResult, Failure, Handles, Outcome, call, call_if_any, out, required, write};
pub use crate::transport::CuewireTransportEvent;

/// Carries one session's messages over the game's own netcode, with no callbacks. Once a frame the game hands in what
/// has arrived, and takes out what is to be sent.
pub struct CuewireMailbox;

struct Ends {
    mailbox: Mailbox,
    /// Until a session takes it.
    transport: Mutex<Option<PolledTransport>>,
    /// The message that C was given last.
    lent: Mutex<Vec<u8>>,
}

impl Ends {
    fn next_outgoing(&self) -> Option<CuewireOutgoing> {
        let mut lent = self.lent.lock().unwrap_or_else(PoisonError::into_inner);
        let plain = |kind, connection| CuewireOutgoing { kind, connection, ..Default::default() };
        Some(match self.mailbox.next_outgoing()? {
            Outgoing::Connect => plain(CUEWIRE_OUTGOING_CONNECT, 0),
            Outgoing::Disconnect(connection) => plain(CUEWIRE_OUTGOING_DISCONNECT, connection.0),
            Outgoing::Send(to, delivery, message) => {
                *lent = message;
                let (reliable, bytes, count) = (delivery == Delivery::Reliable, lent.as_ptr(), lent.len());
                CuewireOutgoing { reliable, bytes, count, ..plain(CUEWIRE_OUTGOING_SEND, to.0) }
            }
            _ => return None,
        })
    }
}

static MAILBOXES: Handles<CuewireMailbox, Ends> = Handles::new();

/// What a session asks of the game's netcode.
pub type CuewireOutgoingKind = u32;
/// Connect to the server, and deliver CONNECTED or UNREACHABLE. Only a client is asked.
pub const CUEWIRE_OUTGOING_CONNECT: CuewireOutgoingKind = 1;
/// Send a message. A reliable one must arrive once and in order, or the connection must end.
pub const CUEWIRE_OUTGOING_SEND: CuewireOutgoingKind = 2;
/// End a connection after the reliable messages that were sent on it, so that its other end gets CLOSED.
pub const CUEWIRE_OUTGOING_DISCONNECT: CuewireOutgoingKind = 3;

/// One thing for the game's netcode to do.
#[repr(C)]
#[derive(Default)]
pub struct CuewireOutgoing {
    /// Its sizeof.
    pub struct_size: u32,
    /// What to do.
    pub kind: CuewireOutgoingKind,
    /// How the message is to travel.
    pub reliable: bool,
    /// The game's own number for the connection.
    pub connection: u64,
    /// The message, which lasts until the next one is taken from this mailbox.
    pub bytes: *const u8,
    /// Its length.
    pub count: usize,
}

/// The session's end of a mailbox, or nothing if that is null.
pub fn take_transport(mailbox: *const CuewireMailbox) -> Outcome<Option<Box<dyn Transport>>> {
    if mailbox.is_null() {
        return Ok(None);
    }
    MAILBOXES.with(mailbox, |ends| {
        match ends.transport.lock().unwrap_or_else(PoisonError::into_inner).take() {
            Some(transport) => Ok(Some(Box::new(transport) as _)),
            None => Err(Failure::invalid("this mailbox has been given to a session already; make another")),
        }
    })
}

/// Makes a mailbox, for the `mailbox` of one call that hosts or joins, whether or not that succeeds.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_mailbox_create(mailbox: Option<&mut *mut CuewireMailbox>) -> CuewireResult {
    call(|| {
        let (handle, (transport, mailbox)) = (out(mailbox, "mailbox")?, PolledTransport::new());
        *handle =
            MAILBOXES.insert(Ends { mailbox, transport: Some(transport).into(), lent: Mutex::default() })?;
        Ok(())
    })
}

/// Hands in what happened `age` seconds ago. A true age keeps the wait for the game's frame out of the session's
/// clock. It gives nothing once the session is over. A message that is too long ends its connection, and with 16 MiB
/// unread one is refused as FULL.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_mailbox_deliver(
    mailbox: *const CuewireMailbox,
    event: Option<&CuewireTransportEvent>,
    age: f64,
) -> CuewireResult {
    call_if_any(|| {
        let given = required(event, "event")?;
        // SAFETY: the header's rule on pointers.
        let event =
            unsafe { given.read() }?.ok_or_else(|| Failure::no_constant("event->kind", given.kind))?;
        let age = Duration::try_from_secs_f64(age)
            .map_err(|_| Failure::invalid(format_args!("`age` must be 0 or more seconds, not {age}")))?;
        MAILBOXES.with(mailbox, |ends| match ends.mailbox.deliver(event, age) {
            Ok(()) => Ok(Some(())),
            Err(SendError::NotConnected) => Ok(None),
            Err(SendError::Full) => Err(Failure::new(CuewireResult::Full, "the session has 16 MiB unread")),
            Err(cause) => Err(Failure::invalid(cause)),
        })
    })
}

/// Takes the next thing to do, or gives nothing. Call it until then, and do each at once.
///
/// One thread at a time; not real-time safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuewire_mailbox_next_outgoing(
    mailbox: *const CuewireMailbox,
    outgoing: *mut CuewireOutgoing,
) -> CuewireResult {
    // SAFETY: the header's rules on pointers and structs.
    call_if_any(|| unsafe {
        write(outgoing, "outgoing", || MAILBOXES.with(mailbox, |ends| Ok(ends.next_outgoing())))
    })
}

/// Destroys the handle. A session that is using it hears nothing more.
///
/// Any thread; not real-time safe.
#[unsafe(no_mangle)]
pub extern "C" fn cuewire_mailbox_destroy(mailbox: *mut CuewireMailbox) -> CuewireResult {
    call(|| MAILBOXES.remove(mailbox).map(drop))
}
