//! Settings that mean the same without their document.

use super::Plan;
use super::layers::Layers;
use super::values::{Origin, Values};
use crate::settings::{Name, Value};
use crate::{Result, Settings};

/// What a document's format can imply. Any other default is found again without the document.
const BY_FORMAT: &[Name] = &[Name::SystemAssigned, Name::FederatedTokenFile];

/// All that the caller and the document give, with the source that the document led to. Variables
/// stay where they are.
pub(crate) fn without_document(settings: &Settings, plan: &Plan) -> Result<Values> {
    let mut values = Layers::read(settings)?.explicit;
    if settings.document.is_none() {
        return Ok(values);
    }
    values.set(Name::Source, Value::Text(plan.source.name().into()), Origin::Implied);
    for (name, value, origin) in plan.values.iter() {
        if *origin == Origin::Implied && BY_FORMAT.contains(name) {
            values.set(*name, value.clone(), *origin);
        }
    }
    Ok(values)
}
