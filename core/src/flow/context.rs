//! What a source works with: the request, the buffer and the offsets into it.
//!
//! The buffer starts with one *kept* value, such as the assertion, which outlives steps. The rest
//! holds the current step, and then its answer.

use super::{Fault, Signature};
use crate::error::{Details, Outcome, Problem, TOO_SMALL, problems};
use crate::http::{Headers, Peer};
use crate::json::{Text, Value};
use crate::reply::{self, Expiry, NO_TOKEN};
use crate::request::is_visible;
use crate::writer::{Span, Writer};
use crate::{Lifetime, Now, TokenRequest, UnixTime, Uptime};

problems! {
    BORN_EXPIRED: Protocol, "the reply's token has already expired",
        "check the clocks of this machine and of the endpoint";
    EXPIRED_IN_FLIGHT: Timeout, "the token expired before its reply was read", "ask again";
}

/// A [`Step`](super::Step) as offsets.
#[derive(Clone, Copy)]
pub(crate) enum Pending {
    /// Begin a try at this time.
    Start(Uptime),
    /// Go on with this try at this time.
    Pause(Uptime),
    /// The parts are the URL, the headers and the body.
    Http {
        post: bool,
        peer: Peer,
        parts: [Span; 3],
    },
    ReadFile(Span),
    ReadKeyFile(Span),
    /// For this audience.
    SupplyAssertion(Span),
    SupplyCertificate,
    Run {
        arguments: Span,
        variables: Span,
    },
    Sign(Signature, Span),
    Prompt {
        url: Span,
        user_code: Span,
    },
    Done(Span, Lifetime),
    Failed(&'static Problem),
}

/// An [`Answer`](super::Answer) as offsets.
#[derive(Clone, Copy)]
pub(crate) enum Heard {
    Start,
    Reply(Reply),
    Bytes(Span),
    /// The output is stdout after a success, and stderr otherwise.
    Exit {
        success: bool,
        output: Span,
    },
    Fault(Fault),
}

#[derive(Clone, Copy)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: Span,
    pub(crate) body: Span,
}

/// How far a [`Flow`](super::Flow) has come. It borrows nothing and holds no secret.
#[derive(Clone, Copy)]
pub struct Progress {
    pub(crate) pending: Pending,
    /// Where the source is within this try, in the source's own terms.
    pub(crate) stage: u8,
    /// Whether the kept value is the finished proof, which is now with the token endpoint.
    pub(crate) proven: bool,
    pub(crate) kept: usize,
    pub(super) retries: u8,
    pub(crate) deadline: Uptime,
    /// Between two polls for a sign-in.
    pub(crate) interval_seconds: u8,
    pub(super) refresh_token: Span,
    /// When the current step was first asked for. A token's life counts from here.
    pub(super) asked: Now,
    pub(super) server_clock: Option<Now>,
    /// The headers and the body.
    pub(super) refusal: [Span; 2],
    pub(crate) details: Details,
    random: [u8; 16],
}

impl Progress {
    /// The start of a flow that begins no retry after `deadline`. `random` is fresh for each flow.
    pub fn new(deadline: Uptime, random: [u8; 16]) -> Self {
        Self {
            pending: Pending::Start(Uptime::ZERO),
            stage: 0,
            proven: false,
            kept: 0,
            retries: 0,
            deadline,
            interval_seconds: 0,
            refresh_token: Span::default(),
            asked: Now::new(Uptime::ZERO, None),
            server_clock: None,
            refusal: [Span::default(); 2],
            details: Details::default(),
            random,
        }
    }

    /// When the flow should be over. A step that lasts longer is a [`Fault::TimedOut`].
    pub const fn deadline(&self) -> Uptime {
        self.deadline
    }

    /// The last reply's `Date`, beside the uptime at which it came. [`Now::wall_at`] makes a wall
    /// clock of it, for a device that has none and must sign an assertion.
    pub const fn server_clock(&self) -> Option<Now> {
        self.server_clock
    }

    /// Differs for every try of every flow.
    pub(crate) fn nonce(&self) -> [u8; 16] {
        (u128::from_le_bytes(self.random) ^ u128::from(self.retries)).to_be_bytes()
    }

    /// A retry starts from nothing, so that it reads or makes a fresh proof.
    pub(super) fn begin_try(&mut self) {
        *self = Self {
            retries: self.retries,
            server_clock: self.server_clock,
            ..Self::new(self.deadline, self.random)
        };
    }

    pub(super) fn jitter(&self) -> u32 {
        let word = self.random.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes));
        word.rotate_right(u32::from(self.retries).wrapping_mul(11))
    }
}

pub(crate) struct Context<'a> {
    pub(crate) request: TokenRequest<'a>,
    pub(crate) buffer: &'a mut [u8],
    pub(crate) progress: Progress,
    pub(crate) now: Now,
}

