//! Requests and responses as bytes, each part within a limit.

use std::io::{self, BufRead, Read, Write};

/// A browser sends the cookies of every other program on loopback too.
const LONGEST_HEAD: u64 = 64 << 10;
const MOST_HEADERS: usize = 100;
pub const LONGEST_BODY: u64 = 4 << 20;

const HEADERS: &str = "Content-Security-Policy: \
    default-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'none'\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    X-Content-Type-Options: nosniff\r\n\
    Referrer-Policy: same-origin\r\n\
    Cache-Control: no-store\r\n";

/// All of a request but its body.
pub struct Head {
    pub method: String,
    pub target: String,
    is_version_1_0: bool,
    headers: Vec<(String, String)>,
}

impl Head {
    /// Fails with no response if the other end has gone, or has been silent for too long.
    pub fn read(from: &mut impl BufRead) -> Result<Self, Option<Response>> {
        let too_long = || {
            let limits = format!("at most {MOST_HEADERS} headers, in {} KiB", LONGEST_HEAD >> 10);
            Response::text(431, format!("a request may have {limits}"))
        };
        let (mut bytes, mut from) = (Vec::new(), from.take(LONGEST_HEAD));
        while !bytes.ends_with(b"\n\r\n") && !bytes.ends_with(b"\n\n") {
            if from.read_until(b'\n', &mut bytes).map_err(|_| None)? == 0 {
                return Err((from.limit() == 0).then(too_long));
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let owned = |it: &httparse::Header<'_>| (it.name.into(), String::from_utf8_lossy(it.value).into());
        match (request.parse(&bytes), request.method, request.path) {
            (Ok(httparse::Status::Complete(_)), Some(method), Some(target)) => Ok(Self {
                method: method.into(),
                target: target.into(),
                is_version_1_0: request.version == Some(0),
                headers: request.headers.iter().map(owned).collect(),
            }),
            (Err(httparse::Error::TooManyHeaders), ..) => Err(Some(too_long())),
            _ => Err(Some(Response::text(400, "this is not HTTP"))),
        }
    }

    pub fn values(&self, name: &str) -> Vec<&str> {
        let named = self.headers.iter().filter(|header| header.0.eq_ignore_ascii_case(name));
        named.map(|header| header.1.as_str()).collect()
    }

    pub fn is_last(&self) -> bool {
        self.is_version_1_0
            || self.values("Connection").iter().any(|value| value.eq_ignore_ascii_case("close"))
    }

    pub fn read_body(&self, from: &mut impl Read) -> Result<Vec<u8>, Option<Response>> {
        let length = match (&self.values("Content-Length")[..], &self.values("Transfer-Encoding")[..]) {
            ([], []) => Some(0),
            ([length], []) => length.parse().ok(),
            _ => None,
        };
        let length = length.ok_or_else(|| Response::text(411, "a body needs one Content-Length"))?;
        if length > LONGEST_BODY {
            let refusal = format!("a request may have at most {} MiB", LONGEST_BODY >> 20);
            return Err(Some(Response::text(413, refusal)));
        }
        let mut body = vec![0; length as usize];
        from.read_exact(&mut body).map_err(|_| None)?;
        Ok(body)
    }
}

pub struct Response {
    status: u16,
    kind: &'static str,
    body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, kind: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, kind, body: body.into() }
    }

    pub fn text(status: u16, text: impl Into<Vec<u8>>) -> Self {
        Self::new(status, "text/plain; charset=utf-8", text)
    }

    /// With no `request` that was read whole, it is the connection's last.
    pub fn write(&self, mut to: impl Write, request: Option<&Head>) -> io::Result<()> {
        let Self { status, kind, body } = self;
        let version = if request.is_some_and(|it| it.is_version_1_0) { "1.0" } else { "1.1" };
        let (has_body, is_last) = request.map_or((true, true), |it| (it.method != "HEAD", it.is_last()));
        let (length, connection) = (body.len(), if is_last { "close" } else { "keep-alive" });
        let head = format!(
            "HTTP/{version} {status} \r\n{HEADERS}Content-Type: {kind}\r\nContent-Length: {length}\r\n\
            Connection: {connection}\r\n\r\n"
        );
        to.write_all(head.as_bytes())?;
        to.write_all(if has_body { body } else { &[] })
    }
}
