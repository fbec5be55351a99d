//! The identity that a supplied token must have.

use crate::json::Text;
use crate::jwt::Claims;

/// Whose tokens may be served. What is `None` is not checked.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Holder<'a> {
    /// The `tid` claim. A domain name cannot be compared with it, and passes.
    pub tenant_id: Option<&'a str>,
    /// The `appid` or `azp` claim.
    pub client_id: Option<&'a str>,
    /// The `oid` claim. With it, a token that names nobody is refused.
    pub object_id: Option<&'a str>,
}

impl<'a> Holder<'a> {
    /// Whether a token with these claims can be this holder's.
    pub fn admits(&self, claims: &Claims<'_>) -> bool {
        let agrees = |wanted: Option<&str>, claim: Option<Text<'_>>| {
            wanted.zip(claim).is_none_or(|(wanted, claim)| claim.is_ignoring_case(wanted))
        };
        let is_id =
            |tenant: &&str| !tenant.as_bytes().contains(&b'.') && !Self::is_any_tenant(tenant);
        agrees(self.tenant_id.filter(is_id), claims.string("tid"))
            && agrees(self.client_id, claims.client_id())
            && self.object_id.is_none_or(|wanted| {
                claims.string("oid").is_some_and(|claim| claim.is_ignoring_case(wanted))
            })
    }

    /// Whether `tenant` is a word that leaves the choice of tenant to the authority.
    pub fn is_any_tenant(tenant: &str) -> bool {
        ["common", "organizations", "consumers", "adfs"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(tenant))
    }

    /// A guest has another object id in each tenant.
    pub(super) fn moved_to(self, tenant_id: Option<&'a str>) -> Self {
        match tenant_id {
            Some(asked) if !self.tenant_id.is_some_and(|own| own.eq_ignore_ascii_case(asked)) => {
                Self { tenant_id, object_id: None, ..self }
            }
            _ => self,
        }
    }
}
