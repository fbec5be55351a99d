//! Kubernetes' TokenRequest API, and the OIDC endpoints of GitHub Actions and Azure Pipelines.

use serde_json::{Value, json};

use super::Call;
use crate::http::{Reply, timestamp};
use crate::{Assertion, FederatedCredential, JOB_TOKEN, SERVICE_CONNECTION_ID};

pub(super) const KUBERNETES_PREFIX: &str = "/api/v1/namespaces/";
pub(crate) const GITHUB_PATH: &str = "/github/idtoken";
pub(crate) const PIPELINES_PATH: &str = "/pipelines/oidctoken";

fn bears(call: &Call, token: &str) -> bool {
    call.request.header("authorization").and_then(|it| it.strip_prefix("Bearer ")) == Some(token)
}

fn mint(call: &Call, credential: FederatedCredential, life_seconds: i32) -> String {
    let FederatedCredential { issuer, subject, audience } = credential;
    Assertion { issuer, subject, audience, life_seconds }.sign(call.now)
}

/// `path` is what follows the prefix.
pub(super) fn kubernetes(call: &Call, path: &str) -> Reply {
    token_request(call, path).unwrap_or_else(|(code, reason, message)| {
        let status = json!({
            "kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
            "message": message, "reason": reason, "code": code,
        });
        Reply::json(code, &status)
    })
}

fn token_request(call: &Call, path: &str) -> Result<Reply, (u16, &'static str, String)> {
    let refuse = |code, reason, message: &str| Err((code, reason, message.to_owned()));
    let own_token = call.shared.lock().federation.kubernetes_token.clone();
    if !bears(call, &own_token) {
        return refuse(401, "Unauthorized", "Unauthorized");
    }
    let [namespace, "serviceaccounts", name, "token"] = path.split('/').collect::<Vec<_>>()[..]
    else {
        return refuse(404, "NotFound", "no such resource");
    };
    if call.request.method != "POST" {
        return refuse(405, "MethodNotAllowed", "a TokenRequest can only be created");
    }
    let account = format!("{namespace}/{name}");
    match call.shared.lock().federation.service_accounts.get(&account) {
        None => return refuse(404, "NotFound", &format!("service account {account} not found")),
        Some(false) => return refuse(403, "Forbidden", &format!("{account} is forbidden")),
        Some(true) => {}
    }
    if call.request.header("content-type") != Some("application/json") {
        return refuse(415, "UnsupportedMediaType", "the body must be application/json");
    }
    let mut object: Value = serde_json::from_str(&call.request.body).unwrap_or_default();
    if object["apiVersion"] != "authentication.k8s.io/v1" || object["kind"] != "TokenRequest" {
        return refuse(400, "BadRequest", "the body is not a TokenRequest");
    }
    let spec = &object["spec"];
    let life = spec.get("expirationSeconds").map_or(Some(3600), Value::as_i64);
    let Some(life @ 600..) = life.and_then(|life| i32::try_from(life).ok()) else {
        return refuse(422, "Invalid", "spec.expirationSeconds must be at least 600");
    };
    let Some([Value::String(audience)]) = spec["audiences"].as_array().map(Vec::as_slice) else {
        return refuse(422, "Invalid", "spec.audiences must hold one audience");
    };
    let credential = FederatedCredential {
        subject: format!("system:serviceaccount:{namespace}:{name}"),
        audience: audience.clone(),
        ..FederatedCredential::default()
    };
    let expiry = timestamp(call.now + i64::from(life)).replace(' ', "T");
    object["metadata"] = json!({"name": name, "namespace": namespace});
    object["status"] =
        json!({"token": mint(call, credential, life), "expirationTimestamp": expiry});
    Ok(Reply::json(201, &object))
}

fn refusal(status: u16, message: &str) -> Reply {
    Reply::json(status, &json!({"message": message}))
}

fn has_sound_query(call: &Call, api_version: &str) -> bool {
    call.request.repeated_parameter().is_none()
        && call.request.query_value("api-version") == Some(api_version)
}

pub(super) fn github_actions(call: &Call) -> Reply {
    if call.request.method != "GET" {
        return Reply::empty(405).header("Allow", "GET");
    }
    if !bears(call, JOB_TOKEN) {
        return Reply::empty(401);
    }
    if !has_sound_query(call, "2.0") {
        return refusal(400, "the query must keep api-version, and repeat nothing");
    }
    // Without the parameter, the audience is the repository's owner.
    let owner = "https://github.example.test/example";
    let audience = call.request.query_value("audience").unwrap_or(owner).into();
    let credential = FederatedCredential { audience, ..FederatedCredential::github_actions() };
    Reply::json(200, &json!({"count": 1, "value": mint(call, credential, 300)}))
}

pub(super) fn azure_pipelines(call: &Call) -> Reply {
    let request = call.request;
    let reply = if request.method != "POST" {
        Reply::empty(405).header("Allow", "POST")
    } else if request.header("content-length") != Some("0") {
        Reply::empty(411)
    } else if !bears(call, JOB_TOKEN) {
        match request.header("x-tfs-fedauthredirect") {
            Some("Suppress") => Reply::empty(401),
            _ => Reply::empty(302).header("Location", "/pipelines/sign-in"),
        }
    } else if !has_sound_query(call, "7.1") {
        refusal(400, "the query must have api-version=7.1, and repeat nothing")
    } else if request.query_value("serviceConnectionId") != Some(SERVICE_CONNECTION_ID) {
        refusal(404, "no service connection has that id")
    } else {
        let token = mint(call, FederatedCredential::azure_pipelines(), 600);
        Reply::json(200, &json!({"oidcToken": token}))
    };
    reply.header("x-vss-e2eid", "emulator-e2eid").header("x-msedge-ref", "emulator-edge-ref")
}
