//! Which of `az`'s accounts a credential is, and whether a run of `az` was as that one.

use std::path::PathBuf;

use aztoken_core::UnixTime;
use aztoken_core::cloud::Cloud;
use aztoken_core::source::{AzureAccount, Holder};
use once_cell::race::OnceBox;

use super::Draft;
use super::az_profile::{AzProfile, Subscription};
use crate::plan::values::Origin;
use crate::principal::Principal;
use crate::program::Launcher;
use crate::settings::Name;
use crate::{Error, ErrorKind, Result, clock, owner, sys};

pub(crate) struct AzureCli {
    pub(super) launcher: Launcher,
    /// For `--tenant`. `az` answers that as its default account, so it is left out where the
    /// subscription says as much.
    pub(super) tenant: Option<String>,
    subscription_id: Option<String>,
    subscription: OnceBox<Subscription>,
    profile_path: PathBuf,
    /// The profile's entry for the account that would have answered when the credential was built.
    login: Option<Subscription>,
    has_our_time_zone: bool,
}

impl AzureCli {
    /// Reads the profile, which says what `az account show` would, a second sooner.
    pub(super) fn resolve(draft: &mut Draft<'_, '_>) -> Result<Self> {
        let (launcher, environment) = (launcher(draft)?, draft.facts.environment);
        let subscription_id = draft.values.text(Name::SubscriptionId).map(str::to_owned);
        let profile_path = AzProfile::path(environment);
        let profile = AzProfile::read(&profile_path);
        let subscription = profile.find(subscription_id.as_deref());
        check_cloud(draft, subscription.as_ref().and_then(|it| it.cloud.as_deref()))?;
        let tenant = match (draft.values.text(Name::TenantId), &subscription_id, &subscription) {
            (Some(tenant), Some(_), Some(subscription)) => {
                tenant_beside(subscription, tenant, &profile)?
            }
            (tenant, ..) => tenant,
        };
        let mut az = Self {
            launcher,
            tenant: tenant.map(str::to_owned),
            subscription_id,
            subscription: subscription
                .map(|it| OnceBox::with_value(Box::new(it)))
                .unwrap_or_default(),
            profile_path,
            login: None,
            has_our_time_zone: environment.get("TZ") == environment.of_process("TZ"),
        };
        az.login = az.answering(&profile, None).filter(|it| it.user.is_some());
        for entry in az.subscription.get().into_iter().chain(&az.login) {
            for fact in entry.account().into_iter().chain([&entry.tenant_id, &entry.id]) {
                draft.facts.note("az account", fact.as_deref().map(Into::into));
            }
        }
        Ok(az)
    }

    /// The user that the profile named when the credential was built.
    pub(crate) fn user(&self) -> Option<&str> {
        self.login.as_ref()?.user.as_deref()
    }

    /// Whether `--subscription` picks an account in `tenant`.
    pub(crate) fn has_subscription_in(&self, tenant: &str) -> bool {
        self.subscription_flag(None).and(self.login.as_ref()).is_some_and(|it| it.is_in(tenant))
    }

    pub(crate) fn read_profile(&self) -> AzProfile {
        AzProfile::read(&self.profile_path)
    }

    /// Refuses the run that has just ended, unless it was as the account that the cache's key holds.
    /// `before` is from before the run, and `principal` is that of its token.
    pub(crate) fn check_login(
        &self,
        other_tenant: Option<&str>,
        before: &AzProfile,
        principal: Option<&Principal>,
    ) -> Result<()> {
        let (Some(ours), Some(user)) = (&self.login, self.user()) else { return Ok(()) };
        // Without `--tenant`, the profile chooses the tenant too, so that must not have changed either.
        let tenant = ours.tenant_id.as_deref().filter(|_| self.tenant_flag(other_tenant).is_none());
        // A name can confirm the account but not refute it: a person may sign in by an alias.
        if principal.is_some_and(|it| {
            it.goes_by(user) == Some(true) && tenant.is_none_or(|id| it.is_in(id))
        }) {
            return Ok(());
        }
        let after = self.read_profile();
        let logins = [before, &after].map(|profile| self.answering(profile, other_tenant));
        let is_another = |it: &&Subscription| {
            it.account() != ours.account() || tenant.is_some_and(|id| !it.is_in(id))
        };
        if let Some(theirs) = logins.iter().flatten().find(is_another) {
            return Err(owner::someone_else(ours, theirs));
        }
        if logins.iter().any(Option::is_none) || after.modified != before.modified {
            let message = "az's login changed while it ran, so its answer may be someone else's";
            return Err(Error::new(ErrorKind::Unavailable, message, "ask again"));
        }
        Ok(())
    }

