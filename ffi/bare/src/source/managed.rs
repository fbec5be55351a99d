//! The identity that Azure gives to a machine.

use aztoken_core::source::{self, IdentityEndpoint, IdentityHost, Selector};

use super::app::{aztoken_bare_app, init_app};
use super::{aztoken_bare_source, fingerprint, init, tagged};
use crate::endpoint::{self, aztoken_bare_endpoint};
use crate::handle;
use crate::result::{AZTOKEN_BARE_INVALID_ARGUMENT, Checked, aztoken_bare_result, run};
use crate::text::aztoken_bare_text;

/// How a managed identity is named.
pub type aztoken_bare_selector = u32;
/// The machine's own identity. The id is absent.
pub const AZTOKEN_BARE_SELECTOR_SYSTEM_ASSIGNED: aztoken_bare_selector = 1;
/// By its client id.
pub const AZTOKEN_BARE_SELECTOR_CLIENT_ID: aztoken_bare_selector = 2;
/// By its object (principal) id.
pub const AZTOKEN_BARE_SELECTOR_OBJECT_ID: aztoken_bare_selector = 3;
/// By its ARM id.
pub const AZTOKEN_BARE_SELECTOR_RESOURCE_ID: aztoken_bare_selector = 4;

/// The source's `name`, its endpoint and two values of its own, for a fingerprint.
fn describe<'a>(
    name: &'a str,
    endpoint: &IdentityEndpoint<'a>,
    own: [&'a str; 2],
) -> [&'a [u8]; 9] {
    let IdentityEndpoint { host, url, secret, default_client_id, key_directory, .. } = *endpoint;
    let ([has_default, default], [first, second]) = (tagged(default_client_id), own);
    let [name, host, url, secret, keys, first, second] =
        [name, host.name(), url, secret.unwrap_or(""), key_directory, first, second]
            .map(str::as_bytes);
    [name, host, url, secret, has_default, default, keys, first, second]
}

unsafe fn init_managed(
    handle: *mut aztoken_bare_source,
    endpoint: IdentityEndpoint<'static>,
    selector: aztoken_bare_selector,
    id: aztoken_bare_text,
) -> Checked {
    let (kind, id, selector) = match (selector, id.optional()?) {
        (AZTOKEN_BARE_SELECTOR_SYSTEM_ASSIGNED, None) => ("system", "", Selector::SystemAssigned),
        (AZTOKEN_BARE_SELECTOR_CLIENT_ID, Some(id)) => ("client", id, Selector::ClientId(id)),
        (AZTOKEN_BARE_SELECTOR_OBJECT_ID, Some(id)) => ("object", id, Selector::ObjectId(id)),
        (AZTOKEN_BARE_SELECTOR_RESOURCE_ID, Some(id)) => ("resource", id, Selector::ResourceId(id)),
        _ => return Err(AZTOKEN_BARE_INVALID_ARGUMENT),
    };
    let identity = fingerprint(&[&describe("managed_identity", &endpoint, [kind, id])]);
    init(handle, source::managed_identity(endpoint, selector), identity)
}

/// A managed identity from any host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_managed_identity(
    source: *mut aztoken_bare_source,
    endpoint: *const aztoken_bare_endpoint,
    selector: aztoken_bare_selector,
    id: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| init_managed(source, *handle::state(endpoint)?, selector, id))
}

/// A managed identity from the instance metadata service. An absent `url` is its usual address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_imds(
    source: *mut aztoken_bare_source,
    url: aztoken_bare_text,
    selector: aztoken_bare_selector,
    id: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| init_managed(source, endpoint::imds(url)?, selector, id))
}

/// A managed identity from App Service's `IDENTITY_ENDPOINT` and `IDENTITY_HEADER`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_app_service(
    source: *mut aztoken_bare_source,
    url: aztoken_bare_text,
    header: aztoken_bare_text,
    selector: aztoken_bare_selector,
    id: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        let endpoint = endpoint::with_secret(IdentityHost::APP_SERVICE, url, header)?;
        init_managed(source, endpoint, selector, id)
    })
}

/// An app that shows the token, for `audience`, of a user-assigned identity that it trusts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_managed_identity_federation(
    source: *mut aztoken_bare_source,
    app: *const aztoken_bare_app,
    endpoint: *const aztoken_bare_endpoint,
    identity_client_id: aztoken_bare_text,
    audience: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        let endpoint = *handle::state(endpoint)?;
        let (id, audience) = (identity_client_id.required()?, audience.required()?);
        let proof = describe("managed_identity_federation", &endpoint, [id, audience]);
        init_app(source, app, &proof, |app| {
            source::managed_identity_federation(app, endpoint, id, audience)
        })
    })
}
