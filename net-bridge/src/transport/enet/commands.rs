//! Reading ENet's commands out of a datagram.

use crate::transport::MAX_RELIABLE_BYTES;

pub(super) const ACKNOWLEDGEMENT: u8 = 1;
pub(super) const CONNECT: u8 = 2;
pub(super) const VERIFY_CONNECT: u8 = 3;
pub(super) const DISCONNECT: u8 = 4;
const SEND_RELIABLE: u8 = 6;
const SEND_SEQUENCED: u8 = 7;
const SEND_FRAGMENT: u8 = 8;
pub(super) const SEND_UNSEQUENCED: u8 = 9;
const SEND_SEQUENCED_FRAGMENT: u8 = 12;
/// Set in a command that is to be acknowledged, and so resent.
pub(super) const ACKNOWLEDGE: u8 = 0x80;
pub(super) const UNSEQUENCED: u8 = 0x40;
/// The slot that a connect names.
pub(super) const NO_SLOT: usize = 0x0fff;
/// The shortest datagram that holds a connect.
pub(super) const CONNECT_BYTES: usize = 2 + HEAD_BYTES[CONNECT as usize - 1];

/// The bytes of each command before its data, by its number from 1.
const HEAD_BYTES: [usize; 12] = [8, 48, 44, 8, 4, 6, 8, 24, 8, 12, 16, 24];

/// Whether it asks to be acknowledged, for which its header holds a time.
pub(super) fn is_reliable(datagram: &[u8]) -> bool {
    datagram.first().is_some_and(|first| first & 0x80 != 0)
}

/// Where its commands begin.
pub(super) fn first_command(datagram: &[u8]) -> usize {
    if is_reliable(datagram) { 4 } else { 2 }
}

/// The receiver's slot that it is for.
pub(super) fn slot_of(datagram: &[u8]) -> Option<usize> {
    Some(usize::from(u16::from_be_bytes(*datagram.first_chunk()?)) & NO_SLOT)
}

/// Its slot and session, without its flags. It must have a slot.
pub(super) fn header(datagram: &[u8]) -> [u8; 2] {
    [datagram[0] & 0x3f, datagram[1]]
}

/// The slot that the answer to a connect gives the caller, from its head.
pub(super) fn slot_offered(answer: &[u8]) -> usize {
    u16::from_be_bytes([answer[4], answer[5]]).into()
}

/// The [`header`] of all that the caller sends after that answer.
pub(super) fn header_of_replies(answer: &[u8]) -> [u8; 2] {
    [answer[4] & 0x0f | (answer[7] & 3) << 4, answer[5]]
}

/// The bytes of its commands, if they are all acknowledgements.
pub(super) fn acknowledgements(datagram: &[u8]) -> Option<&[u8]> {
    let only = !is_reliable(datagram) && commands(datagram).all(|(number, _)| number == ACKNOWLEDGEMENT);
    datagram.get(2..).filter(|_| only)
}

/// The number and the head of each command.
pub(super) fn commands(datagram: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut at = first_command(datagram);
    std::iter::from_fn(move || {
        let number = datagram.get(at)? & 0x0f;
        let head = datagram[at..].get(..*HEAD_BYTES.get(usize::from(number).checked_sub(1)?)?)?;
        let data_bytes = match number {
            SEND_RELIABLE => [head[4], head[5]],
            SEND_SEQUENCED | SEND_FRAGMENT | SEND_UNSEQUENCED | SEND_SEQUENCED_FRAGMENT => [head[6], head[7]],
            _ => [0; 2],
        };
        at += head.len() + usize::from(u16::from_be_bytes(data_bytes));
        Some((number, head))
    })
}

/// What tells one call from another, in the head of a connect or of its answer.
pub(super) fn call_id(head: &[u8]) -> Option<[u8; 4]> {
    head.get(40..)?.first_chunk().copied()
}

/// The slot that a datagram is for, if it has a command that no session sends. ENet would ignore a message over the
/// limit for ever, and keep any number of empty sequenced ones while they wait for their turn.
pub(super) fn offender(datagram: &[u8]) -> Option<usize> {
    let offends = |(number, head): (u8, &[u8])| match number {
        SEND_FRAGMENT => {
            u32::from_be_bytes([head[16], head[17], head[18], head[19]]) as usize > MAX_RELIABLE_BYTES
        }
        _ => matches!(number, SEND_SEQUENCED | SEND_SEQUENCED_FRAGMENT),
    };
    slot_of(datagram).filter(|_| commands(datagram).any(offends))
}
