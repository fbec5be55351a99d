//! Whom a token or a sign-in is for. No signature is checked, so this tells identities apart and
//! proves none.

use std::fmt;

use aztoken_core::is_tenant;
use aztoken_core::jwt::Claims;
use aztoken_core::source::supplied;

use crate::secret::SecretBytes;
use crate::sys;

/// The person or app that a token's claims name.
#[derive(Clone)]
pub(crate) struct Principal {
    pub(crate) tenant_id: Option<String>,
    pub(crate) client_id: Option<String>,
    pub(crate) object_id: Option<String>,
    /// A person's sign-in names, the usual one first.
    names: Vec<String>,
    has_scopes: bool,
    subject: Option<String>,
}

impl Principal {
    /// `None` for a token that is opaque, or names nobody.
    pub(crate) fn of(token: &[u8]) -> Option<Self> {
        with_claims(token, Self::from_claims)
            .filter(|it| it.tenant_id.is_some() || it.id().is_some())
    }

    pub(crate) fn from_claims(claims: &Claims<'_>) -> Self {
        let text = |name| claims.text(name).map(|text| text.to_string());
        // These two are passed on to programs.
        let is_plain = |id: &String| is_tenant(id);
        Self {
            tenant_id: text("tid").filter(is_plain),
            client_id: supplied::client_of(claims).map(|id| id.to_string()).filter(is_plain),
            object_id: text("oid"),
            names: ["upn", "preferred_username", "unique_name", "email"]
                .into_iter()
                .filter_map(text)
                .collect(),
            has_scopes: claims.text("scp").is_some(),
            subject: text("sub"),
        }
    }

    /// The surest of its ids.
    pub(crate) fn id(&self) -> Option<&str> {
        self.ids().into_iter().flatten().next()
    }

    /// Compares the tenant, and the surest id that both have.
    pub(crate) fn differs_from(&self, other: &Self) -> bool {
        let ids = self.ids().into_iter().zip(other.ids()).find_map(|(one, other)| one.zip(other));
        let tenants = self.tenant_id.as_deref().zip(other.tenant_id.as_deref());
        [ids, tenants].into_iter().flatten().any(|(one, other)| !one.eq_ignore_ascii_case(other))
    }

    pub(crate) fn is_in(&self, tenant_id: &str) -> bool {
        self.tenant_id.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(tenant_id))
    }

    pub(crate) fn is_person(&self) -> bool {
        self.has_scopes || !self.names.is_empty()
    }

    /// Whether `user` is one of a person's names, or an app's client id. `None` if the claims have
    /// nothing of its kind.
    pub(crate) fn goes_by(&self, user: &str) -> Option<bool> {
        if self.names.is_empty() {
            let is_guid = user.len() == 36 && !user.contains('@');
            return self
                .client_id
                .as_ref()
                .filter(|_| is_guid)
                .map(|id| id.eq_ignore_ascii_case(user));
        }
        // A guest's name may start with its provider, as in `live.com#ann@example.com`.
        Some(
            self.names
                .iter()
                .flat_map(|name| name.split('#'))
                .any(|it| it.eq_ignore_ascii_case(user)),
        )
    }

    /// The surest first. Entra always gives an object id, and AD FS never does.
    fn ids(&self) -> [Option<&str>; 4] {
        [
            self.object_id.as_ref(),
            self.names.first(),
            self.subject.as_ref(),
            self.client_id.as_ref(),
        ]
        .map(|id| id.map(String::as_str))
    }
}

impl fmt::Display for Principal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.names.first(), &self.client_id) {
            (Some(name), _) => write!(f, "{name:.128}")?,
            (None, Some(client_id)) => write!(f, "client {client_id:.64}")?,
            (None, None) => f.write_str("a principal")?,
        }
        if let Some(id) = self.object_id.as_ref().or(self.subject.as_ref()) {
            write!(f, " (id {id:.64})")?;
        }
        self.tenant_id.iter().try_for_each(|tenant| write!(f, " in tenant {tenant:.64}"))
    }
}

/// The person behind a sign-in. Unlike a principal, an account is the same in every tenant.
#[derive(Clone)]
pub(crate) struct Account {
    pub(crate) id: String,
    /// For messages.
    pub(crate) name: String,
}

impl PartialEq for Account {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Account {
    /// From a reply's `client_info`. `principal` is that of the reply's token.
    pub(crate) fn from_client_info(text: &str, principal: Option<&Principal>) -> Option<Self> {
        let mut scratch = vec![0; text.len()];
        let info = Claims::decode_segment(text.as_bytes(), &mut scratch).ok()?;
        Some(Self::new(&format!("{}.{}", info.text("uid")?, info.text("utid")?), principal))
    }

    /// For a reply without `client_info`. A person whom nothing names equals no other.
    pub(crate) fn from_token(principal: Option<&Principal>) -> Self {
        let id = principal.and_then(|it| {
            Some(format!("{}.{}", it.id()?, it.tenant_id.as_deref().unwrap_or_default()))
        });
        let unnamed = || format!("unnamed-{:x}", u64::from_ne_bytes(sys::random()));
        Self::new(&id.unwrap_or_else(unnamed), principal)
    }

    fn new(id: &str, principal: Option<&Principal>) -> Self {
        let name = principal.map_or_else(|| format!("account {id:.128}"), Principal::to_string);
        Self { id: id.to_ascii_lowercase(), name }
    }
}

/// `None` if `token` is no JWT.
pub(crate) fn with_claims<T>(token: &[u8], with: impl FnOnce(&Claims<'_>) -> T) -> Option<T> {
    let mut scratch = SecretBytes::new(vec![0; token.len()]);
    Claims::decode(token, &mut scratch).ok().map(|claims| with(&claims))
}
