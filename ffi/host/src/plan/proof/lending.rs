//! What a resolved proof lends to a fetch: the core's source, a launcher, and who it turned out to be.

use aztoken_core::source::{self, Certificate, Material, ServiceAccount, SignIn};

use super::az_profile::Subscription;
use super::azure_cli::AzureCli;
use super::{Proof, managed, supplied};
use crate::plan::Plan;
use crate::principal::Principal;
use crate::program::Launcher;
use crate::settings::Name;

impl Plan {
    /// Lends the core's source for this identity.
    pub(crate) fn with_source<T>(
        &self,
        sign_in: SignIn<'_>,
        with: impl FnOnce(&dyn source::Source) -> T,
    ) -> T {
        let (mut app, values) = (self.app(), &self.values);
        let text = |name| values.text(name).unwrap_or_default();
        let material =
            |value, file| values.text(value).map_or(Material::File(text(file)), Material::Value);
        let audience = values
            .text(Name::ExchangeAudience)
            .or(self.cloud.cloud().exchange_audience())
            .unwrap_or_default();
        let tenant = values.text(Name::TenantId);
        let command = || values.list(Name::Command).iter().map(String::as_str).collect::<Vec<_>>();
        let holder = supplied::holder(values, self.supplied_principal());
        match &self.proof {
            Proof::ClientSecret => with(&source::client_secret(
                app,
                material(Name::ClientSecret, Name::ClientSecretFile),
            )),
            Proof::ClientCertificate => with(&source::client_certificate(
                app,
                Certificate::Supplied,
                values.has(Name::SendCertificateChain),
            )),
            Proof::WorkloadIdentity(proxy) => {
                app.authority = proxy.as_deref().unwrap_or(app.authority);
                with(&source::workload_identity(
                    app,
                    material(Name::FederatedToken, Name::FederatedTokenFile),
                ))
            }
            Proof::KubernetesServiceAccount => {
                let own_token = Material::File(text(Name::KubernetesTokenFile));
                let account = ServiceAccount::new(
                    text(Name::ServiceAccount),
                    text(Name::KubernetesApi),
                    own_token,
                );
                with(&source::kubernetes_service_account(app, account, audience))
            }
            Proof::GithubActions(job) => {
                with(&source::github_actions(app, &job.url, &job.token, audience))
            }
            Proof::AzurePipelines(job) => with(&source::azure_pipelines(
                app,
                &job.url,
                &job.token,
                text(Name::ServiceConnectionId),
            )),
            Proof::AssertionCommand(_) => {
                with(&source::assertion_command(app, &command(), audience))
            }
            Proof::AccessToken(it) => with(&source::access_token(
                it.material(material(Name::AccessToken, Name::AccessTokenFile)),
                it.expires_on,
                holder,
                &self.cloud(),
            )),
            Proof::TokenCommand(_) => {
                with(&source::token_command(&command(), holder, &self.cloud()))
            }
            Proof::AssertionCallback => with(&source::assertion_callback(app, audience)),
            Proof::ManagedIdentity(endpoint) => {
                with(&source::managed_identity(endpoint.borrowed(), managed::selector(values)))
            }
            Proof::ManagedIdentityFederation(endpoint) => {
                let identity = text(Name::ManagedIdentityClientId);
                with(&source::managed_identity_federation(
                    app,
                    endpoint.borrowed(),
                    identity,
                    audience,
                ))
            }
            Proof::AzureCli(az) => with(&source::azure_cli(
                az.tenant.as_deref(),
                values.text(Name::SubscriptionId),
                &|local| az.real_time(local),
            )),
            Proof::DeviceCode => {
                app.tenant_id = tenant.unwrap_or(SignIn::ANY_TENANT);
                with(&source::device_code(app, sign_in))
            }
            Proof::AzureDeveloperCli(_) => with(&source::azure_developer_cli(tenant)),
        }
    }

    /// How this source's programs are run.
    pub(crate) fn launcher(&self) -> Option<&Launcher> {
        self.proof.launcher()
    }

    /// Whose tokens are supplied, once one has been seen.
    pub(crate) fn supplied_principal(&self) -> Option<&Principal> {
        let is_supplied = matches!(self.proof, Proof::AccessToken(_) | Proof::TokenCommand(_));
        self.owner.as_ref().filter(|_| is_supplied)?.first()
    }

    pub(crate) fn azure_cli(&self) -> Option<&AzureCli> {
        if let Proof::AzureCli(az) = &self.proof { Some(az) } else { None }
    }

    /// The subscription that `az` uses. The first call may run it.
    pub(crate) fn az_subscription(&self) -> Option<&Subscription> {
        self.azure_cli().map(|az| az.subscription(self.timeout_millis))
    }
}
