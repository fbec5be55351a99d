//! Reads a credential file once, so that a later change to it cannot change an identity.

use std::collections::HashMap;

use aztoken_engine::answer_questions;
use aztoken_settings::secret::{Secret, SecretBytes, base64};
use aztoken_settings::{Config, Error, Result, resolve};
use serde::Deserialize;

use crate::messages::single;
use crate::submission::Submission;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Args {
    path: Option<String>,
    data: Option<Secret>,
    keys: Option<HashMap<String, Secret>>,
    identity: Option<String>,
    allow: Option<Vec<String>>,
}

pub(crate) async fn read_config(submission: Submission) -> Result<Secret> {
    let Args { path, data, keys, identity, allow } = submission.args()?;
    let (link, (overrides, _)) = (&submission.state.link, submission.settings()?);
    let mut config = match (path, data, keys) {
        (Some(path), None, None) => Config::file(path).in_environment_of(overrides),
        (None, Some(data), None) => Config::data(decode(&data)?),
        (None, None, Some(keys)) => {
            let keys = keys.into_iter().map(|(key, value)| Ok((key, decode(&value)?)));
            Config::keys(keys.collect::<Result<Vec<_>>>()?)
        }
        _ => {
            let hint = "give path, data or keys";
            return Err(Error::config("there is not exactly one document", hint));
        }
    };
    config = config.allow(allow.unwrap_or_default());
    if let Some(identity) = identity {
        config = config.identity(identity);
    }
    let settings = answer_questions(link, |it| config.read(link.system(), it)).await?;
    let settings = settings.overridden_by(overrides.clone());
    let resolved = answer_questions(link, |it| resolve(&settings, link.system(), it)).await?;
    single("settings", resolved.without_document())
}

fn decode(text: &Secret) -> Result<SecretBytes> {
    base64::decode(text).ok_or_else(|| {
        Error::config("the document is not in base64", "encode its bytes, with padding")
    })
}
