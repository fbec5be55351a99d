//! The operations that open, describe and close a credential.

use std::future::pending;

use aztoken_engine::Credential;
use aztoken_settings::secret::Secret;
use aztoken_settings::{Resolved, Result, json};
use serde::{Deserialize, Serialize};

use crate::submission::{NoArgs, Resumption, Submission, Target, until_collected};
use crate::{fields, messages};

#[derive(Serialize)]
struct Description<'a, C> {
    #[serde(skip_serializing_if = "Option::is_none")]
    credential: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resume: Option<Resumption>,
    source: &'a str,
    reason: &'a str,
    tenant_id: Option<&'a str>,
    client_id: Option<&'a str>,
    subscription_id: Option<&'a str>,
    authority_host: &'a str,
    additional_tenants: &'a [String],
    keep_warm: bool,
    cloud: C,
}

pub(crate) async fn open(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        resume: Option<Resumption>,
    }
    let is_resumable = submission.state.is_resumable;
    let earlier = if is_resumable {
        submission.args::<Args>()?.resume
    } else {
        submission.args::<NoArgs>().map(|_| None)?
    };
    let mut resumption = earlier.unwrap_or_default();
    let credential = submission.build(Resolved::log, &mut resumption).await?;
    credential.learn_account().await;
    // Only now, so that an `open` that is cancelled leaves no handle.
    until_collected().await;
    let callback = submission.own_callback(&credential).map(Into::into);
    let handle = submission.state.open(credential.clone(), callback);
    Ok(description(&credential, Some(handle), is_resumable.then_some(resumption)))
}

pub(crate) async fn close(submission: Submission) -> Result<Secret> {
    submission.args::<NoArgs>()?;
    let Target::Handle(handle) = submission.target else {
        return Err(fields::missing("credential"));
    };
    submission.state.close(handle);
    messages::empty()
}

pub(crate) async fn describe(submission: Submission) -> Result<Secret> {
    submission.args::<NoArgs>()?;
    let credential = match submission.target {
        Target::Settings(..) => submission.build(Resolved::log, &mut Resumption::default()).await?,
        _ => submission.credential().await?,
    };
    credential.learn_account().await;
    Ok(description(&credential, None, None))
}

pub(crate) async fn keep_warm(submission: Submission) -> Result<Secret> {
    submission.args::<NoArgs>()?;
    let credential = submission.credential().await?;
    let _warm = credential.keep_warm(false);
    pending().await
}

fn description(credential: &Credential, handle: Option<u64>, resume: Option<Resumption>) -> Secret {
    let identity = credential.identity();
    json::write(&Description {
        credential: handle,
        resume,
        source: identity.source().name(),
        reason: identity.reason(),
        tenant_id: credential.tenant_id(),
        client_id: credential.client_id(),
        subscription_id: credential.subscription_id(),
        authority_host: identity.authority(),
        additional_tenants: identity.additional_tenants(),
        keep_warm: !identity.keep_warm().is_empty(),
        cloud: messages::cloud(&identity.cloud()),
    })
}
