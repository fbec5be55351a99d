//! Named operations as JSON, as `docs/stdio.md` describes them, for stdio, C and Go.
//!
//! A [`Session`] turns each submission into a future. Its owner polls those, gives them their ids,
//! and carries the [`messages`].

#[cfg(feature = "access")]
mod access;
mod credentials;
mod documents;
mod fields;
pub mod messages;
mod operations;
pub mod remote;
mod resumption;
mod session;
mod state;
mod submission;
mod tokens;

pub use session::Session;
pub use state::Outbox;
