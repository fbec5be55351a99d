//! Requests and responses.

use std::pin::Pin;

use serde_json::json;
use zeroize::Zeroizing;

use super::counters::Verdict;

pub(super) const MAX_HEAD_BYTES: usize = 16 * 1024;
const MAX_HEADERS: usize = 64;

pub(super) struct Request<'a> {
    pub(super) method: &'a str,
    pub(super) path: &'a str,
    pub(super) query: &'a str,
    headers: &'a [httparse::Header<'a>],
}

impl<'a> Request<'a> {
    pub(super) fn has_header(&self, name: &str) -> bool {
        self.values(name).next().is_some()
    }

    /// A header's value, if it was sent exactly once.
    pub(super) fn header(&self, name: &str) -> Option<&'a [u8]> {
        let mut values = self.values(name);
        values.next().filter(|_| values.next().is_none())
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &'a [u8]> {
        let named =
            self.headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name));
        named.map(|header| header.value)
    }
}

pub(super) type Handler = dyn Fn(&Request<'_>) -> Answer + Send;

pub(super) enum Answer {
    Now(Response),
    /// Only for a client that has shown its secret: its connection is never shed.
    Later(Pin<Box<dyn Future<Output = Response>>>),
}

impl From<Response> for Answer {
    fn from(response: Response) -> Self {
        Self::Now(response)
    }
}

/// The answer to the request that starts `received`, or `None` while its head is incomplete.
pub(super) fn answer(received: &[u8], handler: &Handler) -> Option<Answer> {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut head = httparse::Request::new(&mut headers);
    let (status, message) = match head.parse(received) {
        Ok(httparse::Status::Complete(_)) => {
            let target = head.path.unwrap_or_default();
            let (path, query) = target.split_once('?').unwrap_or((target, ""));
            let method = head.method.unwrap_or_default();
            return Some(handler(&Request { method, path, query, headers: head.headers }));
        }
        Ok(httparse::Status::Partial) if received.len() < MAX_HEAD_BYTES => return None,
        Ok(httparse::Status::Partial) | Err(httparse::Error::TooManyHeaders) => {
            (Status::HeadTooLarge, "send at most 64 headers, in at most 16 KiB")
        }
        Err(_) => (Status::BadRequest, "send plain HTTP/1.1"),
    };
    Some(Response::error(status, Verdict::Malformed, "invalid_request", message).into())
}

#[derive(Clone, Copy)]
pub(super) enum Status {
    Ok = 200,
    BadRequest = 400,
    Unauthorized = 401,
    Forbidden = 403,
    NotFound = 404,
    MethodNotAllowed = 405,
    TooManyRequests = 429,
    HeadTooLarge = 431,
    Unavailable = 503,
}

impl Status {
    fn reason(self) -> &'static str {
        match self {
            Self::Ok => "OK",
            Self::BadRequest => "Bad Request",
            Self::Unauthorized => "Unauthorized",
            Self::Forbidden => "Forbidden",
            Self::NotFound => "Not Found",
            Self::MethodNotAllowed => "Method Not Allowed",
            Self::TooManyRequests => "Too Many Requests",
            Self::HeadTooLarge => "Request Header Fields Too Large",
            Self::Unavailable => "Service Unavailable",
        }
    }
}

pub(super) struct Response {
    pub(super) outcome: Verdict,
    status: Status,
    headers: String,
    body: Zeroizing<String>,
}

impl Response {
    pub(super) fn ok(content_type: &str, body: String) -> Self {
        Self {
            outcome: Verdict::Served,
            status: Status::Ok,
            headers: String::new(),
            body: body.into(),
        }
        .header("Content-Type", content_type)
    }

    /// Terraform shows the whole body. The SDKs show `statusCode` and `message`.
    pub(super) fn error(status: Status, outcome: Verdict, code: &str, message: &str) -> Self {
        // No message quotes a path or a header, where a secret may be.
        log::debug!("the broker answers {}: {message}", status as u16);
        let message = format!("aztoken: {message}");
        let body = json!({"statusCode": status as u16, "error": code, "message": message});
        Self { outcome, status, ..Self::ok("application/json", body.to_string()) }
    }

    pub(super) fn only_get() -> Self {
        Self::error(Status::MethodNotAllowed, Verdict::Malformed, "invalid_request", "use GET")
            .header("Allow", "GET")
    }

    pub(super) fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.extend([name, ": ", value, "\r\n"]);
        self
    }

    pub(super) fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        let head = format!(
            "HTTP/1.1 {} {}\r\n{}Content-Length: {}\r\n\
             Cache-Control: no-store\r\nConnection: close\r\n\r\n",
            self.status as u16,
            self.status.reason(),
            self.headers,
            self.body.len(),
        );
        [head.as_bytes(), self.body.as_bytes()].concat().into()
    }
}
