//! The numbers that version 1 gives to causes and reasons, from the table in docs/protocol.md. Never change one.

use cuewire_net_bridge::notice::{Ending, Rejection};
use cuewire_net_bridge::wire::Down;

use crate::{read, write};

#[track_caller]
fn assert_bytes(message: Down, bytes: &[u8]) {
    assert_eq!(write(&message), bytes);
    assert_eq!(read::<Down>(bytes).unwrap(), [message]);
}

#[test]
fn every_farewell_has_its_cause() {
    use Ending::*;
    let causes = [Closed, Version(1), Full, Refused(String::new()), Malformed(String::new()), Flood, TooSlow];
    for (code, cause) in (0..).zip(causes) {
        assert_bytes(Down::Farewell(cause), &[0x21, 1, 0, code, 0]);
    }
}

#[test]
fn every_rejection_has_its_reason() {
    use Rejection::*;
    let rights = [UnknownEvent, ServerOnly, NotOwner, NotInGroup, NotInScene];
    let limits = [TooFrequent, TooManyLoops, TooFar, Endless, NoTempo, Untimely, Gone];
    for (code, reason) in (1..).zip(rights.into_iter().chain(limits)) {
        assert_bytes(Down::Rejected(258, reason), &[0x2a, 2, 1, code, 0]);
    }
}
