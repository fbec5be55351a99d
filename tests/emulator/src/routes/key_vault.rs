//! A vault that names its tenant and audience in a challenge, and holds every secret.

use serde_json::json;

use super::{Call, resource};
use crate::TENANT_ID;
use crate::http::Reply;

pub(super) const PREFIX: &str = "/secrets/";
const AUDIENCE: &str = "https://vault.azure.net";

/// Answers `GET /secrets/NAME` with the value `value of NAME`.
pub(super) fn secret(call: &Call, name: &str) -> Reply {
    let origin = call.origin();
    let claims =
        resource::bearer_token(call).and_then(|token| resource::admit(call, token, AUDIENCE));
    if claims.is_none_or(|claims| claims["tid"] != TENANT_ID) {
        let challenge =
            format!(r#"Bearer authorization="{origin}/{TENANT_ID}", resource="{AUDIENCE}""#);
        return resource::error(401, "Unauthorized", "Send a bearer token for this vault.")
            .header("WWW-Authenticate", &challenge);
    }
    if call.request.method != "GET" {
        return Reply::empty(405).header("Allow", "GET");
    }
    if call.request.query_value("api-version").is_none() {
        return resource::error(400, "BadParameter", "Name an api-version.");
    }
    let secret = json!({
        "id": format!("{origin}{PREFIX}{name}/1"),
        "value": format!("value of {name}"),
        "attributes": {"enabled": true},
    });
    Reply::json(200, &secret)
}
