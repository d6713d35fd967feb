//! Packets: runs of messages that share a time base, and the repeats that guard unreliable ones.

use std::collections::VecDeque;

use cuewire_dsp::{HostTime, SessionTime};

use super::bytes::{Malformed, Parsed, Reader, TIME_LIMIT, Writer};
use super::post::{REACH, TICK, tick_of};
use super::{Bounds, Capabilities};
use crate::secure::OVERHEAD_BYTES;
use crate::transport::{Delivery, MAX_UNRELIABLE_BYTES};

const BASE: u8 = 0x01;
const SERIAL: u8 = 0x02;
/// A packet grows no longer than this, unless it is one message.
const PACKET_BYTES: usize = MAX_UNRELIABLE_BYTES - OVERHEAD_BYTES;
/// Seconds between copies of a repeated packet, so that one burst of loss does not take them all.
const REPEAT_GAP: f64 = 0.02;

/// What travels in one direction.
pub trait Message: Sized {
    /// The time that it writes as an offset from its packet's base.
    fn short_time(&self) -> Option<SessionTime>;
    /// Appends its tag and its fields.
    fn write(&self, out: &mut Writer);
    /// Reads the fields that follow `tag`.
    fn read(tag: u8, from: &mut Reader) -> Parsed<Self>;
    /// The same for an optional message. One that this version does not know is none.
    fn read_optional(tag: u8, from: &mut Reader) -> Parsed<Option<Self>>;
    /// What its receiver must have named.
    fn needs(&self) -> Capabilities;
    /// The nearest message for a receiver that has not, if there is one.
    fn fallback(&self) -> Option<Self>;
}

/// A packet being filled.
#[derive(Clone, Debug, Default)]
pub struct Packet {
    /// What it holds so far.
    pub bytes: Vec<u8>,
    base: Option<i64>,
}

impl Packet {
    /// Appends a message, after a new time base if it needs one.
    pub fn push(&mut self, message: &impl Message, bounds: &Bounds) {
        let mut out = Writer { bytes: &mut self.bytes, bounds, base: self.base.unwrap_or(0) };
        if let Some(tick) = message.short_time().map(tick_of)
            && self.base.is_none_or(|base| !(-REACH..REACH).contains(&(tick - base)))
        {
            out.u8(BASE).signed(tick);
            (out.base, self.base) = (tick, Some(tick));
        }
        message.write(&mut out);
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.base = None;
    }
}

/// The packets of one kind that wait for the next flush.
#[derive(Debug, Default)]
struct Lane {
    full: Vec<Vec<u8>>,
    open: Packet,
}

impl Lane {
    /// Gives the bytes added. `serial` numbers each packet.
    fn push(&mut self, message: &impl Message, bounds: &Bounds, mut serial: Option<&mut u64>) -> usize {
        loop {
            let before = self.open.bytes.len();
            if let (0, Some(serial)) = (before, serial.as_deref_mut()) {
                Writer { bytes: &mut self.open.bytes, bounds, base: 0 }.u8(SERIAL).varint(*serial);
                *serial += 1;
            }
            self.open.push(message, bounds);
            if before == 0 || self.open.bytes.len() <= PACKET_BYTES {
                return self.open.bytes.len() - before;
            }
            self.full.push(self.open.bytes[..before].to_vec());
            self.open.clear();
        }
    }

    fn drain(&mut self, mut send: impl FnMut(&[u8])) {
        self.full.drain(..).for_each(|packet| send(&packet));
        if !self.open.bytes.is_empty() {
            send(&self.open.bytes);
            self.open.clear();
        }
    }
}

/// How a message travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// Once and in order.
    Reliable,
    /// Unreliably, in a packet that is sent several times and taken once.
    Repeated,
    /// Unreliably, since it does no harm if it is lost or doubled.
    Fleeting,
}

