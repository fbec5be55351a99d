//! What Resource Manager and Graph are sent.

use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Resource<T> {
    pub(crate) properties: T,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NewAssignment<'a> {
    pub(crate) principal_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) principal_type: Option<&'a str>,
    pub(crate) role_definition_id: &'a str,
}

#[derive(Serialize)]
pub(crate) struct NewCredential<'a> {
    pub(crate) audiences: [&'a str; 1],
    pub(crate) issuer: &'a str,
    pub(crate) subject: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NewGroup<'a> {
    pub(crate) display_name: &'a str,
    pub(crate) mail_enabled: bool,
    pub(crate) mail_nickname: &'a str,
    pub(crate) security_enabled: bool,
}

#[derive(Serialize)]
pub(crate) struct NewIdentity<'a> {
    pub(crate) location: &'a str,
}
