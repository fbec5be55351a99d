//! What a pod is told about its cluster.

use aztoken_core::http::{Peer, Url};
use aztoken_core::source::ServiceAccount;

use super::Draft;
use crate::net::{Anchor, PeerRule};
use crate::plan::values::Origin;
use crate::settings::Name;
use crate::{Error, Result};

const OWN_TOKEN: &str = "/var/run/secrets/kubernetes.io/serviceaccount/token";
const OWN_CA: &str = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt";
const TOKEN_PROXY: &str = "AZURE_KUBERNETES_TOKEN_PROXY";

/// Returns the URL of the cluster's token proxy, if that is to be used.
pub(super) fn workload_identity(draft: &mut Draft<'_, '_>) -> Result<Option<String>> {
    if !draft.values.has(Name::FederatedToken) {
        let variable = "AZURE_FEDERATED_TOKEN_FILE";
        let path = draft.facts.environment.get(variable);
        draft.values.fill(Name::FederatedTokenFile, path.as_deref(), Origin::Variable(variable))?;
        let usual = draft.document.and_then(|document| document.usual_token_file);
        draft.values.fill(Name::FederatedTokenFile, usual, Origin::Implied)?;
    }
    draft.require_app(&[Name::FederatedTokenFile, Name::FederatedToken])?;
    if draft.values.has(Name::UseTokenProxy) { token_proxy(draft) } else { Ok(None) }
}

/// A pod without an identity binding has none of these variables, and goes to the authority.
fn token_proxy(draft: &mut Draft<'_, '_>) -> Result<Option<String>> {
    let names = [
        TOKEN_PROXY,
        "AZURE_KUBERNETES_SNI_NAME",
        "AZURE_KUBERNETES_CA_FILE",
        "AZURE_KUBERNETES_CA_DATA",
    ];
    let refuse = |message: &str| {
        Err(Error::config(
            message,
            "leave the AZURE_KUBERNETES_* variables as the cluster sets them",
        ))
    };
    let (url, server_name, anchor) =
        match names.map(|name| draft.facts.read(name).map(|it| it.to_string())) {
            [None, None, None, None] => return Ok(None),
            [None, ..] => {
                return refuse(
                    "AZURE_KUBERNETES_* variables are set without AZURE_KUBERNETES_TOKEN_PROXY",
                );
            }
            [.., Some(_), Some(_)] => {
                return refuse(
                    "AZURE_KUBERNETES_CA_FILE and AZURE_KUBERNETES_CA_DATA exclude each other",
                );
            }
            [Some(url), name, file, data] => {
                let file = file.map(|it| draft.facts.environment.absolute(&it)).transpose()?;
                (url, name, file.map(Anchor::File).or(data.map(Anchor::Pem)))
            }
        };
    if !Url::parse(&url).is_some_and(|url| url.is_https() && !url.has_query()) {
        return refuse(
            "AZURE_KUBERNETES_TOKEN_PROXY is not an https URL without user, query or fragment",
        );
    }
    *draft.rule = Some(PeerRule { peer: Peer::Service, anchor, server_name, direct: true });
    Ok(Some(url))
}

pub(super) fn service_account(draft: &mut Draft<'_, '_>) -> Result<()> {
    draft.require_app(&[Name::ServiceAccount])?;
    let (values, environment) = (&mut *draft.values, draft.facts.environment);
    if values.text(Name::ServiceAccount).and_then(ServiceAccount::split_name).is_none() {
        return Err(Error::config(
            "service_account is not NAMESPACE/NAME",
            "each part is letters, digits, dots and dashes",
        ));
    }
    let in_cluster = !values.has(Name::KubernetesApi);
    if in_cluster {
        let variable = "KUBERNETES_SERVICE_HOST";
        let host = environment.get(variable).ok_or_else(|| {
            Error::config(
                format!("{variable} is not set, so this is no pod"),
                "set kubernetes_api and kubernetes_token_file",
            )
        })?;
        let host = if host.contains(':') { format!("[{}]", &*host) } else { host.to_string() };
        let port = environment.get("KUBERNETES_SERVICE_PORT").unwrap_or("443".into());
        values.fill(
            Name::KubernetesApi,
            Some(&format!("https://{host}:{}", &*port)),
            Origin::Variable(variable),
        )?;
    }
    // A pod's own token goes with its own cluster's CA.
    if in_cluster || !values.has(Name::KubernetesTokenFile) {
        values.fill(Name::KubernetesCaFile, Some(OWN_CA), Origin::Implied)?;
    }
    values.fill(Name::KubernetesTokenFile, Some(OWN_TOKEN), Origin::Implied)?;
    let ca_file =
        values.text(Name::KubernetesCaFile).map(|path| environment.absolute(path)).transpose()?;
    let anchor = ca_file.map(Anchor::File);
    *draft.rule =
        Some(PeerRule { peer: Peer::Kubernetes, anchor, server_name: None, direct: in_cluster });
    Ok(())
}
