//! The small part of URL syntax that token endpoints need, read strictly.

use core::net::IpAddr;

use crate::cursor::{Cursor, parse_unsigned};
use crate::span::as_text;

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
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut rest = Cursor(text.as_bytes());
        let https = rest.eat(b"https://");
        if !https {
            rest.require(b"http://")?;
        }
        let authority = rest.take_while(|byte| !matches!(byte, b'/' | b'?'));
        let (host, port) = split_authority(authority)?;
        let is_plain =
            text.bytes().all(|byte| byte.is_ascii_graphic() && !matches!(byte, b'#' | b'\\'));
        is_plain.then(|| Self {
            text,
            authority: as_text(authority),
            host: as_text(host),
            target: as_text(rest.0),
            port: port.unwrap_or(if https { 443 } else { 80 }),
            https,
        })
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

    /// Whether a credential may be sent to it: it is `https`, or does not leave this machine.
    pub fn is_confidential(&self) -> bool {
        self.https || self.is_loopback()
    }

    /// Whether the host is `localhost` or a loopback address.
    pub fn is_loopback(&self) -> bool {
        self.host.eq_ignore_ascii_case("localhost")
            || self.host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }
}

/// The host, without brackets, and the port if there is one.
fn split_authority(authority: &[u8]) -> Option<(&[u8], Option<u16>)> {
    let mut rest = Cursor(authority);
    let host = if rest.eat(b"[") {
        let address =
            rest.take_while(|byte| byte.is_ascii_hexdigit() || matches!(byte, b':' | b'.'));
        // Only IPv6 goes in brackets.
        Cursor(address).take_through(b':').and(rest.require(b"]"))?;
        address
    } else {
        rest.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_'))
    };
    let port = match rest.0 {
        [] => None,
        [b':', digits @ ..] => Some(parse_port(digits)?),
        _ => return None,
    };
    (!host.is_empty()).then_some((host, port))
}

fn parse_port(digits: &[u8]) -> Option<u16> {
    u16::try_from(parse_unsigned(digits)?).ok().filter(|&port| port > 0)
}
