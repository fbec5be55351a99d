//! The built-in HTTPS client: connections, proxies and TLS, along the route that the engine gives.

mod connection;
mod embedded;
mod fault;
mod pool;
mod proxy;
mod roots;
mod socket;
mod tls;
mod verifier;

pub(crate) use fault::fault;
pub(crate) use pool::Pool;
pub use proxy::tunnel;
pub use tls::check_roots;
