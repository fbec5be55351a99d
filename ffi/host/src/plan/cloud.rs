//! Which cloud is meant. One name moves the authority and every audience together.

use std::sync::Arc;

use aztoken_core::cloud::{Cloud, LookupError};
use aztoken_core::http::Url;
use aztoken_core::source::App;

use super::custom_cloud;
use super::layers::Layers;
use super::values::{Origin, Values};
use crate::settings::{Name, Value};
use crate::{Client, Error, Result, Settings, Source, join};

const SDK_AUTHORITY: &str = "AZURE_AUTHORITY_HOST";

/// The sources that tell an issuer which audience their assertion must have.
const ASK_FOR_AUDIENCE: &[Source] = &[
    Source::KubernetesServiceAccount,
    Source::GithubActions,
    Source::AssertionCommand,
    Source::AssertionCallback,
    Source::ManagedIdentityFederation,
];

#[derive(Debug)]
pub(super) enum Held {
    BuiltIn(&'static Cloud<'static>),
    /// Packed, and shared with the client's other credentials.
    Custom(Arc<str>),
}

impl Held {
    pub(super) fn cloud(&self) -> Cloud<'_> {
        match self {
            Self::BuiltIn(cloud) => **cloud,
            Self::Custom(packed) => Cloud::unpack(packed),
        }
    }

    /// What the cloud's name does not tell.
    pub(super) fn content(&self) -> &str {
        if let Self::Custom(packed) = self { packed } else { "" }
    }

    /// Checks that the cloud has what `source` needs. AD FS needs no tenant.
    pub(super) fn suit(&self, source: Source, values: &mut Values) -> Result<()> {
        let cloud = self.cloud();
        let has_audience =
            cloud.exchange_audience().is_some() || values.has(Name::ExchangeAudience);
        if ASK_FOR_AUDIENCE.contains(&source) && !has_audience {
            return Err(Error::config(
                format!("{source} needs exchange_audience, which cloud {} lacks", cloud.name()),
                "set exchange_audience to the audience of the app's federated credential",
            ));
        }
        let authority = values.text(Name::AuthorityHost).unwrap_or(cloud.authority_host());
        if source.proves_app() && App::new(authority, "", "").is_adfs() {
            values.fill(Name::TenantId, Some("adfs"), Origin::Implied)?;
        }
        Ok(())
    }
}

/// The cloud that some settings mean.
#[derive(Debug)]
pub struct ResolvedCloud {
    held: Held,
    authority_host: String,
}

impl ResolvedCloud {
    /// Its endpoints and audiences.
    pub fn cloud(&self) -> Cloud<'_> {
        self.held.cloud()
    }

    /// The cloud's authority, unless `authority_host` moved it.
    pub fn authority_host(&self) -> &str {
        &self.authority_host
    }
}

impl Settings {
    /// The cloud alone, which needs no identity. It may ask `metadata_host`.
    #[doc(hidden)]
    pub fn resolve_cloud(&self) -> Result<ResolvedCloud> {
        let mut values = Layers::read(self)?.common();
        let held = resolve(&mut values, self, &Client::shared())?;
        let authority = values.text(Name::AuthorityHost).unwrap_or(held.cloud().authority_host());
        Ok(ResolvedCloud { authority_host: authority.to_owned(), held })
    }
}

/// Leaves `cloud` in its one spelling, and `authority_host` only where it differs from the cloud's.
pub(super) fn resolve(values: &mut Values, settings: &Settings, client: &Client) -> Result<Held> {
    let environment = &settings.environment;
    let document = custom_cloud::setting(values, environment)?;
    let named_by = document.unwrap_or(Name::Cloud);
    let named = match document {
        Some(name) => Some(Held::Custom(custom_cloud::load(name, values, settings, client)?)),
        None => values.text(Name::Cloud).map(by_name).transpose()?.map(Held::BuiltIn),
    };
    if let Some(authority) = environment.get(SDK_AUTHORITY) {
        // Beside a named cloud, the variable can only fill the gap with a gateway.
        let is_gateway = Cloud::by_authority(&authority) == Err(LookupError::Unknown);
        if named.is_none() || is_gateway && values.has(Name::UseEnvironment) {
            values.fill(Name::AuthorityHost, Some(&authority), Origin::Variable(SDK_AUTHORITY))?;
        }
    }
    let spelling = values.spelling(Name::AuthorityHost);
    let authority =
        values.text(Name::AuthorityHost).map(|text| endpoint_url(text, &spelling)).transpose()?;
    let authority_origin = values.origin(Name::AuthorityHost).unwrap_or(Origin::Implied);
    let owner = match authority.as_deref().map(Cloud::by_authority) {
        Some(Err(LookupError::Retired)) => return Err(retired()),
        owner => owner.and_then(Result::ok),
    };
    if let (Some(named), Some(owner)) = (named.as_ref().map(Held::cloud), owner)
        && !owner.has_authority(named.authority_host())
    {
        let message = format!(
            "{} is {}, but {spelling} belongs to {}",
            values.spelling(named_by),
            named.name(),
            owner.name()
        );
        return Err(Error::config(message, "set cloud alone: it moves the authority too"));
    }

    let held = named.unwrap_or(Held::BuiltIn(owner.unwrap_or(Cloud::PUBLIC)));
    let cloud = held.cloud();
    let origin =
        values.origin(named_by).or(owner.map(|_| authority_origin)).unwrap_or(Origin::Implied);
    values.set(Name::Cloud, Value::Text(cloud.name().into()), origin);
    match authority.filter(|authority| authority != cloud.authority_host()) {
        Some(authority) => {
            values.set(Name::AuthorityHost, Value::Text(authority.into()), authority_origin)
        }
        None => values.remove(Name::AuthorityHost),
    }
    Ok(held)
}

/// A built-in cloud, by any tool's name for it.
pub(crate) fn by_name(name: &str) -> Result<&'static Cloud<'static>> {
    Cloud::by_name(name).map_err(|error| match error {
        LookupError::Retired => retired(),
        _ => {
            let known = join(Cloud::built_in().map(Cloud::name), ", ");
            Error::config(
                format!("there is no cloud {name:.64}"),
                format!("set cloud to one of {known}, or set cloud_file or metadata_host"),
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
pub(super) fn endpoint_url(text: &str, spelling: &str) -> Result<String> {
    let scheme = if text.contains("://") { "" } else { "https://" };
    let text = format!("{scheme}{}", text.trim_end_matches('/'));
    let problem = match Url::parse(&text) {
        Some(url) if url.has_query() => "has a query",
        Some(url) if !url.is_confidential() => "is plain http, which is for loopback only",
        Some(_) => return Ok(text),
        None => "is not a URL",
    };
    Err(Error::config(format!("{spelling} {problem}"), "give a host, or https:// and a host"))
}
