//! The named operations for challenges and the auxiliary header.

use std::sync::Arc;
use std::time::Duration;

use zeroize::Zeroizing;

use super::json::Object;
use super::operations::{Work, done};
use super::session::Outbox;
use super::submission::{Fields, Submission};
use crate::{AuxiliaryHeader, Result, TokenRequest};

/// The request that `args` spell, without claims.
pub(super) fn request(args: &Fields<'_>) -> Result<TokenRequest> {
    Ok(TokenRequest {
        scopes: args.texts("scopes")?.unwrap_or_default(),
        tenant_id: args.text("tenant_id")?,
        claims: None,
        enable_cae: args.flag("enable_cae")?.unwrap_or_default(),
        timeout: args.count("timeout_ms")?.map(Duration::from_millis),
    })
}

pub(super) fn answer_challenge(call: &Submission<'_>, _: &Arc<Outbox>) -> Result<Work> {
    let args = call.args(&["www_authenticate", "token", "host", "scopes", "tenant_id"])?;
    let refused = args.text("token")?.map(Zeroizing::new);
    let retry = call.credential()?.answer_challenge(
        &request(&args)?,
        refused.as_ref().map(|token| token.as_str()),
        &args.required_text("www_authenticate")?,
        &args.text("host")?.unwrap_or_default(),
    )?;
    done(
        Object::new()
            .with("scopes", retry.scopes.as_slice())
            .with("tenant_id", retry.tenant_id)
            .with("claims", retry.claims),
    )
}

pub(super) fn auxiliary_header(call: &Submission<'_>, _: &Arc<Outbox>) -> Result<Work> {
    let args = call.args(&["scopes", "tenants", "tenant_id", "enable_cae", "timeout_ms"])?;
    let tenants = args.texts("tenants")?.unwrap_or_default();
    let tenants: Vec<_> = tenants.iter().map(String::as_str).collect();
    let coming = call.credential()?.auxiliary_header_async(&request(&args)?, &tenants);
    Ok(Box::pin(async move {
        let header = coming.await?;
        Ok(Object::new().with("header", header.as_ref().map(AuxiliaryHeader::value)))
    }))
}
