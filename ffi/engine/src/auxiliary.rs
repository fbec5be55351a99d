//! The header that carries other tenants' tokens to Resource Manager.

use std::sync::Arc;

use aztoken_settings::secret::Secret;
use aztoken_settings::{Error, Identity, Result};

use crate::credential::Credential;
use crate::request::TokenRequest;

/// Resource Manager accepts no more.
const MAX_TENANTS: usize = 3;

/// A bearer token for each of up to three tenants. It is wiped on drop, and `Debug` hides it.
#[derive(Clone, Debug)]
pub struct AuxiliaryHeader(Secret);

impl AuxiliaryHeader {
    /// The header's name.
    pub const NAME: &str = "x-ms-authorization-auxiliary";

    /// The header's value.
    pub fn value(&self) -> &str {
        &self.0
    }
}

/// The header with a token for each of `tenants`, or if that is empty for each that
/// `additional_tenants` names. `None` if there are none.
pub fn auxiliary_header(
    credential: &Arc<Credential>,
    request: &TokenRequest,
    tenants: &[&str],
) -> impl Future<Output = Result<Option<AuxiliaryHeader>>> + Send + use<> {
    let plain = |tenant| TokenRequest { claims: None, ..request.clone() }.tenant_id(tenant);
    let requests: Result<Vec<_>> = other_tenants(credential.identity(), request, tenants)
        .map(|tenants| tenants.into_iter().map(plain).collect());
    // Every fetch starts here, so awaiting them in turn takes as long as the slowest.
    let coming: Vec<_> = requests.iter().flatten().map(|it| credential.token(it)).collect();
    let credential = credential.clone();
    async move {
        let epoch = credential.link().with(|engine| engine.cx.epoch);
        let mut tokens = Vec::new();
        for token in coming {
            tokens.push(token.await?);
        }
        // One may have expired during the wait for another.
        for (token, request) in tokens.iter_mut().zip(requests?) {
            let link = credential.link();
            if link.with(|it| it.cx.epoch != epoch || !token.lifetime.is_servable(it.cx.uptime())) {
                *token = credential.token(&request).await?;
            }
        }
        let parts = || tokens.iter().flat_map(|token| [", ", "Bearer ", token.value()]).skip(1);
        let value = Secret::collect(parts().map(str::len).sum(), parts().flat_map(str::chars));
        Ok((!tokens.is_empty()).then_some(AuxiliaryHeader(value)))
    }
}

/// Each tenant once, less the one whose token goes into `Authorization`.
fn other_tenants<'a>(
    identity: &'a Identity,
    request: &TokenRequest,
    asked: &[&'a str],
) -> Result<Vec<&'a str>> {
    let own = identity.tenant_id();
    let primary = request.tenant_id.as_deref().or(own);
    let listed = identity.additional_tenants().iter().map(String::as_str);
    let listed = listed.filter(|tenant| asked.is_empty() && *tenant != "*");
    let mut tenants = Vec::new();
    for tenant in asked.iter().copied().chain(listed) {
        let is_same = |seen: &str| tenant.eq_ignore_ascii_case(seen);
        if primary.is_some_and(is_same) || tenants.iter().copied().any(is_same) {
            continue;
        }
        if identity.other_tenant(Some(tenant))?.is_none() && own.is_none() {
            let message = format!("{} has no tokens for other tenants", identity.source());
            return Err(Error::config(message, "use an app that is registered in each tenant"));
        }
        if tenants.len() == MAX_TENANTS {
            let message = format!("the auxiliary header holds at most {MAX_TENANTS} tenants");
            return Err(Error::config(message, "name the tenants that this call needs"));
        }
        tenants.push(tenant);
    }
    Ok(tenants)
}
