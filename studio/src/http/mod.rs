//! Serves the page, and passes its requests on.

mod guard;

use std::io::{self, Cursor, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use include_dir::{Dir, include_dir};
use serde_json::json;
use tiny_http::{Header, Method, Request, Response};

use self::guard::Guard;
use crate::error::{Error, Result};
use crate::workspace::{Reply, Workspace};

static PAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/page");

const LONGEST_BODY: usize = 4 << 20;
/// Further requests wait their turn.
const MOST_AT_ONCE: usize = 256;
const TEXT: &str = "text/plain; charset=utf-8";
const JSON: &str = "application/json";
const HEADERS: [(&str, &str); 5] = [
    (
        "Content-Security-Policy",
        "default-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
    ("Cache-Control", "no-store"),
];

pub struct Server {
    http: tiny_http::Server,
    /// Each request that is under way holds it.
    guard: Arc<Guard>,
}

impl Server {
    /// On any free port of loopback.
    pub fn listen() -> Result<Self> {
        let listen = || -> Result<_, Box<dyn std::error::Error + Send + Sync>> {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            // Connections inherit it. Without it a reply's body waits 40 ms for its headers to be acknowledged.
            socket2::SockRef::from(&listener).set_tcp_nodelay(true)?;
            let guard = Guard::new(listener.local_addr()?.port()).map_err(|cause| cause.to_string())?;
            Ok(Self { http: tiny_http::Server::from_listener(listener, None)?, guard: guard.into() })
        };
        listen().map_err(|cause| Error::new(format_args!("cannot listen on loopback: {cause}")))
    }

    pub fn url(&self) -> String {
        self.guard.url()
    }

    /// Gives the next request a thread of its own, so that a page which stops reading holds up only itself.
    pub fn take_request(&self, workspace: &Arc<Workspace>, patience: Duration) {
        if Arc::strong_count(&self.guard) > MOST_AT_ONCE {
            return thread::sleep(patience);
        }
        if let Ok(Some(mut request)) = self.http.recv_timeout(patience) {
            let (guard, workspace) = (Arc::clone(&self.guard), Arc::downgrade(workspace));
            // With no thread to be had, the request is dropped, which answers it with an error.
            _ = thread::Builder::new().name("cuewire-http".into()).spawn(move || {
                let response = respond(&mut request, &guard, &workspace);
                request.respond(response)
            });
        }
    }
}

fn respond(request: &mut Request, guard: &Guard, workspace: &Weak<Workspace>) -> Response<Cursor<Vec<u8>>> {
    let values = |name| {
        let named = request.headers().iter().filter(|header| header.field.equiv(name));
        named.map(|header| header.value.as_str()).collect::<Vec<_>>()
    };
    let (status, kind, body) =
        match (guard.admit(request.url(), &values("Host"), &values("Origin")), request.method()) {
            (Err(cause), _) => (403, TEXT, cause.into()),
            (Ok("api"), Method::Post) => call(request, workspace),
            (Ok(path), Method::Get | Method::Head) => page(path, guard.token()),
            _ => (405, TEXT, "use GET, or POST for `api`".into()),
        };
    let headers = HEADERS.into_iter().chain([("Content-Type", kind)]);
    let response = Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
    headers
        .filter_map(|(name, value)| Header::from_bytes(name, value).ok())
        .fold(response, Response::with_header)
}

fn page(path: &str, token: &str) -> (u16, &'static str, Vec<u8>) {
    let path = if path.is_empty() { "index.html" } else { path };
    let Some(text) = PAGE.get_file(path).and_then(|file| file.contents_utf8()) else {
        return (404, TEXT, "there is no such page".into());
    };
    match path.rsplit('.').next() {
        Some("html") => (200, "text/html; charset=utf-8", text.replace("{token}", token).into()),
        Some("css") => (200, "text/css; charset=utf-8", text.into()),
        Some("svg") => (200, "image/svg+xml", text.into()),
        _ => (200, "text/javascript; charset=utf-8", text.into()),
    }
}

fn call(request: &mut Request, workspace: &Weak<Workspace>) -> (u16, &'static str, Vec<u8>) {
    let mut body = Vec::new();
    let read: io::Result<_> = request.as_reader().take(LONGEST_BODY as u64 + 1).read_to_end(&mut body);
    let answer = match (read, workspace.upgrade()) {
        (Err(cause), _) => Err(Error::new(format_args!("the request cannot be read: {cause}"))),
        (Ok(..=LONGEST_BODY), Some(workspace)) => workspace.answer(&body),
        (Ok(_), Some(_)) => {
            Err(Error::new(format_args!("a request may have at most {} MiB", LONGEST_BODY >> 20)))
        }
        (Ok(_), None) => Err(Error::new("the studio has ended")),
    };
    match answer {
        Ok(Reply::Json(answer)) => (200, JSON, answer.to_string().into()),
        Ok(Reply::Bytes(bytes)) => (200, "application/octet-stream", bytes),
        Err(error) => {
            (400, JSON, json!({ "error": error.to_string(), "problems": error.problems }).to_string().into())
        }
    }
}
