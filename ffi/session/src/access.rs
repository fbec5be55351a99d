//! The operations that grant access.

use aztoken_access::{Access, Issuer, Principal, service_account_subject};
use aztoken_settings::secret::Secret;
use aztoken_settings::{Error, Result, json};
use serde::Deserialize;

use crate::messages::single;
use crate::submission::Submission;

/// `role_assign` and `role_remove`.
pub(crate) async fn role(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        scope: String,
        role: String,
        principal_id: Option<String>,
        principal_type: Option<String>,
        group: Option<String>,
        dry_run: Option<bool>,
    }
    let Args { scope, role, principal_id, principal_type, group, dry_run } = submission.args()?;
    let principal = match (&principal_id, &group, principal_type.as_deref()) {
        (Some(id), None, kind) => Principal::Object(id, kind),
        (None, Some(name), None) => Principal::Group(name),
        (None, Some(_), Some(_)) => {
            return Err(Error::config("principal_type goes with principal_id", "leave it out"));
        }
        _ => return Err(needs_either("principal_id", "group")),
    };
    let access = access(&submission, dry_run).await?;
    Ok(json::write(&match submission.op.as_str() {
        "role_assign" => access.assign_role(&scope, &role, principal).await?,
        _ => access.remove_role(&scope, &role, principal).await?,
    }))
}

pub(crate) async fn role_list(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        scope: String,
    }
    let Args { scope } = submission.args()?;
    single("assignments", access(&submission, None).await?.list_roles(&scope).await?)
}

pub(crate) async fn group_find(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        name: String,
    }
    let Args { name } = submission.args()?;
    single("group", access(&submission, None).await?.find_group(&name).await?)
}

pub(crate) async fn group_ensure(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        name: String,
        dry_run: Option<bool>,
    }
    let Args { name, dry_run } = submission.args()?;
    Ok(json::write(&access(&submission, dry_run).await?.ensure_group(&name).await?))
}

pub(crate) async fn identity_ensure(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        identity: String,
        location: String,
        dry_run: Option<bool>,
    }
    let Args { identity, location, dry_run } = submission.args()?;
    Ok(json::write(
        &access(&submission, dry_run).await?.ensure_identity(&identity, &location).await?,
    ))
}

/// `federate` and `unfederate`.
pub(crate) async fn federation(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        identity: String,
        issuer: Option<String>,
        cluster: Option<String>,
        subject: Option<String>,
        service_account: Option<String>,
        dry_run: Option<bool>,
    }
    let Args { identity, issuer, cluster, subject, service_account, dry_run } =
        submission.args()?;
    let issuer = match (&issuer, &cluster) {
        (Some(url), None) => Issuer::Url(url),
        (None, Some(id)) => Issuer::Cluster(id),
        _ => return Err(needs_either("issuer", "cluster")),
    };
    let subject = match (subject, service_account) {
        (Some(subject), None) => subject,
        (None, Some(account)) => service_account_subject(&account)?,
        _ => return Err(needs_either("subject", "service_account")),
    };
    let access = access(&submission, dry_run).await?;
    Ok(json::write(&match submission.op.as_str() {
        "federate" => access.federate(&identity, issuer, &subject).await?,
        _ => access.unfederate(&identity, issuer, &subject).await?,
    }))
}

async fn access(submission: &Submission, dry_run: Option<bool>) -> Result<Access> {
    let credential = submission.credential().await?;
    Ok(Access { credential, dry_run: dry_run.unwrap_or_default(), progress: None })
}

fn needs_either(first: &str, second: &str) -> Error {
    Error::config(format!("either {first} or {second} is needed"), "give only one")
}
