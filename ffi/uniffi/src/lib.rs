//! The Rust API as uniffi objects, for the Python package. It converts, and decides nothing.
//!
//! Nothing here is `async` in uniffi's sense: that would make the module import asyncio, and would
//! call Python from our threads while it exits. What may wait returns a `PendingCall` instead.

mod call;
mod callbacks;
mod client;
mod cloud;
mod credential;
mod credential_calls;
mod failure;
mod ids;
mod log_records;
mod settings;

uniffi::setup_scaffolding!();
