//! The secrets that a credential knows, so that they can be struck out of quoted text.

use aztoken_core::http::Url;

use super::Plan;
use crate::program::Launcher;
use crate::redact::Redactor;
use crate::settings::{Environment, Name, secrets};

impl Plan {
    /// Where a CI job's or a pod's own token is sent, to get an assertion.
    pub(crate) fn issuer(&self) -> Option<Url<'_>> {
        let of_job = self.proof.job().map(|job| &*job.url);
        Url::parse(of_job.or(self.values.text(Name::KubernetesApi))?)
    }

    /// Knows every secret that a server, a program or a callback could repeat. It is made only
    /// when there is text to quote, so that a credential holds no copies.
    pub(crate) fn redactor(&self) -> Redactor {
        let of_endpoint = self.proof.endpoint().and_then(|endpoint| endpoint.borrowed().secret);
        let job = self.proof.job();
        let mut redactor = Redactor::default();
        for secret in self.values.secrets().chain(of_endpoint).chain(job.map(|job| &*job.token)) {
            redactor.add_sent(secret.as_bytes());
        }
        redactor
            .add(self.values.iter().flat_map(|(name, value, _)| secrets::in_setting(*name, value)));
        redactor.add(self.values.unused_secrets.iter().cloned());
        redactor.add(self.launcher().into_iter().flat_map(Launcher::secrets));
        if !self.knows_process_secrets {
            redactor.add(Environment::process_secrets());
        }
        redactor
    }
}
