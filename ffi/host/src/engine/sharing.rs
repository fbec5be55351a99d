//! What a fetch shares beyond its own entry: a person's sign-in with the identity's other scopes,
//! and its result with other processes.

use std::io;
use std::path::Path;

use aztoken_core::{ClaimsId, Decision, Fingerprinter, Now};

use super::runtime::random;
use super::sign_in::SignInUse;
use super::{Ask, Engine};
use crate::files::Seen;
use crate::owner::Generation;
use crate::plan::Plan;
use crate::principal::{Account, Principal};
use crate::store::{Lock, Record, Store, short_hex};
use crate::token::SharedToken;
use crate::{ErrorKind, Result, Source, Token, files};

/// Whether a job may begin its flow.
pub(super) enum Admission {
    Go,
    /// Another fetch has the turn.
    Wait,
    /// The directory has the outcome already.
    Answered(Result<SharedToken>),
}

/// What one job holds of the shared things. Dropping it passes the turn on.
#[derive(Default)]
pub(super) struct Sharing {
    /// The owner's, when the fetch began.
    pub(super) generation: Generation,
    pub(super) sign_in: Option<SignInUse>,
    lock: Option<Lock>,
    /// Where the outcome is to be stored.
    entries: Option<Store>,
    /// A digest of the credential's files before the fetch. They may name another identity by now.
    files: String,
    /// The same files, so that a change also ends the wait after another process's failure.
    pub(super) seen: Vec<Seen>,
}

impl Sharing {
    pub(super) fn new(engine: &Engine, plan: &Plan) -> Self {
        let Some(owner) = &plan.owner else { return Self::default() };
        let generation = owner.generation();
        let sign_in =
            (plan.source == Source::DeviceCode).then(|| engine.sign_ins.join(owner, generation));
        Self { generation, sign_in, ..Self::default() }
    }

    /// With a store, this reads files.
    pub(super) fn admit(
        &mut self,
        engine: &Engine,
        ask: &Ask,
        cached: Option<&Token>,
    ) -> Admission {
        let store = ask.plan.store.as_deref();
        if let Some(store) = store {
            (self.files, self.seen) = read_files(ask);
            // Before any lock, so that nobody waits while a valid token is there.
            let stored = || self.stored(store, engine, ask, cached);
            if let Some(outcome) = store.open().err().map(Err).or_else(stored) {
                return Admission::Answered(outcome);
            }
        }
        if self.sign_in.as_mut().is_some_and(|sign_in| !sign_in.take_turn()) {
            return Admission::Wait;
        }
        if let Some(store) = store {
            let lock = match ask.plan.sign_in_file() {
                Some(file) => file.try_lock(ask.key.tenant.as_deref()),
                None => store.try_lock(&ask.key),
            };
            let Some(lock) = lock else { return Admission::Wait };
            if let Some(outcome) = self.stored(store, engine, ask, cached) {
                return Admission::Answered(outcome);
            }
            self.lock = Some(lock);
        }
        if let Some(Err(error)) = self.sign_in.as_mut().map(|sign_in| sign_in.load(&ask.plan)) {
            return Admission::Answered(Err(error));
        }
        let account = self.sign_in.as_ref().and_then(|sign_in| sign_in.stored_account(&ask.plan));
        self.entries = store.and_then(|store| store.entries(account.as_ref()));
        Admission::Go
    }

    /// The outcome that another process left, unless its token is someone else's.
    fn stored(
        &self,
        store: &Store,
        engine: &Engine,
        ask: &Ask,
        cached: Option<&Token>,
    ) -> Option<Result<SharedToken>> {
        let account = self.sign_in.as_ref().and_then(|sign_in| sign_in.stored_account(&ask.plan));
        let now = engine.clocks.now();
        let record = store.entries(account.as_ref())?.read(&ask.key, &self.files, now);
        let is_ours = |token: &SharedToken| {
            ask.accepts_stored(token.get().value(), account.as_ref(), self.generation)
        };
        answer(&record, ask, cached, now)
            .filter(|outcome| outcome.as_ref().ok().is_none_or(is_ours))
    }

