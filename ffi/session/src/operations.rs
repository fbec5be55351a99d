//! The table of operations, and those that need no credential. A new one is an `async` function and
//! a line in [`ALL`].

use std::collections::BTreeMap;

use aztoken_core::cloud::Cloud;
use aztoken_engine::BoxFuture;
use aztoken_settings::secret::Secret;
use aztoken_settings::text::join;
use aztoken_settings::{Error, Result, ids, json};
use serde::{Deserialize, Serialize};

use crate::call::{Call, NoArgs};
use crate::messages::{self, empty, single};
use crate::{credentials, documents, tokens};

type Operation = fn(Call) -> BoxFuture<Result<Secret>>;

macro_rules! table {
    ($($name:literal => $function:path,)*) => { &[$(($name, |call| Box::pin($function(call)))),*] };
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

async fn answer(call: Call) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        request: Option<u64>,
        assertion: Option<Secret>,
        shown: Option<bool>,
        error: Option<String>,
    }
    let Args { request, assertion, shown, error } = call.args()?;
    let assertion = assertion.or((shown == Some(true)).then(Secret::default));
    let (request, answer) = match (request, assertion, error) {
        (Some(request), Some(assertion), None) => (request, Ok(assertion)),
        (Some(request), None, Some(words)) => (request, Err(words)),
        _ => {
            let hint = "give request, and either assertion or error, or shown for a prompt";
            return Err(Error::config("the answer has the wrong keys", hint));
        }
    };
    single("taken", call.state.answer(request, answer))
}

async fn release(call: Call) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        callback: String,
    }
    call.state.release(&call.args::<Args>()?.callback);
    empty()
}

async fn cloud(call: Call) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        name: String,
    }
    let cloud = aztoken_settings::cloud::by_name(&call.args::<Args>()?.name)?;
    Ok(json::write(&messages::cloud(cloud)))
}

async fn clouds(call: Call) -> Result<Secret> {
    call.args::<NoArgs>()?;
    single("clouds", Cloud::built_in().map(messages::cloud).collect::<Vec<_>>())
}

async fn id(call: Call) -> Result<Secret> {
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
    let Args { id, child_type, child_name, other } = call.args()?;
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

async fn stats(call: Call) -> Result<Secret> {
    call.args::<NoArgs>()?;
    Ok(json::write(&call.state.link.stats()))
}

async fn log(call: Call) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        level: String,
    }
    call.state.outbox.set_log_level(messages::level_filter(&call.args::<Args>()?.level)?);
    empty()
}

async fn watch(call: Call) -> Result<Secret> {
    call.args::<NoArgs>()?;
    call.state.watch();
    empty()
}

async fn set_environment(call: Call) -> Result<Secret> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Args {
        variables: BTreeMap<String, Secret>,
    }
    call.state.set_variables(call.args::<Args>()?.variables);
    empty()
}
