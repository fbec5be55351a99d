//! The named operations. A new one is a function and a line in [`ALL`].
//!
//! Each runs on the thread that submits it and must not block: what takes time goes into the
//! future that it returns.

use std::future::{pending, ready};
use std::pin::Pin;
use std::sync::Arc;

use zeroize::Zeroizing;

use super::challenges;
use super::json::{self, Object};
use super::session::Outbox;
use super::submission::{Submission, Thread};
use super::{Session, blocking, documents, records, service_by_name, unix_seconds};
use crate::settings::Name;
use crate::{Cloud, Credential, Error, Result, Source, join};

pub(super) type Work = Pin<Box<dyn Future<Output = Result<Object>> + Send>>;
pub(super) type Operation = fn(&Submission<'_>, &Arc<Outbox>) -> Result<Work>;

const ALL: &[(&str, Operation)] = &[
    ("describe", describe),
    ("read_config", documents::read_config),
    ("token", token),
    ("invalidate", invalidate),
    ("answer_challenge", challenges::answer_challenge),
    ("auxiliary_header", challenges::auxiliary_header),
    ("forget", forget),
    ("scope", scope),
    ("keep_warm", keep_warm),
    ("answer", answer),
    ("release", release),
    ("cloud", cloud),
    ("clouds", clouds),
    ("id", super::ids::id),
    ("stats", stats),
    ("log", log),
];

#[cfg(feature = "access")]
const ACCESS: &[(&str, Operation)] = super::access::ALL;
#[cfg(not(feature = "access"))]
const ACCESS: &[(&str, Operation)] = &[];

/// A submission that is wrong gives work that fails.
pub(super) fn start(text: &str, outbox: &Arc<Outbox>) -> Work {
    let started = match start_on(Thread::Shared, text, outbox) {
        Err(error) if error.is_would_wait() => start_apart(text, outbox),
        started => started,
    };
    started.unwrap_or_else(|error| Box::pin(ready(Err(error))))
}

/// Starts an operation as a credential that the caller holds. `args` is a JSON object.
pub fn run_operation(
    credential: Credential,
    operation: &str,
    args: &str,
) -> impl Future<Output = Result<Object>> + Send + use<> {
    let session = Session::new();
    let started = Submission::of(credential, args, session.outbox())
        .and_then(|call| find(operation)?(&call, session.outbox()));
    async move { started?.await }
}

fn start_on(thread: Thread, text: &str, outbox: &Arc<Outbox>) -> Result<Work> {
    let call = Submission::read(text, outbox, thread)?;
    find(&call.operation()?)?(&call, outbox)
}

/// For an operation whose credential must first ask `metadata_host`.
fn start_apart(text: &str, outbox: &Arc<Outbox>) -> Result<Work> {
    let (text, outbox) = (Zeroizing::new(text.to_owned()), outbox.clone());
    let started = blocking::run(move || start_on(Thread::Own, &text, &outbox))?;
    Ok(Box::pin(async move { started.await?.await }))
}

fn find(name: &str) -> Result<Operation> {
    let all = || ALL.iter().chain(ACCESS);
    all().find(|row| row.0 == name).map(|row| row.1).ok_or_else(|| {
        let known = join(all().map(|row| row.0), ", ");
        Error::config("there is no such operation", format!("upgrade aztoken, or use {known}"))
    })
}

pub(super) fn done(value: Object) -> Result<Work> {
    Ok(Box::pin(ready(Ok(value))))
}

fn describe(call: &Submission<'_>, _: &Arc<Outbox>) -> Result<Work> {
    call.args(&[])?;
    let credential = call.credential()?;
    credential.plan().log();
    with_account(credential, |credential| {
        Ok(Object::new()
            .with("source", credential.source().name())
            .with("reason", credential.reason())
            .with("tenant_id", credential.tenant_id())
            .with("client_id", credential.client_id())
            .with("subscription_id", credential.subscription_id())
            .with("authority_host", credential.authority_host())
            .with("additional_tenants", credential.additional_tenants())
            .with("keep_warm", !credential.plan().values.list(Name::KeepWarm).is_empty())
            .with("cloud", json::cloud(&credential.cloud())))
    })
}

/// Runs `tell`, on a thread of its own if it may have to ask `az` for its account.
fn with_account(
    credential: Credential,
    tell: impl FnOnce(&Credential) -> Result<Object> + Send + 'static,
) -> Result<Work> {
    if credential.source() != Source::AzureCli {
        return done(tell(&credential)?);
    }
    Ok(Box::pin(blocking::run(move || tell(&credential))?))
}

fn token(call: &Submission<'_>, _: &Arc<Outbox>) -> Result<Work> {
    let args = call.args(&["scopes", "tenant_id", "claims", "enable_cae", "timeout_ms"])?;
    let request = challenges::request(&args)?.claims(args.text("claims")?.unwrap_or_default());
    let credential = call.credential()?;
    let coming = credential.token_with_async(&request);
    Ok(Box::pin(async move {
        let token = coming.await?;
        Ok(Object::new()
            .with("access_token", token.value())
            .with("expires_on", unix_seconds(token.expires_on()))
            .with("refresh_on", unix_seconds(token.refresh_on()))
            .with("source", token.source().name())
            .with("lease_ms", credential.lease(&token).as_millis()))
    }))
}

fn invalidate(call: &Submission<'_>, _: &Arc<Outbox>) -> Result<Work> {
    let token = Zeroizing::new(call.args(&["token"])?.required_text("token")?);
    done(Object::new().with("dropped", call.credential()?.invalidate(&token)))
}

fn forget(call: &Submission<'_>, _: &Arc<Outbox>) -> Result<Work> {
    call.args(&[])?;
    call.credential()?.forget();
    done(Object::new())
}

fn scope(call: &Submission<'_>, _: &Arc<Outbox>) -> Result<Work> {
    let args = call.args(&["service", "resource"])?;
    let scope = match (args.text("service")?, args.text("resource")?) {
        (Some(name), None) => {
            let (credential, service) = (call.credential()?, service_by_name(&name)?);
            return with_account(credential, move |credential| {
                Ok(Object::new().with("scope", credential.scope_for(service)?))
            });
        }
        (None, Some(resource)) if !resource.trim().is_empty() => {
            aztoken_core::scope_of(&resource).to_string()
        }
        _ => {
            let message = "a scope needs either a service or a resource";
            return Err(Error::config(message, "give one of them, and not an empty one"));
        }
    };
    done(Object::new().with("scope", scope))
}

fn keep_warm(call: &Submission<'_>, _: &Arc<Outbox>) -> Result<Work> {
    call.args(&[])?;
    let credential = call.warm_credential()?;
    Ok(Box::pin(async move {
        let _held = credential;
        pending().await
    }))
}

fn answer(call: &Submission<'_>, outbox: &Arc<Outbox>) -> Result<Work> {
    let args = call.args(&["request", "assertion", "shown", "error"])?;
    let shown = args.flag("shown")?.filter(|&shown| shown).map(|_| String::new());
    let assertion = args.text("assertion")?.or(shown).map(Zeroizing::new);
    let (request, answer) = match (args.count("request")?, assertion, args.text("error")?) {
        (Some(request), Some(assertion), None) => (request, Ok(assertion)),
        (Some(request), None, Some(words)) => (request, Err(words)),
        _ => {
            let hint = "give request, and either assertion or error, or shown for a prompt";
            return Err(Error::config("the answer has the wrong keys", hint));
        }
    };
    done(Object::new().with("taken", outbox.callbacks.answer(request, answer)))
}

fn release(call: &Submission<'_>, outbox: &Arc<Outbox>) -> Result<Work> {
    outbox.callbacks.release(&call.args(&["callback"])?.required_text("callback")?);
    done(Object::new())
}

fn cloud(call: &Submission<'_>, _: &Arc<Outbox>) -> Result<Work> {
    done(json::cloud(super::cloud_by_name(&call.args(&["name"])?.required_text("name")?)?))
}

fn clouds(call: &Submission<'_>, _: &Arc<Outbox>) -> Result<Work> {
    call.args(&[])?;
    let clouds: Vec<_> = Cloud::built_in().map(json::cloud).collect();
    done(Object::new().with("clouds", clouds.as_slice()))
}

fn stats(call: &Submission<'_>, _: &Arc<Outbox>) -> Result<Work> {
    call.args(&[])?;
    let stats = call.client().stats();
    done(
        Object::new()
            .with("fetches", stats.fetches)
            .with("failures", stats.failures)
            .with("requests", stats.requests)
            .with("entries", stats.entries),
    )
}

fn log(call: &Submission<'_>, outbox: &Arc<Outbox>) -> Result<Work> {
    records::subscribe(outbox, records::level(&call.args(&["level"])?.required_text("level")?)?);
    done(Object::new())
}
