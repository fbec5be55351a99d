//! Which audience a scope needs, and which cloud a token is from.

use crate::cloud::{Cloud, Service};
use crate::json::Text;
use crate::jwt::Claims;

/// Entra may write a service's application id in place of its URL.
const APP_IDS: [(Service, &str); 4] = [
    (Service::ResourceManager, "797f4846-ba00-4fd7-ba43-dac1f8f63013"),
    (Service::Graph, "00000003-0000-0000-c000-000000000000"),
    (Service::KeyVault, "cfa8b339-82a2-471a-a3c9-0fc0be7a4093"),
    (Service::Storage, "e406a681-f3d4-42a8-90b6-c2b029497af1"),
];
/// These go with any audience.
const OPENID_SCOPES: [&str; 4] = ["openid", "profile", "email", "offline_access"];

/// The audience that a token for `scopes` has.
pub fn audience_of<'a>(scopes: &[&'a str], cloud: &Cloud<'a>) -> &'a str {
    audience_scopes(scopes).next().map(|scope| resource(scope, cloud)).unwrap_or_default()
}

/// The built-in cloud that a token's audience or issuer gives away.
pub fn cloud_of(claims: &Claims<'_>) -> Option<&'static Cloud<'static>> {
    let by_issuer = || {
        let url = claims.string("iss")?.escaped().as_bytes().strip_prefix(b"https://")?;
        match url.split(|&byte| byte == b'/').next()? {
            // US Government's tokens have this issuer too.
            b"sts.windows.net" => None,
            b"sts.chinacloudapi.cn" => Some(Cloud::CHINA),
            host => Cloud::by_authority(core::str::from_utf8(host).ok()?).ok(),
        }
    };
    claims.audience_texts().find_map(|it| Cloud::by_audience(it.escaped())).or_else(by_issuer)
}

pub(super) fn fits(claims: &Claims<'_>, scopes: &[&str], cloud: &Cloud<'_>) -> bool {
    audience_scopes(scopes).all(|scope| {
        let needed = resource(scope, cloud);
        claims.audience_texts().any(|audience| {
            names(audience, needed)
                || names(audience, scope)
                || is_same_service(audience, needed, cloud)
        })
    })
}

/// The scopes that say something of the audience. OpenID's alone mean Graph.
fn audience_scopes<'a>(scopes: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let names_audience = |scope: &&str| !OPENID_SCOPES.contains(scope);
    let all_openid = !scopes.iter().any(names_audience);
    scopes.iter().copied().filter(move |scope| all_openid || names_audience(scope))
}

/// The scope without its permission. A permission alone, such as `User.Read`, is Graph's.
fn resource<'a>(scope: &'a str, cloud: &Cloud<'a>) -> &'a str {
    let bytes = scope.as_bytes();
    let is_guid = bytes.len() == 36 && bytes.iter().all(|it| it.is_ascii_hexdigit() || *it == b'-');
    match bytes.iter().rposition(|&byte| byte == b'/').and_then(|at| scope.split_at_checked(at)) {
        Some((start, permission)) if start.as_bytes().ends_with(b":/") || permission == "/" => {
            scope
        }
        Some((resource, _)) => resource,
        None if is_guid => scope,
        None => cloud.audience(Service::Graph).unwrap_or(scope),
    }
}

fn is_same_service(audience: Text<'_>, needed: &str, cloud: &Cloud<'_>) -> bool {
    APP_IDS.iter().any(|&(service, app_id)| {
        let endpoint =
            cloud.resource_manager_endpoint().filter(|_| service == Service::ResourceManager);
        let spellings = || [cloud.audience(service), endpoint, Some(app_id)].into_iter().flatten();
        spellings().any(|it| bare(it).eq_ignore_ascii_case(bare(needed)))
            && spellings().any(|it| names(audience, it))
    })
}

/// A version 2 token for `api://ID` has the id alone.
fn names(audience: Text<'_>, resource: &str) -> bool {
    let lower = |letter: char| letter.to_ascii_lowercase();
    let wanted = bare(resource).chars().map(lower);
    [("", ""), ("", "/"), ("api://", ""), ("api://", "/")].iter().any(|(start, end)| {
        audience.chars().map(lower).eq(start.chars().chain(wanted.clone()).chain(end.chars()))
    })
}

fn bare(resource: &str) -> &str {
    let resource = resource.strip_prefix("api://").unwrap_or(resource);
    resource.strip_suffix("/").unwrap_or(resource)
}
