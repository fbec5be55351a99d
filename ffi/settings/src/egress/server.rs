//! The other end of a connection.

use aztoken_core::http::Url;

/// The other end of a connection.
#[derive(Clone, PartialEq, Eq)]
pub struct Server {
    /// A name in lower case, or an address without brackets.
    pub host: String,
    /// Its TCP port.
    pub port: u16,
    /// Whether it speaks TLS.
    pub tls: bool,
}

impl Server {
    /// Whether only loopback addresses may be dialled for it. Plain http is allowed to this name, so
    /// no resolver may take it off the machine.
    pub fn stays_local(&self) -> bool {
        self.host == "localhost"
    }

    /// The server that `url` names.
    pub fn of(url: &Url<'_>) -> Self {
        Self { host: url.host().to_ascii_lowercase(), port: url.port(), tls: url.is_https() }
    }
}
