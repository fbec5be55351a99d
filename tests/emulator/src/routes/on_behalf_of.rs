//! The grant by which an app turns a user's token into one for another API.

use serde_json::Value;

use super::aadsts::Refusal;
use super::{Call, entra};
use crate::http::Reply;
use crate::jwt::{self, Invalid};

pub(super) const GRANT: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";

pub(super) fn token(call: &Call, tenant: &str) -> Result<Reply, Refusal> {
    if entra::required(call.request, "requested_token_use")? != "on_behalf_of" {
        return Err(Refusal::about(90100, "requested_token_use"));
    }
    let incoming = entra::required(call.request, "assertion")?;
    let mut claims = entra::app_claims(call, tenant)?;
    let user = jwt::verify(incoming, call.now).map_err(|invalid| match invalid {
        Invalid::Time => Refusal::new(500133),
        _ => Refusal::new(50013),
    })?;
    if user["idtyp"] != "user" || user["tid"] != claims["tid"] {
        return Err(Refusal::new(50013));
    }
    let lower = |id: &Value| id.as_str().map(str::to_ascii_lowercase);
    if lower(&user["aud"]) != lower(&claims["appid"]) {
        return Err(Refusal::new(500131));
    }
    for name in ["oid", "sub", "idtyp", "scp"] {
        claims[name] = user[name].clone();
    }
    Ok(entra::issue(call, &claims))
}
