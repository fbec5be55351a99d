//! Role definitions and role assignments, at any scope.

use serde::Deserialize;
use serde_json::json;

use super::{BAD_BODY, NEXT_LINK, admit, no_route};
use crate::access::{Access, Assignment, ROLES, contains, role_id, take_one};
use crate::http::Reply;
use crate::routes::rest::{self, Answer, is_guid, require};
use crate::routes::{Call, resource};
use crate::state::State;

const VERSIONS: &[&str] = &["2022-04-01"];
const DEFINITIONS: &str = "Microsoft.Authorization/roleDefinitions";
const ASSIGNMENTS: &str = "Microsoft.Authorization/roleAssignments";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    properties: Properties,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Properties {
    role_definition_id: String,
    principal_id: String,
    principal_type: Option<String>,
    description: Option<String>,
    condition: Option<String>,
    condition_version: Option<String>,
}

/// `kind` and `name` are in lower case.
pub(super) fn answer(call: &Call, scope: &str, kind: &str, name: Option<&str>) -> Answer {
    let method = call.request.method.as_str();
    match (kind, method) {
        ("roledefinitions", "GET") => return definitions(call, scope, name),
        ("roleassignments", _) => admit(call, ASSIGNMENTS, scope, VERSIONS)?,
        _ => return Err(no_route()),
    }
    let is_named_well = name.is_none_or(is_guid);
    require(is_named_well, 400, "InvalidRoleAssignmentId", "The assignment's name is no GUID.")?;
    let mut state = call.shared.lock();
    let assignments = &mut state.access.assignments;
    let index = assignments
        .iter()
        .position(|it| Some(it.name.as_str()) == name && it.scope.eq_ignore_ascii_case(scope));
    match (method, name, index) {
        ("GET", None, _) => list(call, &state.access, scope),
        ("GET", _, Some(index)) => Ok(Reply::json(200, &assignments[index].to_json())),
        ("GET", ..) => Err(resource::error(404, "RoleAssignmentNotFound", "There is none such.")),
        ("DELETE", _, Some(index)) => Ok(Reply::json(200, &assignments.remove(index).to_json())),
        ("DELETE", Some(_), None) => Ok(Reply::empty(204)),
        ("PUT", Some(name), _) => {
            let wanted = read_assignment(call, &mut state, scope, name)?;
            put(&mut state.access.assignments, wanted)
        }
        _ => Err(no_route()),
    }
}

fn bad_filter() -> Reply {
    resource::error(400, "UnsupportedQuery", "The filter is not supported.")
}

fn definitions(call: &Call, scope: &str, guid: Option<&str>) -> Answer {
    admit(call, DEFINITIONS, scope, VERSIONS)?;
    let print = |(guid, name): (&str, &str)| {
        json!({
            "id": role_id(scope, guid), "name": guid, "type": DEFINITIONS,
            "properties": {"roleName": name, "type": "BuiltInRole", "assignableScopes": ["/"]},
        })
    };
    if let Some(guid) = guid {
        return Ok(Reply::json(200, &print(role(guid, 404)?)));
    }
    let filter = call.request.query_value("$filter");
    let wanted =
        filter.map(|it| rest::equals(it, "roleName").ok_or_else(bad_filter)).transpose()?;
    let roles = ROLES
        .into_iter()
        .filter(|(_, name)| wanted.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(name)));
    rest::page(call, &call.shared.lock().access, NEXT_LINK, roles, print)
}

fn role(guid: &str, status: u16) -> Result<(&'static str, &'static str), Reply> {
    let missing =
        || resource::error(status, "RoleDefinitionDoesNotExist", "There is no such role.");
    ROLES.into_iter().find(|(known, _)| *known == guid).ok_or_else(missing)
}

fn list(call: &Call, access: &Access, scope: &str) -> Answer {
    let (below_too, principal) = match call.request.query_value("$filter") {
        None => (true, None),
        Some("atScope()") => (false, None),
        Some(filter) => {
            let id = rest::equals(filter, "principalId").filter(|id| is_guid(id));
            (true, Some(id.ok_or_else(bad_filter)?))
        }
    };
    let found = access.assignments.iter().filter(|it| {
        principal.as_ref().is_none_or(|id| id.eq_ignore_ascii_case(&it.principal_id))
            && (it.scope == scope
                || contains(&it.scope, scope)
                || below_too && contains(scope, &it.scope))
    });
    rest::page(call, access, NEXT_LINK, found, Assignment::to_json)
}

fn read_assignment(
    call: &Call,
    state: &mut State,
    scope: &str,
    name: &str,
) -> Result<Assignment, Reply> {
    let Body { properties } = rest::body(call, BAD_BODY)?;
    let definition = properties.role_definition_id.to_ascii_lowercase();
    let (_, guid) =
        definition.rsplit_once("/providers/microsoft.authorization/roledefinitions/").ok_or_else(
            || resource::error(400, "InvalidRoleDefinitionId", "Give the role's id."),
        )?;
    let (role, _) = role(guid, 400)?;
    let is_current = properties.condition_version.is_none_or(|version| version == "2.0");
    require(is_current, 400, BAD_BODY, "The conditionVersion must be 2.0.")?;
    let principal_id = properties.principal_id.to_ascii_lowercase();
    require(is_guid(&principal_id), 400, "InvalidPrincipalId", "The principal's id is no GUID.")?;
    let is_lagging = take_one(&mut state.access.principal_lag);
    let principal_type = principal_type(state, &principal_id).filter(|_| !is_lagging);
    let principal_type = principal_type.ok_or_else(|| {
        let message = format!("Principal {principal_id} does not exist in the directory.");
        resource::error(400, "PrincipalNotFound", &message)
    })?;
    let agrees = properties.principal_type.is_none_or(|given| given == principal_type);
    require(agrees, 400, "UnmatchedPrincipalType", &format!("It is a {principal_type}."))?;
    Ok(Assignment {
        name: name.into(),
        scope: scope.into(),
        role,
        principal_id,
        principal_type,
        description: properties.description,
        condition: properties.condition,
    })
}

fn principal_type(state: &State, id: &str) -> Option<&'static str> {
    if state.access.groups.iter().any(|group| group.id == id) {
        Some("Group")
    } else if state.directory.has_service_principal(id) {
        Some("ServicePrincipal")
    } else {
        [crate::USER_OBJECT_ID, crate::CLOUD_SHELL_OBJECT_ID].contains(&id).then_some("User")
    }
}

fn put(assignments: &mut Vec<Assignment>, wanted: Assignment) -> Answer {
    let is_equal = |it: &Assignment| {
        it.role == wanted.role
            && it.principal_id.eq_ignore_ascii_case(&wanted.principal_id)
            && it.scope.eq_ignore_ascii_case(&wanted.scope)
    };
    let printed = wanted.to_json();
    if let Some(old) = assignments.iter_mut().find(|it| it.name == wanted.name) {
        let message = "An assignment's scope, role and principal cannot be changed.";
        require(is_equal(old), 400, "RoleAssignmentUpdateNotPermitted", message)?;
        *old = wanted;
        return Ok(Reply::json(200, &printed));
    }
    let is_new = !assignments.iter().any(is_equal);
    require(is_new, 409, "RoleAssignmentExists", "The role assignment already exists.")?;
    assignments.push(wanted);
    Ok(Reply::json(201, &printed))
}
