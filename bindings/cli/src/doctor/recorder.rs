//! Records the real token request, so that the diagnosis needs no request of its own.

use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use aztoken::binding::Watcher;
use aztoken::{Error, HttpResponse, Result};
use aztoken_core::Now;
use aztoken_core::diagnosis::{Skew, client_assertion};
use aztoken_core::http::{Peer, Request};
use aztoken_settings::secret::Secret;

/// What the requests so far have shown.
#[derive(Default)]
pub(super) struct Traffic {
    pub(super) hosts: Vec<Host>,
    /// With the host that it was measured against.
    pub(super) skew: Option<(String, Skew)>,
    pub(super) assertion: Option<Secret>,
}

/// A host, and the last request to it.
pub(super) struct Host {
    pub(super) name: String,
    /// Never shown, since its path may hold a broker's secret.
    pub(super) url: Secret,
    pub(super) peer: Peer,
    pub(super) answered: bool,
}

pub(super) struct Recorder {
    offline: bool,
    traffic: Mutex<Traffic>,
}

impl Recorder {
    /// If `offline`, it refuses every request.
    pub(super) fn new(offline: bool) -> Self {
        Self { offline, traffic: Mutex::default() }
    }

    pub(super) fn take(&self) -> Traffic {
        mem::take(&mut self.traffic())
    }

    fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watcher for Recorder {
    fn permit(&self, request: &Request<'_>) -> Result<()> {
        if !self.offline {
            return Ok(());
        }
        let message = format!("{} is needed, and --offline sends nothing", request.url.authority());
        Err(Error::config(message, "run it without --offline"))
    }

    fn observe(&self, request: &Request<'_>, reply: Option<&HttpResponse>, now: Now) {
        let name = request.url.authority().to_owned();
        let mut traffic = self.traffic();
        if let Some(assertion) = client_assertion(request).and_then(|it| str::from_utf8(it).ok()) {
            traffic.assertion = Some(assertion.into());
        }
        if let Some(skew) = reply.and_then(|it| Skew::measure(&it.borrowed(), now.wall()?)) {
            traffic.skew = Some((name.clone(), skew));
        }
        traffic.hosts.retain(|host| host.name != name);
        let url = request.url.as_str().into();
        traffic.hosts.push(Host { name, url, peer: request.peer, answered: reply.is_some() });
    }
}
