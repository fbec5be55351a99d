//! Which cloud is meant. One name moves the authority and every audience together.

use aztoken_core::cloud::{Cloud, LookupError};
use aztoken_core::http::Url;

use super::values::{Origin, Values};
use crate::settings::{Environment, Name, Value};
use crate::{Error, Result, join};

const SDK_AUTHORITY: &str = "AZURE_AUTHORITY_HOST";

/// Leaves `cloud` in its one spelling, and `authority_host` only where it differs from the cloud's.
pub(super) fn resolve(
    values: &mut Values,
    environment: &Environment,
) -> Result<&'static Cloud<'static>> {
    let named = values.text(Name::Cloud).map(by_name).transpose()?;
    if let Some(authority) = environment.get(SDK_AUTHORITY) {
        // Beside a named cloud, the variable can only fill the gap with a gateway.
        let is_gateway = Cloud::by_authority(&authority) == Err(LookupError::Unknown);
        if named.is_none() || is_gateway && values.has(Name::UseEnvironment) {
            values.fill(Name::AuthorityHost, Some(&authority), Origin::Variable(SDK_AUTHORITY))?;
        }
    }
    let spelling = values.spelling(Name::AuthorityHost);
    let authority =
        values.text(Name::AuthorityHost).map(|text| authority_url(text, &spelling)).transpose()?;
    let authority_origin = values.origin(Name::AuthorityHost).unwrap_or(Origin::Implied);
    let owner = match authority.as_deref().map(Cloud::by_authority) {
        Some(Err(LookupError::Retired)) => return Err(retired()),
        owner => owner.and_then(Result::ok),
    };
    if let (Some(named), Some(owner)) = (named, owner)
        && named.authority_host() != owner.authority_host()
    {
        let message = format!(
            "{} is {}, but {spelling} belongs to {}",
            values.spelling(Name::Cloud),
            named.name(),
            owner.name()
        );
        return Err(Error::config(message, "set cloud alone: it moves the authority too"));
    }

    let cloud = named.or(owner).unwrap_or(Cloud::PUBLIC);
    let origin =
        values.origin(Name::Cloud).or(owner.map(|_| authority_origin)).unwrap_or(Origin::Implied);
    values.set(Name::Cloud, Value::Text(cloud.name().into()), origin);
    match authority.filter(|authority| authority != cloud.authority_host()) {
        Some(authority) => {
            values.set(Name::AuthorityHost, Value::Text(authority.into()), authority_origin)
        }
        None => values.remove(Name::AuthorityHost),
    }
    Ok(cloud)
}

/// A built-in cloud, by any tool's name for it.
pub(crate) fn by_name(name: &str) -> Result<&'static Cloud<'static>> {
    Cloud::by_name(name).map_err(|error| match error {
        LookupError::Retired => retired(),
        _ => {
            let known = join(Cloud::built_in().map(Cloud::name), ", ");
            Error::config(
                format!("there is no cloud {name:.64}"),
                format!("set cloud to one of {known}"),
            )
        }
    })
}

fn retired() -> Error {
    Error::config(
        "Microsoft Cloud Germany closed in 2021",
        "set cloud to the tenant's new one: public, or delos",
    )
}

/// With a scheme, and without a slash at the end.
fn authority_url(text: &str, spelling: &str) -> Result<String> {
    let scheme = if text.contains("://") { "" } else { "https://" };
    let text = format!("{scheme}{}", text.trim_end_matches('/'));
    let problem = match Url::parse(&text) {
        Some(url) if url.has_query() => "has a query",
        Some(url) if !url.is_https() && !url.is_loopback() => {
            "is plain http, which is for loopback only"
        }
        Some(_) => return Ok(text),
        None => "is not a URL",
    };
    Err(Error::config(
        format!("{spelling} {problem}"),
        "give https:// and a host, such as https://login.microsoftonline.us",
    ))
}
