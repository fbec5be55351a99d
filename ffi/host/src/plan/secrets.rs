//! The secrets that a credential knows, so that they can be struck out of quoted text.

use aztoken_core::http::Url;

use super::Plan;
use crate::settings::Name;

impl Plan {
    /// Where a CI job's or a pod's own token is sent, to get an assertion.
    pub(crate) fn issuer(&self) -> Option<Url<'_>> {
        let of_job = self.proof.job().map(|job| &*job.url);
        Url::parse(of_job.or(self.values.text(Name::KubernetesApi))?)
    }

    /// What must be struck out of a server's words.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        let of_endpoint = self.proof.endpoint().and_then(|endpoint| endpoint.borrowed().secret);
        self.values.secrets().chain(of_endpoint).chain(self.proof.job().map(|job| &*job.token))
    }
}
