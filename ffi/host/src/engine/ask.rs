//! A call that has been checked against its credential.

use std::sync::Arc;

use aztoken_core::ClaimsId;

use super::Key;
use crate::plan::Plan;
use crate::{Error, Result, TokenRequest, clock};

pub(crate) struct Ask {
    pub(crate) plan: Arc<Plan>,
    pub(super) key: Arc<Key>,
    claims: Option<String>,
    pub(super) claims_id: ClaimsId,
    /// The caller's longest wait.
    pub(crate) wait_millis: u32,
}

impl Ask {
    /// A bad call is refused here, so that it leaves no trace in the cache.
    pub(crate) fn new(plan: &Arc<Plan>, request: &TokenRequest) -> Result<Arc<Self>> {
        request.check_size()?;
        let tenant = plan.other_tenant(request.tenant_id.as_deref())?;
        let ask = Self {
            plan: plan.clone(),
            key: Arc::new(Key::new(plan.fingerprint, tenant, &request.scopes, request.enable_cae)),
            claims: request.claims.clone(),
            claims_id: ClaimsId::of(request.claims.as_deref()),
            wait_millis: request.timeout.map_or(plan.timeout_millis, clock::millis),
        };
        ask.with_request(None, |request| request.check()).map_err(Error::of)?;
        request.scopes.iter().try_for_each(|scope| plan.check_scope(scope))?;
        Ok(Arc::new(ask))
    }

    /// Lends the call in the core's terms.
    pub(super) fn with_request<T>(
        &self,
        challenged_token: Option<&str>,
        with: impl FnOnce(aztoken_core::TokenRequest<'_>) -> T,
    ) -> T {
        let scopes: Vec<_> = self.key.scopes.iter().map(String::as_str).collect();
        let mut request = aztoken_core::TokenRequest::new(&scopes);
        request.tenant_id = self.key.tenant.as_deref();
        request.claims = self.claims.as_deref();
        request.enable_cae = self.key.cae;
        request.challenged_token = challenged_token;
        with(request)
    }

    /// The length of all text that a request for this call can hold, files and replies apart.
    pub(super) fn text_len(&self) -> usize {
        let own = self.key.scopes.iter().chain(&self.claims).map(|text| text.len() + 1);
        own.sum::<usize>() + self.plan.text_len
    }
}
