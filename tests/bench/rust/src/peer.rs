//! Microsoft's azure_identity.

use std::hint::black_box;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use azure_core::cloud::CustomConfiguration;
use azure_core::credentials::TokenCredential;
use azure_core::http::{ClientOptions, Transport};
use azure_identity::{ClientSecretCredential, ClientSecretCredentialOptions};

use crate::Result;
use crate::emulator::Emulator;

pub(crate) struct Peer(Arc<ClientSecretCredential>);

impl Peer {
    /// Makes a credential and fetches a token for the scope.
    pub(crate) fn holding(emulator: &Emulator, scope: &str) -> Result<Self> {
        // An error means that a provider is already installed, which serves as well.
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, moot on loopback")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let ca = reqwest::Certificate::from_pem(&std::fs::read(&emulator.ca_file)?)?;
        let http = reqwest::Client::builder().tls_certs_only([ca]).no_proxy().build()?;
        let mut cloud = CustomConfiguration::default();
        cloud.authority_host.clone_from(&emulator.https_url);
        let client_options = ClientOptions {
            cloud: Some(Arc::new(cloud.into())),
            transport: Some(Transport::new(Arc::new(http))),
            ..ClientOptions::default()
        };
        let credential = ClientSecretCredential::new(
            &emulator.tenant_id,
            emulator.client_id.clone(),
            emulator.client_secret.clone().into(),
            Some(ClientSecretCredentialOptions { client_options }),
        )?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(credential.get_token(&[scope], None))?;
        Ok(Self(credential))
    }

    /// Gets a cached token, reads it and drops it. A hit is ready at the first poll, so no
    /// executor's time is counted, and a fetch cannot pass for a hit.
    #[inline]
    pub(crate) fn hit(&self, scope: &str) {
        let scopes = [black_box(scope)];
        let mut future = self.0.get_token(&scopes, None);
        match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(Ok(token)) => _ = black_box(token.token.secret()),
            _ => panic!("azure_identity did not answer from its cache"),
        }
    }
}
