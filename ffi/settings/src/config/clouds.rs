//! Finds the keys that seem to name a cloud, so that none is skipped in silence.
//!
//! A key that no format reads is never obeyed: a wrong guess would send the secret to another
//! cloud's authority. It is an error if it disagrees with the cloud that the format gives.

use std::collections::BTreeMap;

use aztoken_core::cloud::{Cloud, LookupError};
use aztoken_core::http::Url;

use crate::Error;
use crate::catalog::{Name, is_azure_variable};
use crate::node::{Field, Kind, Node};
use crate::secret::Secret;
use crate::value::Value;

/// A key with one of these endings counts whatever its value is, unless it is another product's.
const ENDINGS: &[&str] = &[
    "authorityhost",
    "activedirectoryendpoint",
    "activedirectoryendpointurl",
    "resourcemanagerendpoint",
    "resourcemanagerendpointurl",
    "armmetadatahost",
    "cloudmetadataurl",
    "azureenvironmentfilepath",
];
/// No cloud's name or URL has more bytes, so a longer value is not even decoded.
const LONGEST_VALUE: usize = 2048;

/// A key that seems to name a cloud.
pub(super) struct Mention {
    field: Field,
    /// `None` for a cloud that is not built in.
    cloud: Option<&'static Cloud<'static>>,
}

/// Those among the keys of `node`, and one level down.
pub(super) fn mentions(node: &Node) -> impl Iterator<Item = Mention> {
    let inner = node.members().iter().flat_map(|(_, node)| node.members());
    let members = node.members().iter().chain(inner);
    members.filter_map(|(key, node)| mention(Field { key: key.clone(), node: node.clone() }))
}

fn mention(field: Field) -> Option<Mention> {
    // Gardener writes `cloudConfiguration: {name: AzureChina}`.
    let value = short_text(&field).or_else(|| short_text(&field.node.find(&["name"]).ok()??))?;
    let is_name = takes_name(&field.key, &value);
    let cloud = by_url(&value).or_else(|| by_loose_name(&value).filter(|_| is_name));
    let is_other = is_name && is_other_clouds_name(&value) || takes_endpoint(&field.key);
    (cloud.is_some() || is_other).then_some(Mention { field, cloud })
}

fn short_text(field: &Field) -> Option<Secret> {
    match &field.node.kind {
        Kind::Text(it) | Kind::Base64(it) | Kind::Mounted(it, _) if it.len() <= LONGEST_VALUE => {
            field.text().ok().filter(|text| !text.is_empty())
        }
        _ => None,
    }
}

/// Whether `value` is meant as a cloud's name under this key. A word that has other uses, such as
/// `global` or `china`, needs a key that is plainly about the cloud.
fn takes_name(key: &str, value: &str) -> bool {
    let simple = simplified(key);
    // `azd` keeps a name of the user's choice there.
    if simple == "azureenvname" || !has_any(&simple, &["cloud", "env"]) {
        return false;
    }
    // Terraform's provider calls the cloud `environment`.
    let is_about_cloud = simple.contains("cloud") || is_for_azure(key) || key == "environment";
    is_about_cloud && !has_any(&simple, &["location", "region", "cloudflare"])
        || has_any(&simplified(value), &["azure", "cloud", "usgov"])
}

fn takes_endpoint(key: &str) -> bool {
    let simple = simplified(key);
    let mut prefixes = ENDINGS.iter().filter_map(|ending| simple.strip_suffix(ending));
    prefixes.any(|prefix| matches!(prefix, "" | "az" | "aad" | "entra") || is_for_azure(key))
}

fn is_for_azure(key: &str) -> bool {
    is_azure_variable(key) || simplified(key).contains("azure")
}

/// Also such spellings as `US_GOV`, `Azure US Government` and `government`.
fn by_loose_name(value: &str) -> Option<&'static Cloud<'static>> {
    let name = simplified(value);
    let name = name.strip_prefix("azure").unwrap_or(&name);
    let by_prefix = |prefix| Cloud::by_name(&format!("{prefix}{name}")).ok();
    ["", "azure", "us"]
        .into_iter()
        .find_map(by_prefix)
        .filter(|_| !value.eq_ignore_ascii_case("cloud"))
}

/// Such as `AzureStackCloud` or a misspelt `AzureUSGovernment`, but not `azure-usgov-demo`.
fn is_other_clouds_name(value: &str) -> bool {
    let name = value.to_ascii_lowercase().replace(' ', "");
    let rest = name.strip_prefix("azure").filter(|it| *it == simplified(it)).unwrap_or_default();
    rest.ends_with("cloud")
        || ["stack", "usgov", "china"].iter().any(|it| rest.starts_with(it))
        || Cloud::by_name(value) == Err(LookupError::Retired)
}

fn has_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.contains(word))
}

/// The letters and digits alone, in lower case.
fn simplified(text: &str) -> String {
    text.to_ascii_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "")
}

fn by_url(value: &str) -> Option<&'static Cloud<'static>> {
    by_authority(value).or_else(|| by_resource_manager(&format!("https://{}", host(value))))
}

fn by_authority(value: &str) -> Option<&'static Cloud<'static>> {
    Cloud::by_authority(host(value)).ok()
}

/// A URL may go on with a tenant or a path, and a host may stand alone.
fn host(value: &str) -> &str {
    Url::parse(value).map_or(value, |url| url.host())
}

pub(super) fn by_resource_manager(url: &str) -> Option<&'static Cloud<'static>> {
    let is_it = |endpoint: &str| endpoint.eq_ignore_ascii_case(url.trim_end_matches('/'));
    Cloud::built_in().find(|cloud| cloud.resource_manager_endpoint().is_some_and(is_it))
}

/// The error for the first of `mentions` that disagrees with the document's `values`.
pub(super) fn disagreement(mentions: &[Mention], values: &BTreeMap<Name, Value>) -> Option<Error> {
    let text =
        |name| if let Some(Value::Text(text)) = values.get(&name) { Some(&**text) } else { None };
    // A custom cloud's own table decides, and is not known yet.
    if text(Name::CloudFile).or(text(Name::MetadataHost)).is_some() {
        return None;
    }
    let (name, authority) = (text(Name::Cloud), text(Name::AuthorityHost));
    let used = match name {
        Some(name) => Cloud::by_name(name).ok()?,
        None => authority.and_then(by_authority).unwrap_or(Cloud::PUBLIC),
    };
    let Mention { field, cloud } = mentions.iter().find(|mention| match mention.cloud {
        Some(cloud) => !used.has_authority(cloud.authority_host()),
        None => name.or(authority).is_none(),
    })?;
    let (named, used) = (cloud.map_or("another", |cloud| cloud.name()), used.name());
    Some(field.error(
        &format!("seems to name a cloud ({named}), but this format's own keys give {used}"),
        "set cloud (--cloud) to the one that is meant, or remove the key",
    ))
}
