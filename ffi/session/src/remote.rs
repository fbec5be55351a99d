//! Callbacks that another language answers in its own time. The fetch holds no thread meanwhile.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

use aztoken_core::{ErrorKind, Uptime};
use aztoken_engine::{Callback, CallbackRequest, Link};
use aztoken_settings::Error;
use aztoken_settings::redact::shorten;
use aztoken_settings::secret::Secret;
use aztoken_settings::text::printable;
use futures_channel::oneshot;

/// A question ends this long before its caller gives up, so that the caller hears why.
const MARGIN: Duration = Duration::from_millis(100);
/// The usual life of a device code.
const PROMPT_TIMEOUT: Duration = Duration::from_secs(900);
/// The most bytes of a callback's error that are quoted.
const LONGEST_ERROR: usize = 500;

/// What a callback is asked, and for how long the fetch waits.
pub struct CallbackQuestion {
    /// An assertion or a prompt.
    pub request: CallbackRequest,
    /// From when it was asked.
    pub timeout: Duration,
    /// When that time is up.
    pub deadline: Uptime,
}

/// Takes the assertion, or any text for a prompt, or else the callback's own words for its failure.
/// To drop it unanswered cancels the fetch.
pub type Reply = oneshot::Sender<Result<Secret, String>>;

/// A callback that passes each question to `ask`, which must return at once.
pub fn callback(
    link: &Link,
    ask: impl Fn(CallbackQuestion, Reply) + Send + Sync + 'static,
) -> Callback {
    let link = link.clone();
    Arc::new(move |request| {
        let (function, timeout) = match request {
            CallbackRequest::Assertion { timeout, .. } => {
                ("assertion callback", timeout - MARGIN.min(timeout / 10))
            }
            _ => ("prompt", PROMPT_TIMEOUT),
        };
        let millis = timeout.as_millis().try_into().unwrap_or(u32::MAX);
        let (deadline, mut time_up) = (link.now().uptime().plus_millis(millis), link.sleep(millis));
        let (reply, mut answer) = oneshot::channel();
        ask(CallbackQuestion { request, timeout, deadline }, reply);
        Box::pin(poll_fn(move |context| {
            Poll::Ready(match Pin::new(&mut answer).poll(context) {
                Poll::Ready(Ok(Ok(text))) => Ok(text.to_bytes()),
                Poll::Ready(Ok(Err(words))) => Err(failed(function, &words)),
                Poll::Ready(Err(oneshot::Canceled)) => Err(Error::new(
                    ErrorKind::Cancelled,
                    format!("the {function} is gone: its credential or session was closed"),
                    "build a new credential",
                )),
                Poll::Pending => {
                    ready!(Pin::new(&mut time_up).poll(context));
                    let hint = "make it return sooner, or raise timeout_seconds";
                    let message = format!("the {function} did not answer in time");
                    Err(Error::new(ErrorKind::Timeout, message, hint))
                }
            })
        }))
    })
}

/// The fetch strikes the secrets out of the words, so their spaces stay as they are.
fn failed(function: &str, words: &str) -> Error {
    let words = shorten(printable(words).split(' '), LONGEST_ERROR);
    let hint = "check the callback and what it calls";
    Error::new(ErrorKind::Unavailable, format!("the {function} failed: {words}"), hint)
}
