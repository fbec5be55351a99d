//! Resolves settings, variables and providers' files into one identity. It does no I/O: the caller
//! describes the machine, and answers each question about a file or a cloud.

pub mod error;
pub mod ids;
pub mod json;
pub mod principal;
pub mod redact;
pub mod secret;
pub mod spelling;
pub mod system;
pub mod text;

pub use error::{Error, Result};
