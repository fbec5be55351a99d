//! User-assigned managed identities.

use aztoken_core::ResourceId;
use aztoken_core::json::Value;
use aztoken_settings::{Error, Result};
use serde::Serialize;

use crate::access::Access;
use crate::bodies::NewIdentity;
use crate::change::{Change, Outcome};
use crate::ids::parse_id_of_type;
use crate::reply::{Reply, text};
use crate::request::ApiRequest;

pub(crate) const API_VERSION: &str = "2024-11-30";
const READ: &str = "Microsoft.ManagedIdentity/userAssignedIdentities/read";
const WRITE: &str = "Microsoft.ManagedIdentity/userAssignedIdentities/write";

/// A user-assigned managed identity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Identity {
    /// Its ARM id.
    pub id: String,
    /// Its region.
    pub location: String,
    /// What a credential names it by.
    pub client_id: String,
    /// Its object id, which is the principal of its roles.
    pub principal_id: String,
    /// Its tenant.
    pub tenant_id: String,
}

impl Identity {
    fn read(item: Value<'_>) -> Result<Self> {
        Ok(Self {
            id: text(item, &["id"])?,
            location: text(item, &["location"])?,
            client_id: text(item, &["properties", "clientId"])?,
            principal_id: text(item, &["properties", "principalId"])?,
            tenant_id: text(item, &["properties", "tenantId"])?,
        })
    }
}

impl Access {
    /// Creates the identity in `location` if it is missing. One that exists is left as it is,
    /// wherever it is.
    pub async fn ensure_identity(&self, id: &str, location: &str) -> Result<Change<Identity>> {
        let (id, location) = (parse_identity(id)?.as_str(), location.trim());
        if location.is_empty() {
            return Err(Error::config(
                "the location is empty",
                "give a region, such as westeurope",
            ));
        }
        let reply = self.send(&ApiRequest::arm("GET", id, "", API_VERSION, READ)).await?;
        if reply.status() != 404
            || reply.says("ResourceGroupNotFound")
            || reply.says("SubscriptionNotFound")
        {
            return Ok(Change {
                outcome: Outcome::Unchanged,
                value: Identity::read(reply.json()?)?,
            });
        }
        let value = if self.dry_run {
            Identity { id: id.into(), location: location.into(), ..Identity::default() }
        } else {
            let call =
                ApiRequest::arm("PUT", id, "", API_VERSION, WRITE).body(&NewIdentity { location });
            Identity::read(
                self.send_patiently(&call, "another write to the identity", Reply::is_busy)
                    .await?
                    .json()?,
            )?
        };
        Ok(Change { outcome: Outcome::Created, value })
    }
}

pub(crate) fn parse_identity(id: &str) -> Result<ResourceId<'_>> {
    parse_id_of_type("the identity", id, "Microsoft.ManagedIdentity/userAssignedIdentities")
}
