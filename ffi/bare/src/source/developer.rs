//! A developer's own sign-in, from a program that the caller runs.

use aztoken_core::source;

use super::{aztoken_bare_source, fingerprint, init, tagged};
use crate::result::{aztoken_bare_result, run};
use crate::text::aztoken_bare_text;

/// The account that is signed in to `az`, by `AZTOKEN_BARE_STEP_RUN`. Both texts may be absent.
/// A cache does not notice another sign-in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_azure_cli(
    source: *mut aztoken_bare_source,
    tenant_id: aztoken_bare_text,
    subscription: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        let (tenant, subscription) = (tenant_id.optional()?, subscription.optional()?);
        let identity = fingerprint(&[&[b"azure_cli"], &tagged(tenant), &tagged(subscription)]);
        // No time zone is known here, so an old `az`'s local time is not used.
        init(source, source::azure_cli(tenant, subscription, &|_| None), identity)
    })
}

/// The same for `azd`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_azure_developer_cli(
    source: *mut aztoken_bare_source,
    tenant_id: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        let tenant = tenant_id.optional()?;
        let identity = fingerprint(&[&[b"azure_developer_cli"], &tagged(tenant)]);
        init(source, source::azure_developer_cli(tenant), identity)
    })
}
