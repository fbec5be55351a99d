//! Callbacks that another language answers in its own time, while the fetch waits.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use zeroize::Zeroizing;

use crate::redact::{printable, shorten};
use crate::{Error, ErrorKind, Result, Settings};

/// A question ends this long before its caller gives up, so that the caller hears why.
const MARGIN: Duration = Duration::from_millis(100);

/// The usual life of a device code.
const PROMPT_TIMEOUT: Duration = Duration::from_secs(900);

/// The most bytes of a callback's error that are quoted.
const LONGEST_ERROR: usize = 500;

/// The assertion, or any text for a prompt. An `Err` is the callback's own words.
pub type Answer = Result<Zeroizing<String>, String>;

/// Which of the caller's functions is meant.
#[derive(Clone, Copy)]
pub enum Role {
    /// It gives a federated assertion.
    Assertion,
    /// It shows a person where to sign in.
    Prompt,
}

/// What a callback is asked.
#[expect(missing_docs, reason = "the fields are the callback's arguments")]
pub enum Question {
    Assertion { audience: String },
    Prompt { url: String, user_code: String },
}

impl Question {
    /// Who answers it.
    pub fn role(&self) -> Role {
        match self {
            Self::Assertion { .. } => Role::Assertion,
            Self::Prompt { .. } => Role::Prompt,
        }
    }
}

/// Gives `settings` a callback. `ask` gets each question with the time that it may take.
pub fn answered_by(
    settings: Settings,
    role: Role,
    ask: impl Fn(Question, Duration) -> Result<String> + Send + Sync + 'static,
) -> Settings {
    match role {
        Role::Assertion => settings.assertion_callback(move |asked| {
            let timeout = asked.timeout() - MARGIN.min(asked.timeout() / 10);
            ask(Question::Assertion { audience: asked.audience().to_owned() }, timeout)
        }),
        Role::Prompt => settings.prompt(move |prompt| {
            let (url, user_code) = (prompt.url.to_owned(), prompt.user_code.to_owned());
            ask(Question::Prompt { url, user_code }, PROMPT_TIMEOUT).map(drop)
        }),
    }
}

/// Blocks until the answer comes. If its sender is dropped, the callback is gone.
pub fn wait_for(answer: &Receiver<Answer>, role: Role, timeout: Duration) -> Result<String> {
    let function = match role {
        Role::Assertion => "assertion callback",
        Role::Prompt => "prompt",
    };
    Err(match answer.recv_timeout(timeout) {
        Ok(Ok(mut assertion)) => return Ok(std::mem::take(&mut *assertion)),
        // The fetch strikes the secrets out of the words, so their spaces stay as they are.
        Ok(Err(words)) => Error::new(
            ErrorKind::Unavailable,
            format!(
                "the {function} failed: {}",
                shorten(printable(&words).split(' '), LONGEST_ERROR)
            ),
            "check the callback and what it calls",
        ),
        Err(RecvTimeoutError::Disconnected) => Error::new(
            ErrorKind::Cancelled,
            format!("the {function} is gone: its credential or session was closed"),
            "build a new credential",
        ),
        Err(RecvTimeoutError::Timeout) => Error::new(
            ErrorKind::Timeout,
            format!("the {function} did not answer in time"),
            "make it return sooner, or raise timeout_seconds",
        ),
    })
}
