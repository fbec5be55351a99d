//! Who is signed in to `az`, and where.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;
use std::{fmt, fs};

use aztoken_core::UnixTime;
use aztoken_core::cloud::Cloud;
use aztoken_core::source::AzureAccount;

use super::Draft;
use crate::plan::values::Origin;
use crate::principal::Principal;
use crate::program::Launcher;
use crate::settings::{Environment, Name};
use crate::{Error, ErrorKind, Result, clock, files, owner, sys};

pub(crate) struct AzureCli {
    pub(super) launcher: Launcher,
    /// For `--tenant`. `az` answers that as its default account, so it is left out where the
    /// subscription says as much.
    pub(super) tenant: Option<String>,
    subscription_id: Option<String>,
    subscription: OnceLock<Subscription>,
    profile_path: Option<PathBuf>,
    /// The profile's entry for the account that would have answered when the credential was built.
    login: Option<Subscription>,
    has_our_time_zone: bool,
}

/// An entry of `az`'s profile. All of it is unknown while `az` is missing or signed out.
#[derive(Default)]
pub(crate) struct Subscription {
    pub(crate) tenant_id: Option<String>,
    pub(crate) id: Option<String>,
    pub(crate) cloud: Option<String>,
    tenant_domain: Option<String>,
    user: Option<String>,
    managed_identity: Option<String>,
}

/// What the profile said at one moment.
pub(crate) struct ProfileReading {
    login: Option<Subscription>,
    modified: Option<SystemTime>,
}

impl From<AzureAccount<'_>> for Subscription {
    fn from(account: AzureAccount<'_>) -> Self {
        Self {
            tenant_id: account.tenant_id().map(|it| it.to_string()),
            id: account.subscription_id().map(|it| it.to_string()),
            cloud: account.cloud().map(|it| it.to_string()),
            tenant_domain: account.tenant_domain().map(|it| it.to_string()),
            user: account.user().map(|it| it.to_string().to_ascii_lowercase()),
            managed_identity: account.managed_identity().map(|it| it.to_string()),
        }
    }
}

impl Subscription {
    fn is_in(&self, tenant: &str) -> bool {
        [&self.tenant_id, &self.tenant_domain]
            .into_iter()
            .flatten()
            .any(|it| it.eq_ignore_ascii_case(tenant))
    }

    fn account(&self) -> [&Option<String>; 3] {
        [&self.user, &self.managed_identity, &self.cloud]
    }
}

impl fmt::Display for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let user = self.managed_identity.as_ref().or(self.user.as_ref());
        user.iter().try_for_each(|user| write!(f, "{user:.256}"))?;
        self.tenant_id.iter().try_for_each(|tenant| write!(f, " in tenant {tenant:.64}"))
    }
}

impl AzureCli {
    /// Reads the profile, which says what `az account show` would, a second sooner.
    pub(super) fn resolve(draft: &mut Draft<'_, '_>) -> Result<Self> {
        let (launcher, environment) = (launcher(draft)?, draft.facts.environment);
        let subscription_id = draft.values.text(Name::SubscriptionId).map(str::to_owned);
        let profile_path = profile_path(environment);
        let profile = profile_path.as_ref().and_then(|path| files::read(path).ok());
        let find =
            |id| Some(Subscription::from(AzureAccount::from_profile(profile.as_ref()?, id)?));
        let subscription = find(subscription_id.as_deref());
        let is_implied = |tenant: &&str| {
            subscription_id.is_some() && subscription.as_ref().is_some_and(|it| it.is_in(tenant))
        };
        let tenant =
            draft.values.text(Name::TenantId).filter(|it| !is_implied(it)).map(str::to_owned);
        let login = find(subscription_id.as_deref().filter(|_| tenant.is_none()));
        let login = login.filter(|it| it.user.is_some());
        for entry in subscription.iter().chain(&login) {
            for fact in entry.account().into_iter().chain([&entry.tenant_id, &entry.id]) {
                draft.facts.note("az account", fact.as_deref().map(Into::into));
            }
        }
        check_cloud(draft, subscription.as_ref().and_then(|it| it.cloud.as_deref()))?;
        Ok(Self {
            launcher,
            tenant,
            subscription_id,
            subscription: subscription.map(OnceLock::from).unwrap_or_default(),
            profile_path,
            login,
            has_our_time_zone: environment.get("TZ") == Environment::default().get("TZ"),
        })
    }

