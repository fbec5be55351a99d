//! Resource Manager, with one subscription that holds one resource group.

use serde_json::json;

use super::{Call, resource};
use crate::http::Reply;
use crate::{SUBSCRIPTION_ID, TENANT_ID};

pub(super) const PREFIX: &str = "/subscriptions/";
const RESOURCE_GROUP: &str = "emulator";

/// Answers for `rest`, the path after [`PREFIX`]. As in Azure, its letter case does not matter.
pub(super) fn answer(call: &Call, rest: &str) -> Reply {
    if let Err(refusal) = resource::authenticate(call, &call.origin()) {
        let challenge = format!(
            r#"Bearer authorization_uri="{}/{TENANT_ID}", error="invalid_token""#,
            call.origin()
        );
        let code = match refusal {
            resource::Refusal::NoToken => "AuthenticationFailed",
            resource::Refusal::Invalid => "InvalidAuthenticationToken",
            resource::Refusal::Expired => "ExpiredAuthenticationToken",
            resource::Refusal::Audience => "InvalidAuthenticationTokenAudience",
            resource::Refusal::Tenant => "InvalidAuthenticationTokenTenant",
        };
        return resource::error(401, code, refusal.message())
            .header("WWW-Authenticate", &challenge);
    }
    if call.request.query_value("api-version").is_none() {
        return resource::error(400, "MissingApiVersionParameter", "Name an api-version.");
    }
    let rest = rest.to_ascii_lowercase();
    let segments: Vec<_> = rest.split_terminator('/').collect();
    let [SUBSCRIPTION_ID, segments @ ..] = segments.as_slice() else {
        return resource::error(404, "SubscriptionNotFound", "There is no such subscription.");
    };
    match (call.request.method.as_str(), segments) {
        ("GET", ["resourcegroups", name]) => resource_group(name),
        _ => resource::error(400, "NoRegisteredProviderFound", "The emulator has no such route."),
    }
}

fn resource_group(name: &str) -> Reply {
    if name != RESOURCE_GROUP {
        return resource::error(404, "ResourceGroupNotFound", "There is no such resource group.");
    }
    let group = json!({
        "id": format!("{PREFIX}{SUBSCRIPTION_ID}/resourceGroups/{name}"),
        "name": name,
        "type": "Microsoft.Resources/resourceGroups",
        "location": "westeurope",
        "properties": {"provisioningState": "Succeeded"},
    });
    Reply::json(200, &group)
}
