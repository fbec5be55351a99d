//! Who is signed in to `az`, and where.

use std::path::Path;
use std::sync::OnceLock;

use aztoken_core::UnixTime;
use aztoken_core::cloud::Cloud;
use aztoken_core::source::AzureAccount;

use super::Draft;
use crate::plan::values::Origin;
use crate::program::Launcher;
use crate::settings::{Environment, Name};
use crate::{Error, Result, clock, files, sys};

pub(in crate::plan) struct AzureCli {
    pub(super) launcher: Launcher,
    subscription: Option<String>,
    account: OnceLock<Account>,
    has_our_time_zone: bool,
}

/// All of it is unknown while `az` is missing or signed out.
#[derive(Default)]
pub(crate) struct Account {
    pub(crate) tenant_id: Option<String>,
    pub(crate) subscription_id: Option<String>,
    pub(crate) cloud: Option<String>,
    user: Option<String>,
}

impl From<AzureAccount<'_>> for Account {
    fn from(account: AzureAccount<'_>) -> Self {
        Self {
            tenant_id: account.tenant_id().map(|it| it.to_string()),
            subscription_id: account.subscription_id().map(|it| it.to_string()),
            cloud: account.cloud().map(|it| it.to_string()),
            user: account.user().map(|it| it.to_string()),
        }
    }
}

impl AzureCli {
    /// Reads the profile, which says what `az account show` would, a second sooner.
    pub(super) fn resolve(draft: &mut Draft<'_, '_>) -> Result<Self> {
        let launcher = launcher(draft, &["AZURE_CONFIG_DIR", "HOME"])?;
        let subscription = draft.values.text(Name::SubscriptionId).map(str::to_owned);
        let profile = read_profile(draft.facts.environment);
        let find = |subscription| {
            AzureAccount::from_profile(profile.as_ref()?, subscription).map(Account::from)
        };
        let account = find(subscription.as_deref());
        // Asked for a tenant, `az` takes the default account's user, whatever the subscription.
        for Account { tenant_id, subscription_id, cloud, user } in account.iter().chain(&find(None))
        {
            for fact in [tenant_id, subscription_id, cloud, user] {
                draft.facts.note("az account", fact.as_deref().map(Into::into));
            }
        }
        check_cloud(draft, account.as_ref().and_then(|it| it.cloud.as_deref()))?;
        Ok(Self {
            launcher,
            subscription,
            has_our_time_zone: draft.facts.environment.get("TZ")
                == Environment::default().get("TZ"),
            account: account.map(OnceLock::from).unwrap_or_default(),
        })
    }

    pub(super) fn known_account(&self) -> Option<&Account> {
        self.account.get()
    }

    pub(super) fn account(&self, timeout_millis: u32) -> &Account {
        if let Some(account) = self.account.get() {
            return account;
        }
        // Outside the cell, so that a fork meanwhile does not inherit it half filled.
        let subscription = self
            .subscription
            .iter()
            .filter(|it| !it.starts_with('-'))
            .flat_map(|it| ["--subscription", it]);
        let arguments = AzureAccount::SHOW.iter().copied().chain(subscription);
        let output =
            self.launcher.run(arguments, std::iter::empty(), clock::duration(timeout_millis));
        let shown = output.ok().filter(|output| output.success);
        let account =
            shown.and_then(|output| AzureAccount::parse(&output.stdout).map(Account::from));
        self.account.get_or_init(|| account.unwrap_or_default())
    }

    /// The system knows only the zone of this process, which `az` may not have been given.
    pub(super) fn real_time(&self, local_seconds: i64) -> Option<UnixTime> {
        sys::from_local_time(local_seconds)
            .filter(|_| self.has_our_time_zone)
            .map(UnixTime::from_seconds)
    }
}

/// For `az` or `azd`, whose sign-in is found through `variables`.
pub(super) fn launcher(draft: &mut Draft<'_, '_>, variables: &[&'static str]) -> Result<Launcher> {
    if matches!(draft.values.origin(Name::ClientId), Some(Origin::Explicit | Origin::Document)) {
        let message = format!(
            "source {} does not use client_id: its identity is whoever is signed in",
            draft.choice.source
        );
        return Err(Error::config(message, "remove client_id, or choose a source that proves it"));
    }
    draft.values.remove(Name::ClientId);
    for variable in variables {
        draft.facts.read(variable);
    }
    // Away from the working directory, whose files could configure the tool or shadow its modules.
    draft.facts.launcher(&sys::system_directory())
}

fn read_profile(environment: &Environment) -> Option<crate::secret::SecretBytes> {
    let home = || {
        Some(
            Path::new(&*environment.get("HOME").or_else(|| environment.get("USERPROFILE"))?)
                .join(".azure"),
        )
    };
    let directory =
        environment.get("AZURE_CONFIG_DIR").map(|it| Path::new(&*it).to_owned()).or_else(home)?;
    files::read(directory.join("azureProfile.json")).ok()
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
