//! One constructor for each managed-identity host, so that the linker drops the unused.

use aztoken_core::source::{IdentityEndpoint, IdentityHost};

use crate::handle::{self, Handle};
use crate::result::{Checked, aztoken_bare_result, run};
use crate::text::aztoken_bare_text;

/// A machine's managed-identity endpoint. A source keeps its texts, and not this handle.
#[repr(C)]
pub struct aztoken_bare_endpoint {
    opaque_words: [usize; 20],
}

impl Handle for aztoken_bare_endpoint {
    type State = IdentityEndpoint<'static>;
    const KIND: usize = 0x7A67_2B6D;
}

pub(crate) unsafe fn imds(url: aztoken_bare_text) -> Checked<IdentityEndpoint<'static>> {
    let url = url.optional()?.unwrap_or(IdentityEndpoint::IMDS.url);
    Ok(IdentityEndpoint::new(IdentityHost::IMDS, url, None))
}

pub(crate) unsafe fn with_secret(
    host: &'static IdentityHost,
    url: aztoken_bare_text,
    secret: aztoken_bare_text,
) -> Checked<IdentityEndpoint<'static>> {
    Ok(IdentityEndpoint::new(host, url.required()?, Some(secret.required()?)))
}

/// The instance metadata service. An absent `url` is its usual address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_endpoint_imds(
    endpoint: *mut aztoken_bare_endpoint,
    url: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| handle::init(endpoint, imds(url)?).map(drop))
}

/// App Service or Container Apps, from `IDENTITY_ENDPOINT` and `IDENTITY_HEADER`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_endpoint_app_service(
    endpoint: *mut aztoken_bare_endpoint,
    url: aztoken_bare_text,
    header: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| handle::init(endpoint, with_secret(IdentityHost::APP_SERVICE, url, header)?).map(drop))
}

/// Azure Machine Learning, from `MSI_ENDPOINT`, `MSI_SECRET` and `DEFAULT_IDENTITY_CLIENT_ID`,
/// which may be absent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_endpoint_azure_ml(
    endpoint: *mut aztoken_bare_endpoint,
    url: aztoken_bare_text,
    secret: aztoken_bare_text,
    default_client_id: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        let mut state = with_secret(IdentityHost::AZURE_ML, url, secret)?;
        state.default_client_id = default_client_id.optional()?;
        handle::init(endpoint, state).map(drop)
    })
}

/// Cloud Shell, from `MSI_ENDPOINT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_endpoint_cloud_shell(
    endpoint: *mut aztoken_bare_endpoint,
    url: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        let state = IdentityEndpoint::new(IdentityHost::CLOUD_SHELL, url.required()?, None);
        handle::init(endpoint, state).map(drop)
    })
}

/// Service Fabric, from `IDENTITY_ENDPOINT` and `IDENTITY_HEADER`. For a step with
/// `AZTOKEN_BARE_PEER_MANAGED_IDENTITY`, accept only the certificate whose SHA-1 is
/// `IDENTITY_SERVER_THUMBPRINT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_endpoint_service_fabric(
    endpoint: *mut aztoken_bare_endpoint,
    url: aztoken_bare_text,
    header: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        handle::init(endpoint, with_secret(IdentityHost::SERVICE_FABRIC, url, header)?).map(drop)
    })
}

/// Azure Arc's agent. `AZTOKEN_BARE_STEP_READ_KEY_FILE` names only files in `key_directory`.
/// An absent text is the agent's usual one on Linux.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_endpoint_arc(
    endpoint: *mut aztoken_bare_endpoint,
    url: aztoken_bare_text,
    key_directory: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        let mut state = IdentityEndpoint::ARC;
        state.url = url.optional()?.unwrap_or(state.url);
        state.key_directory = key_directory.optional()?.unwrap_or(state.key_directory);
        handle::init(endpoint, state).map(drop)
    })
}
