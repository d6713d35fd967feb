//! Serves the page, and passes its requests on.

mod connections;
mod guard;
mod message;

use std::io::{self, BufRead, BufReader, Read};
use std::net::{Ipv4Addr, Shutdown, TcpListener};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use include_dir::{Dir, include_dir};
use serde_json::json;

use self::connections::{Connection, Connections};
use self::guard::Guard;
use self::message::{Head, LONGEST_BODY, Response};
use crate::error::{Error, Result};
use crate::workspace::{Reply, Workspace};

static PAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/page");

/// A connection that neither sends nor reads for this long is closed.
const PATIENCE: Duration = Duration::from_secs(60);
const JSON: &str = "application/json";

pub struct Server {
    listener: TcpListener,
    guard: Arc<Guard>,
    connections: Connections,
}

impl Server {
    /// On any free port of loopback.
    pub fn listen() -> Result<Self> {
        let listen = || -> io::Result<_> {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            listener.set_nonblocking(true)?;
            let guard = Guard::new(listener.local_addr()?.port());
            let guard = guard.map_err(|cause| io::Error::other(cause.to_string()))?.into();
            Ok(Self { listener, guard, connections: Connections::default() })
        };
        listen().map_err(|cause| Error::new(format_args!("cannot listen on loopback: {cause}")))
    }

    pub fn url(&self) -> String {
        self.guard.url()
    }

    /// Gives a waiting connection a thread of its own, so that a page which stops reading holds up only itself.
    /// False if none was waiting.
    pub fn accept(&mut self, workspace: &Arc<Workspace>) -> bool {
        let Ok((stream, _)) = self.listener.accept() else { return false };
        if let Some(connection) = self.connections.add(stream) {
            let (guard, workspace) = (Arc::clone(&self.guard), Arc::downgrade(workspace));
            // With no thread to be had, the connection is closed.
            _ = thread::Builder::new()
                .name("cuewire-http".into())
                .spawn(move || serve(&connection, &guard, &workspace));
        }
        true
    }
}

fn serve(connection: &Connection, guard: &Guard, workspace: &Weak<Workspace>) -> io::Result<()> {
    let stream = &connection.stream;
    // Some systems pass the listener's mode on.
    stream.set_nonblocking(false)?;
    // Without it a reply's body waits 40 ms for its headers to be acknowledged.
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let mut reader = BufReader::new(stream);
    loop {
        let (request, response) = match answer_next(&mut reader, connection, guard, workspace) {
            Ok((head, response)) => (Some(head), response),
            Err(Some(refusal)) => (None, refusal),
            Err(None) => return Ok(()),
        };
        response.write(stream, request.as_ref())?;
        if request.is_none_or(|request| request.is_last()) {
            // Closing with bytes unread would reset the connection, and could lose the response.
            stream.shutdown(Shutdown::Write)?;
            return io::copy(&mut reader.take(2 * LONGEST_BODY), &mut io::sink()).map(drop);
        }
    }
}

/// A failure leaves the request partly unread, so none can follow it.
fn answer_next(
    reader: &mut impl BufRead,
    connection: &Connection,
    guard: &Guard,
    workspace: &Weak<Workspace>,
) -> std::result::Result<(Head, Response), Option<Response>> {
    let head = Head::read(reader)?;
    let path = guard.admit(&head.target, &head.values("Host"), &head.values("Origin"));
    let path = path.map_err(|cause| Response::text(403, cause))?;
    connection.trust();
    let body = head.read_body(reader)?;
    let response = match (head.method.as_str(), path) {
        ("POST", "api") => call(&body, workspace),
        ("GET" | "HEAD", _) => page(path, guard.token()),
        _ => Response::text(405, "use GET, or POST for `api`"),
    };
    Ok((head, response))
}

fn page(path: &str, token: &str) -> Response {
    let path = if path.is_empty() { "index.html" } else { path };
    let Some(text) = PAGE.get_file(path).and_then(|file| file.contents_utf8()) else {
        return Response::text(404, "there is no such page");
    };
    match path.rsplit('.').next() {
        Some("html") => Response::new(200, "text/html; charset=utf-8", text.replace("{token}", token)),
        Some("css") => Response::new(200, "text/css; charset=utf-8", text),
        Some("svg") => Response::new(200, "image/svg+xml", text),
        _ => Response::new(200, "text/javascript; charset=utf-8", text),
    }
}

fn call(body: &[u8], workspace: &Weak<Workspace>) -> Response {
    let workspace = workspace.upgrade().ok_or_else(|| Error::new("the studio has ended"));
    match workspace.and_then(|workspace| workspace.answer(body)) {
        Ok(Reply::Json(answer)) => Response::new(200, JSON, answer.to_string()),
        Ok(Reply::Bytes(bytes)) => Response::new(200, "application/octet-stream", bytes),
        Err(error) => {
            let refusal = json!({ "error": error.to_string(), "problems": error.problems });
            Response::new(400, JSON, refusal.to_string())
        }
    }
}
