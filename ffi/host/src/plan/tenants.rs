//! Which tenants a request may name, and whether a token is from the one that was named.

use aztoken_core::source::Holder;

use super::Plan;
use crate::principal::{Principal, with_claims};
use crate::settings::Name;
use crate::{Error, ErrorKind, Result, Source};

const OWN_TENANT_ONLY: &str = "a managed identity has tokens for its own tenant only";

impl Plan {
    /// The tenant that a request moves to: `None` if it stays with the credential's own.
    pub(crate) fn other_tenant<'a>(&self, asked: Option<&'a str>) -> Result<Option<&'a str>> {
        let Some(asked) = asked else { return Ok(None) };
        if self.azure_cli().is_some_and(|az| az.has_subscription_in(asked)) {
            return Ok(None);
        }
        let Some(own) = self.values.text(Name::TenantId) else {
            let is_told = !matches!(self.source, Source::ManagedIdentity | Source::AccessToken);
            return Ok(Some(asked).filter(|_| is_told));
        };
        let allows = |listed: &String| listed == "*" || listed.eq_ignore_ascii_case(asked);
        let hint = match self.source {
            _ if asked.eq_ignore_ascii_case(own) => return Ok(None),
            Source::ManagedIdentity => OWN_TENANT_ONLY,
            _ if self.app().is_adfs() => "AD FS has no other tenants",
            _ if self.values.list(Name::AdditionalTenants).iter().any(allows) => {
                return Ok(Some(asked));
            }
            _ => "add it to additional_tenants",
        };
        Err(Error::config(
            format!("the request names tenant {asked:.64}, but the credential's is {own}"),
            hint,
        ))
    }

    /// A managed identity's endpoint is never told a tenant. So where `tenant_id` is not set, only its
    /// tokens can show that a request names the right one: call this once there is a token.
    pub(crate) fn confirm_tenant(&self, asked: Option<&str>) -> Result<()> {
        let Some(asked) = asked.filter(|_| self.source == Source::ManagedIdentity) else {
            return Ok(());
        };
        let principal = self.owner.as_ref().and_then(|owner| owner.first());
        if principal.is_some_and(|it| it.is_in(asked))
            || self.values.has(Name::TenantId)
            || Holder::is_any_tenant(asked)
        {
            return Ok(());
        }
        Err(Error::config(
            format!(
                "the request names tenant {asked:.64}, but the token is for {}",
                shown(principal)
            ),
            format!("{OWN_TENANT_ONLY}; if that is a name of its own, set tenant_id to it"),
        ))
    }

    /// Refuses a token whose claims show another tenant or app than was asked for. `other_tenant`
    /// is the request's.
    pub(crate) fn check_claims(
        &self,
        other_tenant: Option<&str>,
        token: &str,
        principal: Option<&Principal>,
    ) -> Result<()> {
        let (mut tenant, mut app) = (Holder::default(), Holder::default());
        tenant.tenant_id = other_tenant.or(self.values.text(Name::TenantId));
        // An app may also go by its URI, which no claim repeats.
        let is_id = |id: &&str| self.source.proves_app() && !id.contains(':');
        app.client_id = self.values.text(Name::ClientId).filter(is_id);
        let contradicted = with_claims(token.as_bytes(), |claims| {
            let tenant = tenant.tenant_id.filter(|_| !tenant.admits(claims)).zip(Some("tenant"));
            tenant.or(app.client_id.filter(|_| !app.admits(claims)).zip(Some("client")))
        });
        contradicted.flatten().map_or(Ok(()), |(id, what)| {
            Err(Error::new(
                ErrorKind::Protocol,
                format!("{what} {id:.64} was asked for, but the token is for {}", shown(principal)),
                format!("check {what}_id, and where {} gets its tokens", self.source),
            ))
        })
    }
}

fn shown(principal: Option<&Principal>) -> String {
    principal.map_or("someone whom it does not name".into(), Principal::to_string)
}
