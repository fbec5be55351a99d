//! The header that carries other tenants' tokens to Resource Manager.

use std::pin::pin;

use crate::future::block_on;
use crate::secret::Secret;
use crate::settings::Name;
use crate::{Credential, Error, Result, Token, TokenFuture, TokenRequest};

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

    fn of(tokens: &[Token]) -> Option<Self> {
        let parts = || tokens.iter().flat_map(|token| [", ", "Bearer ", token.value()]).skip(1);
        let value = Secret::collect(parts().map(str::len).sum(), parts().flat_map(str::chars));
        (!tokens.is_empty()).then_some(Self(value))
    }
}

impl Credential {
    /// The header to send beside the token of `request`, in a call that spans tenants.
    ///
    /// It has a token for each of `tenants`, or if that is empty for each that `additional_tenants`
    /// names, and is `None` if there are none. At most three are allowed. They are fetched side by
    /// side and cached, without the request's claims.
    pub fn auxiliary_header(
        &self,
        request: &TokenRequest,
        tenants: &[&str],
    ) -> Result<Option<AuxiliaryHeader>> {
        block_on(pin!(self.auxiliary_header_async(request, tenants)))
    }

    /// [`auxiliary_header`](Self::auxiliary_header) without blocking, on any executor.
    pub fn auxiliary_header_async(
        &self,
        request: &TokenRequest,
        tenants: &[&str],
    ) -> impl Future<Output = Result<Option<AuxiliaryHeader>>> + Send + use<> {
        let epoch = self.engine().epoch();
        let plain = TokenRequest { claims: None, ..request.clone() };
        let start = |tenant| self.token_with_async(&plain.clone().tenant_id(tenant));
        // Every fetch starts here, so awaiting them in turn takes as long as the slowest.
        let coming: Result<Vec<_>> =
            self.auxiliary_tenants(request, tenants).map(|it| it.into_iter().map(start).collect());
        let credential = self.clone();
        async move {
            let mut tokens = Vec::new();
            for token in coming? {
                tokens.push(token.await?);
            }
            // One may have expired during the wait for another.
            for token in &mut tokens {
                *token = TokenFuture::ready(&credential, token.clone(), epoch).await?;
            }
            Ok(AuxiliaryHeader::of(&tokens))
        }
    }

    /// Each tenant once, less the one whose token goes into `Authorization`.
    fn auxiliary_tenants<'a>(
        &'a self,
        request: &TokenRequest,
        asked: &[&'a str],
    ) -> Result<Vec<&'a str>> {
        let own = self.plan().values.text(Name::TenantId);
        let primary = request.tenant_id.as_deref().or(own);
        let listed = self.additional_tenants().iter().map(String::as_str);
        let listed = listed.filter(|tenant| asked.is_empty() && *tenant != "*");
        let mut tenants = Vec::new();
        for tenant in asked.iter().copied().chain(listed) {
            let is_same = |seen: &str| tenant.eq_ignore_ascii_case(seen);
            if primary.is_some_and(is_same) || tenants.iter().copied().any(is_same) {
                continue;
            }
            if self.plan().other_tenant(Some(tenant))?.is_none() && own.is_none() {
                let message = format!("{} has no tokens for other tenants", self.source());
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
}
