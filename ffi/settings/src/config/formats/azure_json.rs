//! cloud-provider-azure's `azure.json`, in that tool's order of methods.

use super::kubernetes::SecretIndex;
use crate::config::reader::{Certainty, Reader};
use crate::node::{Field, Node};
use crate::{Name, Result, Source, Value};

const FEDERATED: &str = "useFederatedWorkloadIdentityExtension";
const MANAGED: &str = "useManagedIdentityExtension";
const DATA_PLANE: &str = "aadMSIDataPlaneIdentityPath";

pub(super) fn recognises(node: &Node) -> bool {
    let keys =
        ["aadClientId", "aadClientSecret", "aadClientCertPath", FEDERATED, MANAGED, DATA_PLANE];
    keys.iter().any(|key| node.has(key))
}

pub(super) fn read(reader: &mut Reader<'_>, node: &Node, _: &SecretIndex) -> Result<()> {
    let says = |key, word| -> Result<Option<Field>> {
        let Some(field) = node.find(&[key])? else { return Ok(None) };
        Ok(field.is(word)?.then_some(field))
    };
    if let Some(system) = says("identitySystem", "adfs")? {
        reader.put(&system, Name::TenantId, Value::Text("adfs".into()))?;
    }
    let common = [
        ("cloud", Name::Cloud),
        ("tenantId", Name::TenantId),
        ("subscriptionId", Name::SubscriptionId),
        ("networkResourceTenantID", Name::AdditionalTenants),
    ];
    reader.take(node, &common)?;
    reader.resource_manager(node, "resourceManagerEndpoint")?;

    // AKS writes `msi` where there is no client id.
    let no_app = says("aadClientId", "msi")?;
    let app: &[_] = if no_app.is_some() { &[] } else { &[("aadClientId", Name::ClientId)] };
    if let Some(switch) = node.switch(FEDERATED)? {
        reader.choose(Source::WorkloadIdentity, &switch, Certainty::Named);
        reader.take(node, app)?;
        reader.take(node, &[("aadFederatedTokenFile", Name::FederatedTokenFile)])
    } else if let Some(switch) = node.switch(MANAGED)?.or(no_app) {
        reader.choose(Source::ManagedIdentity, &switch, Certainty::Named);
        reader.document.implies_own_identity = true;
        let Some(id) = node.find(&["userAssignedIdentityID"])? else { return Ok(()) };
        let is_resource = id.text()?.to_ascii_lowercase().contains("/subscriptions/");
        reader.set(&id, if is_resource { Name::ManagedIdentityResourceId } else { Name::ClientId })
    } else if node.find(&["aadClientSecret"])?.is_some() {
        reader.take(node, app)?;
        reader.take(node, &[("aadClientSecret", Name::ClientSecret)])
    } else if let (None, Some(path)) =
        (node.find(&["aadClientCertPath"])?, node.find(&[DATA_PLANE])?)
    {
        reader.take(node, app)?;
        reader.set(&path, Name::ManagedIdentityFile)
    } else {
        reader.take(node, app)?;
        reader.take(
            node,
            &[
                ("aadClientCertPath", Name::CertificateFile),
                ("aadClientCertPassword", Name::CertificatePassword),
            ],
        )
    }
}
