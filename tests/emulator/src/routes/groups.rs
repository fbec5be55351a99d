//! Microsoft Graph's security groups.

use serde::Deserialize;

use super::rest::{self, Answer, require};
use super::{Call, resource};
use crate::access::{Access, Group, take_one};
use crate::http::Reply;

const BAD_REQUEST: &str = "Request_BadRequest";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Body {
    display_name: String,
    mail_nickname: String,
    mail_enabled: bool,
    security_enabled: bool,
}

/// Answers for `groups`, or with a key for `groups(uniqueName='KEY')`.
pub(super) fn answer(call: &Call, key: Option<String>) -> Answer {
    let access = &mut call.shared.lock().access;
    let method = call.request.method.as_str();
    let permission = if method == "GET" { "group.read.all" } else { "group.readwrite.all" };
    let message = "Insufficient privileges to complete the operation.";
    require(!access.denied.contains(permission), 403, "Authorization_RequestDenied", message)?;
    let may_create = call.request.header("prefer") == Some("create-if-missing");
    let group = access.groups.iter_mut().find(|it| key.is_some() && it.unique_name == key);
    match (method, key.is_some(), group) {
        ("GET", false, _) => search(call, access),
        ("GET", _, Some(group)) => Ok(Reply::json(200, &group.to_json())),
        ("PATCH", _, Some(group)) => {
            group.name = read_name(call)?;
            Ok(Reply::empty(204))
        }
        ("PATCH", true, None) if may_create => create(call, access, key),
        ("POST", false, _) => create(call, access, None),
        ("GET" | "PATCH", true, None) => {
            Err(resource::error(404, "Request_ResourceNotFound", "There is no such group."))
        }
        _ => Err(resource::error(405, BAD_REQUEST, "The method is not allowed.")),
    }
}

fn create(call: &Call, access: &mut Access, key: Option<String>) -> Answer {
    Ok(Reply::json(201, &access.add_group(&read_name(call)?, key).to_json()))
}

fn search(call: &Call, access: &mut Access) -> Answer {
    let filter = call.request.query_value("$filter");
    let value = |property| filter.and_then(|it| rest::equals(it, property));
    let (name, key) = (value("displayName").map(|it| it.to_lowercase()), value("uniqueName"));
    let is_understood = filter.is_none() || name.is_some() || key.is_some();
    require(is_understood, 400, "BadRequest", "Invalid filter clause.")?;
    let found = access.groups.iter().filter(|group| {
        group.lag == 0
            && name.as_ref().is_none_or(|name| *name == group.name.to_lowercase())
            && (key.is_none() || key == group.unique_name)
    });
    let page = rest::page(call, access, "@odata.nextLink", found, Group::to_json);
    if rest::is_first_page(call) {
        for group in &mut access.groups {
            take_one(&mut group.lag);
        }
    }
    page
}

/// Checks the whole body, of which only the display name is kept.
fn read_name(call: &Call) -> Result<String, Reply> {
    let body: Body = rest::body(call, BAD_REQUEST)?;
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !br#"@()\[]";:<>,"#.contains(&byte);
    let nickname = &body.mail_nickname;
    for (is_valid, field) in [
        ((1..=256).contains(&body.display_name.chars().count()), "displayName"),
        ((1..=64).contains(&nickname.len()) && nickname.bytes().all(is_plain), "mailNickname"),
        (!body.mail_enabled, "mailEnabled"),
        (body.security_enabled, "securityEnabled"),
    ] {
        require(is_valid, 400, BAD_REQUEST, &format!("Invalid value for property '{field}'."))?;
    }
    Ok(body.display_name)
}