    /// Whether the profile named an account when the credential was built.
    pub(crate) fn knows_login(&self) -> bool {
        self.login.is_some()
    }

    /// Whether the subscription that is set picks the account, and is in `tenant`.
    pub(crate) fn has_subscription_in(&self, tenant: &str) -> bool {
        let picks = self.subscription_id.is_some() && self.tenant.is_none();
        picks && self.login.as_ref().is_some_and(|login| login.is_in(tenant))
    }

    /// Who would answer now, for a request that may name `other_tenant`.
    pub(crate) fn read_profile(&self, other_tenant: Option<&str>) -> ProfileReading {
        let path = self.profile_path.as_deref().unwrap_or(Path::new(""));
        let modified = fs::metadata(path).and_then(|it| it.modified()).ok();
        let id = self
            .subscription_id
            .as_deref()
            .filter(|_| other_tenant.or(self.tenant.as_deref()).is_none());
        let profile = files::read(path).ok();
        let login =
            profile.and_then(|it| AzureAccount::from_profile(&it, id).map(Subscription::from));
        ProfileReading { login, modified }
    }

    /// Refuses the run that has just ended, unless it was as the account that the cache's key holds.
    /// `before` is from before the run, and `principal` is that of its token.
    pub(crate) fn check_login(
        &self,
        other_tenant: Option<&str>,
        before: &ProfileReading,
        principal: Option<&Principal>,
    ) -> Result<()> {
        let Some(ours) = &self.login else { return Ok(()) };
        // Unless `az` is told a tenant, its entry chooses that too.
        let tenant =
            ours.tenant_id.as_deref().filter(|_| other_tenant.or(self.tenant.as_deref()).is_none());
        // A name can confirm the account but not refute it: a guest's differs from the profile's.
        let is_confirmed = principal.is_some_and(|it| {
            ours.user.as_ref().is_some_and(|user| it.goes_by(user))
                && tenant.is_none_or(|id| it.is_in(id))
        });
        if is_confirmed {
            return Ok(());
        }
        let after = self.read_profile(other_tenant);
        let is_another = |it: &&Subscription| {
            it.account() != ours.account() || tenant.is_some_and(|id| !it.is_in(id))
        };
        if let Some(theirs) = before.login.iter().chain(&after.login).find(is_another) {
            return Err(owner::someone_else(ours, theirs));
        }
        if after.login.is_none() || after.modified != before.modified {
            let message = "az's login changed while it ran, so its answer may be someone else's";
            return Err(Error::new(ErrorKind::Unavailable, message, "ask again"));
        }
        Ok(())
    }

    pub(crate) fn known_subscription(&self) -> Option<&Subscription> {
        self.subscription.get()
    }

    pub(super) fn subscription(&self, timeout_millis: u32) -> &Subscription {
        if let Some(subscription) = self.subscription.get() {
            return subscription;
        }
        // Outside the cell, so that a fork meanwhile does not inherit it half filled.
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
        self.subscription.get_or_init(|| shown.unwrap_or_default())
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

fn profile_path(environment: &Environment) -> Option<PathBuf> {
    let directory = environment.get("AZURE_CONFIG_DIR").unwrap_or("~/.azure".into());
    let directory = environment.expand_home(Path::new(&*directory)).ok()?;
    // A relative one counts from where `az` runs.
    Some(Path::new(&sys::system_directory()).join(directory).join("azureProfile.json"))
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
