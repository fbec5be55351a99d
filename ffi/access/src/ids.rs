//! The ids that callers give, and those that we make.

use aztoken_core::ResourceId;
use aztoken_settings::ids::SHAPE_HINT;
use aztoken_settings::{Error, Result};
use sha1::{Digest, Sha1};
use uuid::{Builder, Uuid};

pub(crate) fn parse_id<'a>(what: &str, text: &'a str) -> Result<ResourceId<'a>> {
    ResourceId::parse(text.trim())
        .map_err(|error| Error::config(format!("{what} is no ARM id: {error}"), SHAPE_HINT))
}

pub(crate) fn parse_id_of_type<'a>(
    what: &str,
    text: &'a str,
    resource_type: &str,
) -> Result<ResourceId<'a>> {
    Some(parse_id(what, text)?).filter(|id| id.has_type(resource_type)).ok_or_else(|| {
        Error::config(
            format!("{what} is not a {resource_type}"),
            format!("give an id that ends in /providers/{resource_type}/NAME"),
        )
    })
}

/// A version 5 UUID of `parts`. What is named by it must be found again, so this never changes.
pub(crate) fn stable_guid(parts: &[&str]) -> String {
    let name = ["aztoken:", &parts.join("\n")].concat();
    let digest = Sha1::new().chain_update(Uuid::NAMESPACE_URL).chain_update(name).finalize();
    Builder::from_sha1_bytes(std::array::from_fn(|at| digest[at])).into_uuid().to_string()
}
