//! Starts operations.

use std::future::ready;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use aztoken_engine::{BoxFuture, Credential, Link};
use aztoken_settings::Result;
use aztoken_settings::secret::Secret;

use crate::state::{Outbox, State};
use crate::submission::Submission;
use crate::{operations, resumption};

/// Operations on one engine, with their open credentials and their callbacks.
pub struct Session(Arc<State>);

impl Session {
    /// An open session.
    pub fn new(link: Link, outbox: Box<dyn Outbox>) -> Self {
        Self(Arc::new(State::new(link, outbox, None)))
    }

    /// A session for an engine of which a [`Backup`](aztoken_engine::Backup) is kept. The value of its
    /// `open` has a member `resume`. With that among its arguments, and the same settings and variables,
    /// `open` gives the same credential in a restored engine.
    pub fn resumable(link: Link, outbox: Box<dyn Outbox>) -> Self {
        Self(Arc::new(State::new(link, outbox, Some(resumption::CODEC))))
    }

    /// Starts the operation that a `submit` object names, and does all of it that needs no wait.
    ///
    /// The future yields its `value`, even if `submission` is not JSON. Poll it only when the result
    /// can be sent on at once. Dropping it cancels the operation.
    pub fn start(&self, submission: &str) -> BoxFuture<Result<Secret>> {
        start(Submission::read(self.0.clone(), submission))
    }

    /// The same for a credential of this engine that the caller holds. `args` is a JSON object.
    pub fn start_on(
        &self,
        credential: Arc<Credential>,
        operation: &str,
        args: &str,
    ) -> BoxFuture<Result<Secret>> {
        start(Submission::on(self.0.clone(), credential, operation, args))
    }

    /// Closes every credential, releases every callback, and keeps no more of either.
    pub fn close(&self) {
        self.0.close_all();
    }
}

fn start(submission: Result<Submission>) -> BoxFuture<Result<Secret>> {
    let mut work =
        match submission.and_then(|submission| Ok(operations::find(&submission.op)?(submission))) {
            Ok(work) => work,
            Err(error) => return Box::pin(ready(Err(error))),
        };
    match work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Box::pin(ready(result)),
        Poll::Pending => work,
    }
}
