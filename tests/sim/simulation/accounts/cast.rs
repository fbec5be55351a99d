//! The people, tenants and identities of the story.

use aztoken_engine::TokenRequest;
use fastrand::Rng;

use crate::clock::{Millis, SECOND};
use crate::dice::Dice;

/// No socket is opened.
pub(crate) const AUTHORITY: &str = "https://localhost:1";
pub(crate) const CACHE_DIR: &str = "/home/user/cache";
pub(crate) const AUDIENCES: [&str; 2] = ["api://orders", "api://billing"];
/// The client ids below this number sign in with `cache_dir`. Each other has one credential, and
/// keeps its sign-in in memory.
pub(crate) const SHARED_CLIENTS: usize = 2;
pub(crate) const USUAL_TIMEOUT: Millis = 5 * SECOND;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Person {
    Alice,
    Bob,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Tenant {
    Home,
    Guest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Source {
    App,
    Az,
    Command,
    SignIn { client: usize },
}

/// What a call or a request asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    pub source: Source,
    pub tenant: Tenant,
    pub audience: usize,
}

/// A credential's settings.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Identity {
    pub source: Source,
    pub tenant: Tenant,
    pub has_cache_dir: bool,
    pub has_subscription: bool,
    pub timeout: Millis,
}

impl Person {
    pub(crate) const BOTH: [Self; 2] = [Self::Alice, Self::Bob];

    pub(crate) fn name(self) -> &'static str {
        ["alice", "bob"][self as usize]
    }

    pub(crate) fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

impl Tenant {
    pub(crate) const BOTH: [Self; 2] = [Self::Home, Self::Guest];

    pub(crate) fn id(self) -> &'static str {
        ["11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"]
            [self as usize]
    }

    pub(crate) fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

impl Source {
    pub(crate) fn is_sign_in(self) -> bool {
        matches!(self, Self::SignIn { .. })
    }
}

impl Key {
    /// From the text of a request, or of a program's arguments and variables.
    pub(crate) fn named_in(text: &str, source: Source) -> Self {
        let tenant = Tenant::BOTH.into_iter().find(|tenant| text.contains(tenant.id()));
        let audience = AUDIENCES.iter().position(|audience| text.contains(audience));
        Self { source, tenant: tenant.expect("a tenant"), audience: audience.expect("a scope") }
    }

    pub(crate) fn request(&self) -> TokenRequest {
        let scope = format!("{}/.default", AUDIENCES[self.audience]);
        TokenRequest::new([scope]).tenant_id(self.tenant.id())
    }
}

impl Identity {
    pub(crate) fn usual(source: Source) -> Self {
        let has_cache_dir = !matches!(source, Source::SignIn { client: SHARED_CLIENTS.. });
        let (tenant, timeout) = (Tenant::Home, USUAL_TIMEOUT);
        Self { source, tenant, has_cache_dir, has_subscription: false, timeout }
    }

    pub(crate) fn draw(source: Source, rng: &mut Rng) -> Self {
        let usual = Self::usual(source);
        match source {
            Source::App | Source::Command => usual,
            Source::Az => Self { has_cache_dir: !rng.one_in(4), ..usual },
            Source::SignIn { .. } => {
                Self { tenant: rng.pick(&Tenant::BOTH), has_subscription: rng.one_in(4), ..usual }
            }
        }
    }

    pub(crate) fn settings(&self) -> Vec<(&'static str, String)> {
        let authority = ("authority_host", AUTHORITY.into());
        let mut settings = match self.source {
            Source::App => {
                vec![authority, ("client_id", "app".into()), ("client_secret", "secret".into())]
            }
            Source::Az => vec![("source", "azure_cli".into())],
            Source::Command => {
                vec![("source", "token_command".into()), ("command", "print-token".into())]
            }
            Source::SignIn { client } => {
                let client_id = ("client_id", format!("client-{client}"));
                vec![("source", "device_code".into()), authority, client_id]
            }
        };
        settings.extend([
            ("tenant_id", self.tenant.id().into()),
            ("additional_tenants", self.tenant.other().id().into()),
            ("timeout_seconds", (self.timeout / SECOND).to_string()),
        ]);
        settings.extend(self.has_cache_dir.then(|| ("cache_dir", CACHE_DIR.into())));
        let subscription = "33333333-3333-3333-3333-333333333333";
        settings.extend(self.has_subscription.then(|| ("subscription_id", subscription.into())));
        settings
    }
}
