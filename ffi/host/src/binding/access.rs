//! The operations that grant access. They block, so each has a thread of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::access_json::change;
use super::blocking;
use super::json::Object;
use super::operations::{Operation, Work};
use super::submission::{Fields, Submission};
use crate::access::{
    Access, Change, FederatedCredential, Issuer, Principal, RoleAssignment, service_account_subject,
};
use crate::{Error, Result};

pub(super) const ALL: &[(&str, Operation)] = &[
    ("role_assign", |call, _| role(call, Access::assign_role)),
    ("role_remove", |call, _| role(call, Access::remove_role)),
    ("role_list", |call, _| role_list(call)),
    ("group_find", |call, _| group_find(call)),
    ("group_ensure", |call, _| group_ensure(call)),
    ("identity_ensure", |call, _| identity_ensure(call)),
    ("federate", |call, _| federation(call, Access::federate)),
    ("unfederate", |call, _| federation(call, Access::unfederate)),
];

type RoleCall = fn(&Access, &str, &str, Principal<'_>) -> Result<Change<RoleAssignment>>;
type FederationCall = fn(&Access, &str, Issuer<'_>, &str) -> Result<Change<FederatedCredential>>;
/// Boxed, so that the code of the thread and the future exists once.
type Job = Box<dyn FnOnce(&Access) -> Result<Object> + Send>;

fn role(call: &Submission<'_>, write: RoleCall) -> Result<Work> {
    let args =
        call.args(&["scope", "role", "principal_id", "principal_type", "group", "dry_run"])?;
    let (scope, role) = (args.required_text("scope")?, args.required_text("role")?);
    let (who, is_group) = either(&args, "principal_id", "group")?;
    let kind = args.text("principal_type")?;
    if is_group && kind.is_some() {
        return Err(Error::config("principal_type goes with principal_id", "leave it out"));
    }
    let job = move |access: &Access| {
        let principal = if is_group {
            Principal::Group(&who)
        } else {
            Principal::Object(&who, kind.as_deref())
        };
        Ok(change(&write(access, &scope, &role, principal)?))
    };
    run(call, &args, Box::new(job))
}

fn role_list(call: &Submission<'_>) -> Result<Work> {
    let args = call.args(&["scope"])?;
    let scope = args.required_text("scope")?;
    let job = move |access: &Access| {
        Ok(Object::new().with("assignments", access.list_roles(&scope)?.as_slice()))
    };
    run(call, &args, Box::new(job))
}

fn group_find(call: &Submission<'_>) -> Result<Work> {
    let args = call.args(&["name"])?;
    let name = args.required_text("name")?;
    let job = move |access: &Access| Ok(Object::new().with("group", access.find_group(&name)?));
    run(call, &args, Box::new(job))
}

fn group_ensure(call: &Submission<'_>) -> Result<Work> {
    let args = call.args(&["name", "dry_run"])?;
    let name = args.required_text("name")?;
    run(call, &args, Box::new(move |access| Ok(change(&access.ensure_group(&name)?))))
}

fn identity_ensure(call: &Submission<'_>) -> Result<Work> {
    let args = call.args(&["identity", "location", "dry_run"])?;
    let (id, location) = (args.required_text("identity")?, args.required_text("location")?);
    run(call, &args, Box::new(move |access| Ok(change(&access.ensure_identity(&id, &location)?))))
}

fn federation(call: &Submission<'_>, write: FederationCall) -> Result<Work> {
    let args =
        call.args(&["identity", "issuer", "cluster", "subject", "service_account", "dry_run"])?;
    let identity = args.required_text("identity")?;
    let (issuer, is_cluster) = either(&args, "issuer", "cluster")?;
    let (subject, is_account) = either(&args, "subject", "service_account")?;
    let subject = if is_account { service_account_subject(&subject)? } else { subject };
    let job = move |access: &Access| {
        let issuer = if is_cluster { Issuer::Cluster(&issuer) } else { Issuer::Url(&issuer) };
        Ok(change(&write(access, &identity, issuer, &subject)?))
    };
    run(call, &args, Box::new(job))
}

/// The one of two keys that is given, and whether it is the second.
fn either(args: &Fields<'_>, first: &str, second: &str) -> Result<(String, bool)> {
    match (args.text(first)?, args.text(second)?) {
        (Some(text), None) => Ok((text, false)),
        (None, Some(text)) => Ok((text, true)),
        _ => Err(Error::config(format!("either {first} or {second} is needed"), "give only one")),
    }
}

fn run(call: &Submission<'_>, args: &Fields<'_>, job: Job) -> Result<Work> {
    let stop = StopOnDrop(Arc::default());
    let access = Access::new(&call.credential()?)
        .dry_run(args.flag("dry_run")?.unwrap_or_default())
        .cancelled_by(stop.0.clone());
    let result = blocking::run(move || job(&access))?;
    Ok(Box::pin(async move {
        let _stop = stop;
        result.await
    }))
}

/// The queue cancels an operation by dropping its future.
struct StopOnDrop(Arc<AtomicBool>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}
