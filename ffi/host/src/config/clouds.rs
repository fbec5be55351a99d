//! Finds the keys that seem to name a cloud, so that none is skipped in silence.
//!
//! A key that no format reads is never obeyed: a wrong guess would send the secret to another
//! cloud's authority. It is an error if it disagrees with the cloud that the format gives.

use std::collections::BTreeMap;

use aztoken_core::cloud::{Cloud, LookupError};
use aztoken_core::http::Url;

use super::node::{Field, Node};
use crate::Error;
use crate::settings::{Name, Value};

/// A key with one of these words counts if its value is a built-in cloud's name or endpoint.
const WORDS: &[&str] =
    &["cloud", "env", "authority", "endpoint", "login", "instance", "resourcemanager"];
/// A key with one of these endings counts whatever its value is.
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

/// A key that seems to name a cloud.
pub(super) struct Mention {
    field: Field,
    /// `None` for a cloud that is not built in.
    cloud: Option<&'static Cloud<'static>>,
}

pub(super) fn mentions(node: &Node) -> impl Iterator<Item = Mention> {
    node.members()
        .iter()
        .filter_map(|(key, node)| mention(Field { key: key.clone(), node: node.clone() }))
}

fn mention(field: Field) -> Option<Mention> {
    let key = simplified(&field.key);
    let has_ending = ENDINGS.iter().any(|ending| key.ends_with(ending));
    if !has_ending && !WORDS.iter().any(|word| key.contains(word)) {
        return None;
    }
    // Gardener writes `cloudConfiguration: {name: AzureChina}`.
    let value = field.text().ok().or_else(|| field.node.text(&["name"]).ok()?)?;
    let takes_name = key.contains("cloud") || key.contains("env");
    let by_name = Cloud::by_name(&value).ok().filter(|_| takes_name);
    let cloud = by_name.or_else(|| by_authority(&value)).or_else(|| by_resource_manager(&value));
    let is_other = has_ending && !value.is_empty() || takes_name && is_other_clouds_name(&value);
    (cloud.is_some() || is_other).then_some(Mention { field, cloud })
}

/// Such as `AzureStackCloud`, a misspelt `AzureUSGovernmentCloud`, or `Azure US Government`.
fn is_other_clouds_name(value: &str) -> bool {
    let name = simplified(value);
    let is_one_word = name.len() == value.len() && name.starts_with("azure");
    is_one_word && ["cloud", "stack"].iter().any(|it| name.contains(it))
        || ["azureusgov", "azuregov", "azurechina"].iter().any(|it| name.contains(it))
        || Cloud::by_name(value) == Err(LookupError::Retired)
}

/// The letters and digits alone, in lower case.
fn simplified(text: &str) -> String {
    text.to_ascii_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "")
}

/// The URL may go on with a tenant.
fn by_authority(value: &str) -> Option<&'static Cloud<'static>> {
    Cloud::by_authority(Url::parse(value).map_or(value, |url| url.host())).ok()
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
