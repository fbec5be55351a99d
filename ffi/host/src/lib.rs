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
mod auxiliary;
#[cfg(feature = "azure-core")]
mod azure;
#[doc(hidden)]
pub mod binding;
mod callback;
mod challenge;
mod client;
mod clock;
mod config;
mod credential;
mod crypto;
#[doc(hidden)]
pub mod diagnosis;
mod engine;
mod error;
mod explain;
mod files;
mod future;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod keys;
mod net;
mod owner;
mod plan;
mod principal;
mod program;
mod redact;
mod request;
mod secret;
mod settings;
mod spelling;
mod store;
mod sys;
mod token;
mod withdrawals;

pub use auxiliary::AuxiliaryHeader;
pub use aztoken_core::cloud::{Cloud, Service};
pub use aztoken_core::{ErrorKind, IdError, Prompt, ResourceId, Signature};
pub use callback::AssertionRequest;
pub use client::{Client, ClientBuilder, Stats};
pub use clock::Clock;
pub use config::Config;
pub use credential::Credential;
pub use error::{Error, Result};
pub use future::TokenFuture;
pub use net::{HttpRequest, HttpResponse, Transport};
#[doc(hidden)]
pub use plan::ResolvedCloud;
pub use request::TokenRequest;
#[doc(hidden)]
pub use settings::{Setting, SettingKind};
pub use settings::{Settings, Source};
pub use store::clear_cache_dir;
pub use token::Token;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No state here is left half changed by a panic, so poison is no reason to fail.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A list for a message.
fn join(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
