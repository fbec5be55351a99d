//! A named Kubernetes service account, through the TokenRequest API.

use aztoken_core::http::Peer;
use aztoken_core::source::{self, Material, ServiceAccount};

use super::common::{CoreSource, FetchInputs, ResolvedSource, Resolver, Rules};
use crate::catalog::Name;
use crate::egress::{Anchor, PeerRule};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::secret::Secret;
use crate::values::Origin;

const OWN_TOKEN: &str = "/var/run/secrets/kubernetes.io/serviceaccount/token";
const OWN_CA: &str = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt";
const API_HOST: &str = "KUBERNETES_SERVICE_HOST";

pub(crate) struct KubernetesServiceAccount {
    /// `namespace/name`.
    account: Box<str>,
    api: Secret,
    /// The file with the token that the API server is called with.
    token_file: Box<str>,
}

impl ResolvedSource for KubernetesServiceAccount {
    fn rules() -> Rules {
        Rules { asks_for_audience: true, ..Rules::default() }
    }

    fn resolve(resolver: &mut Resolver<'_, '_>) -> Result<Self> {
        resolver.require_app(&[Name::ServiceAccount])?;
        let (values, environment) = (&mut *resolver.values, resolver.environment);
        if values.text(Name::ServiceAccount).and_then(ServiceAccount::split_name).is_none() {
            return Err(Error::config(
                "service_account is not NAMESPACE/NAME",
                "each part is letters, digits, dots and dashes",
            ));
        }
        let in_cluster = !values.has(Name::KubernetesApi);
        if in_cluster {
            let api = own_api(environment)?;
            values.fill(Name::KubernetesApi, Some(&api), Origin::Variable(API_HOST))?;
        }
        // A pod's own token goes with its own cluster's CA.
        if in_cluster || !values.has(Name::KubernetesTokenFile) {
            values.fill(Name::KubernetesCaFile, Some(OWN_CA), Origin::Implied)?;
        }
        values.fill(Name::KubernetesTokenFile, Some(OWN_TOKEN), Origin::Implied)?;
        let ca_file = values.text(Name::KubernetesCaFile).map(|path| environment.absolute(path));
        resolver.rule = Some(PeerRule {
            peer: Peer::Kubernetes,
            anchor: ca_file.transpose()?.map(Anchor::File),
            server_name: None,
            direct: in_cluster,
        });
        Ok(Self {
            account: resolver.required(Name::ServiceAccount)?,
            api: resolver.required(Name::KubernetesApi)?.into(),
            token_file: resolver.required(Name::KubernetesTokenFile)?,
        })
    }

    fn with_core<T>(&self, fetch: FetchInputs<'_>, with: impl FnOnce(&dyn CoreSource) -> T) -> T {
        let own_token = Material::File(&self.token_file);
        let account = ServiceAccount::new(&self.account, &self.api, own_token);
        with(&source::kubernetes_service_account(fetch.app, account, fetch.audience))
    }

    fn issuer(&self) -> Option<&str> {
        Some(&self.api)
    }
}

/// The URL of the API server of the cluster that this pod is in.
fn own_api(environment: &Environment<'_>) -> Result<String> {
    let host = environment.get(API_HOST).ok_or_else(|| {
        Error::config(
            format!("{API_HOST} is not set, so this is no pod"),
            "set kubernetes_api and kubernetes_token_file",
        )
    })?;
    let host = if host.contains(':') { format!("[{}]", &*host) } else { host.to_string() };
    let port = environment.get("KUBERNETES_SERVICE_PORT").unwrap_or("443".into());
    Ok(format!("https://{host}:{}", &*port))
}
