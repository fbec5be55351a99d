//! The operations that open, describe and close a credential.

use std::future::pending;

use aztoken_engine::Credential;
use aztoken_settings::secret::Secret;
use aztoken_settings::{Resolved, Result, json};
use serde::{Deserialize, Serialize};

use crate::call::{Call, NoArgs, Resumption, Target, until_collected};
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

pub(crate) async fn open(call: Call) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        resume: Option<Resumption>,
    }
    let is_resumable = call.state.is_resumable;
    let earlier = if is_resumable {
        call.args::<Args>()?.resume
    } else {
        call.args::<NoArgs>().map(|_| None)?
    };
    let mut resumption = earlier.unwrap_or_default();
    let credential = call.build(Resolved::log, &mut resumption).await?;
    credential.learn_account().await;
    // Only now, so that an `open` that is cancelled leaves no handle.
    until_collected().await;
    let callback = call.settings()?.1.map(|callback| callback.name.clone());
    let handle = call.state.open(credential.clone(), callback);
    Ok(description(&credential, Some(handle), is_resumable.then_some(resumption)))
}

pub(crate) async fn close(call: Call) -> Result<Secret> {
    call.args::<NoArgs>()?;
    let Target::Handle(handle) = call.target else { return Err(fields::missing("credential")) };
    call.state.close(handle);
    messages::empty()
}

pub(crate) async fn describe(call: Call) -> Result<Secret> {
    call.args::<NoArgs>()?;
    let credential = match call.target {
        Target::Settings(..) => call.build(Resolved::log, &mut Resumption::default()).await?,
        _ => call.credential().await?,
    };
    credential.learn_account().await;
    Ok(description(&credential, None, None))
}

pub(crate) async fn keep_warm(call: Call) -> Result<Secret> {
    call.args::<NoArgs>()?;
    let credential = call.credential().await?;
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