/// Everything that waits to go to one machine.
#[derive(Debug, Default)]
pub struct Outbox {
    reliable: Lane,
    repeated: Lane,
    fleeting: Lane,
    next_serial: u64,
    /// Each with when it is next due, and how many more times.
    copies: VecDeque<(HostTime, u8, Vec<u8>)>,
}

impl Outbox {
    /// Queues a message, and gives the bytes that it takes.
    pub fn push(&mut self, way: Way, message: &impl Message, bounds: &Bounds) -> usize {
        match way {
            Way::Reliable => self.reliable.push(message, bounds, None),
            Way::Repeated => self.repeated.push(message, bounds, Some(&mut self.next_serial)),
            Way::Fleeting => self.fleeting.push(message, bounds, None),
        }
    }

    /// Whether a later flush has copies to send.
    pub fn has_copies(&self) -> bool {
        !self.copies.is_empty()
    }

    /// Hands over every packet that is due, and keeps repeated ones for `repeats` later flushes.
    pub fn flush(&mut self, now: HostTime, repeats: u8, mut send: impl FnMut(Delivery, &[u8])) {
        self.reliable.drain(|packet| send(Delivery::Reliable, packet));
        self.fleeting.drain(|packet| send(Delivery::Unreliable, packet));
        let again = now.plus_seconds(REPEAT_GAP);
        while let Some((_, left, packet)) = self.copies.pop_front_if(|copy| copy.0 <= now) {
            send(Delivery::Unreliable, &packet);
            if left > 1 {
                self.copies.push_back((again, left - 1, packet));
            }
        }
        self.repeated.drain(|packet| {
            send(Delivery::Unreliable, packet);
            if repeats > 0 {
                self.copies.push_back((again, repeats, packet.to_vec()));
            }
        });
    }
}

/// The serials of the repeated packets that have been taken from one connection.
#[derive(Debug, Default)]
pub struct Serials {
    /// One past the highest.
    next: u64,
    /// Bit n stands for `next - 1 - n`.
    seen: u128,
}

impl Serials {
    /// Whether this is the first copy. One too old to tell is not.
    fn admit(&mut self, serial: u64) -> bool {
        if let Some(ahead) = serial.checked_sub(self.next) {
            self.seen = if ahead < 127 { self.seen << (ahead + 1) } else { 0 } | 1;
            self.next = serial + 1;
            return true;
        }
        let behind = self.next - 1 - serial;
        let fresh = behind < 128 && self.seen >> behind & 1 == 0;
        if fresh {
            self.seen |= 1 << behind;
        }
        fresh
    }
}

/// Takes a packet apart.
pub struct Unpacker<'a>(Reader<'a>);

impl<'a> Unpacker<'a> {
    /// Until the packet gives a base, its short times count from `now`.
    pub fn new(packet: &'a [u8], bounds: Bounds, now: SessionTime) -> Self {
        Self(Reader { rest: packet, bounds, base: tick_of(now) })
    }

    /// The next message and its length. A packet that is a copy of an earlier one has none.
    pub fn next<M: Message>(&mut self, serials: &mut Serials) -> Result<Option<(M, usize)>, Malformed> {
        let from = &mut self.0;
        while !from.rest.is_empty() {
            let before = from.rest.len();
            match from.u8()? {
                BASE => {
                    from.base = from.signed()?;
                    if from.base.unsigned_abs() > (TIME_LIMIT / TICK) as u64 {
                        return Err(Malformed("a time is out of range"));
                    }
                }
                SERIAL => match from.varint()? {
                    u64::MAX => return Err(Malformed("a serial is out of range")),
                    serial if serials.admit(serial) => {}
                    _ => from.rest = &[],
                },
                tag @ 0x40..0x80 => {
                    if let Some(message) = M::read_optional(tag, &mut from.optional()?)? {
                        return Ok(Some((message, before - from.rest.len())));
                    }
                }
                tag => return Ok(Some((M::read(tag, from)?, before - from.rest.len()))),
            }
        }
        Ok(None)
    }
}
