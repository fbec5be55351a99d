//! The operations that open, describe and close a credential.

use std::future::pending;

use aztoken_core::cloud::Cloud;
use aztoken_engine::Credential;
use aztoken_settings::secret::Secret;
use aztoken_settings::{Error, Resolved, Result, json};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::resumption::Resumption;
use crate::submission::{NoArgs, Submission, Target, until_collected};
use crate::{fields, messages};

#[derive(Serialize)]
struct Description<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    credential: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resume: Option<&'a RawValue>,
    source: &'a str,
    reason: &'a str,
    tenant_id: Option<&'a str>,
    client_id: Option<&'a str>,
    subscription_id: Option<&'a str>,
    authority_host: &'a str,
    additional_tenants: &'a [String],
    keep_warm: bool,
    cloud: ShownCloud<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ShownCloud<'a> {
    Name(&'a str),
    Whole(#[serde(serialize_with = "write_cloud")] Box<Cloud<'a>>),
}

fn write_cloud<S: Serializer>(cloud: &Cloud<'_>, out: S) -> Result<S::Ok, S::Error> {
    messages::cloud(cloud).serialize(out)
}

pub(crate) async fn open(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args<'a> {
        #[serde(borrow)]
        resume: Option<&'a RawValue>,
        name_cloud: Option<bool>,
    }
    let (Args { resume, name_cloud }, codec) = (submission.args()?, submission.state.codec);
    let mut resumption = match resume {
        None => Resumption::default(),
        Some(text) => codec.and_then(|codec| (codec.read)(text.get())).ok_or_else(|| {
            Error::config("this session cannot resume that credential", "leave resume out")
        })?,
    };
    let credential = submission.build(Resolved::log, &mut resumption).await?;
    credential.learn_account().await;
    // Only now, so that an `open` that is cancelled leaves no handle.
    until_collected().await;
    let callback = submission.own_callback(&credential).map(Into::into);
    let handle = submission.state.open(credential.clone(), callback);
    let resume = codec.map(|codec| (codec.write)(&resumption));
    let (mut about, cloud) = (description(&credential), credential.identity().cloud());
    (about.credential, about.resume) =
        (Some(handle), resume.as_deref().and_then(|it| serde_json::from_str(it).ok()));
    if name_cloud == Some(true) && Cloud::built_in().any(|it| *it == cloud) {
        about.cloud = ShownCloud::Name(cloud.name());
    }
    Ok(json::write(&about))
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
    Ok(json::write(&description(&credential)))
}

pub(crate) async fn keep_warm(submission: Submission) -> Result<Secret> {
    submission.args::<NoArgs>()?;
    let credential = submission.credential().await?;
    let _warm = credential.keep_warm(false);
    pending().await
}

fn description(credential: &Credential) -> Description<'_> {
    let identity = credential.identity();
    Description {
        credential: None,
        resume: None,
        source: identity.source().name(),
        reason: identity.reason(),
        tenant_id: credential.tenant_id(),
        client_id: credential.client_id(),
        subscription_id: credential.subscription_id(),
        authority_host: identity.authority(),
        additional_tenants: identity.additional_tenants(),
        keep_warm: !identity.keep_warm().is_empty(),
        cloud: ShownCloud::Whole(identity.cloud().into()),
    }
}
