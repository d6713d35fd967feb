//! A server's end of the socket. It lets through to ENet only connects and what comes from proven addresses.

use cuewire_dsp::HostTime;
use rustc_hash::FxHashMap;

use super::caller::{Caller, copies};
use super::commands::{
    CONNECT, DISCONNECT, NO_SLOT, VERIFY_CONNECT, commands, first_command, slot_of, slot_offered,
};
use super::datagrams::Datagrams;
use super::path::Path;
use super::proof::{Secret, Secrets};

const MOST_FAREWELLS: usize = 4096;
/// Seconds after which one is forgotten. A peer that speaks later than that times out by itself.
const FAREWELL_TIME: f64 = 300.0;

pub(super) enum Verdict {
    Drop,
    /// A connect, which is this many bytes of the datagram.
    Call(usize),
    Pass,
    /// The peer in this slot has proved that it is no longer on this path, but on the datagram's.
    Move(usize, Path),
}

pub(super) struct Listener {
    /// By slot.
    callers: Vec<Option<Caller>>,
    secrets: Secrets,
    /// The last word to each peer that was cut off. One that was asleep or out of reach gets it again when it speaks,
    /// and need not wait out its own timeout.
    farewells: FxHashMap<Path, (HostTime, Vec<u8>)>,
}

impl Listener {
    pub fn new(slots: usize, secrets: Secrets) -> Self {
        let callers = std::iter::repeat_with(|| None).take(slots).collect();
        Self { callers, secrets, farewells: FxHashMap::default() }
    }

    pub fn set_secret(&mut self, slot: usize, secret: Secret) {
        if let Some(caller) = &mut self.callers[slot] {
            caller.set_secret(secret);
        }
    }

    pub fn forget(&mut self, slot: usize) {
        self.callers[slot] = None;
    }

    /// `is_open` says whether a path leads to an open connection.
    pub fn judge(
        &mut self,
        out: &mut dyn Datagrams,
        from: Path,
        datagram: &mut [u8],
        is_open: impl Fn(Path) -> bool,
    ) -> Verdict {
        let Some(slot) = slot_of(datagram) else { return Verdict::Drop };
        match commands(datagram).next() {
            Some((CONNECT, connect)) if slot == NO_SLOT => {
                let mut callers = self.callers.iter_mut().flatten();
                if let Some(caller) = callers.find(|caller| caller.is_calling(from, connect)) {
                    caller.earn(out, datagram.len());
                    return Verdict::Drop;
                }
                return Verdict::Call(first_command(datagram) + connect.len());
            }
            None | Some((CONNECT | DISCONNECT, _)) => {}
            Some(_) => {
                if let Some((_, word)) = self.farewells.get(&from) {
                    (0..copies(word, datagram).min(1)).for_each(|_| from.send(out, word));
                    return Verdict::Drop;
                }
            }
        }
        let caller = self.callers.get_mut(slot).and_then(Option::as_mut);
        let Some(caller) = caller.filter(|caller| caller.is_named_by(datagram)) else { return Verdict::Drop };
        if caller.path() == from {
            caller.unmask(datagram);
            if caller.is_proven() {
                return Verdict::Pass;
            }
            caller.earn(out, datagram.len());
        } else if caller.is_proven()
            && is_open(caller.path())
            && !is_open(from)
            && let Some(left) = caller.hear_from(out, from, datagram, &mut self.secrets)
        {
            self.farewells.remove(&from);
            return Verdict::Move(slot, left);
        }
        Verdict::Drop
    }

    /// Sends what ENet has for an unproven address, as far as that has earned it.
    pub fn send_unproven(&mut self, out: &mut dyn Datagrams, to: Path, datagram: &[u8]) {
        if let Some((VERIFY_CONNECT, answer)) = commands(datagram).next() {
            self.farewells.remove(&to);
            let caller = &mut self.callers[slot_offered(answer)];
            caller.take_if(|caller| !caller.is_calling(to, answer));
            caller.get_or_insert_with(|| Caller::new(to, datagram, &mut self.secrets)).answer(out, datagram);
        } else if let Some(caller) = (self.callers.iter_mut().flatten())
            .find(|caller| !caller.is_proven() && caller.path() == to && caller.is_addressed_by(datagram))
        {
            caller.send(out, datagram);
        }
    }

    pub fn keep_farewell(&mut self, to: Path, datagram: &[u8], now: HostTime) {
        self.farewells.retain(|_, word| now.seconds_since(word.0) < FAREWELL_TIME);
        if self.farewells.len() == MOST_FAREWELLS {
            self.farewells.clear();
        }
        self.farewells.insert(to, (now, datagram.to_vec()));
    }
}
