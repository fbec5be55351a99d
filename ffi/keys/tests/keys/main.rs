//! Unusual encodings and the limits. `aztoken`'s tests cover the usual formats and the messages.

#[cfg(feature = "pfx")]
mod encrypted;
mod plain;
mod support;
