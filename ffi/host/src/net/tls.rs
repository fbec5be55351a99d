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

use super::connection::Stream;
use crate::{Error, Result, files, lock};

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Trust {
    /// Roots beside the system's.
    pub(super) ca_file: Option<String>,
    pub(super) system: SystemRoots,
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
}

impl Tls {
    /// For one new connection. `ca_file` is read each time, so that it can be rotated.
    pub(super) fn config(&self, trust: &Trust) -> io::Result<Arc<ClientConfig>> {
        let provider = provider().map_err(io::Error::other)?;
        let own = trust.ca_file.as_ref().map(|path| read_roots(path, &provider));
        let own = own.transpose().map_err(io::Error::other)?;
        let verifier = Verifier {
            own,
            system: trust.system.clone(),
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

fn provider() -> Result<Arc<CryptoProvider>> {
    #[cfg(feature = "ring")]
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is small and starts at once"
    )]
    let provider = Some(Arc::new(crypto::ring::default_provider()));
    #[cfg(not(feature = "ring"))]
    let provider = CryptoProvider::get_default().cloned();
    provider.ok_or_else(|| {
        Error::config("this build has no cryptography for TLS", "turn on the ring feature")
    })
}

fn read_roots(path: &str, provider: &Arc<CryptoProvider>) -> Result<Roots> {
    let hint = "ca_file must be a readable file of PEM certificates";
    let pem = files::read(path)
        .map_err(|error| Error::config(format!("cannot read {path}: {error}"), hint))?;
    roots(CertificateDer::pem_slice_iter(&pem).flatten().collect(), provider)
        .ok_or_else(|| Error::config(format!("{path} holds no certificate"), hint))
}

fn roots(certificates: Vec<CertificateDer<'_>>, provider: &Arc<CryptoProvider>) -> Option<Roots> {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(certificates);
    WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone()).build().ok()
}

/// rustls's own verification, against `ca_file` first and then against the system's roots.
#[derive(Debug)]
struct Verifier {
    own: Option<Roots>,
    system: SystemRoots,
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
        let unknown = rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer);
        let verify = |roots: Option<Roots>| {
            roots.ok_or(unknown.clone())?.verify_server_cert(leaf, chain, name, ocsp, now)
        };
        verify(self.own.clone()).or_else(|own_error| {
            let system = verify(self.tls.system_roots(&self.system, &self.provider));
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
