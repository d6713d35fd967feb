//! Health, readiness and metrics over HTTP.
//!
//! It shares a process with a match, so every request is bounded in size, time and number, and has no body.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cuewire::Engine;

use super::life::Vitals;
use super::metrics;

const MOST_CONNECTIONS: usize = 64;
const LONGEST_REQUEST: usize = 8192;
const PATIENCE: Duration = Duration::from_secs(2);

struct Caller {
    stream: TcpStream,
    request: Vec<u8>,
    since: Instant,
}

/// It has no thread: the relay's own loop gives it turns.
pub struct Probes {
    listener: TcpListener,
    callers: Vec<Caller>,
    engine: Engine,
    vitals: Arc<Vitals>,
    began: Instant,
}

impl Probes {
    /// Also gives the address that it got.
    pub fn listen(
        address: SocketAddr,
        engine: Engine,
        vitals: Arc<Vitals>,
    ) -> io::Result<(Self, SocketAddr)> {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        let bound = listener.local_addr()?;
        Ok((Self { listener, callers: Vec::new(), engine, vitals, began: Instant::now() }, bound))
    }

    /// Answers what has come, and waits for nothing.
    pub fn serve(&mut self) {
        let mut callers = std::mem::take(&mut self.callers);
        let arrivals = self.listener.incoming().map_while(Result::ok).take(MOST_CONNECTIONS);
        let ready = arrivals.filter(|stream| stream.set_nonblocking(true).is_ok());
        callers.extend(ready.map(|stream| Caller { stream, request: Vec::new(), since: Instant::now() }));
        callers.retain_mut(|caller| self.is_still_asking(caller));
        // Callers that say nothing must not keep a health check out.
        self.callers = callers.split_off(callers.len().saturating_sub(MOST_CONNECTIONS));
    }

    fn is_still_asking(&self, caller: &mut Caller) -> bool {
        let room = (LONGEST_REQUEST - caller.request.len()) as u64;
        let read = (&caller.stream).take(room).read_to_end(&mut caller.request);
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        let (status, body) = match (request.parse(&caller.request), request.method, request.path) {
            (Ok(httparse::Status::Complete(_)), Some("GET" | "HEAD"), Some(path)) => self.answer(path),
            (Ok(httparse::Status::Complete(_)), ..) => ("405 Method Not Allowed", "use GET\n".into()),
            (Ok(_), ..) if read.is_err_and(|cause| cause.kind() == io::ErrorKind::WouldBlock) => {
                return caller.since.elapsed() < PATIENCE;
            }
            _ => ("400 Bad Request", format!("send an HTTP request of at most {LONGEST_REQUEST} bytes\n")),
        };
        let (length, body) = (body.len(), if request.method == Some("HEAD") { "" } else { &body });
        let reply = format!(
            "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
             Content-Length: {length}\r\nConnection: close\r\n\r\n{body}"
        );
        // It fits a socket's buffer, so it fails only if the caller has gone.
        let _ = caller.stream.write_all(reply.as_bytes());
        false
    }

    fn answer(&self, target: &str) -> (&'static str, String) {
        const UNAVAILABLE: &str = "503 Service Unavailable";
        let (status, is_draining) = (self.engine.session_status(), self.vitals.is_draining());
        match target.split('?').next().unwrap_or_default() {
            "/healthz" | "/readyz" if !self.vitals.is_alive(&status) => {
                (UNAVAILABLE, "the session is stuck\n".into())
            }
            "/readyz" if is_draining => (UNAVAILABLE, "draining\n".into()),
            "/healthz" | "/readyz" => ("200 OK", "ok\n".into()),
            "/metrics" => ("200 OK", metrics::text(&status, self.began.elapsed(), is_draining)),
            _ => ("404 Not Found", "there are /healthz, /readyz and /metrics\n".into()),
        }
    }
}
