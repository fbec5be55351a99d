//! What replies say about a tenant's cloud and the local clock. It is for messages alone:
//! nothing read here may choose where a credential is sent.

use core::fmt;

use crate::aadsts::{self, Class};
use crate::cloud::Cloud;
use crate::http::{Request, Response, Url};
use crate::writer::Concat;
use crate::{UnixTime, json};

/// AADSTS90002, which an authority also answers for a tenant that only another cloud has.
const NO_SUCH_TENANT: u32 = 90002;
/// Well inside the few minutes that a signed assertion is valid for.
const HARMLESS_SKEW_SECONDS: u64 = 120;

/// Whether a refusal with this AADSTS code may mean that the tenant is in another cloud.
pub fn suggests_another_cloud(code: u32) -> bool {
    code == NO_SUCH_TENANT || aadsts::class(code) == Some(Class::WrongCloud)
}

/// The URL of a tenant's OpenID configuration, which anyone may `GET`.
pub fn configuration_url<'a>(authority: &'a str, tenant: &'a str) -> impl fmt::Display + 'a {
    Concat([authority, "/", tenant, "/v2.0/.well-known/openid-configuration"])
}

/// The built-in cloud whose token endpoint an OpenID configuration names. That need not be the
/// cloud that answered.
pub fn home_cloud(configuration: &Response<'_>) -> Option<&'static Cloud<'static>> {
    let document = json::parse(configuration.body).ok().filter(|_| configuration.status == 200)?;
    let endpoint = document.text("token_endpoint")?.to_fixed::<512>()?;
    Cloud::by_authority(Url::parse(&endpoint)?.host()).ok()
}

/// The JWT with which a token request proves the client.
pub fn client_assertion<'a>(request: &Request<'a>) -> Option<&'a [u8]> {
    let mut fields = request.body.split(|&byte| byte == b'&');
    fields.find_map(|field| field.strip_prefix(b"client_assertion="))
}

/// How far the local clock is from a server's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Skew(i64);

impl Skew {
    /// Compares `local`, read as `reply` arrived, with the reply's `Date`.
    pub fn measure(reply: &Response<'_>, local: UnixTime) -> Option<Self> {
        Some(Self(local.as_seconds().saturating_sub(reply.headers.date()?)))
    }

    /// Negative if the local clock is behind.
    pub const fn seconds_ahead(self) -> i64 {
        self.0
    }

    /// Whether it is too small to make a valid assertion look expired or early.
    pub const fn is_harmless(self) -> bool {
        self.0.unsigned_abs() <= HARMLESS_SKEW_SECONDS
    }
}
