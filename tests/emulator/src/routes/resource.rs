//! An API that wants a bearer token, as the services that accept Entra's tokens do.

use base64ct::{Base64, Encoding};
use serde_json::{Value, json};

use super::Call;
use crate::TENANT_ID;
use crate::http::Reply;
use crate::jwt::{self, Invalid};

pub(super) const PATH: &str = "/resource";

/// Answers with the token's claims if it is valid, and for the audience that the query names.
pub(super) fn read(call: &Call) -> Reply {
    let Some(audience) = call.request.query_value("audience") else {
        return Reply::json(400, &json!({"error": "name the API's audience in ?audience="}));
    };
    let Some(token) = bearer_token(call) else {
        return unauthorized("");
    };
    admit(call, token, audience).map_or_else(|| challenge(None), |claims| Reply::json(200, &claims))
}

pub(super) fn bearer_token<'a>(call: &Call<'a>) -> Option<&'a str> {
    let (scheme, token) = call.request.header("authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token)
}

/// The token's claims, if it is valid and for this audience.
pub(super) fn admit(call: &Call, token: &str, audience: &str) -> Option<Value> {
    jwt::verify(token, call.now).ok().filter(|claims| claims["aud"] == audience)
}

/// Why an API of the default tenant does not know its caller.
#[derive(Clone, Copy)]
pub(super) enum Refusal {
    NoToken,
    Invalid,
    Expired,
    Audience,
    Tenant,
}

impl Refusal {
    pub(super) fn message(self) -> &'static str {
        match self {
            Self::NoToken => "Send a bearer token.",
            Self::Invalid => "The emulator did not sign the token.",
            Self::Expired => "The token has expired or is not valid yet.",
            Self::Audience => "The token is for another audience.",
            Self::Tenant => "The token is from another tenant.",
        }
    }
}

/// Demands a valid token of the default tenant for one of `urls`, with or without a final slash.
/// Returns its claims.
pub(super) fn authenticate(call: &Call, urls: &[&str]) -> Result<Value, Refusal> {
    let token = bearer_token(call).ok_or(Refusal::NoToken)?;
    let claims = jwt::verify(token, call.now).map_err(|invalid| match invalid {
        Invalid::Time => Refusal::Expired,
        _ => Refusal::Invalid,
    })?;
    let audience = claims["aud"].as_str().unwrap_or_default();
    if !urls.contains(&audience.strip_suffix('/').unwrap_or(audience)) {
        return Err(Refusal::Audience);
    }
    if claims["tid"] != TENANT_ID {
        return Err(Refusal::Tenant);
    }
    Ok(claims)
}

/// An error in the shape that Resource Manager, Graph and Key Vault share.
pub(super) fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::json(status, &json!({"error": {"code": code, "message": message}}))
}

/// The refusal of a token, with the claims that the next one must be asked for with.
pub(super) fn challenge(claims: Option<&str>) -> Reply {
    match claims.map(|claims| Base64::encode_string(claims.as_bytes())) {
        Some(claims) => {
            unauthorized(&format!(r#", error="insufficient_claims", claims="{claims}""#))
        }
        None => unauthorized(r#", error="invalid_token""#),
    }
}

fn unauthorized(parameters: &str) -> Reply {
    Reply::empty(401).header("WWW-Authenticate", &format!(r#"Bearer realm=""{parameters}"#))
}
