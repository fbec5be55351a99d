//! A public client's grants: a device code, and the refresh tokens that follow from it.

use serde_json::json;

use super::aadsts::Refusal;
use super::entra::{self, OPENID_SCOPES, required};
use super::{Call, discovery};
use crate::directory::Principal;
use crate::http::Reply;
use crate::jwt::{self, random_guid};
use crate::person::Person;
use crate::sign_in::{Grant, OpenSignIn};
use crate::{SignInAnswer, TENANT_ID};

pub(super) const GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";
/// Every tenant knows it.
const AZURE_CLI: &str = "04b07795-8ddb-461a-bbee-02f9e1bf7b46";
const CODE_LIFE: i64 = 900;
const REFRESH_TOKEN_LIFE: i64 = 90 * 86_400;

pub(super) fn start(call: &Call, tenant: &str) -> Result<Reply, Refusal> {
    entra::check_shape(call.request)?;
    let (tenant_id, client_id) = public_client(call, tenant)?;
    let scope = required(call.request, "scope")?.to_owned();
    permissions(&scope)?;
    entra::asks_for_cae(call.request)?;
    let (device_code, user_code) = (opaque("device"), random_guid()[..8].to_ascii_uppercase());
    let url = call.origin() + "/devicelogin";
    let body = json!({
        "device_code": device_code,
        "user_code": user_code,
        "verification_uri": url,
        "expires_in": CODE_LIFE,
        "interval": 1,
        "message": format!("Open {url} and enter {user_code}."),
    });
    let expires = call.now + CODE_LIFE;
    let open =
        OpenSignIn { user_code, client_id, tenant_id, scope, expires, polls: 0, answer: None };
    call.shared.lock().sign_ins.open.insert(device_code, open);
    Ok(Reply::json(200, &body))
}

pub(super) fn poll(call: &Call, tenant: &str) -> Result<Reply, Refusal> {
    let (tenant_id, client_id) = public_client(call, tenant)?;
    let code = required(call.request, "device_code")?;
    let mut state = call.shared.lock();
    let sign_ins = &mut state.sign_ins;
    let open = (sign_ins.open.get_mut(code))
        .filter(|open| open.client_id == client_id && open.tenant_id == tenant_id)
        .ok_or(Refusal::new(70018))?;
    open.polls += 1;
    let is_due = sign_ins.pending_polls.is_some_and(|pending| open.polls > pending);
    let answer = if call.now >= open.expires { Some(SignInAnswer::Expire) } else { open.answer };
    match answer {
        Some(SignInAnswer::Expire) => return Err(Refusal::new(70020)),
        Some(SignInAnswer::Decline) => return Ok(bare_error("authorization_declined")),
        Some(SignInAnswer::SlowDown) => {
            open.answer = None;
            return Ok(bare_error("slow_down"));
        }
        None if !is_due => return Err(Refusal::new(70016)),
        None | Some(SignInAnswer::Approve) => {}
    }
    let (scope, person) = (open.scope.clone(), sign_ins.person.clone());
    sign_ins.open.remove(code);
    sign_ins.completed += 1;
    drop(state);
    issue(call, tenant_id, client_id, person, &scope)
}

/// A refresh token serves any resource and tenant, and still works once it has been replaced.
pub(super) fn refresh(call: &Call, tenant: &str) -> Result<Reply, Refusal> {
    let (tenant_id, client_id) = public_client(call, tenant)?;
    let token = required(call.request, "refresh_token")?;
    let grant = call.shared.lock().sign_ins.grants.get(token).cloned();
    match grant.filter(|grant| grant.client_id == client_id) {
        None => Err(Refusal::new(70000)),
        Some(grant) if grant.revoked => Err(Refusal::new(50173)),
        Some(grant) if call.now >= grant.expires => Err(Refusal::new(700082)),
        Some(grant) => {
            issue(call, tenant_id, client_id, grant.person, required(call.request, "scope")?)
        }
    }
}

/// The tenant and client ids. The person's home is the default tenant.
fn public_client(call: &Call, tenant: &str) -> Result<(String, String), Refusal> {
    let tenant = if entra::names_no_tenant(tenant) { TENANT_ID } else { tenant };
    entra::check_tenant(call, tenant)?;
    let request = call.request;
    let proofs = ["client_secret", "client_assertion"].map(|name| request.form_value(name));
    if proofs.iter().any(Option::is_some) || request.header("authorization").is_some() {
        return Err(Refusal::new(700025));
    }
    let tenant_id = tenant.to_ascii_lowercase();
    let client_id = required(request, "client_id")?.to_ascii_lowercase();
    let state = call.shared.lock();
    let app = state.directory.app(&client_id);
    if client_id == AZURE_CLI || app.is_some_and(|app| app.object_ids.contains_key(&tenant_id)) {
        Ok((tenant_id, client_id))
    } else {
        Err(Refusal::about(700016, &client_id))
    }
}

/// The one resource, and the `scp` of its token. A bare name is one of Graph's.
fn permissions(scope: &str) -> Result<(&str, String), Refusal> {
    let (resources, names): (Vec<_>, Vec<_>) = (scope.split(' '))
        .filter(|scope| !scope.is_empty() && !OPENID_SCOPES.contains(scope))
        .map(|scope| scope.rsplit_once('/').unwrap_or(("https://graph.microsoft.com", scope)))
        .unzip();
    match (&resources[..], &names[..]) {
        ([first, rest @ ..], _) if rest.iter().any(|other| other != first) => {
            Err(Refusal::about(700022, scope))
        }
        ([resource], [".default"]) => Ok((resource, "user_impersonation".into())),
        ([resource, ..], _) if !names.iter().any(|name| ["", ".default"].contains(name)) => {
            Ok((resource, names.join(" ")))
        }
        _ => Err(Refusal::about(70011, scope)),
    }
}

fn issue(
    call: &Call,
    tenant_id: String,
    client_id: String,
    person: Person,
    scope: &str,
) -> Result<Reply, Refusal> {
    let (audience, granted) = permissions(scope)?;
    let principal = Principal { tenant_id, client_id, object_id: person.object_id.clone() };
    let mut claims = jwt::access_claims(&principal, audience, call.now, call.token_life);
    (claims["idtyp"], claims["scp"]) = ("user".into(), granted.into());
    (claims["upn"], claims["unique_name"]) = (json!(person.name), json!(person.name));
    if entra::asks_for_cae(call.request)? {
        claims["xms_cc"] = json!(["cp1"]);
    }
    let asks_for = |name| scope.split(' ').any(|it| it == name);
    let mut extras = json!({});
    if call.request.form_value("client_info") == Some("1") {
        extras["client_info"] = person.client_info().into();
    }
    if asks_for("openid") {
        let issuer = discovery::issuer(call, &principal.tenant_id);
        extras["id_token"] = person.id_token(&issuer, &claims).into();
    }
    if asks_for("offline_access") {
        let token = opaque("refresh");
        extras["refresh_token"] = token.as_str().into();
        let expires = call.now + REFRESH_TOKEN_LIFE;
        let grant = Grant { person, client_id: principal.client_id, expires, revoked: false };
        call.shared.lock().sign_ins.grants.insert(token, grant);
    }
    Ok(entra::issue_with(call, &claims, extras))
}

/// It comes back intact only if it is form-encoded exactly once.
fn opaque(kind: &str) -> String {
    format!("{kind}+/{}&=", random_guid())
}

/// For the errors whose AADSTS code is not documented.
fn bare_error(error: &str) -> Reply {
    Reply::json(400, &json!({"error": error}))
}
