//! The small part of URL syntax that token endpoints need, read strictly.

use core::net::IpAddr;

use crate::request::is_visible;

/// An `http` or `https` URL of visible ASCII, without user information or a fragment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Url<'a> {
    text: &'a str,
    authority: &'a str,
    host: &'a str,
    target: &'a str,
    port: u16,
    https: bool,
}

impl<'a> Url<'a> {
    /// `None` for anything that two parsers might read differently.
    #[inline(never)]
    pub fn parse(text: &'a str) -> Option<Self> {
        let after = |scheme: &str| {
            let (head, rest) = text.split_at_checked(scheme.len())?;
            head.eq_ignore_ascii_case(scheme).then_some(rest)
        };
        let https = after("https://");
        let (authority, target) = split_before(https.or(after("http://"))?, b"/?");
        let (host, port, well_formed) = match authority.strip_prefix('[') {
            Some(rest) => {
                let (address, rest) = split_before(rest, b"]");
                let allowed = |byte: u8| byte.is_ascii_hexdigit() || b":.".contains(&byte);
                let is_ipv6 = address.bytes().all(allowed) && address.as_bytes().contains(&b':');
                (address, rest.strip_prefix(']')?, is_ipv6)
            }
            None => {
                let (name, rest) = split_before(authority, b":");
                let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
                (name, rest, name.bytes().all(allowed))
            }
        };
        let port = match port.as_bytes() {
            [] if https.is_some() => 443,
            [] => 80,
            [b':', digits @ ..] => parse_port(digits)?,
            _ => return None,
        };
        let valid = is_visible(text.as_bytes())
            && !text.bytes().any(|byte| matches!(byte, b'#' | b'\\'))
            && !host.is_empty()
            && well_formed;
        valid.then_some(Self { text, authority, host, target, port, https: https.is_some() })
    }

    /// The whole URL.
    pub const fn as_str(&self) -> &'a str {
        self.text
    }

    /// Whether the scheme is `https`.
    pub const fn is_https(&self) -> bool {
        self.https
    }

    /// The host and port as they were written.
    pub const fn authority(&self) -> &'a str {
        self.authority
    }

    /// The name or address, without brackets.
    pub const fn host(&self) -> &'a str {
        self.host
    }

    /// The port, or the scheme's.
    pub const fn port(&self) -> u16 {
        self.port
    }

    /// The path and query, which may be empty.
    pub const fn target(&self) -> &'a str {
        self.target
    }

    /// Whether it has a query.
    pub fn has_query(&self) -> bool {
        self.target.bytes().any(|byte| byte == b'?')
    }

    /// Whether the host is `localhost` or a loopback address.
    pub fn is_loopback(&self) -> bool {
        self.host.eq_ignore_ascii_case("localhost")
            || self.host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }
}

fn split_before<'a>(text: &'a str, stops: &[u8]) -> (&'a str, &'a str) {
    let stop = text.bytes().position(|byte| stops.contains(&byte));
    stop.and_then(|at| text.split_at_checked(at)).unwrap_or((text, ""))
}

fn parse_port(digits: &[u8]) -> Option<u16> {
    u16::try_from(super::receive::parse_decimal(digits)?).ok().filter(|&port| port > 0)
}
