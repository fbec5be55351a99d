//! Security groups, by display name, through Microsoft Graph.

use aztoken_core::json::Value;
use aztoken_settings::text::join;
use aztoken_settings::{Error, Result};
use serde::Serialize;

use crate::access::Access;
use crate::bodies::NewGroup;
use crate::change::{Change, Outcome};
use crate::ids::stable_guid;
use crate::reply::text;
use crate::request::ApiRequest;

const READ: &str = "Group.Read.All";
const WRITE: &str = "Group.ReadWrite.All";
const LONGEST_NAME: usize = 256;

/// A group in Entra ID.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// Its object id, which is the principal of its roles.
    pub id: String,
    /// Its display name.
    pub name: String,
}

impl Group {
    fn read(item: Value<'_>) -> Result<Self> {
        Ok(Self { id: text(item, &["id"])?, name: text(item, &["displayName"])? })
    }

    fn is_called(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }
}

impl Access {
    /// The one group with this display name. Several are an error that lists their ids.
    pub async fn find_group(&self, name: &str) -> Result<Option<Group>> {
        if name.trim().is_empty()
            || name.chars().count() > LONGEST_NAME
            || name.contains(char::is_control)
        {
            return Err(Error::config(
                "the group's name is empty, too long or holds a control character",
                "give 1 to 256 characters",
            ));
        }
        let mut groups = self
            .list(
                &ApiRequest::graph("GET", "/groups", READ).filter_eq("displayName", name),
                Group::read,
            )
            .await?;
        // The search may be looser than the name.
        groups.retain(|group| group.is_called(name));
        if groups.len() > 1 {
            let ids = join(groups.iter().map(|group| &group.id), ", ");
            return Err(Error::config(
                format!("{} groups are called \"{name}\": {ids}", groups.len()),
                "use one's object id, or rename the others",
            ));
        }
        if groups.is_empty() {
            // The search lags behind a new group, which is found by its key at once.
            let reply = self.send(&by_key("GET", name, READ)).await?;
            groups.extend((reply.status() != 404).then(|| Group::read(reply.json()?)).transpose()?);
        }
        match groups.pop() {
            Some(group) if !group.is_called(name) => Err(Error::config(
                format!(
                    "the group {} that was made as \"{name}\" is now called \"{}\"",
                    group.id, group.name
                ),
                "use its new name",
            )),
            group => Ok(group),
        }
    }

    /// Creates a security group, unless one has this name. Two calls at once make one group.
    pub async fn ensure_group(&self, name: &str) -> Result<Change<Group>> {
        if let Some(value) = self.find_group(name).await? {
            return Ok(Change { outcome: Outcome::Unchanged, value });
        }
        if self.dry_run {
            return Ok(Change {
                outcome: Outcome::Created,
                value: Group { id: String::new(), name: name.into() },
            });
        }
        let body = NewGroup {
            display_name: name,
            mail_enabled: false,
            mail_nickname: &key(name),
            security_enabled: true,
        };
        let reply = self
            .send(&by_key("PATCH", name, WRITE).header("Prefer: create-if-missing\r\n").body(&body))
            .await?;
        // Graph can also refuse the slower of two creations as a bad request.
        if reply.status() == 400
            && let Some(value) = self.find_group(name).await?
        {
            return Ok(Change { outcome: Outcome::Unchanged, value });
        }
        if !matches!(reply.status(), 204 | 409) {
            return Ok(Change { outcome: Outcome::Created, value: Group::read(reply.json()?)? });
        }
        let reply = self
            .send_patiently(&by_key("GET", name, READ), "the group to replicate", |reply| {
                reply.status() == 404
            })
            .await?;
        Ok(Change { outcome: Outcome::Unchanged, value: Group::read(reply.json()?)? })
    }
}

/// Display names are not unique, but Graph keeps `uniqueName` so.
fn key(name: &str) -> String {
    format!("aztoken-{}", stable_guid(&[&name.to_lowercase()]))
}

fn by_key<'a>(method: &'static str, name: &str, permission: &'a str) -> ApiRequest<'a> {
    ApiRequest::graph(method, &format!("/groups(uniqueName='{}')", key(name)), permission)
}