    /// The entry whose account answers a request that may name `other_tenant`.
    fn answering(&self, profile: &AzProfile, other_tenant: Option<&str>) -> Option<Subscription> {
        profile.find(self.subscription_flag(other_tenant))
    }

    fn tenant_flag<'a>(&'a self, other_tenant: Option<&'a str>) -> Option<&'a str> {
        other_tenant.or(self.tenant.as_deref())
    }

    /// `az` takes only one of the two flags.
    fn subscription_flag(&self, other_tenant: Option<&str>) -> Option<&str> {
        self.subscription_id.as_deref().filter(|_| self.tenant_flag(other_tenant).is_none())
    }

    pub(crate) fn known_subscription(&self) -> Option<&Subscription> {
        self.subscription.get()
    }

    pub(super) fn subscription(&self, timeout_millis: u32) -> &Subscription {
        if let Some(subscription) = self.subscription.get() {
            return subscription;
        }
        let subscription = self
            .subscription_id
            .iter()
            .filter(|it| !it.starts_with('-'))
            .flat_map(|it| ["--subscription", it]);
        let arguments = AzureAccount::SHOW.iter().copied().chain(subscription);
        let output =
            self.launcher.run(arguments, std::iter::empty(), clock::duration(timeout_millis));
        let shown = output.ok().filter(|output| output.success);
        let shown =
            shown.and_then(|output| AzureAccount::parse(&output.stdout).map(Subscription::from));
        self.subscription.get_or_init(|| Box::new(shown.unwrap_or_default()))
    }

    /// The system knows only the zone of this process, which `az` may not have been given.
    pub(super) fn real_time(&self, local_seconds: i64) -> Option<UnixTime> {
        sys::from_local_time(local_seconds)
            .filter(|_| self.has_our_time_zone)
            .map(UnixTime::from_seconds)
    }
}

/// For `az` or `azd`.
pub(super) fn launcher(draft: &mut Draft<'_, '_>) -> Result<Launcher> {
    if matches!(draft.values.origin(Name::ClientId), Some(Origin::Explicit | Origin::Document)) {
        let message = format!(
            "source {} does not use client_id: its identity is whoever is signed in",
            draft.choice.source
        );
        return Err(Error::config(message, "remove client_id, or choose a source that proves it"));
    }
    draft.values.remove(Name::ClientId);
    // Away from the working directory, whose files could configure the tool or shadow its modules.
    draft.facts.launcher(&sys::system_directory())
}

/// The tenant that `az` must be told, when `subscription` is set too.
fn tenant_beside<'a>(
    subscription: &Subscription,
    tenant: &'a str,
    profile: &AzProfile,
) -> Result<Option<&'a str>> {
    if subscription.is_in(tenant) || Holder::is_any_tenant(tenant) {
        return Ok(None);
    }
    // A tenant has several domain names, and the profile lists at most one.
    let may_be_its_tenant = tenant.contains('.');
    match profile.find(None).filter(|default| default.account() != subscription.account()) {
        Some(default) if may_be_its_tenant => Err(Error::config(
            format!(
                "the subscription is of {subscription}, but for tenant {tenant} az would answer as {default}"
            ),
            "set tenant_id to the tenant's id, or leave out one of tenant_id and subscription_id",
        )),
        _ => Ok(Some(tenant)),
    }
}

fn check_cloud(draft: &Draft<'_, '_>, signed_in: Option<&str>) -> Result<()> {
    let named = draft
        .values
        .text(Name::Cloud)
        .filter(|_| draft.values.origin(Name::Cloud) != Some(Origin::Implied));
    let cloud = |name: Option<&str>| Cloud::by_name(name?).ok();
    match (cloud(named), cloud(signed_in)) {
        (Some(named), Some(signed_in)) if named.authority_host() != signed_in.authority_host() => {
            Err(Error::config(
                format!(
                    "the cloud is {}, but az is signed in to {}",
                    named.name(),
                    signed_in.name()
                ),
                "run az cloud set and az login, or change cloud",
            ))
        }
        _ => Ok(()),
    }
}
