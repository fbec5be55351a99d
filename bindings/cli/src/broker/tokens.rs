//! The answer to a client that has shown its secret, in a form that Terraform and the SDKs all read.

use std::sync::Arc;
use std::time::SystemTime;

use aztoken::{Credential, Error, ErrorKind, Token};
use aztoken_core::jwt::Claims;
use serde_json::json;

use super::counters::Verdict;
use super::http::{Answer, Request, Response, Status};
use super::resources::Resources;
use super::secret::Secret;
use crate::failure::Failure;
use crate::output;

/// With the sockets for fetching tokens, these fit the usual limit of 1024 open files.
pub(super) const MAX_CONNECTIONS: usize = 512;
/// One identity whose source hangs leaves room for the others.
const MAX_WAITING: usize = MAX_CONNECTIONS / 2;

const CLIENT_ID_CLAIMS: &[&str] = &["appid", "azp"];
/// The parameters that choose an identity, and the claims that a token of that identity has.
const SELECTORS: [(&str, &[&str]); 6] = [
    ("client_id", CLIENT_ID_CLAIMS),
    ("clientid", CLIENT_ID_CLAIMS),
    ("object_id", &["oid"]),
    ("principal_id", &["oid"]),
    ("mi_res_id", &["xms_mirid"]),
    ("msi_res_id", &["xms_mirid"]),
];

/// An identity, the secret that unlocks it, and what it may get tokens for.
pub(crate) struct Route {
    pub(crate) credential: Credential,
    pub(crate) secret: Secret,
    pub(crate) allowed: Resources,
}

pub(super) struct Identity {
    pub(super) secret: Secret,
    credential: Credential,
    allowed: Resources,
}

struct Wanted {
    resource: String,
    /// What only the token can confirm: one of these claims must have this value.
    claims: Vec<(&'static [&'static str], String)>,
}

impl Identity {
    pub(super) fn new(Route { credential, secret, allowed }: Route) -> Result<Self, Failure> {
        Ok(Self { secret, allowed: allowed.resolve(&credential)?, credential })
    }

    pub(super) fn answer(self: &Arc<Self>, request: &Request<'_>) -> Answer {
        let wanted = match self.wanted(request.query) {
            Ok(wanted) => wanted,
            Err(refusal) => return refusal.into(),
        };
        // The broker holds one reference, and each waiting request another.
        if Arc::strong_count(self) > MAX_WAITING {
            let message = "too many requests wait for this identity; try again";
            return Response::error(Status::TooManyRequests, Verdict::Shed, "busy", message)
                .header("Retry-After", "1")
                .into();
        }
        let identity = self.clone();
        Answer::Later(Box::pin(async move {
            let scope = aztoken_core::scope_of(&wanted.resource).to_string();
            match identity.credential.token_async(&scope).await {
                Ok(token) if wanted.is_met_by(&token) => granted(&token, &wanted.resource),
                Ok(_) => another_identity(),
                Err(error) => failed(&error),
            }
        }))
    }

    fn wanted(&self, query: &str) -> Result<Wanted, Response> {
        let (mut resources, mut claims) = (Vec::new(), Vec::new());
        let parameters = form_urlencoded::parse(query.as_bytes());
        for (name, value) in parameters.filter(|(_, value)| !value.is_empty()) {
            let selector = SELECTORS.iter().find(|(known, _)| name.eq_ignore_ascii_case(known));
            match (selector, self.credential.client_id()) {
                (Some(&(_, names)), Some(own)) if names == CLIENT_ID_CLAIMS => {
                    if !own.eq_ignore_ascii_case(&value) {
                        return Err(another_identity());
                    }
                }
                (Some(&(_, names)), _) => claims.push((names, value.into_owned())),
                (None, _) if name == "resource" => resources.push(value.into_owned()),
                (None, _) => {}
            }
        }
        // A space would start a second scope.
        let is_one = |resource: &String| resource.bytes().all(|byte| byte.is_ascii_graphic());
        let Some(resource) = resources.pop().filter(|last| resources.is_empty() && is_one(last))
        else {
            let message = "name one resource, as in ?resource=api://my-api";
            return Err(Response::error(
                Status::BadRequest,
                Verdict::Malformed,
                "invalid_request",
                message,
            ));
        };
        if !self.allowed.contains(&resource) {
            let message = format!("{resource} is not allowed; add it with --allow-resource");
            return Err(refused("resource_not_allowed", &message));
        }
        Ok(Wanted { resource, claims })
    }
}

impl Wanted {
    fn is_met_by(&self, token: &Token) -> bool {
        if self.claims.is_empty() {
            return true;
        }
        let mut scratch = vec![0; token.value().len()];
        let Ok(claims) = Claims::decode(token.value().as_bytes(), &mut scratch) else {
            return false;
        };
        self.claims.iter().all(|(names, value)| {
            let mut found = names.iter().filter_map(|name| claims.text(name));
            found.any(|claim| claim.to_string().eq_ignore_ascii_case(value))
        })
    }
}

fn granted(token: &Token, resource: &str) -> Response {
    let left = token.expires_on().duration_since(SystemTime::now()).unwrap_or_default();
    let body = json!({
        "access_token": token.value(),
        "token_type": "Bearer",
        "resource": resource,
        // Terraform reads 0 as "never expires".
        "expires_in": left.as_secs().max(1).to_string(),
        "expires_on": output::unix_seconds(token.expires_on()).to_string(),
    });
    Response::ok("application/json", body.to_string())
}

/// Clients retry a 5xx for minutes, so only what may pass gets one.
fn failed(error: &Error) -> Response {
    let mut message = format!("{}; hint: {}", error.message(), error.hint());
    if let Some(id) = error.correlation_id() {
        message.extend(["; correlation id: ", id]);
    }
    let response =
        |status| Response::error(status, Verdict::Failed, &error.kind().to_string(), &message);
    if !matches!(error.kind(), ErrorKind::Unavailable | ErrorKind::Timeout) {
        return response(Status::BadRequest);
    }
    let seconds = error.retry_after().unwrap_or_default().as_millis().div_ceil(1000).max(1);
    response(Status::Unavailable).header("Retry-After", &seconds.to_string())
}

fn another_identity() -> Response {
    let message = "this secret is for another identity than the request names; \
                   give the client this identity's client id, or none";
    refused("identity_not_found", message)
}

/// 400 is the status whose body Terraform shows.
fn refused(code: &str, message: &str) -> Response {
    Response::error(Status::BadRequest, Verdict::Refused, code, message)
}
