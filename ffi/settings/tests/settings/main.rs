//! Resolves settings on an imaginary machine. The `aztoken` crate's tests cover each setting's rules.
// The imaginary machine's paths are joined with `/`, as they are on Unix and in WebAssembly.
#![cfg(unix)]

mod fingerprints;
mod machine;
mod questions;
mod values;
mod windows;
