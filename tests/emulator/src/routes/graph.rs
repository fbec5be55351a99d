//! Microsoft Graph, for the default tenant.

use serde_json::json;

use super::rest::{self, Answer};
use super::{Call, groups, resource};
use crate::http::Reply;

pub(super) const PREFIX: &str = "/graph/";
const PUBLIC_AUDIENCE: &str = "https://graph.microsoft.com";
const DOMAIN: &str = "emulator.example.test";

/// Graph's URL, which is also its audience.
pub(super) fn url(call: &Call) -> String {
    call.origin() + PREFIX.trim_end_matches('/')
}

/// Answers for `path`, which follows [`PREFIX`].
pub(super) fn answer(call: &Call, path: &str) -> Answer {
    rest::count_write(call);
    let (url, is_public) = (url(call), call.shared.lock().access.public_audiences);
    let audiences = [url.as_str(), if is_public { PUBLIC_AUDIENCE } else { &url }];
    resource::authenticate(call, &audiences).map_err(|refusal| {
        resource::error(401, "InvalidAuthenticationToken", refusal.message())
            .header("WWW-Authenticate", r#"Bearer realm="""#)
    })?;
    let no_route = || resource::error(400, "BadRequest", "The emulator has no such route.");
    let segments = rest::segments(call, path)?;
    match segments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["v1.0", "domains"] if call.request.method == "GET" => Ok(domains()),
        ["v1.0", "groups"] => groups::answer(call, None),
        ["v1.0", group] => groups::answer(call, Some(unique_name(group).ok_or_else(no_route)?)),
        _ => Err(no_route()),
    }
}

fn unique_name(segment: &str) -> Option<String> {
    rest::unquote(segment.strip_prefix("groups(uniqueName=")?.strip_suffix(')')?)
}

fn domains() -> Reply {
    let domain = json!({
        "id": DOMAIN, "authenticationType": "Managed", "supportedServices": [],
        "isAdminManaged": true, "isDefault": true, "isInitial": true, "isRoot": true,
        "isVerified": true,
    });
    Reply::json(200, &json!({"value": [domain]}))
}
