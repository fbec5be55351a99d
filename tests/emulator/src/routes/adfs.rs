//! AD FS's token endpoint. It serves the apps of the default tenant.

use serde_json::{Value, json};

use super::entra::{self, Proof};
use super::{Call, certificate};
use crate::certificate::Signed;
use crate::directory::Principal;
use crate::http::Reply;
use crate::{TENANT_ID, jwt};

pub(super) const PATH: &str = "/adfs/oauth2/token";

/// The OAuth error and its description. AD FS sends no `error_codes`.
type Refusal = (&'static str, &'static str);

const MALFORMED: Refusal = ("invalid_request", "The request is malformed.");
const NO_RESOURCE: Refusal = ("invalid_resource", "The request needs a resource, and no scope.");
const OTHER_GRANT: Refusal = ("unsupported_grant_type", "The grant type is not supported.");
const BAD_CLIENT: Refusal = ("invalid_client", "MSIS9622: Client authentication failed.");

pub(super) fn token(call: &Call) -> Reply {
    match issue(call) {
        Ok(body) => Reply::json(200, &body).header("Cache-Control", "no-store"),
        Err((error, text)) => Reply::json(400, &json!({"error": error, "error_description": text})),
    }
}

fn issue(call: &Call) -> Result<Value, Refusal> {
    let request = call.request;
    if request.method != "POST" || request.badly_encoded || request.repeated_parameter().is_some() {
        return Err(MALFORMED);
    }
    if request.form_value("grant_type") != Some("client_credentials") {
        return Err(OTHER_GRANT);
    }
    let resource = match (request.form_value("resource"), request.form_value("scope")) {
        (Some(resource), None) if !resource.is_empty() && !resource.ends_with("/.default") => {
            resource
        }
        _ => return Err(NO_RESOURCE),
    };
    let principal = authenticate(call).ok_or(BAD_CLIENT)?;
    let mut claims = jwt::access_claims(&principal, resource, call.now, call.token_life);
    claims["iss"] = (call.origin() + "/adfs").into();
    Ok(
        json!({"access_token": jwt::sign(&claims), "token_type": "bearer", "expires_in": call.token_life}),
    )
}

fn authenticate(call: &Call) -> Option<Principal> {
    let (client_id, proof) = entra::presented(call.request).ok()?;
    let app = call.shared.lock().directory.app(&client_id)?.clone();
    let object_id = app.object_ids.get(TENANT_ID)?.clone();
    let proven = match proof {
        Proof::Secret(secret) => app.secrets.contains(&secret),
        Proof::Assertion(assertion) => Signed::parse(&assertion).is_some_and(|signed| {
            signed.header["alg"] == "RS256"
                && certificate::redeem(call, &client_id, &signed).is_ok()
        }),
    };
    proven.then_some(Principal { tenant_id: TENANT_ID.into(), client_id, object_id })
}
