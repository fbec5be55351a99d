//! A Kubernetes object's kind and API group. A typed client leaves `kind` and `apiVersion` out,
//! so they may have to follow from the object's other keys.

use crate::Result;
use crate::node::{Field, Kind, Node, decode_base64};
use crate::secret::Secret;

/// A Secret has no other keys. A ConfigMap may have `binaryData`.
const SECRET_KEYS: [&str; 7] =
    ["apiVersion", "kind", "metadata", "type", "immutable", "data", "stringData"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ObjectKind {
    Secret,
    AzureClusterIdentity,
    ProviderConfig,
    WorkloadIdentity,
    Other,
}

/// `None` if `node` is no Kubernetes object, or is one without `kind` whose keys do not tell.
pub(super) fn kind_of(node: &Node) -> Result<Option<ObjectKind>> {
    if !node.has("apiVersion") && !node.has("metadata") {
        return Ok(None);
    }
    let Some(kind) = node.text(&["kind"])? else { return by_keys(node) };
    Ok(Some(match kind.to_ascii_lowercase().as_str() {
        "secret" => ObjectKind::Secret,
        "azureclusteridentity" => ObjectKind::AzureClusterIdentity,
        "providerconfig" | "clusterproviderconfig" => ObjectKind::ProviderConfig,
        "workloadidentity" => ObjectKind::WorkloadIdentity,
        _ => ObjectKind::Other,
    }))
}

fn by_keys(node: &Node) -> Result<Option<ObjectKind>> {
    if node.get("metadata")?.is_none_or(|it| !matches!(it.node.kind, Kind::Map(_))) {
        return Ok(None);
    }
    let Some(Field { node: spec, .. }) = node.get("spec")? else {
        return Ok(is_secret(node)?.then_some(ObjectKind::Secret));
    };
    Ok(if spec.has("type") && spec.has("clientID") {
        Some(ObjectKind::AzureClusterIdentity)
    } else if spec.find(&["credentials", "source"])?.is_some() {
        Some(ObjectKind::ProviderConfig)
    } else {
        spec.has("targetSystem").then_some(ObjectKind::WorkloadIdentity)
    })
}

/// The API server gives every Secret a `type`. One that a program built may have only `data`, as
/// a ConfigMap does, but then all of that is in base64.
fn is_secret(node: &Node) -> Result<bool> {
    let is_secrets = |key: &str| SECRET_KEYS.iter().any(|it| it.eq_ignore_ascii_case(key.trim()));
    if !node.members().iter().all(|(key, _)| is_secrets(key)) {
        return Ok(false);
    }
    let is_base64 = |value: &Node| match &value.kind {
        Kind::Text(text) => decode_base64(text.clone()).is_some(),
        other => *other == Kind::Null,
    };
    let is_encoded = |data: Field| data.node.members().iter().all(|(_, value)| is_base64(value));
    Ok(node.has("type") || node.has("stringData") || node.get("data")?.is_some_and(is_encoded))
}

/// Its `apiVersion`, or else the one that the API server recorded for a write to it.
pub(super) fn api_version(object: &Node) -> Result<Option<Secret>> {
    if let Some(version) = object.text(&["apiVersion"])? {
        return Ok(Some(version));
    }
    match object.find(&["metadata", "managedFields"])?.as_ref().map(|it| &it.node.kind) {
        Some(Kind::List(writes)) if !writes.is_empty() => writes[0].text(&["apiVersion"]),
        _ => Ok(None),
    }
}
