//! ARM ids, as the bindings and the command show them.

use aztoken_core::{IdError, ResourceId};

use crate::error::{Error, Result};

/// What to do about a malformed id.
pub const SHAPE_HINT: &str = "give /subscriptions/ID/resourceGroups/NAME/providers/NAMESPACE/TYPE/NAME, or the start of that";

/// Reads an id, with an error that names the segment at fault.
pub fn parse(text: &str) -> Result<ResourceId<'_>> {
    ResourceId::parse(text).map_err(malformed)
}

/// The id of a child of `id`.
pub fn child(id: ResourceId<'_>, kind: &str, name: &str) -> Result<String> {
    Ok(id.child(kind, name).map_err(malformed)?.to_string())
}

/// The parts of an id, by their public names.
pub fn parts(id: ResourceId<'_>) -> [(&'static str, Option<String>); 6] {
    [
        ("id", Some(id.as_str().into())),
        ("subscription_id", id.subscription_id().map(String::from)),
        ("resource_group", id.resource_group().map(String::from)),
        ("resource_type", id.resource_type().map(|kind| kind.to_string())),
        ("name", id.name().map(String::from)),
        ("parent", id.parent().map(|parent| parent.as_str().into())),
    ]
}

fn malformed(error: IdError<'_>) -> Error {
    Error::config(format!("the ARM id is malformed: {error}"), SHAPE_HINT)
}
