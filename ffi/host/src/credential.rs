//! One identity, and the calls that get its tokens.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use aztoken_core::cloud::{Cloud, Service};
use aztoken_core::scope_of;

use crate::engine::{Ask, Engine, KeepWarm, KeyRef};
use crate::plan::Plan;
use crate::settings::Name;
use crate::store::Store;
use crate::{
    Client, Error, Result, Settings, Source, Token, TokenFuture, TokenRequest, clock, withdrawals,
};

/// One identity, proved in one way. Clones are cheap, and it is safe to share between threads.
///
/// Credentials with equal settings share their tokens, so building one anew costs no request. Where
/// only an answer tells who the identity is, as with `azd` or `token_command`, each gets its own.
#[derive(Clone)]
pub struct Credential(Arc<Inner>);

struct Inner {
    client: Client,
    plan: Arc<Plan>,
    keep_warm: Option<Arc<KeepWarm>>,
}

impl Inner {
    fn new(client: Client, settings: &Settings) -> Result<Self> {
        let plan = Arc::new(Plan::resolve(settings, &client)?);
        let warm = |scope| Ask::new(&plan, &TokenRequest::new([scope]));
        let asks = plan.values.list(Name::KeepWarm).iter().map(warm).collect::<Result<_>>()?;
        Ok(Self { client, plan, keep_warm: KeepWarm::new(asks) })
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        // Nothing else can ever ask for these tokens.
        if self.plan.is_private {
            self.client.engine().forget(&self.plan.fingerprint);
        }
    }
}

impl Credential {
    /// Checks the settings and chooses the source. Nothing is sent, unless `keep_warm` is set, or
    /// `metadata_host`: then the first credential blocks until that host has described its cloud.
    pub fn new(settings: Settings) -> Result<Self> {
        Client::shared().credential(settings)
    }

    pub(crate) fn on(client: Client, settings: &Settings) -> Result<Self> {
        let credential = Self::idle(client, settings)?;
        credential.plan().log();
        let engine = credential.engine();
        // Not for `idle` ones: their session is empty in a child, which could never drop them.
        credential.0.keep_warm.iter().for_each(|it| it.resume_after_fork(engine));
        Ok(credential)
    }

    /// It logs nothing, and keeps nothing warm until [`engine`](Self::engine) is called.
    pub(crate) fn idle(client: Client, settings: &Settings) -> Result<Self> {
        Ok(Self(Arc::new(Inner::new(client, settings)?)))
    }

    /// The same identity for one call. It checks `keep_warm`, but keeps nothing warm.
    pub(crate) fn transient(client: Client, settings: &Settings) -> Result<Self> {
        let mut inner = Inner::new(client, settings)?;
        inner.keep_warm = None;
        Ok(Self(Arc::new(inner)))
    }

    /// A token for `scope`, which is usually an audience followed by `/.default`.
    ///
    /// A cached one comes at once, without a lock or an allocation. Otherwise this blocks for
    /// at most `timeout_seconds`.
    #[inline]
    pub fn token(&self, scope: &str) -> Result<Token> {
        match self.hit(&[scope], None, false) {
            Some(token) => Ok(token),
            None => self.miss(&TokenRequest::new([scope])).wait(),
        }
    }

    /// [`token`](Self::token) with several scopes, a tenant, claims or a timeout.
    pub fn token_with(&self, request: &TokenRequest) -> Result<Token> {
        self.hit_for(request).map_or_else(|| self.miss(request).wait(), Ok)
    }

    /// [`token`](Self::token) without blocking, on any executor.
    pub fn token_async(&self, scope: &str) -> TokenFuture {
        let epoch = self.engine().timers.epoch();
        match self.hit(&[scope], None, false) {
            Some(token) => TokenFuture::ready(self, token, epoch),
            None => self.miss(&TokenRequest::new([scope])),
        }
    }

    /// [`token_with`](Self::token_with) without blocking, on any executor.
    pub fn token_with_async(&self, request: &TokenRequest) -> TokenFuture {
        let epoch = self.engine().timers.epoch();
        match self.hit_for(request) {
            Some(token) => TokenFuture::ready(self, token, epoch).on_terms_of(request),
            None => self.miss(request),
        }
    }

    /// Drops `token` from the cache because a resource refused it, and returns whether it did.
    ///
    /// It acts at most once in 30 seconds for a scope, and never on a newer token.
    pub fn invalidate(&self, token: &str) -> bool {
        let is_dropped = self.engine().invalidate(&self.0.plan, token);
        // Even if the cache no longer had it, a binding may.
        withdrawals::announce();
        is_dropped
    }

    /// Wipes this identity's tokens and remembered failures from the cache and from `cache_dir`.
    ///
    /// It ends a `device_code` sign-in, for every process. With that source or `azd`, the next call
    /// may then be another person's.
    pub fn forget(&self) {
        let plan = &self.0.plan;
        // The files go first, or another thread could read them back.
        match (plan.sign_in_file(), &plan.owner) {
            (Some(file), Some(owner)) => file.forget(owner.account().as_ref()),
            _ => plan.store.iter().for_each(|store| store.remove_files()),
        }
        if matches!(plan.source, Source::DeviceCode | Source::AzureDeveloperCli) {
            plan.owner.iter().for_each(|owner| owner.sign_out());
        }
        self.engine().forget(&plan.fingerprint);
        withdrawals::announce();
    }

