//! The parts of `aztoken exec`.

mod cloud;
pub(crate) mod environment;
pub(crate) mod identity;
pub(crate) mod logins;
