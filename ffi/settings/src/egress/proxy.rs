//! HTTP proxies: their addresses, and `NO_PROXY`.

use std::net::IpAddr;

use aztoken_core::http::Url;
use base64ct::{Base64, Encoding};

use super::server::Server;
use crate::error::{Error, Result};
use crate::secret::{Secret, SecretBytes};
use crate::text::percent_decode;

/// An HTTP proxy.
#[derive(Clone, PartialEq, Eq)]
pub struct Proxy {
    /// Where it listens.
    pub server: Server,
    /// The value of the `Proxy-Authorization` header. Empty if there is no user.
    pub authorization: Secret,
}

impl Proxy {
    /// Reads `[http[s]://][user:password@]host[:port]`.
    pub fn parse(text: &str) -> Result<Self> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
        let (user, address) = rest.rsplit_once('@').unwrap_or(("", rest));
        let url = format!("{scheme}://{address}");
        let url = Url::parse(&url).ok_or_else(|| {
            let hint = "set proxy or HTTPS_PROXY to http://HOST:PORT, or proxy to none; SOCKS is not supported";
            Error::config("the proxy is not an http or https URL", hint)
        })?;
        let user = percent_decode(user);
        let mut encoded = SecretBytes::new(vec![0; Base64::encoded_len(&user)]);
        let authorization = match Base64::encode(&user, &mut encoded) {
            Ok("") | Err(_) => Secret::default(),
            Ok(encoded) => ["Basic ", encoded].concat().into(),
        };
        Ok(Self { server: Server::of(&url), authorization })
    }
}

/// Whether a `NO_PROXY` list names `server`: by `*`, a domain, an address or a CIDR block, each
/// with or without a port.
pub fn exempts(list: &str, server: &Server) -> bool {
    list.split([',', ' ', '\t']).filter(|rule| !rule.is_empty()).any(|rule| {
        let (pattern, port) = match rule.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => (host, Some(port)),
            _ => (rule, None),
        };
        port.is_none_or(|port| port.parse() == Ok(server.port))
            && (pattern == "*" || matches(pattern.trim_matches(['[', ']']), &server.host))
    })
}

fn matches(pattern: &str, host: &str) -> bool {
    let Ok(address) = host.parse::<IpAddr>() else {
        let domain = pattern.trim_start_matches(['*', '.']).to_ascii_lowercase();
        return host
            .strip_suffix(&domain)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    };
    let (network, prefix) = pattern.split_once('/').unwrap_or((pattern, "128"));
    let common_bits = match (network.parse(), address) {
        (Ok(IpAddr::V4(network)), IpAddr::V4(address)) if network == address => u128::BITS,
        (Ok(IpAddr::V4(network)), IpAddr::V4(address)) => {
            (network.to_bits() ^ address.to_bits()).leading_zeros()
        }
        (Ok(IpAddr::V6(network)), IpAddr::V6(address)) => {
            (network.to_bits() ^ address.to_bits()).leading_zeros()
        }
        _ => return false,
    };
    prefix.parse().is_ok_and(|prefix: u32| common_bits >= prefix)
}
