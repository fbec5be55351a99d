//! From an API's 401 to the request for the next token.

use aztoken_core::challenge::{Claims, Target};

use crate::settings::Name;
use crate::{Credential, Error, Result, TokenRequest};

impl Credential {
    /// The request whose token to retry with, once, after a 401. It never waits.
    ///
    /// `refused` is the token that `request` gave, if one was sent. `www_authenticate` is the
    /// reply's headers of that name, joined with commas. If they hold claims, the new request
    /// carries them, and its token replaces the refused one. Otherwise that one is
    /// [invalidated](Self::invalidate).
    ///
    /// A `request` without scopes takes its scope and tenant from the challenge, as Key Vault
    /// expects. Then `host`, which sent the 401, must be below the resource's host, and the tenant
    /// must be the credential's or in `additional_tenants`.
    pub fn answer_challenge(
        &self,
        request: &TokenRequest,
        refused: Option<&str>,
        www_authenticate: &str,
        host: &str,
    ) -> Result<TokenRequest> {
        let mut retry = TokenRequest { claims: None, ..request.clone() };
        if retry.scopes.is_empty() {
            let target = Target::find([www_authenticate], host).map_err(Error::of)?;
            retry.scopes.push(target.scope().to_string());
            if let (None, Some(tenant)) = (&retry.tenant_id, target.tenant_id()) {
                retry.tenant_id = self.challenged_tenant(tenant)?.map(String::from);
            }
        }
        let mut scratch = vec![0; www_authenticate.len()];
        let claims = Claims::find([www_authenticate]).map(|claims| claims.decode(&mut scratch));
        // With claims the token stays cached, since Service Fabric is told which one was refused.
        if let (None | Some(Err(_)), Some(token)) = (&claims, refused) {
            self.invalidate(token);
        }
        retry.claims = claims.transpose().map_err(Error::of)?.map(String::from);
        Ok(retry)
    }

    /// Without a configured tenant a tool would take any, so a server's choice must be listed.
    fn challenged_tenant<'a>(&self, tenant: &'a str) -> Result<Option<&'a str>> {
        let allows = |listed: &String| listed == "*" || listed.eq_ignore_ascii_case(tenant);
        let is_checked = self.plan().values.text(Name::TenantId).is_some()
            || self.additional_tenants().iter().any(allows);
        self.plan().other_tenant(is_checked.then_some(tenant))
    }
}
