//! Apps that get a fresh assertion for every exchange.

use aztoken_core::source::{self, ServiceAccount};

use super::app::{aztoken_bare_app, aztoken_bare_material, init_app, read_material};
use super::aztoken_bare_source;
use crate::result::{aztoken_bare_result, run};
use crate::text::aztoken_bare_text;

/// An app whose JWT for `audience` the caller makes, at `AZTOKEN_BARE_STEP_ASSERTION`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_assertion_callback(
    source: *mut aztoken_bare_source,
    app: *const aztoken_bare_app,
    audience: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        let audience = audience.required()?;
        let proof = ["assertion_callback", audience].map(str::as_bytes);
        init_app(source, app, &proof, |app| source::assertion_callback(app, audience))
    })
}

/// An app that trusts a GitHub Actions job. `url` and `token` are the job's
/// `ACTIONS_ID_TOKEN_REQUEST_URL` and `ACTIONS_ID_TOKEN_REQUEST_TOKEN`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_github_actions(
    source: *mut aztoken_bare_source,
    app: *const aztoken_bare_app,
    url: aztoken_bare_text,
    token: aztoken_bare_text,
    audience: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        let url = url.required()?;
        let token = token.required()?;
        let audience = audience.required()?;
        let proof = ["github_actions", url, token, audience].map(str::as_bytes);
        init_app(source, app, &proof, |app| source::github_actions(app, url, token, audience))
    })
}

/// An app that trusts a service connection. `url` and `token` are the job's
/// `SYSTEM_OIDCREQUESTURI` and `System.AccessToken`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_azure_pipelines(
    source: *mut aztoken_bare_source,
    app: *const aztoken_bare_app,
    url: aztoken_bare_text,
    token: aztoken_bare_text,
    service_connection_id: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        let url = url.required()?;
        let token = token.required()?;
        let service_connection_id = service_connection_id.required()?;
        let proof = ["azure_pipelines", url, token, service_connection_id].map(str::as_bytes);
        init_app(source, app, &proof, |app| {
            source::azure_pipelines(app, url, token, service_connection_id)
        })
    })
}

/// An app that trusts the service account `name`, which is `NAMESPACE/NAME`. `api` is the API
/// server's URL, and `own_token` the token that may `create` that account's `serviceaccounts/token`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_kubernetes_service_account(
    source: *mut aztoken_bare_source,
    app: *const aztoken_bare_app,
    name: aztoken_bare_text,
    api: aztoken_bare_text,
    material: aztoken_bare_material,
    own_token: aztoken_bare_text,
    audience: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        let (own_token, [kind, text]) = read_material(material, own_token)?;
        let (name, api, audience) = (name.required()?, api.required()?, audience.required()?);
        let account = ServiceAccount::new(name, api, own_token);
        let proof = [
            b"kubernetes_service_account",
            name.as_bytes(),
            api.as_bytes(),
            kind,
            text,
            audience.as_bytes(),
        ];
        init_app(source, app, &proof, |app| {
            source::kubernetes_service_account(app, account, audience)
        })
    })
}
