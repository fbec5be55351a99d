//! Settings that mean the same without their document.

use super::Plan;
use super::layers::Layers;
use super::values::{Origin, Values};
use crate::settings::{Name, Value};
use crate::{Result, Settings};

/// What a document's format can imply. Any other default is found again without the document.
const BY_FORMAT: &[Name] = &[Name::SystemAssigned, Name::FederatedTokenFile];

/// The source, and all that the caller and the document give. Variables stay where they are.
pub(crate) fn without_document(settings: &Settings) -> Result<Values> {
    let plan = Plan::resolve(settings, &crate::Client::shared())?;
    let mut values = Layers::read(settings)?.explicit;
    values.set(Name::Source, Value::Text(plan.source.name().into()), Origin::Implied);
    for (name, value, origin) in plan.values.iter() {
        if *origin == Origin::Implied && BY_FORMAT.contains(name) {
            values.set(*name, value.clone(), *origin);
        }
    }
    Ok(values)
}