    /// Keeps the sign-in of the `account` that answered. The token is stored only where that is.
    pub(super) fn save_sign_in(
        &mut self,
        ask: &Ask,
        account: &Account,
        principal: Option<&Principal>,
    ) -> Result<()> {
        let Some(sign_in) = &mut self.sign_in else { return Ok(()) };
        let is_stored = sign_in.save(ask, self.lock.as_ref(), account, principal)?;
        let store = ask.plan.store.as_ref().filter(|_| is_stored);
        self.entries = store.and_then(|store| store.entries(Some(account)));
        Ok(())
    }

    /// For an outcome that says nothing of how another process would fare.
    pub(super) fn keep_private(&mut self) {
        self.entries = None;
    }

    /// Passes on the result, and then the turn.
    pub(super) fn leave(self, engine: &Engine, ask: &Ask, outcome: &Result<SharedToken>) {
        if let Some((store, lock)) = self.entries.as_ref().zip(self.lock.as_ref()) {
            let now = engine.clocks.now();
            // Read again, since its token may have been invalidated meanwhile.
            let mut record = store.read(&ask.key, &self.files, now);
            if note(&mut record, ask, outcome, now) {
                store.write(lock, &ask.key, &record, &self.files, now);
            }
        }
    }
}

/// The stored token if it is newer than ours, or the stored failure while that is replayed.
fn answer(
    record: &Record,
    ask: &Ask,
    cached: Option<&Token>,
    now: Now,
) -> Option<Result<SharedToken>> {
    let is_served = cached.is_some_and(|token| token.lifetime().is_servable(now.uptime()));
    let replay = |until| {
        // A more patient caller may succeed, so another's timeout holds back only a refresh.
        let error =
            record.failure.as_ref().filter(|it| is_served || it.kind() != ErrorKind::Timeout)?;
        let millis_left = now.uptime().millis_until(until);
        (millis_left > 0).then(|| Err(error.clone().retrying_after(Some(millis_left))))
    };
    if cached.is_some_and(|cached| !record.schedule.is_newer_than(cached.lifetime())) {
        // Nothing is gained by serving it, but its back-off counts.
        let (_, retry_at) = record.schedule.backoff();
        return replay(retry_at);
    }
    match record.schedule.decide(now.uptime(), ask.claims_id) {
        Decision::Serve | Decision::ServeAndRefresh => {
            let token =
                aztoken_core::Token::new(record.token.as_ref()?, record.schedule.lifetime()?);
            Some(Ok(SharedToken::new(token, ask.plan.source, ask.key.clone(), now)))
        }
        Decision::FailUntil(until) => replay(until),
        _ => None,
    }
}

/// Returns whether there is anything to write.
fn note(record: &mut Record, ask: &Ask, outcome: &Result<SharedToken>, now: Now) -> bool {
    match outcome {
        Ok(token) => {
            record.schedule.succeed(token.get().lifetime());
            (record.token, record.failure) = (Some(token.get().value().into()), None);
        }
        // These say nothing of how another caller would fare, who has no claims, has the tool or can prompt.
        Err(error)
            if ask.claims_id != ClaimsId::NONE
                || error.source_is_absent()
                || matches!(
                    error.kind(),
                    ErrorKind::InteractionRequired | ErrorKind::Cancelled
                ) =>
        {
            return false;
        }
        Err(error) => {
            record.schedule.fail(
                now.uptime(),
                error.kind(),
                error.retry_after_millis(),
                u32::from_ne_bytes(random()),
            );
            record.failure = Some(error.clone());
        }
    }
    true
}

fn read_files(ask: &Ask) -> (String, Vec<Seen>) {
    let (mut digest, mut seen) = (Fingerprinter::default(), Vec::new());
    for path in ask.plan.values.paths() {
        // A pipe can be read only once.
        let content = if Path::new(path).is_file() {
            files::read(path)
        } else {
            Err(io::ErrorKind::NotFound.into())
        };
        seen.push(Seen::new(path, &content));
        if let Ok(content) = content {
            digest.add(&content);
        }
    }
    (short_hex(&mut digest), seen)
}
