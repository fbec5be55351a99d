//! Sends one authorised call, with its retries and its challenge.

use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::time::Duration;

use aztoken_core::http::{Headers, Request, Url};
use aztoken_core::{ErrorKind, Fault};

use super::Access;
use super::call::Call;
use super::reply::{Reply, refusal};
use crate::binding::json::Object;
use crate::redact::Redactor;
use crate::secret::Secret;
use crate::{Error, HttpResponse, Result, Service, Token, TokenRequest, clock, net};

const RETRIES: u32 = 4;
/// A server that asks for more is not waited for.
const LONGEST_RETRY_AFTER_MILLIS: u32 = 120_000;
/// Replication is waited for three minutes.
const LAG_TRIES: u32 = 36;
const LAG_PAUSE_MILLIS: u32 = 5000;

impl Access {
    /// Every call here is idempotent, so any may be sent again.
    pub(super) fn send(&self, call: &Call<'_>) -> Result<Reply> {
        self.send_to(&[self.endpoint(call.service)?, &call.target].concat(), call)
    }

    /// Sends `call` until its reply is no longer `lagging`, for three minutes at most.
    pub(super) fn send_patiently(
        &self,
        call: &Call<'_>,
        awaited: &str,
        lagging: impl Fn(&Reply) -> bool,
    ) -> Result<Reply> {
        for tries in 1..LAG_TRIES {
            let reply = self.send(call)?;
            if !lagging(&reply) {
                return Ok(reply);
            }
            let asked =
                self.retry_after(&reply.response).unwrap_or(0).min(LONGEST_RETRY_AFTER_MILLIS);
            // Most lag is over in a moment.
            self.pause(
                asked.max((500 << tries.min(4)).min(LAG_PAUSE_MILLIS)),
                &format!("waiting for {awaited} (try {tries} of {LAG_TRIES})"),
            )?;
        }
        self.send(call)
    }

    pub(super) fn endpoint(&self, service: Service) -> Result<&str> {
        let cloud = self.credential.cloud();
        let endpoint = if service == Service::Graph {
            cloud.audience(service)
        } else {
            cloud.resource_manager_endpoint()
        };
        endpoint.map(|url| url.trim_end_matches('/')).ok_or_else(|| {
            Error::config(
                format!("no {} endpoint is known in cloud {}", service.name(), cloud.name()),
                "give the cloud's own table in cloud_file or metadata_host",
            )
        })
    }

    pub(super) fn send_to(&self, url: &str, call: &Call<'_>) -> Result<Reply> {
        let url = Url::parse(url).ok_or_else(|| {
            Error::config("the cloud's endpoint is not a URL", "check cloud_file or metadata_host")
        })?;
        let mut request =
            TokenRequest::new([self.credential.scope_for(call.service)?]).enable_cae(true);
        let (mut retries, mut challenged) = (0, false);
        loop {
            self.unless_cancelled()?;
            let token = self.credential.token_with(&request)?;
            let (result, asked) = match self.exchange(url, call, &token) {
                Ok(response) if response.borrowed().status == 401 && !challenged => {
                    let headers = response
                        .borrowed()
                        .headers
                        .iter()
                        .filter(|(name, _)| name.eq_ignore_ascii_case(b"www-authenticate"));
                    let challenge =
                        crate::join(headers.map(|(_, value)| String::from_utf8_lossy(value)), ", ");
                    request = self.credential.answer_challenge(
                        &request,
                        Some(token.value()),
                        &challenge,
                        url.host(),
                    )?;
                    challenged = true;
                    continue;
                }
                Ok(response) => {
                    let asked = self.retry_after(&response);
                    let refusal =
                        refusal(&response, call.needs, url.host(), || self.redactor(&token))
                            .map(|it| it.retrying_after(asked));
                    (Ok(Reply { response, refusal }), asked)
                }
                Err(error) => (Err(error), None),
            };
            let error = result.as_ref().map_or_else(Some, |reply| reply.refusal.as_ref());
            let pause = asked.unwrap_or(0).max(1000 << retries);
            match error.filter(|it| {
                it.kind() == ErrorKind::Unavailable
                    && retries < RETRIES
                    && pause <= LONGEST_RETRY_AFTER_MILLIS
            }) {
                Some(error) => self.pause(pause, &format!("{}; trying again", error.message()))?,
                None => return result,
            }
            retries += 1;
        }
    }

    fn exchange(&self, url: Url<'_>, call: &Call<'_>, token: &Token) -> Result<HttpResponse> {
        let content_type =
            if call.body.is_some() { "Content-Type: application/json\r\n" } else { "" };
        let headers = Secret::from(
            [
                "Authorization: Bearer ",
                token.value(),
                "\r\nAccept: application/json\r\n",
                content_type,
                call.header,
            ]
            .concat(),
        );
        let body = call.body.as_ref().map_or("", Object::as_str);
        let request =
            Request::new(call.method, url, Headers::new(headers.as_bytes()), body.as_bytes());
        let plan = self.credential.plan();
        self.credential
            .engine()
            .network
            .send(request, &plan.egress, clock::duration(plan.timeout_millis))
            .map_err(|error| {
                let (kind, hint) = match net::fault(&error) {
                    Fault::Untrusted => (ErrorKind::Config, "name the issuing CA in ca_file"),
                    Fault::TimedOut => (
                        ErrorKind::Timeout,
                        "run it again, which is safe, or raise timeout_seconds",
                    ),
                    Fault::TooLarge => {
                        (ErrorKind::TooLarge, "a reply may have 1 MiB; ask at a narrower scope")
                    }
                    Fault::Malformed => (ErrorKind::Protocol, "check the cloud's endpoints"),
                    _ => (ErrorKind::Unavailable, "check the network and the proxy"),
                };
                error.downcast().unwrap_or_else(|error| {
                    Error::new(
                        kind,
                        format!(
                            "no usable reply from {}: {}",
                            url.host(),
                            self.redactor(token).quote(&error.to_string())
                        ),
                        hint,
                    )
                })
            })
    }

    fn redactor(&self, token: &Token) -> Redactor {
        let mut redactor = self.credential.plan().redactor();
        redactor.add_sent(token.value().as_bytes());
        redactor
    }

    fn retry_after(&self, response: &HttpResponse) -> Option<u32> {
        response.borrowed().retry_after_millis(self.credential.engine().now().wall())
    }

    /// Waits by the client's clock.
    fn pause(&self, millis: u32, why: &str) -> Result<()> {
        let sentence = format!("{why} in {:?}", clock::duration(millis));
        let engine = self.credential.engine();
        let (ring, bell) = mpsc::channel();
        let timer =
            engine.timers.set(engine.epoch(), engine.uptime().plus_millis(millis), move || {
                _ = ring.send(())
            });
        self.progress
            .as_ref()
            .map_or_else(|| log::info!("{sentence}"), |progress| progress(&sentence));
        while bell.recv_timeout(Duration::from_millis(100)) == Err(mpsc::RecvTimeoutError::Timeout)
            && self.unless_cancelled().is_ok()
        {}
        timer.into_iter().for_each(|timer| engine.timers.cancel(timer));
        self.unless_cancelled()
    }

    fn unless_cancelled(&self) -> Result<()> {
        let cancelled =
            || Error::new(ErrorKind::Cancelled, "the call was cancelled", "it is safe to repeat");
        if self.cancelled.load(Ordering::Relaxed) { Err(cancelled()) } else { Ok(()) }
    }
}
