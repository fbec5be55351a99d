//! Role assignments, at any scope: also one with no resource behind it, such as an AKS namespace.

use std::collections::HashMap;

use aztoken_core::ErrorKind;
use aztoken_core::ResourceId;
use aztoken_core::json::Value;
use aztoken_settings::redact::is_guid;
use aztoken_settings::{Error, Result};
use serde::Serialize;

use crate::access::Access;
use crate::bodies::{NewAssignment, Resource};
use crate::change::{Change, Outcome};
use crate::ids::{parse_id, stable_guid};
use crate::reply::{optional_text, text};
use crate::request::ApiRequest;
use crate::role_definitions::{API_VERSION, DEFINITIONS, last_segment};

const ASSIGNMENTS: &str = "/providers/Microsoft.Authorization/roleAssignments";
const READ: &str = "Microsoft.Authorization/roleAssignments/read";
const WRITE: &str = "Microsoft.Authorization/roleAssignments/write";
const DELETE: &str = "Microsoft.Authorization/roleAssignments/delete";
const PRINCIPAL_TYPES: [&str; 5] = ["User", "Group", "ServicePrincipal", "ForeignGroup", "Device"];

/// Who gets a role.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Principal<'a> {
    /// By its object id, not its client id, and its type if that is known: `User`, `Group`,
    /// `ServicePrincipal` (a managed identity too), `ForeignGroup` or `Device`. The type spares a
    /// new principal the wait for replication.
    Object(&'a str, Option<&'a str>),
    /// A group, by its display name.
    Group(&'a str),
}

/// A role that a principal has at a scope.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RoleAssignment {
    /// Its GUID.
    pub name: String,
    /// Where it was made.
    pub scope: String,
    /// The role's GUID.
    pub role_id: String,
    /// The role's name, in a list.
    pub role_name: Option<String>,
    /// The principal's object id.
    pub principal_id: String,
    /// The principal's type, where it is known.
    pub principal_type: Option<String>,
    /// What restricts it.
    pub condition: Option<String>,
    /// Whether it was made above the scope that was asked about.
    pub inherited: bool,
}

impl RoleAssignment {
    fn read(item: Value<'_>, asked: ResourceId<'_>) -> Result<Self> {
        let scope = text(item, &["properties", "scope"])?;
        Ok(Self {
            name: text(item, &["name"])?,
            role_id: last_segment(&text(item, &["properties", "roleDefinitionId"])?)
                .to_ascii_lowercase(),
            role_name: None,
            principal_id: text(item, &["properties", "principalId"])?,
            principal_type: optional_text(item, &["properties", "principalType"]),
            condition: optional_text(item, &["properties", "condition"]),
            inherited: ResourceId::parse(&scope) != Ok(asked),
            scope,
        })
    }

    fn call<'a>(
        &self,
        method: &'static str,
        scope: ResourceId<'a>,
        action: &'a str,
    ) -> ApiRequest<'a> {
        ApiRequest::arm(
            method,
            scope.as_str(),
            &format!("{ASSIGNMENTS}/{}", self.name),
            API_VERSION,
            action,
        )
    }
}

impl Access {
    /// Gives `principal` a role, by its name or id, at `scope`. An equal assignment under any
    /// GUID counts as done.
    pub async fn assign_role(
        &self,
        scope: &str,
        role: &str,
        principal: Principal<'_>,
    ) -> Result<Change<RoleAssignment>> {
        let scope = parse_id("the scope", scope)?;
        let wanted = self.describe(scope, role, principal).await?;
        let unchanged = |value: RoleAssignment| match value.condition {
            None => Ok(Change { outcome: Outcome::Unchanged, value }),
            Some(_) => Err(Error::new(
                ErrorKind::Rejected,
                format!("assignment {} gives this role only under a condition", value.name),
                "remove it first, if that is meant",
            )),
        };
        if let Some(existing) = self.equal_to(&wanted, scope).await?.pop() {
            return unchanged(existing);
        }
        if !self.dry_run {
            let home = scope
                .subscription_id()
                .map(|id| format!("/subscriptions/{id}"))
                .unwrap_or_default();
            let properties = NewAssignment {
                principal_id: &wanted.principal_id,
                principal_type: wanted.principal_type.as_deref(),
                role_definition_id: &format!("{home}{DEFINITIONS}/{}", wanted.role_id),
            };
            let call = wanted.call("PUT", scope, WRITE).body(&Resource { properties });
            let reply = self
                .send_patiently(&call, "the principal to replicate", |reply| {
                    reply.says("PrincipalNotFound")
                })
                .await?;
            if reply.says("RoleAssignmentExists") {
                return unchanged(self.equal_to(&wanted, scope).await?.pop().unwrap_or(wanted));
            }
            reply.check()?;
        }
        Ok(Change { outcome: Outcome::Created, value: wanted })
    }

