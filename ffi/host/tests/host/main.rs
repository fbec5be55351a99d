//! The host's behaviour, through its public API. Nothing here leaves loopback, and nothing sleeps.

mod support;

mod asynchronous;
#[cfg(feature = "azure-core")]
mod azure_core;
mod bad_replies;
mod cache;
mod claims;
mod clouds;
mod concurrency;
mod environment;
mod failures;
mod files;
mod keep_warm;
mod managed_identity;
mod network;
mod proxies;
mod queue;
mod refresh;
mod secrets;
mod settings;
mod sharing;
