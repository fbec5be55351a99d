//! Drives one flow to its end. It has a thread only while it does a step.

use std::mem;
use std::sync::Arc;

use aztoken_core::{ErrorKind, Flow, Now, Progress, Step, Uptime};

use super::lanes::Lane;
use super::steps::{Done, Steps};
use super::{Ask, Engine, Fetch};
use crate::explain::explain;
use crate::secret::{SecretBytes, grow};
use crate::token::SharedToken;
use crate::{Error, Result, Token, clock, sys};

/// Room for the fixed text of any request.
const FIXED_ROOM: usize = 2048;

pub(super) struct Job {
    engine: Arc<Engine>,
    ask: Arc<Ask>,
    /// Taken when the fetch has been told its end.
    fetch: Option<Arc<Fetch>>,
    cached: Option<Token>,
    buffer: SecretBytes,
    progress: Progress,
    steps: Steps,
    last_polled: Uptime,
}

enum Next {
    Handle(Done),
    MoveTo(Lane),
    Sleep(Uptime),
    End(Result<SharedToken>),
}

impl Job {
    pub(super) fn start(
        engine: Arc<Engine>,
        ask: Arc<Ask>,
        fetch: Arc<Fetch>,
        cached: Option<Token>,
        now: Uptime,
    ) {
        // An impatient caller must not cut short a fetch that others share.
        let deadline = now.plus_millis(ask.wait_millis.max(ask.plan.timeout_millis));
        let mut job = Self {
            engine,
            ask,
            fetch: Some(fetch),
            cached,
            buffer: SecretBytes::default(),
            progress: Progress::new(deadline, sys::random()),
            steps: Steps::default(),
            last_polled: now,
        };
        job.make_room(0);
        job.run(None);
    }

    /// Goes on until a step belongs to another lane than `lane`, whose thread this is.
    fn run(mut self, lane: Option<&Lane>) {
        let engine = self.engine.clone();
        let outcome = loop {
            match self.poll(lane) {
                Next::Handle(done) => {
                    self.make_room(done.len());
                    let handled = self.with_flow(|flow, _, now| flow.handle(done.answer(), now));
                    if let Err(failure) = handled {
                        break Err(Error::of(failure));
                    }
                }
                Next::MoveTo(next) => {
                    return engine.lanes.submit(next.clone(), move || self.run(Some(&next)));
                }
                Next::Sleep(until) => {
                    log::debug!("pausing for {} ms", self.last_polled.millis_until(until));
                    engine.timers.set(until, move || self.run(None));
                    return;
                }
                Next::End(outcome) => break outcome,
            }
        };
        self.end(outcome);
    }

    fn poll(&mut self, lane: Option<&Lane>) -> Next {
        let (engine, ask, cached) = (self.engine.clone(), self.ask.clone(), self.cached.clone());
        let last_polled = mem::replace(&mut self.last_polled, engine.uptime());
        if self.last_polled.went_back_from(last_polled) {
            let error = Error::new(
                ErrorKind::Unavailable,
                "the uptime went back during a fetch",
                "ask again",
            );
            return Next::End(Err(error));
        }
        self.with_flow(|flow, steps, now| {
            let time_left = clock::duration(now.uptime().millis_until(flow.progress().deadline()));
            match flow.poll(now) {
                Step::Wait(until) => Next::Sleep(until),
                Step::Done(token) => {
                    Next::End(Ok(SharedToken::new(token, ask.plan.source, ask.key.clone(), now)))
                }
                Step::Failed(report) => {
                    let cached = cached.as_ref().map(Token::value);
                    Next::End(Err(explain(&report, &ask.plan, &steps.last, cached)))
                }
                step => match Lane::of(&step) {
                    needed if Some(&needed) != lane => Next::MoveTo(needed),
                    _ => match steps.perform(step, &ask.plan, &engine.network, time_left) {
                        Ok(done) => Next::Handle(done),
                        Err(error) => Next::End(Err(error)),
                    },
                },
            }
        })
    }

    fn with_flow<T>(&mut self, with: impl FnOnce(&mut Flow<'_>, &mut Steps, Now) -> T) -> T {
        let now = self.engine.clocks.now();
        self.ask.with_request(self.cached.as_ref().map(Token::value), |request| {
            self.ask.plan.with_source(|source| {
                let mut flow = Flow::new(source, request, &mut self.buffer, self.progress);
                let result = with(&mut flow, &mut self.steps, now);
                self.progress = flow.progress();
                result
            })
        })
    }

    /// Any text may be kept, and written once more with each byte percent-encoded, beside an answer.
    fn make_room(&mut self, answer_len: usize) {
        grow(&mut self.buffer, FIXED_ROOM + 5 * (self.ask.text_len() + answer_len));
    }

    fn end(&mut self, outcome: Result<SharedToken>) {
        let Some(fetch) = self.fetch.take() else { return };
        let (source, scopes) = (self.ask.plan.source, self.ask.key.scopes.join(" "));
        match &outcome {
            Ok(_) => log::debug!("{source} gave a token for {scopes}"),
            Err(error) => log::warn!("{source} gave no token for {scopes}: {error}"),
        }
        self.engine.finish(&self.ask.key, &fetch, outcome, mem::take(&mut self.steps.files));
    }
}

impl Drop for Job {
    /// Whatever stops a job, its entry is not left fetching for ever.
    fn drop(&mut self) {
        if self.fetch.is_some() {
            let message =
                "the fetch was abandoned: a thread could not start, or a transport panicked";
            self.end(Err(Error::new(
                ErrorKind::Unavailable,
                message,
                "check the process's limit on threads",
            )));
        }
    }
}
