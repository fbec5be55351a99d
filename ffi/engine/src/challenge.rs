//! From an API's 401 to the request for the next token.

use aztoken_core::challenge::{Claims, Target};
use aztoken_settings::{Identity, Result};

use crate::credential::Credential;
use crate::request::TokenRequest;

/// The request whose token to retry with, once, after a 401 from `host`. `refused` is the token
/// that `request` gave, if one was sent. It is invalidated unless the challenge has claims.
pub async fn answer_challenge(
    credential: &Credential,
    request: &TokenRequest,
    refused: Option<&str>,
    www_authenticate: &str,
    host: &str,
) -> Result<TokenRequest> {
    let mut retry = TokenRequest { claims: None, ..request.clone() };
    if retry.scopes.is_empty() {
        let target = Target::find([www_authenticate], host)?;
        retry.scopes.push(target.scope().to_string());
        if let (None, Some(tenant)) = (&retry.tenant_id, target.tenant_id()) {
            retry.tenant_id = challenged_tenant(credential.identity(), tenant)?.map(String::from);
        }
    }
    let mut scratch = vec![0; www_authenticate.len()];
    let claims = Claims::find([www_authenticate]).map(|claims| claims.decode(&mut scratch));
    // With claims the token stays cached, since Service Fabric is told which one was refused.
    if let (None | Some(Err(_)), Some(token)) = (&claims, refused) {
        credential.invalidate(token).await;
    }
    retry.claims = claims.transpose()?.map(String::from);
    Ok(retry)
}

/// Without a configured tenant a tool would take any, so a server's choice must be listed.
fn challenged_tenant<'a>(identity: &Identity, tenant: &'a str) -> Result<Option<&'a str>> {
    let allows = |listed: &String| listed == "*" || listed.eq_ignore_ascii_case(tenant);
    let is_checked =
        identity.tenant_id().is_some() || identity.additional_tenants().iter().any(allows);
    identity.other_tenant(is_checked.then_some(tenant))
}
