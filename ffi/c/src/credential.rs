//! One identity, and the calls that block for its tokens.

use std::ffi::{CStr, CString, c_char};
use std::ptr;

use aztoken::{Credential, Settings, TokenRequest, binding};

use crate::boundary::{fill, guard, output, required, text};
use crate::client::{self, aztoken_client};
use crate::cloud::{self, aztoken_cloud};
use crate::convert::{boxed, c_string, contain, free, lend};
use crate::error::{aztoken_error, aztoken_result};
use crate::request::aztoken_request;
use crate::settings::aztoken_settings;
use crate::token::{self, aztoken_token};

/// One identity, proved in one way. Credentials with equal settings share their tokens.
pub struct aztoken_credential {
    pub(crate) inner: Credential,
    source: CString,
    reason: CString,
    tenant_id: Option<CString>,
    client_id: Option<CString>,
    subscription_id: Option<CString>,
    authority_host: CString,
    cloud: aztoken_cloud,
}

fn export(inner: Credential) -> *mut aztoken_credential {
    boxed(aztoken_credential {
        source: c_string(inner.source().name()),
        reason: c_string(inner.reason()),
        tenant_id: inner.tenant_id().map(c_string),
        client_id: inner.client_id().map(c_string),
        subscription_id: inner.subscription_id().map(c_string),
        authority_host: c_string(inner.authority_host()),
        cloud: aztoken_cloud::new(&inner.cloud()),
        inner,
    })
}

/// Makes a credential from a JSON object of settings. With `{"use_environment": true}`, variables
/// fill the gaps. Nothing is sent, unless `keep_warm` is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_credential_new(
    settings_json: *const c_char,
    out: *mut *mut aztoken_credential,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (json, out) = (text(settings_json, "settings_json")?, output(out, "out")?);
        out.write(export(Credential::new(Settings::from_json(json)?)?));
        Ok(())
    })
}

/// Makes a credential that uses `client`, or the process's default client if that is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_credential_from_settings(
    client: Option<&aztoken_client>,
    settings: Option<&aztoken_settings>,
    out: *mut *mut aztoken_credential,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (settings, out) = (required(settings, "settings")?, output(out, "out")?);
        out.write(export(client::or_default(client).credential(settings.0.clone())?));
        Ok(())
    })
}

/// Gets a token for `scope`, which is usually an audience followed by `/.default`. A cached one
/// comes at once, without a lock or an allocation. Otherwise this blocks for at most
/// `timeout_seconds`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_credential_get_token(
    credential: Option<&aztoken_credential>,
    scope: *const c_char,
    out: *mut *mut aztoken_token,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    if let Some(credential) = credential.filter(|_| !scope.is_null() && !out.is_null())
        && let scope = CStr::from_ptr(scope).to_bytes()
        && let Some(token) = contain(|| binding::cached_token(&credential.inner, scope)).flatten()
    {
        out.write(token::export(token));
        return aztoken_result::AZTOKEN_OK;
    }
    wait_for_token(credential, scope, out, error)
}

/// Apart, so that a hit does not pay for its checks.
#[cold]
unsafe fn wait_for_token(
    credential: Option<&aztoken_credential>,
    scope: *const c_char,
    out: *mut *mut aztoken_token,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let credential = &required(credential, "credential")?.inner;
        let (scope, out) = (text(scope, "scope")?, output(out, "out")?);
        out.write(token::export(credential.token_with(&TokenRequest::new([scope]))?));
        Ok(())
    })
}

/// Like aztoken_credential_get_token, with several scopes, a tenant, claims or a timeout.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_credential_request_token(
    credential: Option<&aztoken_credential>,
    request: Option<&aztoken_request>,
    out: *mut *mut aztoken_token,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let credential = &required(credential, "credential")?.inner;
        let (request, out) = (required(request, "request")?, output(out, "out")?);
        out.write(token::export(credential.token_with(&request.0)?));
        Ok(())
    })
}

/// Drops the token with this value from the cache, because a resource refused it. It acts at most
/// once in 30 seconds for a scope. `dropped`, which may be NULL, says whether it did.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_credential_invalidate(
    credential: Option<&aztoken_credential>,
    token_value: *const c_char,
    dropped: *mut bool,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let credential = &required(credential, "credential")?.inner;
        let acted = credential.invalidate(text(token_value, "token_value")?);
        if !dropped.is_null() {
            dropped.write(acted);
        }
        Ok(())
    })
}

/// Wipes this identity's tokens and remembered failures from the cache.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_credential_forget(credential: Option<&aztoken_credential>) {
    contain(|| credential.map(|it| it.inner.forget()));
}

/// Writes the scope for a service, such as `key_vault`, in this credential's cloud. `needed`, which
/// may be NULL, gets the size with the NUL, also with AZTOKEN_BUFFER_TOO_SMALL. `buffer` may be
/// NULL if `size` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_credential_scope_for(
    credential: Option<&aztoken_credential>,
    service: *const c_char,
    buffer: *mut c_char,
    size: usize,
    needed: *mut usize,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let credential = &required(credential, "credential")?.inner;
        let scope = credential.scope_for(cloud::service_named(text(service, "service")?)?)?;
        fill(&scope, buffer, size, needed)
    })
}

/// The source that was chosen, such as `workload_identity`.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_credential_source(
    credential: Option<&aztoken_credential>,
) -> *const c_char {
    lend(credential.map(|it| &it.source))
}

/// Why that source was chosen.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_credential_reason(
    credential: Option<&aztoken_credential>,
) -> *const c_char {
    lend(credential.map(|it| &it.reason))
}

/// The tenant, or NULL if none is configured.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_credential_tenant_id(
    credential: Option<&aztoken_credential>,
) -> *const c_char {
    lend(credential.and_then(|it| it.tenant_id.as_ref()))
}

/// The client id, or NULL if none is configured.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_credential_client_id(
    credential: Option<&aztoken_credential>,
) -> *const c_char {
    lend(credential.and_then(|it| it.client_id.as_ref()))
}

/// The subscription, or NULL if none is configured.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_credential_subscription_id(
    credential: Option<&aztoken_credential>,
) -> *const c_char {
    lend(credential.and_then(|it| it.subscription_id.as_ref()))
}

/// The authority's URL: the cloud's, unless `authority_host` moved it.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_credential_authority_host(
    credential: Option<&aztoken_credential>,
) -> *const c_char {
    lend(credential.map(|it| &it.authority_host))
}

/// The cloud. It belongs to the credential: do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_credential_cloud(
    credential: Option<&aztoken_credential>,
) -> *const aztoken_cloud {
    credential.map_or(ptr::null(), |it| &it.cloud)
}

/// Frees a credential. Its tokens stay cached, and its calls in a queue go on.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_credential_free(credential: Option<Box<aztoken_credential>>) {
    free(credential);
}
