//! The table of operations, and those that need no credential. A new one is an `async` function and
//! a line in [`ALL`].

use std::collections::HashMap;

use aztoken_core::cloud::Cloud;
use aztoken_engine::BoxFuture;
use aztoken_settings::secret::Secret;
use aztoken_settings::text::join;
use aztoken_settings::{Error, Result, ids, json};
use serde::{Deserialize, Serialize};

use crate::messages::{self, empty, single};
use crate::submission::{NoArgs, Submission};
use crate::{credentials, documents, tokens};

type Operation = fn(Submission) -> BoxFuture<Result<Secret>>;

macro_rules! table {
    ($($name:literal => $function:path,)*) => { &[$(($name, |submission| Box::pin($function(submission)))),*] };
}

const ALL: &[(&str, Operation)] = table! {
    "open" => credentials::open,
    "close" => credentials::close,
    "describe" => credentials::describe,
    "read_config" => documents::read_config,
    "token" => tokens::token,
    "invalidate" => tokens::invalidate,
    "answer_challenge" => tokens::answer_challenge,
    "auxiliary_header" => tokens::auxiliary_header,
    "forget" => tokens::forget,
    "scope" => tokens::scope,
    "keep_warm" => credentials::keep_warm,
    "answer" => answer,
    "release" => release,
    "cloud" => cloud,
    "clouds" => clouds,
    "id" => id,
    "stats" => stats,
    "log" => log,
    "watch" => watch,
    "set_environment" => set_environment,
};

#[cfg(feature = "access")]
const ACCESS: &[(&str, Operation)] = table! {
    "role_assign" => crate::access::role,
    "role_remove" => crate::access::role,
    "role_list" => crate::access::role_list,
    "group_find" => crate::access::group_find,
    "group_ensure" => crate::access::group_ensure,
    "identity_ensure" => crate::access::identity_ensure,
    "federate" => crate::access::federation,
    "unfederate" => crate::access::federation,
};
#[cfg(not(feature = "access"))]
const ACCESS: &[(&str, Operation)] = &[];

pub(crate) fn find(name: &str) -> Result<Operation> {
    let all = || ALL.iter().chain(ACCESS);
    all().find(|row| row.0 == name).map(|row| row.1).ok_or_else(|| {
        let known = join(all().map(|row| row.0), ", ");
        Error::config("there is no such operation", format!("upgrade aztoken, or use {known}"))
    })
}

async fn answer(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        request: Option<u64>,
        assertion: Option<Secret>,
        shown: Option<bool>,
        error: Option<String>,
    }
    let Args { request, assertion, shown, error } = submission.args()?;
    let assertion = assertion.or((shown == Some(true)).then(Secret::default));
    let (request, answer) = match (request, assertion, error) {
        (Some(request), Some(assertion), None) => (request, Ok(assertion)),
        (Some(request), None, Some(words)) => (request, Err(words)),
        _ => {
            let hint = "give request, and either assertion or error, or shown for a prompt";
            return Err(Error::config("the answer has the wrong keys", hint));
        }
    };
    single("taken", submission.state.answer(request, answer))
}

async fn release(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        callback: String,
    }
    submission.state.release(&submission.args::<Args>()?.callback);
    empty()
}

async fn cloud(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        name: String,
    }
    let cloud = aztoken_settings::cloud::by_name(&submission.args::<Args>()?.name)?;
    Ok(json::write(&messages::cloud(cloud)))
}

async fn clouds(submission: Submission) -> Result<Secret> {
    submission.args::<NoArgs>()?;
    single("clouds", Cloud::built_in().map(messages::cloud).collect::<Vec<_>>())
}

async fn id(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        id: String,
        child_type: Option<String>,
        child_name: Option<String>,
        other: Option<String>,
    }
    #[derive(Serialize)]
    struct Value<P> {
        #[serde(flatten)]
        parts: P,
        #[serde(skip_serializing_if = "Option::is_none")]
        equals: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        contains: Option<bool>,
    }
    let Args { id, child_type, child_name, other } = submission.args()?;
    let text = match (child_type, child_name) {
        (None, None) => id,
        (Some(kind), Some(name)) => ids::child(ids::parse(&id)?, &kind, &name)?,
        (None, Some(_)) => return Err(crate::fields::missing("child_type")),
        (Some(_), None) => return Err(crate::fields::missing("child_name")),
    };
    let (id, other) = (ids::parse(&text)?, other.as_deref().map(ids::parse).transpose()?);
    let (equals, contains) = other.map(|other| (id == other, id.contains(&other))).unzip();
    Ok(json::write(&Value { parts: messages::id(id), equals, contains }))
}

async fn stats(submission: Submission) -> Result<Secret> {
    submission.args::<NoArgs>()?;
    Ok(json::write(&submission.state.link.stats()))
}

async fn log(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        level: String,
    }
    submission
        .state
        .outbox
        .set_log_level(messages::level_filter(&submission.args::<Args>()?.level)?);
    empty()
}

async fn watch(submission: Submission) -> Result<Secret> {
    submission.args::<NoArgs>()?;
    submission.state.watch();
    empty()
}

async fn set_environment(submission: Submission) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        variables: HashMap<String, Secret>,
    }
    submission.state.set_variables(submission.args::<Args>()?.variables);
    empty()
}
