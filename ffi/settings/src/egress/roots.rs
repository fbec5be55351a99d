//! Whom a connection trusts, and where those roots are read from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::error::Result;
use crate::key_inputs::KeyInputs;

/// What a server's certificate is checked against.
#[derive(Clone, PartialEq, Eq)]
pub struct Roots {
    /// A PEM file of roots beside the system's.
    pub ca_file: Option<String>,
    /// The PEM text of such roots.
    pub ca_data: Option<Arc<str>>,
    /// Where the system's roots are.
    pub system: SystemRoots,
    /// What is trusted in place of both.
    pub anchor: Option<Anchor>,
    /// The name to expect, where that is not the host that is dialled.
    pub server_name: Option<String>,
}

/// Roots that the settings or the machine name.
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum OwnRoots<'a> {
    /// A PEM file, which may be rotated. With `keeps_last`, what it last held is used while it cannot
    /// be read, since it may be caught being rewritten.
    File { path: &'a str, keeps_last: bool },
    /// PEM text, and the name of the setting or variable that holds it.
    Pem { name: &'static str, text: &'a str },
}

impl Roots {
    /// Those that are trusted beside the system's, or with an anchor in their place.
    pub fn own(&self) -> Option<OwnRoots<'_>> {
        match (&self.anchor, &self.ca_file, &self.ca_data) {
            (Some(Anchor::File(path)), ..) => Some(OwnRoots::File { path, keeps_last: true }),
            (Some(Anchor::Pem(text)), ..) => {
                Some(OwnRoots::Pem { name: "AZURE_KUBERNETES_CA_DATA", text })
            }
            (None, Some(path), _) => Some(OwnRoots::File { path, keeps_last: false }),
            (None, _, Some(text)) => Some(OwnRoots::Pem { name: "ca_data", text }),
            (Some(Anchor::Pin(_)), ..) | (None, None, None) => None,
        }
    }
}

/// The only thing that one server's certificate is checked against.
#[derive(Clone, PartialEq, Eq)]
pub enum Anchor {
    /// The roots in the PEM file at this path.
    File(String),
    /// The roots in this PEM text.
    Pem(String),
    /// The SHA-1 of the certificate itself, whatever its issuer and names.
    Pin([u8; 20]),
}

impl Anchor {
    /// Reads 40 hex digits, with any colons and spaces between them.
    pub(crate) fn thumbprint(text: &str) -> Option<Self> {
        let digits = text.replace(|letter: char| letter == ':' || letter.is_whitespace(), "");
        base16ct::mixed::decode(digits, &mut [0; 20]).ok()?.try_into().ok().map(Self::Pin)
    }
}

/// Where the system's roots are. If both fields are empty, they are in the system's usual place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct SystemRoots {
    /// From `SSL_CERT_FILE`.
    pub file: Option<Box<Path>>,
    /// From `SSL_CERT_DIR`.
    pub directories: Box<[PathBuf]>,
}

impl SystemRoots {
    pub(super) fn read(inputs: &mut KeyInputs<'_>) -> Result<Self> {
        let (file, list) = (inputs.read("SSL_CERT_FILE"), inputs.read("SSL_CERT_DIR"));
        let environment = inputs.environment;
        let file = file.map(|file| environment.locate(Path::new(&*file))).transpose()?;
        let directories = list
            .iter()
            .flat_map(|list| environment.system.split_paths((**list).as_ref()))
            .filter(|directory| !directory.as_os_str().is_empty())
            .map(|directory| environment.locate(&directory))
            .collect::<Result<_>>()?;
        Ok(Self { file: file.map(Into::into), directories })
    }
}
