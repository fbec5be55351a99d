//! Watches the real token request, so that the diagnosis needs no request of its own.

use std::sync::Mutex;
use std::{io, mem};

use aztoken_core::diagnosis::{Skew, client_assertion};
use aztoken_core::http::Request;

use crate::clock::Clocks;
use crate::net::{Egress, Watcher};
use crate::secret::Secret;
use crate::{Error, HttpResponse, lock};

#[derive(Default)]
pub(super) struct Seen {
    pub(super) hosts: Vec<Host>,
    /// With the host that it was measured against.
    pub(super) skew: Option<(String, Skew)>,
    pub(super) assertion: Option<Secret>,
}

pub(super) struct Host {
    /// Never with the path, which may hold a broker's secret.
    pub(super) name: String,
    pub(super) way: String,
    pub(super) answered: bool,
}

pub(super) struct Witness {
    clocks: Clocks,
    offline: bool,
    seen: Mutex<Seen>,
}

impl Witness {
    pub(super) fn new(clocks: Clocks, offline: bool) -> Self {
        Self { clocks, offline, seen: Mutex::default() }
    }

    pub(super) fn take(&self) -> Seen {
        mem::take(&mut lock(&self.seen))
    }
}

impl Watcher for Witness {
    fn watch(
        &self,
        request: &Request<'_>,
        egress: &Egress,
        send: &dyn Fn() -> io::Result<HttpResponse>,
    ) -> io::Result<HttpResponse> {
        let name = request.url.authority().to_owned();
        if self.offline {
            let message = format!("{name} is needed, and --offline sends nothing");
            return Err(io::Error::other(Error::config(message, "run it without --offline")));
        }
        let reply = send();
        let now = self.clocks.now().wall();
        let way = egress.describe(request).unwrap_or_else(|error| error.message().into());

        let mut seen = lock(&self.seen);
        if let Some(assertion) = client_assertion(request).and_then(|it| str::from_utf8(it).ok()) {
            seen.assertion = Some(assertion.into());
        }
        if let Some(skew) = reply.as_ref().ok().and_then(|it| Skew::measure(&it.borrowed(), now?)) {
            seen.skew = Some((name.clone(), skew));
        }
        seen.hosts.retain(|host| host.name != name);
        seen.hosts.push(Host { name, way, answered: reply.is_ok() });
        reply
    }
}
