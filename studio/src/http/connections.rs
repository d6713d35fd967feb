//! Bounds the open connections, so that programs without the token can neither use up memory nor keep a page out.

use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

const MOST: usize = 64;

pub struct Connection {
    pub stream: TcpStream,
    has_shown_token: AtomicBool,
}

impl Connection {
    pub fn trust(&self) {
        self.has_shown_token.store(true, Relaxed);
    }

    /// Wakes its thread, which then ends.
    fn close(&self) {
        _ = self.stream.shutdown(Shutdown::Both);
    }
}

/// Oldest first.
#[derive(Default)]
pub struct Connections(Vec<Weak<Connection>>);

impl Connections {
    /// When it is full, the oldest that has not shown the token makes room. With no such one, `stream` is closed.
    pub fn add(&mut self, stream: TcpStream) -> Option<Arc<Connection>> {
        let mut open: Vec<_> = self.0.iter().filter_map(Weak::upgrade).collect();
        if open.len() >= MOST {
            open.remove(open.iter().position(|it| !it.has_shown_token.load(Relaxed))?).close();
        }
        open.push(Arc::new(Connection { stream, has_shown_token: false.into() }));
        self.0 = open.iter().map(Arc::downgrade).collect();
        open.pop()
    }
}

impl Drop for Connections {
    fn drop(&mut self) {
        self.0.iter().filter_map(Weak::upgrade).for_each(|connection| connection.close());
    }
}
