//! HTTP of the caller's own.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;
use std::{io, ptr};

use aztoken::{HttpRequest, HttpResponse, Transport};
use zeroize::Zeroizing;

use crate::boundary::{Failure, Userdata, array, aztoken_release_callback, guard, required, text};
use crate::client::aztoken_client_options;
use crate::convert::{c_string, lend, millis};
use crate::error::aztoken_result::{AZTOKEN_OK, AZTOKEN_OUT_OF_RANGE, AZTOKEN_TIMEOUT};
use crate::error::{aztoken_error, aztoken_result};

/// A request for a transport to send. Its headers and body hold secrets.
pub struct aztoken_http_request {
    method: CString,
    url: CString,
    headers: Vec<(CString, Wiped)>,
    body: Wiped,
    timeout_millis: u32,
    bypasses_proxy: bool,
}

/// The reply that a transport fills in.
#[derive(Default)]
pub struct aztoken_http_response {
    reply: Option<HttpResponse>,
    headers: Vec<(String, String)>,
}

/// Sends `request` once, blocking, with no retry and no redirect. It fills in `response` whatever
/// the status and returns AZTOKEN_OK, or returns AZTOKEN_TIMEOUT or AZTOKEN_UNAVAILABLE. Both
/// handles end when it returns.
pub type aztoken_transport_callback = Option<
    unsafe extern "C" fn(
        userdata: *mut c_void,
        request: *const aztoken_http_request,
        response: *mut aztoken_http_response,
    ) -> u32,
>;

/// Secret bytes and a NUL.
struct Wiped(Zeroizing<Vec<u8>>);

impl Wiped {
    fn new(bytes: &[u8]) -> Self {
        Self([bytes, b"\0"].concat().into())
    }

    fn as_ptr(&self) -> *const c_char {
        self.0.as_ptr().cast()
    }
}

struct Callback {
    send: unsafe extern "C" fn(
        *mut c_void,
        *const aztoken_http_request,
        *mut aztoken_http_response,
    ) -> u32,
    userdata: Userdata,
}

impl Transport for Callback {
    fn send(&self, request: &HttpRequest<'_>) -> io::Result<HttpResponse> {
        let header = |(name, value): (&str, &str)| (c_string(name), Wiped::new(value.as_bytes()));
        let request = aztoken_http_request {
            method: c_string(request.method()),
            url: c_string(request.url()),
            headers: request.headers().map(header).collect(),
            body: Wiped::new(request.body()),
            timeout_millis: millis(request.timeout()),
            bypasses_proxy: request.bypasses_proxy(),
        };
        let mut response = aztoken_http_response::default();
        // SAFETY: the caller gave this function for this pointer, which is not yet released.
        let result = unsafe { (self.send)(self.userdata.pointer, &request, &mut response) };
        if result == AZTOKEN_TIMEOUT as u32 {
            return Err(io::ErrorKind::TimedOut.into());
        }
        if result != AZTOKEN_OK as u32 {
            return Err(io::Error::other(format!("the transport callback returned {result}")));
        }
        let unset = || io::Error::other("the transport callback set no response");
        let (reply, headers) = (response.reply.ok_or_else(unset)?, response.headers);
        Ok(headers.iter().fold(reply, |reply, (name, value)| reply.header(name, value)))
    }
}

/// Sends every request through `send`, after `allowed_hosts` is checked. Trust roots and proxies
/// are then its business. `release` may be NULL, and is not called if this fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_client_options_set_transport(
    options: Option<&mut aztoken_client_options>,
    send: aztoken_transport_callback,
    userdata: *mut c_void,
    release: aztoken_release_callback,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (options, send) = (required(options, "options")?, required(send, "send")?);
        let transport = Callback { send, userdata: Userdata { pointer: userdata, release } };
        options.change(|client| client.transport(Arc::new(transport)));
        Ok(())
    })
}

/// `GET`, `POST` and so on.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_http_request_method(
    request: Option<&aztoken_http_request>,
) -> *const c_char {
    lend(request.map(|it| &it.method))
}

/// The whole URL.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_http_request_url(
    request: Option<&aztoken_http_request>,
) -> *const c_char {
    lend(request.map(|it| &it.url))
}

/// The name of a header, or NULL past the last. `Host` and `Content-Length` are not listed.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_http_request_header_name(
    request: Option<&aztoken_http_request>,
    index: usize,
) -> *const c_char {
    lend(request.and_then(|it| it.headers.get(index)).map(|header| &header.0))
}

/// The value of a header, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_http_request_header_value(
    request: Option<&aztoken_http_request>,
    index: usize,
) -> *const c_char {
    request.and_then(|it| it.headers.get(index)).map_or(ptr::null(), |header| header.1.as_ptr())
}

/// The body, which may be empty, and a NUL.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_http_request_body(
    request: Option<&aztoken_http_request>,
) -> *const c_char {
    request.map_or(ptr::null(), |it| it.body.as_ptr())
}

/// The length of the body, without its NUL.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_http_request_body_length(
    request: Option<&aztoken_http_request>,
) -> usize {
    request.map_or(0, |it| it.body.0.len() - 1)
}

/// How long the whole exchange may take.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_http_request_timeout_millis(
    request: Option<&aztoken_http_request>,
) -> u32 {
    request.map_or(0, |it| it.timeout_millis)
}

/// Whether it is for this machine's managed-identity endpoint, which no proxy may see.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_http_request_bypasses_proxy(
    request: Option<&aztoken_http_request>,
) -> bool {
    request.is_some_and(|it| it.bypasses_proxy)
}

/// Sets the status, from 100 to 599, and the whole body. `body` may be NULL if `length` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_http_response_set(
    response: Option<&mut aztoken_http_response>,
    status: u32,
    body: *const c_void,
    length: usize,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let response = required(response, "response")?;
        let Ok(status @ 100..600) = u16::try_from(status) else {
            let message = format!("{status} is not an HTTP status");
            return Err(Failure::new(AZTOKEN_OUT_OF_RANGE, message, "pass 100 to 599"));
        };
        response.reply = Some(HttpResponse::new(status, array(body.cast::<u8>(), length, "body")?));
        Ok(())
    })
}

/// Adds a header, before or after the body is set. `Date`, `Retry-After` and `WWW-Authenticate`
/// matter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_http_response_add_header(
    response: Option<&mut aztoken_http_response>,
    name: *const c_char,
    value: *const c_char,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let headers = &mut required(response, "response")?.headers;
        headers.push((text(name, "name")?.into(), text(value, "value")?.into()));
        Ok(())
    })
}