impl Context<'_> {
    pub(crate) fn kept(&self) -> &[u8] {
        Span::at(0, self.progress.kept).bytes(self.buffer)
    }

    /// Makes `value` the kept value, in place of the last.
    pub(crate) fn keep(&mut self, value: Span) {
        self.progress.kept = value.move_down(self.buffer, 0).end;
    }

    /// Lets `write` fill the room after the kept value, which it is given to read.
    pub(crate) fn write<const N: usize>(
        &mut self,
        write: impl FnOnce(&mut Writer<'_>, &[u8]) -> [Span; N],
    ) -> Outcome<[Span; N]> {
        let start = self.progress.kept;
        let (kept, room) = self.buffer.split_at_mut_checked(start).unwrap_or_default();
        let mut writer = Writer::new(room);
        let parts = write(&mut writer, kept);
        match start.saturating_add(writer.len()) {
            needed if needed > self.buffer.len() => Err(self.too_small(needed)),
            _ => Ok(parts.map(|part| part.shifted(start))),
        }
    }

    pub(crate) fn copy_in<const N: usize>(&mut self, parts: [&[u8]; N]) -> Outcome<[Span; N]> {
        self.write(|out, _| parts.map(|part| out.bytes(part).cut()))
    }

    pub(crate) fn too_small(&mut self, needed: usize) -> &'static Problem {
        self.progress.details.needed = Some(needed);
        &TOO_SMALL
    }

    pub(crate) fn read_file(&mut self, path: &str) -> Outcome<Pending> {
        self.copy_in([path.as_bytes()]).map(|[path]| Pending::ReadFile(path))
    }

    pub(crate) fn headers(&self, reply: Reply) -> Headers<'_> {
        Headers::new(reply.headers.bytes(self.buffer))
    }

    /// The server's time when the request was sent, as well as it is known.
    pub(crate) fn server_time(&self, reply: Reply) -> Option<UnixTime> {
        reply::reference_time(self.headers(reply), self.progress.asked.wall())
    }

    /// Ends the flow with the token of an OAuth-style reply, if `check` accepts the reply.
    pub(crate) fn accept(
        &mut self,
        reply: Reply,
        check: &dyn Fn(Value<'_>) -> Outcome<()>,
    ) -> Outcome<Pending> {
        self.progress.details.status = Some(reply.status);
        let document = reply::document(reply.body.bytes(self.buffer))?;
        let (token, expiry) = reply::token(document)?;
        check(document)?;
        let token = self.unescape(self.locate(token))?;
        self.finish(token, expiry, self.server_time(reply))
    }

    /// The same for a person's token, which may come with a new refresh token.
    pub(crate) fn accept_with_refresh_token(&mut self, reply: Reply) -> Outcome<Pending> {
        let document = reply::document(reply.body.bytes(self.buffer))?;
        let refresh_token = document.text("refresh_token").map(|token| self.locate(token));
        let done = self.accept(reply, &|_| Ok(()))?;
        let refresh_token = refresh_token.and_then(|token| self.unescape(token).ok());
        self.progress.refresh_token =
            refresh_token.filter(|it| is_visible(it.bytes(self.buffer))).unwrap_or_default();
        Ok(done)
    }

    /// For a flow that goes on after a refusal, which must not be blamed for a later failure.
    pub(crate) fn forget_refusal(&mut self) {
        (self.progress.refusal, self.progress.details) = Default::default();
    }

    /// Ends the flow with the token that `read` finds in a program's JSON.
    pub(crate) fn accept_output(
        &mut self,
        output: Span,
        unreadable: &'static Problem,
        read: &dyn Fn(Value<'_>) -> Option<(Text<'_>, Expiry)>,
    ) -> Outcome<Pending> {
        let (token, expiry) =
            reply::document(output.bytes(self.buffer)).ok().and_then(read).ok_or(unreadable)?;
        let token = self.unescape(self.locate(token))?;
        self.finish(token, expiry, self.progress.asked.wall())
    }

    /// Keeps the assertion that `find` finds in a successful reply.
    pub(crate) fn keep_from(
        &mut self,
        reply: Reply,
        find: &dyn Fn(Value<'_>) -> Outcome<Option<Text<'_>>>,
    ) -> Outcome<()> {
        let assertion = find(reply::document(reply.body.bytes(self.buffer))?)?.ok_or(&NO_TOKEN)?;
        let assertion = self.unescape(self.locate(assertion))?;
        self.keep_line(assertion, &NO_TOKEN)
    }

    /// Keeps `text`, trimmed, if that is one word of visible ASCII.
    pub(crate) fn keep_line(&mut self, text: Span, otherwise: &'static Problem) -> Outcome<()> {
        let line = Some(text.bytes(self.buffer).trim_ascii()).filter(|line| is_visible(line));
        self.keep(Span::locate(line.ok_or(otherwise)?, self.buffer));
        Ok(())
    }

    fn locate(&self, text: Text<'_>) -> Span {
        Span::locate(text.escaped().as_bytes(), self.buffer)
    }

    pub(crate) fn unescape(&mut self, token: Span) -> Outcome<Span> {
        Text::unescape_in_place(self.buffer, token).ok_or(&NO_TOKEN)
    }

    /// Ends the flow with a token that was not made for it, and so has only absolute times.
    pub(crate) fn finish_from_now(&mut self, token: Span, expiry: Expiry) -> Outcome<Pending> {
        self.progress.asked = self.now;
        self.finish(token, expiry, self.now.wall())
    }

    /// Ends the flow with the token at `token`, whose absolute times count from `reference`.
    pub(crate) fn finish(
        &mut self,
        token: Span,
        expiry: Expiry,
        reference: Option<UnixTime>,
    ) -> Outcome<Pending> {
        let value = Some(token.bytes(self.buffer)).filter(|it| is_visible(it)).ok_or(&NO_TOKEN)?;
        let life = expiry.life_millis(value, reference)?;
        let sent = self.progress.asked.uptime();
        let lifetime = Lifetime::new(sent, life, expiry.refresh_in_millis, self.progress.jitter());
        match life {
            0 => Err(&BORN_EXPIRED),
            _ if !lifetime.is_servable(self.now.uptime()) => Err(&EXPIRED_IN_FLIGHT),
            _ => Ok(Pending::Done(token, lifetime)),
        }
    }
}