    /// Takes the role from `principal` at exactly `scope`. One that is inherited stays.
    pub async fn remove_role(
        &self,
        scope: &str,
        role: &str,
        principal: Principal<'_>,
    ) -> Result<Change<RoleAssignment>> {
        let scope = parse_id("the scope", scope)?;
        let unwanted = self.describe(scope, role, principal).await?;
        let mut existing = self.equal_to(&unwanted, scope).await?;
        for assignment in if self.dry_run { &[][..] } else { &existing } {
            self.send(&assignment.call("DELETE", scope, DELETE)).await?.check()?;
        }
        Ok(match existing.pop() {
            Some(value) => Change { outcome: Outcome::Removed, value },
            None => Change { outcome: Outcome::Unchanged, value: unwanted },
        })
    }

    /// Every assignment that applies at `scope`, the inherited ones included.
    pub async fn list_roles(&self, scope: &str) -> Result<Vec<RoleAssignment>> {
        let scope = parse_id("the scope", scope)?;
        let mut assignments = self
            .list(&assignments_at(scope).filter("atScope()"), |it| RoleAssignment::read(it, scope))
            .await?;
        let mut names = HashMap::new();
        for assignment in &mut assignments {
            if is_guid(&assignment.role_id) && !names.contains_key(&assignment.role_id) {
                names.insert(
                    assignment.role_id.clone(),
                    self.role_name(scope.as_str(), &assignment.role_id).await?,
                );
            }
            assignment.role_name = names.get(&assignment.role_id).cloned().flatten();
        }
        Ok(assignments)
    }

    /// The assignment as it would be made. Its GUID follows from scope, role and principal.
    async fn describe(
        &self,
        scope: ResourceId<'_>,
        role: &str,
        principal: Principal<'_>,
    ) -> Result<RoleAssignment> {
        let (principal_id, principal_type) = match principal {
            Principal::Object(id, _) if !is_guid(id.trim()) => {
                return Err(Error::config(
                    "the assignee is not an object id",
                    "give a GUID, or name a group as a group",
                ));
            }
            Principal::Object(id, kind) => {
                (id.trim().to_ascii_lowercase(), kind.map(principal_type).transpose()?)
            }
            Principal::Group(name) => {
                let missing = || {
                    Error::config(
                        format!("there is no group \"{name:.256}\""),
                        "check the name, or ensure the group first",
                    )
                };
                (
                    self.find_group(name).await?.ok_or_else(missing)?.id.to_ascii_lowercase(),
                    Some("Group"),
                )
            }
        };
        let role_id = self.role_guid(scope.as_str(), role).await?;
        Ok(RoleAssignment {
            name: stable_guid(&[&scope.as_str().to_lowercase(), &role_id, &principal_id]),
            scope: scope.to_string(),
            role_id,
            role_name: None,
            principal_id,
            principal_type: principal_type.map(str::to_owned),
            condition: None,
            inherited: false,
        })
    }

    async fn equal_to(
        &self,
        wanted: &RoleAssignment,
        scope: ResourceId<'_>,
    ) -> Result<Vec<RoleAssignment>> {
        let call = assignments_at(scope).filter_eq("principalId", &wanted.principal_id);
        let mut found = self.list(&call, |it| RoleAssignment::read(it, scope)).await?;
        found.retain(|it| {
            !it.inherited
                && is_guid(&it.name)
                && it.role_id == wanted.role_id
                && it.principal_id.eq_ignore_ascii_case(&wanted.principal_id)
        });
        Ok(found)
    }
}

fn assignments_at(scope: ResourceId<'_>) -> ApiRequest<'_> {
    ApiRequest::arm("GET", scope.as_str(), ASSIGNMENTS, API_VERSION, READ)
}

fn principal_type(name: &str) -> Result<&'static str> {
    PRINCIPAL_TYPES
        .into_iter()
        .find(|known| known.eq_ignore_ascii_case(&name.replace(['-', '_'], "")))
        .ok_or_else(|| {
            Error::config(
                format!("there is no principal type {name:.64}"),
                format!("use one of {}", PRINCIPAL_TYPES.join(", ")),
            )
        })
}
