//! Prints who comes and goes, but not so fast that peers could fill a disk.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use cuewire::{Engine, Notice, PeerId, SessionNotice};

use crate::console::Console;

const LINES_PER_SECOND: u32 = 20;

pub struct Log {
    pub present: HashSet<PeerId>,
    second: Instant,
    lines: u32,
}

impl Log {
    pub fn new() -> Self {
        Self { present: HashSet::new(), second: Instant::now(), lines: 0 }
    }

    /// Tells whether anyone has joined, who may have left again.
    pub fn follow(&mut self, engine: &Engine, console: &Console) -> bool {
        let mut someone_came = false;
        if self.second.elapsed() >= Duration::from_secs(1) {
            if self.lines > LINES_PER_SECOND {
                console.note(format_args!("and {} more", self.lines - LINES_PER_SECOND));
            }
            (self.second, self.lines) = (Instant::now(), 0);
        }
        while let Some(notice) = engine.next_notice() {
            let line = match notice {
                Notice::Session(SessionNotice::PeerJoined { peer, name, .. }) => {
                    (someone_came, _) = (true, self.present.insert(peer));
                    if name.is_empty() {
                        format!("{peer} joined")
                    } else {
                        format!("{peer} joined as {name:?}")
                    }
                }
                Notice::Session(SessionNotice::PeerDisconnected { peer, cause, .. }) => {
                    self.present.remove(&peer);
                    format!("{peer} is gone: {cause}")
                }
                Notice::Session(SessionNotice::BankMismatch { peer, .. }) => {
                    format!("warning: {peer} has another bank")
                }
                _ => continue,
            };
            self.lines += 1;
            if self.lines <= LINES_PER_SECOND {
                console.note(line);
            }
        }
        someone_came
    }
}
