//! Microsoft Entra ID (Azure AD) access tokens for infrastructure software.
//!
//! ```no_run
//! use aztoken::{Credential, Settings};
//!
//! let credential = Credential::new(Settings::from_env())?;
//! let token = credential.token("https://vault.azure.net/.default")?;
//! let header = format!("Bearer {}", token.value());
//! # Ok::<(), aztoken::Error>(())
//! ```
//!
//! Ask for the token every time that you need it. While a valid one is cached no call waits for
//! the network, and an expired one is never returned.

#[cfg(feature = "access")]
pub mod access;
#[cfg(feature = "azure-core")]
mod azure;
pub mod binding;
mod blocking;
mod callback;
mod client;
mod clock;
mod config;
mod credential;
mod crypto;
mod driver;
mod future;
mod net;
mod reading;
mod settings;
mod sys;
mod token;
mod transport;

pub use aztoken_core::cloud::{Cloud, Service};
pub use aztoken_core::{ErrorKind, IdError, Prompt, ResourceId, Signature};
pub use aztoken_engine::{AuxiliaryHeader, HttpResponse, Stats, TokenRequest};
pub use aztoken_settings::{Error, Result, Source};
pub use callback::AssertionRequest;
pub use client::{Client, ClientBuilder, clear_cache_dir};
pub use clock::Clock;
pub use config::Config;
pub use credential::Credential;
pub use future::TokenFuture;
pub use settings::Settings;
pub use token::Token;
pub use transport::{HttpRequest, Transport};
