//! The parts of `aztoken exec`.

pub(crate) mod environment;
pub(crate) mod identity;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
pub(crate) mod program;
#[cfg(unix)]
pub(crate) mod witness;
