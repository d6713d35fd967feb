//! What a server knows of one caller's address.
//!
//! Everything in ENet's acknowledgement of the answer to a connect can be guessed by a caller who never got that
//! answer. So the two numbers that it echoes, a sequence number and a time, go out masked with 32 random bits.

use arrayvec::ArrayVec;

use super::commands::{
    ACKNOWLEDGEMENT, CONNECT_BYTES, call_id, commands, first_command, header, header_of_replies,
};
use super::datagrams::Datagrams;
use super::path::Path;
use super::proof::{self, Header, Secret, Secrets};

/// An unproven address is sent at most this many times the bytes that came from it, as in QUIC.
const AMPLIFICATION: usize = 3;
/// Where the answer to a connect has its sequence number and its time.
const MASKED: [usize; 4] = [6, 7, 2, 3];

pub(super) struct Caller {
    path: Path,
    call_id: Option<[u8; 4]>,
    /// Of the datagrams to it, and of those from it.
    headers: (Header, Header),
    mask: [u8; 4],
    /// What acknowledges each answer that it has been sent. ENet resends three times before the call is given up.
    echoes: ArrayVec<[u8; 4], 8>,
    /// The bytes that it may still be sent; `None` once its address is proven.
    credit: Option<usize>,
    /// The latest answer, if there was no credit for it.
    withheld: Option<Vec<u8>>,
    secret: Secret,
    /// Changed at each move, so that a response works once.
    salt: Secret,
}

impl Caller {
    /// From ENet's first answer to it.
    pub fn new(path: Path, answer: &[u8], secrets: &mut Secrets) -> Self {
        let command = &answer[first_command(answer)..];
        Self {
            path,
            call_id: call_id(command),
            headers: (header(answer), header_of_replies(command)),
            mask: secrets.draw(),
            echoes: ArrayVec::new(),
            credit: Some(AMPLIFICATION * CONNECT_BYTES),
            withheld: None,
            secret: secrets.draw(),
            salt: secrets.draw(),
        }
    }

    pub fn path(&self) -> Path {
        self.path
    }

    pub fn is_proven(&self) -> bool {
        self.credit.is_none()
    }

    /// Whether that connect, or that answer, belongs to its unfinished call.
    pub fn is_calling(&self, path: Path, command: &[u8]) -> bool {
        !self.is_proven() && self.path == path && self.call_id == call_id(command)
    }

    pub fn is_named_by(&self, datagram: &[u8]) -> bool {
        self.headers.1 == header(datagram)
    }

    pub fn is_addressed_by(&self, datagram: &[u8]) -> bool {
        self.headers.0 == header(datagram)
    }

    pub fn set_secret(&mut self, secret: Secret) {
        self.secret = secret;
    }

    /// Sends ENet's answer to its connect, twice, since ENet waits 500 ms to resend it.
    pub fn answer(&mut self, out: &mut dyn Datagrams, answer: &[u8]) {
        let mut answer = proof::with_secret(answer, &self.secret);
        MASKED.iter().zip(self.mask).for_each(|(&at, mask)| answer[at] ^= mask);
        if self.echoes.try_push(MASKED.map(|at| answer[at])).is_ok() {
            let is_sent = self.send(out, &answer);
            self.send(out, &answer);
            self.withheld = (!is_sent).then_some(answer);
        }
    }

    /// Says whether there was credit for it.
    pub fn send(&mut self, out: &mut dyn Datagrams, datagram: &[u8]) -> bool {
        let Some(left) = self.credit.and_then(|credit| credit.checked_sub(datagram.len())) else {
            return false;
        };
        self.credit = Some(left);
        self.path.send(out, datagram);
        true
    }

    /// Counts bytes that came from its unproven address.
    pub fn earn(&mut self, out: &mut dyn Datagrams, bytes: usize) {
        self.credit = self.credit.map(|credit| credit.saturating_add(AMPLIFICATION * bytes));
        self.withheld = self.withheld.take().filter(|answer| !self.send(out, answer));
    }

    /// Restores the acknowledgements of its answers, which come first in a datagram, and takes one as proof of its
    /// address. It stops at any other command, so a datagram holds only one guess.
    pub fn unmask(&mut self, datagram: &mut [u8]) {
        let mut at = first_command(datagram);
        while let Some([command, 0xff, _, _, echo @ ..]) =
            datagram.get_mut(at..).and_then(<[u8]>::first_chunk_mut::<8>)
            && *command & 0x0f == ACKNOWLEDGEMENT
            && self.echoes.contains(echo)
        {
            echo.iter_mut().zip(self.mask).for_each(|(byte, mask)| *byte ^= mask);
            (self.credit, self.withheld) = (None, None);
            at += 8;
        }
    }

    /// Takes a datagram that names it but comes from elsewhere. A right response moves it there, and gives the path
    /// that it had. Anything else that ENet might have sent is challenged.
    pub fn hear_from(
        &mut self,
        out: &mut dyn Datagrams,
        from: Path,
        datagram: &[u8],
        secrets: &mut Secrets,
    ) -> Option<Path> {
        let nonce = proof::nonce_for(&self.salt, from);
        if proof::check_response(datagram, &self.secret, nonce) == Some(true) {
            self.salt = secrets.draw();
            return Some(std::mem::replace(&mut self.path, from));
        }
        // Two servers that challenged each other's challenges would never stop.
        if commands(datagram).next().is_some() && proof::nonce_in(datagram).is_none() {
            let challenge = proof::challenge(self.headers.0, nonce);
            (0..copies(&challenge, datagram).min(2)).for_each(|_| from.send(out, &challenge));
        }
        None
    }
}

/// How many times `reply` may be sent to the unproven address from which `datagram` came.
pub(super) fn copies(reply: &[u8], datagram: &[u8]) -> usize {
    AMPLIFICATION * datagram.len() / reply.len()
}
