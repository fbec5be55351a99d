//! ARM ids, as the bindings and the command show them.

use std::sync::Arc;

use super::json::Object;
use super::operations::{Work, done};
use super::session::Outbox;
use super::submission::Submission;
use crate::{Error, IdError, ResourceId, Result};

pub(crate) const SHAPE_HINT: &str = "give /subscriptions/ID/resourceGroups/NAME/providers/NAMESPACE/TYPE/NAME, or the start of that";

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

/// [`parts`] as JSON.
pub fn object(id: ResourceId<'_>) -> Object {
    parts(id).into_iter().fold(Object::new(), |object, (key, part)| object.with(key, part))
}

pub(super) fn id(call: &Submission<'_>, _: &Arc<Outbox>) -> Result<Work> {
    let args = call.args(&["id", "child_type", "child_name", "other"])?;
    let mut text = args.required_text("id")?;
    if args.text("child_type")?.or(args.text("child_name")?).is_some() {
        let (kind, name) = (args.required_text("child_type")?, args.required_text("child_name")?);
        text = child(parse(&text)?, &kind, &name)?;
    }
    let (id, other) = (parse(&text)?, args.text("other")?);
    let other = other.as_deref().map(parse).transpose()?;
    done(
        object(id)
            .with_known("equals", other.map(|other| id == other))
            .with_known("contains", other.map(|other| id.contains(&other))),
    )
}

fn malformed(error: IdError<'_>) -> Error {
    Error::config(format!("the ARM id is malformed: {error}"), SHAPE_HINT)
}
