//! Whom a connection trusts, and where those roots are read from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::RootCertStore;
use rustls::client::WebPkiServerVerifier;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

use crate::plan::Facts;
use crate::{Error, Result, files};

const ROOTS_HINT: &str =
    "ca_file, like a cluster's CA, must be a readable file of PEM certificates";

pub(super) type Roots = Arc<WebPkiServerVerifier>;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Trust {
    /// Roots beside the system's.
    pub(super) ca_file: Option<String>,
    pub(super) system: SystemRoots,
    /// What is trusted in place of both.
    pub(super) anchor: Option<Anchor>,
    /// The name to expect, where that is not the host that is dialled.
    pub(super) server_name: Option<String>,
}

/// The only thing that one server's certificate is checked against.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Anchor {
    File(String),
    Pem(String),
    /// The SHA-1 of the certificate itself, whatever its issuer and names.
    Pin([u8; 20]),
}

impl Anchor {
    /// Reads 40 hex digits, with any colons and spaces between them.
    pub(crate) fn thumbprint(text: &str) -> Option<Self> {
        let digits = text.chars().filter(|&letter| letter != ':' && !letter.is_whitespace());
        let digits: Vec<_> = digits.map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
        let (pairs, []) = digits.as_chunks() else { return None };
        let bytes: Vec<_> = pairs.iter().map(|[high, low]| (high * 16 + low) as u8).collect();
        bytes.try_into().ok().map(Self::Pin)
    }
}

/// Where `SSL_CERT_FILE` and `SSL_CERT_DIR` say that the system's roots are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct SystemRoots {
    pub(super) file: Option<Box<Path>>,
    pub(super) directories: Box<[PathBuf]>,
}

impl SystemRoots {
    pub(super) fn read(facts: &mut Facts<'_>) -> Result<Self> {
        let (file, directories) = (facts.read("SSL_CERT_FILE"), facts.read("SSL_CERT_DIR"));
        let locate = |path: &Path| facts.environment.locate(path);
        Ok(Self {
            file: file.map(|file| locate(Path::new(&*file))).transpose()?.map(Into::into),
            directories: std::env::split_paths(directories.as_deref().unwrap_or_default())
                .filter(|directory| !directory.as_os_str().is_empty())
                .map(|directory| locate(&directory))
                .collect::<Result<_>>()?,
        })
    }

    pub(super) fn load(&self, provider: &Arc<CryptoProvider>) -> Option<Roots> {
        roots(self.certificates(), provider)
    }

    fn certificates(&self) -> Vec<CertificateDer<'static>> {
        if self.file.is_none() && self.directories.is_empty() {
            return load_native_certs().certs;
        }
        let mut certificates = load_certs_from_paths(self.file.as_deref(), None).certs;
        for directory in &self.directories {
            certificates.extend(load_certs_from_paths(None, Some(directory)).certs);
        }
        certificates
    }
}

pub(super) fn read_roots(path: &str, provider: &Arc<CryptoProvider>) -> Result<Roots> {
    let unreadable = |error| Error::config(format!("cannot read {path}: {error}"), ROOTS_HINT);
    parse_roots(&files::read(path).map_err(unreadable)?, path, provider)
}

pub(super) fn parse_roots(pem: &[u8], name: &str, provider: &Arc<CryptoProvider>) -> Result<Roots> {
    roots(CertificateDer::pem_slice_iter(pem).flatten().collect(), provider)
        .ok_or_else(|| Error::config(format!("{name} holds no certificate"), ROOTS_HINT))
}

fn roots(certificates: Vec<CertificateDer<'_>>, provider: &Arc<CryptoProvider>) -> Option<Roots> {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(certificates);
    WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone()).build().ok()
}
