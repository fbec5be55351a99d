//! Microsoft Graph, for the default tenant.

use serde_json::json;

use super::{Call, resource};
use crate::http::Reply;

pub(super) const PREFIX: &str = "/graph/";
const DOMAIN: &str = "emulator.example.test";

/// Graph's URL, which is also its audience.
pub(super) fn url(call: &Call) -> String {
    call.origin() + PREFIX.trim_end_matches('/')
}

/// Answers for `rest`, the path after [`PREFIX`].
pub(super) fn answer(call: &Call, rest: &str) -> Reply {
    if let Err(refusal) = resource::authenticate(call, &url(call)) {
        return resource::error(401, "InvalidAuthenticationToken", refusal.message())
            .header("WWW-Authenticate", r#"Bearer realm="""#);
    }
    let segments: Vec<_> = rest.split_terminator('/').collect();
    match (call.request.method.as_str(), segments.as_slice()) {
        ("GET", ["v1.0", "domains"]) => domains(),
        _ => resource::error(400, "BadRequest", "The emulator has no such route."),
    }
}

fn domains() -> Reply {
    let domain = json!({
        "id": DOMAIN, "authenticationType": "Managed", "supportedServices": [],
        "isAdminManaged": true, "isDefault": true, "isInitial": true, "isRoot": true,
        "isVerified": true,
    });
    Reply::json(200, &json!({"value": [domain]}))
}
