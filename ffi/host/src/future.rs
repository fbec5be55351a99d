//! A caller's wait for a token, blocking or not. It holds no thread of ours.

use std::mem;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker, ready};
use std::thread::{self, Thread};
use std::time::Duration;

use aztoken_core::{ErrorKind, Uptime};

use crate::engine::{Ask, Begun, Engine, Epoch, Seat, TimerId};
use crate::{Credential, Error, Result, Token, TokenRequest, clock, sys};

/// A token on its way. It needs no particular runtime.
///
/// Dropping it ends the wait. The fetch goes on, since others may share it.
#[must_use = "the token comes only when this is awaited"]
pub struct TokenFuture {
    credential: Credential,
    state: Option<State>,
    /// With a token's key, these make the request again.
    claims: Option<String>,
    timeout: Option<Duration>,
    /// As the request named it.
    tenant: Option<String>,
}

enum State {
    Ready(Token, Epoch),
    Failed(Error),
    Waiting(Box<Waiting>),
}

impl TokenFuture {
    /// `epoch` is from before the token was got, so that no step of the uptime since goes unseen.
    pub(crate) fn ready(credential: &Credential, token: Token, epoch: Epoch) -> Self {
        Self::new(credential, State::Ready(token, epoch))
    }

    pub(crate) fn start(credential: &Credential, request: &TokenRequest) -> Self {
        let state = match Ask::new(credential.plan(), request) {
            Ok(ask) => State::begin(credential, ask, None),
            Err(error) => State::Failed(error),
        };
        Self::new(credential, state).on_terms_of(request)
    }

    pub(crate) fn on_terms_of(self, request: &TokenRequest) -> Self {
        Self {
            claims: request.claims.clone(),
            timeout: request.timeout,
            tenant: request.tenant_id.clone(),
            ..self
        }
    }

    fn new(credential: &Credential, state: State) -> Self {
        Self {
            credential: credential.clone(),
            state: Some(state),
            claims: None,
            timeout: None,
            tenant: None,
        }
    }

    /// Blocks this thread until the token is there.
    pub(crate) fn wait(self) -> Result<Token> {
        block_on(self)
    }
}

pub(crate) fn block_on<T>(mut future: impl Future<Output = T> + Unpin) -> T {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        match Pin::new(&mut future).poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(result) => return result,
            Poll::Pending => thread::park(),
        }
    }
}

impl Future for TokenFuture {
    type Output = Result<Token>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<Token>> {
        let Self { credential, state, claims, timeout, tenant } = self.get_mut();
        loop {
            *state = match state.take() {
                // However late this is polled, an expired token is not served.
                Some(State::Ready(token, epoch)) if !is_servable(&token, credential, epoch) => {
                    let (claims, timeout) = (claims.clone(), *timeout);
                    credential
                        .miss(&TokenRequest { claims, timeout, ..token.key().request() })
                        .state
                }
                Some(State::Ready(token, _)) => {
                    return Poll::Ready(
                        credential.plan().confirm_tenant(tenant.as_deref()).map(|()| token),
                    );
                }
                Some(State::Failed(error)) => return Poll::Ready(Err(error)),
                Some(State::Waiting(mut waiting)) => match waiting.poll(credential, cx.waker()) {
                    Poll::Ready(next) => Some(next),
                    Poll::Pending => {
                        *state = Some(State::Waiting(waiting));
                        return Poll::Pending;
                    }
                },
                None => {
                    return Poll::Ready(Err(Error::config(
                        "this future has finished",
                        "ask again",
                    )));
                }
            };
        }
    }
}

impl std::fmt::Debug for TokenFuture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("TokenFuture").field(&self.credential).finish()
    }
}

impl State {
    fn begin(credential: &Credential, ask: Arc<Ask>, deadline: Option<Uptime>) -> Self {
        let engine = credential.engine();
        let epoch = engine.epoch();
        let deadline = deadline.unwrap_or_else(|| engine.uptime().plus_millis(ask.wait_millis));
        match engine.begin(&ask) {
            Begun::Token(token) => Self::Ready(token, epoch),
            Begun::Failed(error) => Self::Failed(error),
            Begun::Wait { seat, joined } => {
                let place = Some(Place { engine: engine.clone(), seat, alarm: None });
                Self::Waiting(Box::new(Waiting {
                    ask,
                    epoch,
                    deadline,
                    joined,
                    generation: sys::generation(),
                    place,
                }))
            }
        }
    }
}

struct Waiting {
    ask: Arc<Ask>,
    epoch: Epoch,
    deadline: Uptime,
    /// Whether the fetch's result is this caller's, or only its turn to ask again.
    joined: bool,
    generation: usize,
    place: Option<Place>,
}

/// What a waiter has in one process's engine.
struct Place {
    engine: Arc<Engine>,
    seat: Seat,
    alarm: Option<(TimerId, Waker)>,
}

impl Waiting {
    fn poll(&mut self, credential: &Credential, waker: &Waker) -> Poll<State> {
        let again = |deadline| Poll::Ready(State::begin(credential, self.ask.clone(), deadline));
        let forked = self.generation != sys::generation();
        let Some(place) = self.place.as_mut().filter(|_| !forked) else {
            return again(Some(self.deadline));
        };
        let outcome = place.seat.poll(waker);
        // If the uptime went back, neither the outcome nor the deadline means anything.
        let Some(now) = place.engine.uptime_in(self.epoch) else { return again(None) };
        match outcome {
            Poll::Pending => {
                ready!(place.poll_alarm(self.epoch, self.deadline, waker));
                Poll::Ready(State::Failed(timed_out(&self.ask)))
            }
            Poll::Ready(Ok(token)) if self.joined && token.lifetime().is_servable(now) => {
                Poll::Ready(State::Ready(token, self.epoch))
            }
            Poll::Ready(Err(error)) if self.joined => Poll::Ready(State::Failed(error)),
            Poll::Ready(_) => again(Some(self.deadline)),
        }
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if self.generation != sys::generation() {
            // The parent's locks may be held for ever.
            mem::forget(self.place.take());
        }
    }
}

impl Place {
    /// Ready once the deadline has passed, or if nothing could wake the caller then.
    fn poll_alarm(&mut self, epoch: Epoch, deadline: Uptime, waker: &Waker) -> Poll<()> {
        if self.engine.uptime().has_reached(deadline) {
            return Poll::Ready(());
        }
        if !self.alarm.as_ref().is_some_and(|(_, set)| set.will_wake(waker)) {
            self.cancel_alarm();
            let alarm = waker.clone();
            let Some(timer) = self.engine.timers.set(epoch, deadline, move || alarm.wake()) else {
                return Poll::Ready(());
            };
            self.alarm = Some((timer, waker.clone()));
        }
        Poll::Pending
    }

    fn cancel_alarm(&mut self) {
        if let Some((timer, _)) = self.alarm.take() {
            self.engine.timers.cancel(timer);
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.cancel_alarm();
    }
}

fn is_servable(token: &Token, credential: &Credential, epoch: Epoch) -> bool {
    credential.engine().uptime_in(epoch).is_some_and(|now| token.lifetime().is_servable(now))
}

fn timed_out(ask: &Ask) -> Error {
    let (source, limit) = (ask.plan.source, clock::duration(ask.wait_millis));
    let message = format!("no token came from {source} within {limit:?}");
    Error::new(ErrorKind::Timeout, message, "check the network, or raise timeout_seconds")
}
