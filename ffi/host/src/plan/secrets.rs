//! The secrets that a credential knows, so that they can be struck out of quoted text.

use super::Plan;

impl Plan {
    /// What must be struck out of a server's words.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        let of_endpoint = self.proof.endpoint().and_then(|endpoint| endpoint.borrowed().secret);
        self.values.secrets().chain(of_endpoint).chain(self.proof.job().map(|job| &*job.token))
    }
}
