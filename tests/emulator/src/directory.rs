//! Who exists: tenants, apps, their credentials and the machine's managed identities.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::certificate::Certificates;
use crate::jwt::random_guid;

/// The outside tokens that an app or identity accepts as its assertion. All three fields must match exactly.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FederatedCredential {
    /// The assertion's `iss`.
    pub issuer: String,
    /// The assertion's `sub`.
    pub subject: String,
    /// The assertion's `aud`, or one of them.
    pub audience: String,
}

impl Default for FederatedCredential {
    fn default() -> Self {
        Self {
            issuer: crate::FEDERATED_ISSUER.into(),
            subject: crate::FEDERATED_SUBJECT.into(),
            audience: crate::FEDERATED_AUDIENCE.into(),
        }
    }
}

/// A managed identity of the emulated machine, in the default tenant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Identity {
    /// Its tokens' `appid`.
    pub client_id: String,
    /// Its tokens' `oid`.
    pub object_id: String,
    /// Its ARM id. The system-assigned identity has none.
    pub resource_id: Option<String>,
}

impl Identity {
    /// The identity that answers when a request has no selector.
    pub fn system_assigned(client_id: &str, object_id: &str) -> Self {
        Self { client_id: client_id.into(), object_id: object_id.into(), resource_id: None }
    }

    /// An identity that a request selects by any of its three ids.
    pub fn user_assigned(client_id: &str, object_id: &str, resource_id: &str) -> Self {
        Self {
            resource_id: Some(resource_id.into()),
            ..Self::system_assigned(client_id, object_id)
        }
    }

    pub(crate) fn principal(&self) -> Principal {
        Principal {
            tenant_id: crate::TENANT_ID.into(),
            client_id: self.client_id.clone(),
            object_id: self.object_id.clone(),
        }
    }
}

/// Whom a token is issued to.
pub(crate) struct Principal {
    pub(crate) tenant_id: String,
    pub(crate) client_id: String,
    pub(crate) object_id: String,
}

#[derive(Clone, Default)]
pub(crate) struct App {
    /// The app's object id in each tenant that has it.
    pub(crate) object_ids: HashMap<String, String>,
    pub(crate) secrets: HashSet<String>,
    pub(crate) expired_secrets: HashSet<String>,
    pub(crate) certificates: Certificates,
    pub(crate) federated_credentials: Vec<FederatedCredential>,
}

/// Keys are in lower case, since Entra ignores the case of ids.
pub(crate) struct Directory {
    tenants: HashSet<String>,
    apps: HashMap<String, App>,
    pub(crate) identities: Vec<Identity>,
}

impl Directory {
    pub(crate) fn with_defaults() -> Self {
        let mut directory =
            Self { tenants: HashSet::new(), apps: HashMap::new(), identities: Vec::new() };
        let app = directory.add_app(crate::TENANT_ID, crate::CLIENT_ID);
        app.secrets.insert(crate::CLIENT_SECRET.into());
        app.certificates.add(crate::CERTIFICATE_PEM).expect("the test certificate is RSA");
        app.federated_credentials.push(FederatedCredential::default());
        app.federated_credentials.push(FederatedCredential::github_actions());
        app.federated_credentials.push(FederatedCredential::azure_pipelines());
        directory.add_identity(Identity::system_assigned(
            crate::SYSTEM_ASSIGNED_CLIENT_ID,
            crate::SYSTEM_ASSIGNED_OBJECT_ID,
        ));
        directory.add_identity(Identity::user_assigned(
            crate::USER_ASSIGNED_CLIENT_ID,
            crate::USER_ASSIGNED_OBJECT_ID,
            crate::USER_ASSIGNED_RESOURCE_ID,
        ));
        directory
    }

    pub(crate) fn add_tenant(&mut self, tenant_id: &str) {
        self.tenants.insert(tenant_id.to_ascii_lowercase());
    }

    pub(crate) fn has_tenant(&self, tenant_id: &str) -> bool {
        self.tenants.contains(&tenant_id.to_ascii_lowercase())
    }

    pub(crate) fn add_app(&mut self, tenant_id: &str, client_id: &str) -> &mut App {
        self.add_tenant(tenant_id);
        let app = self.apps.entry(client_id.to_ascii_lowercase()).or_default();
        app.object_ids.entry(tenant_id.to_ascii_lowercase()).or_insert_with(random_guid);
        app
    }

    pub(crate) fn app(&self, client_id: &str) -> Option<&App> {
        self.apps.get(&client_id.to_ascii_lowercase())
    }

    pub(crate) fn has_service_principal(&self, object_id: &str) -> bool {
        let mut ids = self.apps.values().filter_map(|app| app.object_ids.get(crate::TENANT_ID));
        ids.any(|id| id.eq_ignore_ascii_case(object_id))
    }

    pub(crate) fn app_mut(&mut self, client_id: &str) -> Result<&mut App, String> {
        self.apps
            .get_mut(&client_id.to_ascii_lowercase())
            .ok_or_else(|| format!("no app has the client id {client_id}: call add_app first"))
    }

    /// An identity is an app as well, so that it can hold federated credentials.
    pub(crate) fn add_identity(&mut self, identity: Identity) {
        let app = self.add_app(crate::TENANT_ID, &identity.client_id);
        app.object_ids.insert(crate::TENANT_ID.into(), identity.object_id.clone());
        self.identities.retain(|old| {
            let both_system_assigned = old.resource_id.is_none() && identity.resource_id.is_none();
            !both_system_assigned && !old.client_id.eq_ignore_ascii_case(&identity.client_id)
        });
        self.identities.push(identity);
    }

    pub(crate) fn remove_identity(&mut self, client_id: &str) -> Result<(), String> {
        let index = self
            .identities
            .iter()
            .position(|identity| identity.client_id.eq_ignore_ascii_case(client_id));
        self.identities
            .remove(index.ok_or_else(|| format!("no identity has the client id {client_id}"))?);
        Ok(())
    }
}
