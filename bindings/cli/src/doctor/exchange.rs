//! The token request, and what it shows of the network and the clock.

use aztoken_core::UnixTime;
use aztoken_core::http::{Headers, Request, Url};
use aztoken_core::jwt::Claims;

use super::witness::Seen;
use super::{Check, Status};
use crate::binding::unix_seconds;
use crate::plan::Plan;
use crate::secret::SecretBytes;
use crate::settings::Name;
use crate::{Credential, Result, Service, Token, TokenRequest};

/// The token, with the scopes that it is for.
pub(super) fn ask(credential: &Credential, scopes: &[String]) -> Result<(String, Token)> {
    let scopes = match scopes {
        [] => vec![credential.scope_for(Service::ResourceManager)?],
        scopes => scopes.to_vec(),
    };
    Ok((scopes.join(" "), credential.token_with(&TokenRequest::new(scopes))?))
}

pub(super) fn issued(scopes: &str, token: &Token) -> Check {
    let expiry = unix_seconds(token.expires_on());
    let expiry = UnixTime::from_seconds(expiry.try_into().unwrap_or(i64::MAX));
    let mut scratch = SecretBytes::new(vec![0; token.value().len()]);
    let claims = Claims::decode(token.value().as_bytes(), &mut scratch).ok();
    let ids = [("tenant", "tid"), ("object id", "oid")].into_iter().filter_map(|(label, claim)| {
        Some((label, format!("{:.64}", claims.as_ref()?.text(claim)?.to_string())))
    });
    Check::new("token", Status::Ok, format!("issued for {scopes}"))
        .details(ids)
        .details([("expires", expiry.to_string())])
}

/// The way to the authority, for a source that goes there itself.
pub(super) fn planned_way(plan: &Plan) -> Option<Check> {
    let is_app = Name::UserAssertion.setting().is_used_by(plan.source);
    let url =
        Url::parse(plan.authority()).filter(|_| is_app && !plan.values.has(Name::UseTokenProxy))?;
    Some(match plan.egress.describe(&Request::new("POST", url, Headers::default(), &[])) {
        Ok(way) => Check::new("network", Status::Ok, "the way is set up, and was not tried")
            .details([(url.authority(), way)]),
        Err(error) => Check::failed("network", &error),
    })
}

pub(super) fn network(plan: &Plan, planned: Option<Check>, seen: &Seen) -> Check {
    if seen.hosts.is_empty() || planned.as_ref().is_some_and(|it| it.status == Status::Fail) {
        let why = match plan.launcher() {
            Some(_) => "the tool makes its own connections",
            None => "nothing was sent",
        };
        return planned.unwrap_or_else(|| Check::new("network", Status::Skip, why));
    }
    let check = match seen.hosts.iter().find(|host| !host.answered) {
        Some(host) => Check::new("network", Status::Warn, format!("no answer from {}", host.name)),
        None => Check::new("network", Status::Ok, "every host answered"),
    };
    check.details(seen.hosts.iter().map(|host| (&host.name, &host.way)))
}

pub(super) fn clock(seen: &Seen) -> Check {
    let Some((host, skew)) = &seen.skew else {
        return Check::new("clock", Status::Skip, "no server's time to compare it with");
    };
    let summary = match skew.seconds_ahead() {
        // A reply's date has whole seconds, and takes a moment to arrive.
        -2..=2 => format!("it agrees with {host}"),
        ahead @ 3.. => format!("{ahead} s ahead of {host}"),
        behind => format!("{} s behind {host}", behind.unsigned_abs()),
    };
    if skew.is_harmless() {
        return Check::new("clock", Status::Ok, summary);
    }
    Check::new("clock", Status::Warn, summary)
        .hint("set this machine's clock, for example with NTP")
}
