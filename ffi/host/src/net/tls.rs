//! TLS, and whom it trusts.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore,
    SignatureScheme, StreamOwned,
};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

use sha1::{Digest, Sha1};

use super::connection::Stream;
use crate::{Error, Result, files, lock};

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
    pub(super) file: Option<String>,
    pub(super) directories: Option<String>,
}

type Roots = Arc<WebPkiServerVerifier>;

#[derive(Clone, Debug, Default)]
pub(super) struct Tls {
    /// Loading these takes milliseconds, so it is done once, and only when they are needed.
    system_roots: Arc<Mutex<HashMap<SystemRoots, Roots>>>,
    /// What each anchor file last held, for when it is caught being rewritten.
    last_anchors: Arc<Mutex<HashMap<String, Roots>>>,
}

impl Tls {
    /// For one new connection. `ca_file` is read each time, so that it can be rotated.
    pub(super) fn config(&self, trust: &Trust) -> io::Result<Arc<ClientConfig>> {
        let provider = provider().map_err(io::Error::other)?;
        let own = match &trust.anchor {
            None => trust.ca_file.as_ref().map(|path| read_roots(path, &provider)),
            Some(Anchor::File(path)) => Some(self.read_anchor(path, &provider)),
            Some(Anchor::Pem(pem)) => {
                Some(parse_roots(pem.as_bytes(), "AZURE_KUBERNETES_CA_DATA", &provider))
            }
            Some(Anchor::Pin(_)) => None,
        };
        let verifier = Verifier {
            own: own.transpose().map_err(io::Error::other)?,
            system: trust.anchor.is_none().then(|| trust.system.clone()),
            pin: if let Some(Anchor::Pin(pin)) = trust.anchor { Some(pin) } else { None },
            tls: self.clone(),
            provider: provider.clone(),
        };
        let builder =
            ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(io::Error::other)?.dangerous();
        Ok(Arc::new(
            builder.with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth(),
        ))
    }

    fn read_anchor(&self, path: &str, provider: &Arc<CryptoProvider>) -> Result<Roots> {
        let fresh = read_roots(path, provider);
        let mut last = lock(&self.last_anchors);
        if let Ok(roots) = &fresh {
            last.insert(path.to_owned(), roots.clone());
        }
        last.get(path).cloned().map_or(fresh, Ok)
    }

    fn system_roots(&self, place: &SystemRoots, provider: &Arc<CryptoProvider>) -> Option<Roots> {
        let mut loaded = lock(&self.system_roots);
        if !loaded.contains_key(place) {
            loaded.insert(place.clone(), roots(place.load(), provider)?);
        }
        loaded.get(place).cloned()
    }
}

impl SystemRoots {
    fn load(&self) -> Vec<CertificateDer<'static>> {
        if self.file.is_none() && self.directories.is_none() {
            return load_native_certs().certs;
        }
        let mut certificates = load_certs_from_paths(self.file.as_ref().map(Path::new), None).certs;
        for directory in self.directories.iter().flat_map(std::env::split_paths) {
            certificates.extend(load_certs_from_paths(None, Some(&directory)).certs);
        }
        certificates
    }
}

pub(super) fn wrap(
    stream: Box<dyn Stream>,
    config: &Arc<ClientConfig>,
    host: &str,
) -> io::Result<Box<dyn Stream>> {
    let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
    let connection = ClientConnection::new(config.clone(), name).map_err(io::Error::other)?;
    let mut stream = StreamOwned::new(connection, stream);
    while stream.conn.is_handshaking() {
        stream.conn.complete_io(&mut stream.sock)?;
    }
    Ok(Box::new(stream))
}

/// No client certificate is ever sent, and saying so keeps the code for their keys out.
#[cfg(feature = "ring")]
#[derive(Debug)]
struct NoKeys;

#[cfg(feature = "ring")]
impl crypto::KeyProvider for NoKeys {
    fn load_private_key(
        &self,
        _: rustls::pki_types::PrivateKeyDer<'static>,
    ) -> Result<Arc<dyn rustls::sign::SigningKey>, rustls::Error> {
        Err(rustls::Error::General("client certificates are not supported".into()))
    }
}

fn provider() -> Result<Arc<CryptoProvider>> {
    #[cfg(feature = "ring")]
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is small and starts at once"
    )]
    let provider = Some(Arc::new(CryptoProvider {
        key_provider: &NoKeys,
        ..crypto::ring::default_provider()
    }));
    #[cfg(not(feature = "ring"))]
    let provider = CryptoProvider::get_default().cloned();
    provider.ok_or_else(|| {
        Error::config("this build has no cryptography for TLS", "turn on the ring feature")
    })
}

const ROOTS_HINT: &str =
    "ca_file, like a cluster's CA, must be a readable file of PEM certificates";

fn read_roots(path: &str, provider: &Arc<CryptoProvider>) -> Result<Roots> {
    let unreadable = |error| Error::config(format!("cannot read {path}: {error}"), ROOTS_HINT);
    parse_roots(&files::read(path).map_err(unreadable)?, path, provider)
}

fn parse_roots(pem: &[u8], name: &str, provider: &Arc<CryptoProvider>) -> Result<Roots> {
    roots(CertificateDer::pem_slice_iter(pem).flatten().collect(), provider)
        .ok_or_else(|| Error::config(format!("{name} holds no certificate"), ROOTS_HINT))
}

fn roots(certificates: Vec<CertificateDer<'_>>, provider: &Arc<CryptoProvider>) -> Option<Roots> {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(certificates);
    WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone()).build().ok()
}

/// rustls's own verification, against `ca_file` first and then against the system's roots; or a pin.
#[derive(Debug)]
struct Verifier {
    own: Option<Roots>,
    system: Option<SystemRoots>,
    pin: Option<[u8; 20]>,
    tls: Tls,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(pin) = self.pin {
            let other =
                rustls::Error::InvalidCertificate(CertificateError::ApplicationVerificationFailure);
            return if Sha1::digest(leaf)[..] == pin {
                Ok(ServerCertVerified::assertion())
            } else {
                Err(other)
            };
        }
        let unknown = rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer);
        let verify = |roots: Option<Roots>| {
            roots.ok_or(unknown.clone())?.verify_server_cert(leaf, chain, name, ocsp, now)
        };
        verify(self.own.clone()).or_else(|own_error| {
            let system = verify(
                self.system.as_ref().and_then(|place| self.tls.system_roots(place, &self.provider)),
            );
            system.map_err(|error| if own_error == unknown { error } else { own_error })
        })
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(
            message,
            leaf,
            signed,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(
            message,
            leaf,
            signed,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
