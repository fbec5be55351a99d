//! Named operations in JSON, for the bindings of other languages.

use std::ffi::{CString, c_char};
use std::time::Duration;

use aztoken::binding::{Received, Session};
use zeroize::Zeroize;

use crate::boundary::{Failure, guard, output, required, text};
use crate::client::{aztoken_client, or_default};
use crate::convert::{boxed, contain, free};
use crate::error::aztoken_result::{AZTOKEN_CLOSED, AZTOKEN_EMPTY};
use crate::error::{aztoken_error, aztoken_result};
use crate::queue::{refused, unknown_id};

/// The operations of `aztoken serve --stdio` inside this process. It is for
/// the bindings of other languages: docs/stdio.md describes the JSON.
///
/// In the child after fork() a session is empty and open, and its log level is off.
pub struct aztoken_session(Session);

/// Makes an open session on the default client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_session_new(
    out: *mut *mut aztoken_session,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        output(out, "out")?.write(boxed(aztoken_session(Session::new())));
        Ok(())
    })
}

/// Makes an open session that uses `client`, or the process's default client if that is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_session_with_client(
    client: Option<&aztoken_client>,
    out: *mut *mut aztoken_session,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        output(out, "out")?.write(boxed(aztoken_session(Session::on(or_default(client)))));
        Ok(())
    })
}

/// Starts an operation and returns at once. Its one result comes from aztoken_session_next with
/// this `id`, even if `json` is wrong. An id whose result has not been collected, or a closed
/// session, gives AZTOKEN_WRONG_ORDER.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_session_submit(
    session: Option<&aztoken_session>,
    id: u64,
    json: *const c_char,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let submitted = required(session, "session")?.0.submit(id, text(json, "json")?);
        submitted.map_err(|refusal| refused(refusal, id, "session"))
    })
}

/// Makes the operation's one result a `cancelled` error. An id that is unknown, or whose result
/// has been collected, gives AZTOKEN_WRONG_ORDER.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_session_cancel(
    session: Option<&aztoken_session>,
    id: u64,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        required(session, "session")?.0.cancel(id).then_some(()).ok_or_else(|| unknown_id(id))
    })
}

/// Collects one message, a JSON object to free with aztoken_session_message_free. It waits at most
/// `timeout_millis`, or without limit if that is negative. With nothing to collect it gives
/// AZTOKEN_EMPTY or AZTOKEN_CLOSED, and writes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_session_next(
    session: Option<&aztoken_session>,
    timeout_millis: i32,
    out: *mut *mut c_char,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (session, out) = (required(session, "session")?, output(out, "out")?);
        match session.0.receive(timeout_millis.try_into().ok().map(Duration::from_millis)) {
            Received::Message(message) => {
                // JSON holds no NUL, and this makes one copy of the exact size.
                out.write(CString::new(&*message).unwrap_or_default().into_raw());
                Ok(())
            }
            Received::Empty => Err(Failure::bare(AZTOKEN_EMPTY)),
            Received::Closed => Err(Failure::bare(AZTOKEN_CLOSED)),
        }
    })
}

/// Wipes and frees a message, which must not have been changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_session_message_free(message: *mut c_char) {
    if !message.is_null() {
        CString::from_raw(message).into_bytes_with_nul().zeroize();
    }
}

/// Cancels every operation and takes no more. After their results, every aztoken_session_next
/// gives AZTOKEN_CLOSED. Use it to stop the threads that wait.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_session_close(session: Option<&aztoken_session>) {
    contain(|| session.map(|session| session.0.close()));
}

/// Frees a session, with the messages that were not collected.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_session_free(session: Option<Box<aztoken_session>>) {
    free(session);
}
