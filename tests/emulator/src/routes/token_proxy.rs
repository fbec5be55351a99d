//! The token proxy of an AKS identity binding.

use super::aadsts::Refusal;
use super::{Call, entra};
use crate::http::Reply;
use crate::{
    FEDERATED_AUDIENCE, Request, TOKEN_PROXY_AUDIENCE, TOKEN_PROXY_SNI_NAME, federation, jwt,
};

pub(crate) const PREFIX: &str = "/token-proxy";

/// Passes the request on to Entra, with an assertion for Entra's audience in place of the pod's.
pub(super) fn token(call: &Call, path: &str) -> Result<Reply, Refusal> {
    if call.request.server_name.as_deref() != Some(TOKEN_PROXY_SNI_NAME) {
        return Ok(Reply::empty(421));
    }
    let Some((tenant, "oauth2/v2.0/token")) =
        path.strip_prefix('/').and_then(|path| path.split_once('/'))
    else {
        return Ok(Reply::empty(404));
    };
    let assertion = entra::required(call.request, "client_assertion")?;
    let mut claims =
        federation::verify(call.shared, assertion, call.now).map_err(entra::refusal)?;
    if claims["aud"].get(0).unwrap_or(&claims["aud"]) != TOKEN_PROXY_AUDIENCE {
        return Err(Refusal::about(700212, &claims["aud"].to_string()));
    }
    claims["aud"] = FEDERATED_AUDIENCE.into();
    let mut request: Request = call.request.clone();
    for (_, value) in request.form.iter_mut().filter(|(name, _)| name == "client_assertion") {
        *value = jwt::sign(&claims);
    }
    entra::token(&Call { request: &request, ..*call }, tenant)
}