    /// For how long `token` may be reused without asking again: at most a second. It is for
    /// bindings whose calls cost more than a hit.
    #[doc(hidden)]
    pub fn lease(&self, token: &Token) -> Duration {
        clock::duration(token.lifetime().lease_millis(self.engine().uptime()))
    }

    /// The scope for `service` in this credential's cloud.
    pub fn scope_for(&self, service: Service) -> Result<String> {
        let cloud = self.cloud();
        self.0.plan.cloud_of_az().map(crate::plan::cloud_by_name).transpose()?;
        cloud.audience(service).map(|audience| scope_of(audience).to_string()).ok_or_else(|| {
            let message =
                format!("no {} audience is known in cloud {}", service.name(), cloud.name());
            Error::config(message, "ask for the scope itself, as that cloud's operator gives it")
        })
    }

    /// The source that was chosen.
    pub fn source(&self) -> Source {
        self.0.plan.source
    }

    /// Why that source was chosen.
    pub fn reason(&self) -> &str {
        &self.0.plan.reason
    }

    /// The tenant, if one is configured or `az` knows it.
    ///
    /// Where `az` has no profile to read, the first call for the tenant, subscription or cloud runs it.
    pub fn tenant_id(&self) -> Option<&str> {
        self.0
            .plan
            .values
            .text(Name::TenantId)
            .or_else(|| self.0.plan.supplied_principal()?.tenant_id.as_deref())
            .or_else(|| self.0.plan.az_subscription()?.tenant_id.as_deref())
    }

    /// The client id, if one is configured or a supplied token has told it.
    pub fn client_id(&self) -> Option<&str> {
        let plan = &self.0.plan;
        plan.values.text(Name::ClientId).or_else(|| plan.supplied_principal()?.client_id.as_deref())
    }

    /// The subscription, if one is configured.
    pub fn subscription_id(&self) -> Option<&str> {
        let plan = &self.0.plan;
        plan.values.text(Name::SubscriptionId).or_else(|| {
            let account = plan.az_subscription()?;
            let in_tenant = account.tenant_id.as_deref()?.eq_ignore_ascii_case(self.tenant_id()?);
            account.id.as_deref().filter(|_| in_tenant)
        })
    }

    /// Where its tokens outlive the process, if `cache_dir` is set.
    #[doc(hidden)]
    pub fn cache_dir(&self) -> Option<&Path> {
        self.0.plan.store.as_deref().map(Store::directory)
    }

    /// The other tenants that a request may name. `*` stands for any.
    pub fn additional_tenants(&self) -> &[String] {
        self.0.plan.values.list(Name::AdditionalTenants)
    }

    /// The cloud, with its endpoints and audiences.
    pub fn cloud(&self) -> Cloud<'_> {
        if self.0.plan.leaves_cloud_to_tool() {
            self.0.plan.az_subscription();
        }
        self.0.plan.cloud()
    }

    /// The authority's URL: the cloud's, unless `authority_host` moved it.
    pub fn authority_host(&self) -> &str {
        self.0.plan.authority()
    }

    pub(crate) fn client(&self) -> &Client {
        &self.0.client
    }

    pub(crate) fn plan(&self) -> &Arc<Plan> {
        &self.0.plan
    }

    /// This process's engine, which from now on keeps the listed scopes warm.
    pub(crate) fn engine(&self) -> &Arc<Engine> {
        let engine = self.0.client.engine();
        if let Some(keep_warm) = &self.0.keep_warm {
            keep_warm.start(engine);
        }
        engine
    }

    #[inline]
    pub(crate) fn hit(
        &self,
        scopes: &[impl AsRef<[u8]>],
        tenant: Option<&str>,
        cae: bool,
    ) -> Option<Token> {
        let identity = &self.0.plan.fingerprint;
        self.0.client.engine().hit(KeyRef { identity, tenant, scopes, cae })
    }

    fn hit_for(&self, request: &TokenRequest) -> Option<Token> {
        let asked = request.tenant_id.as_deref();
        let tenant = self.0.plan.other_tenant(asked).ok()?;
        self.0.plan.confirm_tenant(asked).ok()?;
        request.claims.is_none().then(|| self.hit(&request.scopes, tenant, request.enable_cae))?
    }

    #[cold]
    pub(crate) fn miss(&self, request: &TokenRequest) -> TokenFuture {
        TokenFuture::start(self, request)
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credential")
            .field("source", &self.source())
            .field("tenant_id", &self.0.plan.values.text(Name::TenantId))
            .field("client_id", &self.client_id())
            .field("cloud", &self.0.plan.cloud().name())
            .finish_non_exhaustive()
    }
}
