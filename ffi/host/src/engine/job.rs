//! Drives one flow to its end. It has a thread only while it does a step.

use std::mem;
use std::sync::Arc;

use aztoken_core::{ClaimsId, ErrorKind, Flow, Now, Progress, Step, Uptime};

use super::lanes::Lane;
use super::runtime::random;
use super::sharing::{Admission, Sharing};
use super::steps::{Done, Steps};
use super::{Ask, Engine, Epoch, Fetch};
use crate::explain::explain;
use crate::plan::AzProfile;
use crate::secret::{SecretBytes, grow};
use crate::token::SharedToken;
use crate::{Error, Result, Source, Token, clock, owner};

/// Room for the fixed text of any request.
const FIXED_ROOM: usize = 2048;

/// How often a job that waits for its turn looks again. It holds no thread meanwhile.
const TURN_POLL_MILLIS: u32 = 20;

pub(super) struct Job {
    engine: Arc<Engine>,
    ask: Arc<Ask>,
    /// Taken when the fetch has been told its end.
    fetch: Option<Arc<Fetch>>,
    cached: Option<Token>,
    buffer: SecretBytes,
    progress: Progress,
    steps: Steps,
    sharing: Sharing,
    /// `az`'s profile, from before its run.
    profile: Option<AzProfile>,
    admitted: bool,
    epoch: Epoch,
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
        epoch: Epoch,
        now: Uptime,
    ) {
        // An impatient caller must not cut short a fetch that others share.
        let deadline = now.plus_millis(ask.wait_millis.max(ask.plan.timeout_millis));
        let job = Self {
            sharing: Sharing::new(&engine, &ask.plan),
            engine,
            ask,
            fetch: Some(fetch),
            cached,
            buffer: SecretBytes::default(),
            progress: Progress::new(deadline, random()),
            steps: Steps::default(),
            profile: None,
            admitted: false,
            epoch,
        };

        job.run(None);
    }

    /// Goes on until a step belongs to another lane than `lane`, whose thread this is.
    fn run(mut self, lane: Option<&Lane>) {
        let engine = self.engine.clone();
        let outcome = loop {
            if self.is_deserted_sign_in() {
                let message = "the sign-in was given up: its credential is gone";
                break Err(Error::new(ErrorKind::Cancelled, message, "build a new credential"));
            }
            if self
                .ask
                .plan
                .owner
                .as_ref()
                .is_some_and(|it| it.generation() != self.sharing.generation)
            {
                break Err(owner::signed_out());
            }
            if engine.uptime_in(self.epoch).is_none() {
                let message = "the uptime went back during a fetch";
                break Err(Error::new(ErrorKind::Unavailable, message, "ask again"));
            }
            match self.admit(lane).unwrap_or_else(|| self.poll(lane)) {
                Next::Handle(done) => {
                    self.make_room(done.len());
                    let handled = self.with_flow(|flow, _, now| {
                        flow.handle(done.answer(), now)?;
                        Ok((
                            flow.refresh_token().map(Into::into),
                            flow.client_info().map(Into::into),
                        ))
                    });
                    match (handled, &mut self.sharing.sign_in) {
                        (Ok((token, info)), Some(sign_in)) => sign_in.handle_reply(token, info),
                        (Ok(_), None) => {}
                        (Err(failure), _) => break Err(Error::of(failure)),
                    }
                }
                Next::MoveTo(next) => {
                    return engine.lanes.submit(next.clone(), move || self.run(Some(&next)));
                }
                Next::Sleep(until) => {
                    engine.timers.set(self.epoch, until, move || self.run(None));
                    return;
                }
                Next::End(outcome) => break outcome,
            }
        };
        self.end(outcome);
    }

    /// Whether neither the cache nor a caller holds the fetch. Other flows end soon by themselves,
    /// but this one would prompt a person and poll for minutes.
    fn is_deserted_sign_in(&self) -> bool {
        self.ask.plan.source == Source::DeviceCode
            && self.fetch.as_ref().is_some_and(|fetch| Arc::strong_count(fetch) == 1)
    }

    /// What keeps the flow from beginning, if anything does.
    fn admit(&mut self, lane: Option<&Lane>) -> Option<Next> {
        if self.admitted {
            return None;
        }
        if self.ask.plan.store.is_some() && lane != Some(&Lane::files()) {
            return Some(Next::MoveTo(Lane::files()));
        }
        let now = self.engine.uptime();
        match self.sharing.admit(&self.engine, &self.ask, self.cached.as_ref()) {
            Admission::Answered(outcome) => {
                self.steps.files = mem::take(&mut self.sharing.seen);
                Some(Next::End(outcome))
            }
            Admission::Wait if now.has_reached(self.progress.deadline()) => {
                let message = "another fetch or sign-in for this identity did not end in time";
                Some(Next::End(Err(Error::new(
                    ErrorKind::Timeout,
                    message,
                    "finish or stop it, or raise timeout_seconds",
                ))))
            }
            Admission::Wait => Some(Next::Sleep(now.plus_millis(TURN_POLL_MILLIS))),
            Admission::Go => {
                self.admitted = true;
                let sign_in = self.sharing.sign_in.as_ref().map(|it| it.lend(false));
                self.make_room(sign_in.and_then(|it| it.refresh_token).map_or(0, str::len));
                None
            }
        }
    }

    fn poll(&mut self, lane: Option<&Lane>) -> Next {
        let (engine, ask, cached) = (self.engine.clone(), self.ask.clone(), self.cached.clone());
        let generation = self.sharing.generation;
        let (mut prompted, mut profile) = (false, None);
        let next = self.with_flow(|flow, steps, now| {
            let time_left = clock::duration(now.uptime().millis_until(flow.progress().deadline()));
            match flow.poll(now) {
                Step::Wait(until) => {
                    log::debug!("pausing for {} ms", now.uptime().millis_until(until));
                    Next::Sleep(until)
                }
                Step::Done(token) => {
                    Next::End(Ok(SharedToken::new(token, ask.plan.source, ask.key.clone(), now)))
                }
                Step::Failed(report) => {
                    let cached = cached.as_ref().map(Token::value);
                    let explained =
                        || explain(&report, &ask.plan, &ask.key.scopes, &steps.last, cached);
                    Next::End(Err(ask.name_stranger(&report, generation).unwrap_or_else(explained)))
                }
                step => match Lane::of(&step) {
                    needed if Some(&needed) != lane => Next::MoveTo(needed),
                    _ => {
                        prompted = matches!(step, Step::Prompt(_));
                        profile = ask.plan.azure_cli().map(|az| az.read_profile());
                        match steps.perform(step, &ask.plan, &engine.network, time_left) {
                            Ok(done) => Next::Handle(done),
                            Err(error) => Next::End(Err(error)),
                        }
                    }
                },
            }
        });
        self.profile = profile.or(self.profile.take());
        if let Some(sign_in) = self.sharing.sign_in.as_mut().filter(|_| prompted) {
            sign_in.handle_prompt();
        }
        match next {
            Next::End(outcome) => Next::End(self.vet(outcome)),
            next => next,
        }
    }

    /// Refuses a token that is someone else's. What another account answered, a failure too, is not
    /// stored for other processes.
    fn vet(&mut self, outcome: Result<SharedToken>) -> Result<SharedToken> {
        let profile = self.profile.as_ref();
        let verdict = match &outcome {
            Ok(token) => self.ask.vet_answer(token.get().value(), profile, &mut self.sharing),
            Err(_) => self.ask.check_az_login(profile, None),
        };
        if verdict.is_err() {
            self.sharing.keep_private();
        }
        outcome.and_then(|token| verdict.map(|()| token))
    }

    fn with_flow<T>(&mut self, with: impl FnOnce(&mut Flow<'_>, &mut Steps, Now) -> T) -> T {
        let now = self.engine.clocks.now();
        // Nobody is asked to sign in for a refresh that nobody waits for.
        let is_served =
            self.cached.as_ref().is_some_and(|token| token.lifetime().is_servable(now.uptime()));
        let is_awaited = !is_served || self.ask.claims_id != ClaimsId::NONE;
        let may_prompt = is_awaited && self.ask.plan.callbacks().prompt.is_some();
        let sign_in =
            self.sharing.sign_in.as_ref().map(|it| it.lend(may_prompt)).unwrap_or_default();
        self.ask.with_request(self.cached.as_ref().map(Token::value), |request| {
            self.ask.plan.with_source(sign_in, |source| {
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
        mem::take(&mut self.sharing).leave(&self.engine, &self.ask, &outcome);
        self.engine.finish(&self.ask, &fetch, outcome, mem::take(&mut self.steps.files));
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
