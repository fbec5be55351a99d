//! The parts of `aztoken exec`.

pub(crate) mod environment;
pub(crate) mod identity;
pub(crate) mod logins;
