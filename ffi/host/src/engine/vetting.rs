//! The checks that every token passes before it is served, cached or stored.

use aztoken_core::Report;
use aztoken_core::source::supplied;

use super::Ask;
use super::sharing::Sharing;
use crate::owner::{Generation, Responder};
use crate::plan::AzProfile;
use crate::principal::{Account, Principal};
use crate::{Error, Result};

impl Ask {
    /// For a token that the source has just given. `profile` is `az`'s, from before its run.
    pub(super) fn vet_answer(
        &self,
        token: &str,
        profile: Option<&AzProfile>,
        sharing: &mut Sharing,
    ) -> Result<()> {
        let principal = Principal::of(token.as_bytes());
        let principal = principal.as_ref();
        let account = sharing.sign_in.as_ref().map(|it| it.answering_account(principal));
        let responder = self.responder(principal, account.as_ref());
        let login = self.check_az_login(profile, principal);
        if let Some(owner) = &self.plan.owner
            && let Err(refusal) = owner.check(sharing.generation, responder)
        {
            // A new login or account has a key of its own. Any other change leaves the key as it was,
            // and a new credential would go on getting the first principal's tokens.
            if login.is_ok() && account.is_none() {
                owner.mark_outdated();
                self.plan.store.iter().for_each(|store| store.remove_files());
            }
            return Err(refusal);
        }
        login?;
        self.plan.check_claims(responder.tenant, token, principal)?;
        if let Some(account) = &account {
            sharing.save_sign_in(self, account, principal)?;
        }
        if principal.is_some_and(|it| !self.plan.key_stands_for(it)) {
            self.plan.owner.iter().for_each(|owner| owner.mark_outdated());
            sharing.keep_private();
        }
        self.bind(sharing.generation, responder)
    }

    /// Whether to serve a token that another process stored, under `account` if it is a sign-in's.
    pub(super) fn accepts_stored(
        &self,
        token: &str,
        account: Option<&Account>,
        generation: Generation,
    ) -> bool {
        let principal = Principal::of(token.as_bytes());
        let responder = self.responder(principal.as_ref(), account);
        responder.principal.is_none_or(|it| self.plan.key_stands_for(it))
            && self.plan.check_claims(responder.tenant, token, responder.principal).is_ok()
            && self.bind(generation, responder).is_ok()
    }

    /// Whether the account that `az` ran as is the credential's. `before` is from before its run.
    pub(super) fn check_az_login(
        &self,
        before: Option<&AzProfile>,
        principal: Option<&Principal>,
    ) -> Result<()> {
        let Some((az, before)) = self.plan.azure_cli().zip(before) else { return Ok(()) };
        az.check_login(self.key.tenant.as_deref(), before, principal)
    }

    /// The core passes over supplied tokens of other people. If it found no others, this says whose
    /// they are.
    pub(super) fn name_stranger(
        &self,
        report: &Report<'_>,
        generation: Generation,
    ) -> Option<Error> {
        let owner = self.plan.owner.as_ref().filter(|_| supplied::has_stranger(&report.failure))?;
        owner.mark_outdated();
        supplied::entries(report.proof).flatten().find_map(|entry| {
            let principal = Principal::of(entry.token);
            let responder = self.responder(principal.as_ref(), None);
            let token = str::from_utf8(entry.token).ok()?;
            let claims = || self.plan.check_claims(responder.tenant, token, responder.principal);
            owner.check(generation, responder).and_then(|()| claims()).err()
        })
    }

    fn responder<'a>(
        &'a self,
        principal: Option<&'a Principal>,
        account: Option<&'a Account>,
    ) -> Responder<'a> {
        Responder { tenant: self.key.tenant.as_deref(), principal, account }
    }

    fn bind(&self, generation: Generation, responder: Responder<'_>) -> Result<()> {
        self.plan.owner.as_ref().map_or(Ok(()), |owner| owner.bind(generation, responder))
    }
}
