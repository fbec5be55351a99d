//! ARM ids.

use std::collections::HashMap;

use aztoken_settings::ids;

use crate::failure::Result;

/// By their public names.
#[uniffi::export]
fn id_parts(id: &str) -> Result<HashMap<String, Option<String>>> {
    Ok(ids::parts(ids::parse(id)?).into_iter().map(|(name, part)| (name.into(), part)).collect())
}

#[uniffi::export]
fn id_child(id: &str, kind: &str, name: &str) -> Result<String> {
    Ok(ids::child(ids::parse(id)?, kind, name)?)
}

#[uniffi::export]
fn id_equals(id: &str, other: &str) -> Result<bool> {
    Ok(ids::parse(id)? == ids::parse(other)?)
}

#[uniffi::export]
fn id_contains(id: &str, other: &str) -> Result<bool> {
    Ok(ids::parse(id)?.contains(&ids::parse(other)?))
}
