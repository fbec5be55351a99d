//! A secret that is given inline or in a file.

use aztoken_core::source::Material;

use super::resolver::Resolver;
use crate::catalog::Name;
use crate::error::Result;
use crate::secret::Secret;

/// The owned form of the core's [`Material`].
pub(crate) enum ValueOrFile {
    Value(Secret),
    File(Box<str>),
}

impl ValueOrFile {
    /// The setting `value`, or else the setting `file`. One of them has been required.
    pub(crate) fn take(resolver: &mut Resolver<'_, '_>, value: Name, file: Name) -> Result<Self> {
        match resolver.values.text(value) {
            Some(value) => Ok(Self::Value(value.into())),
            None => resolver.required(file).map(Self::File),
        }
    }

    pub(crate) fn borrowed(&self) -> Material<'_> {
        match self {
            Self::Value(value) => Material::Value(value),
            Self::File(path) => Material::File(path),
        }
    }

    /// The inline value, if there is one, as the secret setting `name`.
    pub(crate) fn secret_setting(&self, name: Name) -> Vec<(Name, &str)> {
        if let Self::Value(value) = self { vec![(name, value)] } else { Vec::new() }
    }
}
