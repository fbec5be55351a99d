//! One submission, and the credential that it names. No error here quotes it, since it may hold a secret.

use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use aztoken_engine::{CacheId, CallbackHandler, Credential, answer_questions_from};
use aztoken_settings::secret::Secret;
use aztoken_settings::{Error, Resolved, Result, Settings, resolve};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::resumption::Resumption;
use crate::state::State;
use crate::{fields, messages};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SubmissionJson<'a> {
    #[serde(rename = "type")]
    _type: Option<IgnoredAny>,
    #[serde(rename = "id")]
    _id: Option<IgnoredAny>,
    op: String,
    credential: Option<u64>,
    #[serde(borrow)]
    settings: Option<&'a RawValue>,
    environment: Option<HashMap<String, Secret>>,
    directory: Option<String>,
    callback: Option<String>,
    prompt: Option<String>,
    callback_key: Option<String>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

/// The arguments of an operation that takes none.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoArgs {}

/// One operation, with all that it needs.
pub(crate) struct Submission {
    pub(crate) state: Arc<State>,
    pub(crate) op: String,
    args: Secret,
    pub(crate) target: Target,
}

/// Whose operation it is.
pub(crate) enum Target {
    Nobody,
    Handle(u64),
    Held(Arc<Credential>),
    /// A credential that is built for this submission. An operation that needs none ignores a mistake.
    Settings(Result<Settings>, Option<CallbackName>),
}

pub(crate) struct CallbackName {
    name: String,
    is_prompt: bool,
    key: Option<String>,
}

impl Submission {
    pub(crate) fn read(state: Arc<State>, text: &str) -> Result<Self> {
        let it: SubmissionJson<'_> =
            fields::read("the submission", messages::parse(text.as_bytes())?.raw())?;
        // With an assertion callback the source is not one that prompts.
        let (is_prompt, key) = (it.callback.is_none(), it.callback_key);
        let has_extras = key.is_some() || it.environment.is_some() || it.directory.is_some();
        let callback = it.callback.or(it.prompt).map(|name| CallbackName { name, is_prompt, key });
        let target = match (it.credential, it.settings) {
            (None, None) => Target::Nobody,
            (Some(handle), None) if !has_extras && callback.is_none() => Target::Handle(handle),
            (Some(_), _) => {
                let hint = "a credential keeps what it was opened with: send only its number";
                return Err(Error::config("credential stands beside settings of its own", hint));
            }
            (None, Some(json)) => {
                let settings = Settings::from_json(json.get()).map(|mut settings| {
                    match it.environment {
                        Some(variables) => settings.set_variables(variables.into_iter()),
                        None => state.lend_variables(&mut settings),
                    }
                    it.directory.into_iter().for_each(|it| settings.set_directory(it.into()));
                    settings.callbacks.prompt = callback.as_ref().is_some_and(|it| it.is_prompt);
                    settings.callbacks.assertion =
                        callback.as_ref().is_some_and(|it| !it.is_prompt);
                    settings
                });
                Target::Settings(settings, callback)
            }
        };
        Ok(Self { state, op: it.op, args: it.args.map_or("{}", RawValue::get).into(), target })
    }

    pub(crate) fn on(
        state: Arc<State>,
        held: Arc<Credential>,
        op: &str,
        args: &str,
    ) -> Result<Self> {
        let args = messages::parse(args.as_bytes())?.raw().into();
        Ok(Self { state, op: op.into(), args, target: Target::Held(held) })
    }

    pub(crate) fn args<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        fields::read("args", &self.args)
    }

    pub(crate) fn settings(&self) -> Result<(&Settings, Option<&CallbackName>)> {
        let Target::Settings(settings, callback) = &self.target else {
            return Err(fields::missing("settings"));
        };
        Ok((settings.as_ref().map_err(Error::clone)?, callback.as_ref()))
    }

    /// The name of the callback whose release wipes the tokens of `credential`, which it built.
    pub(crate) fn own_callback(&self, credential: &Credential) -> Option<&str> {
        let callback = self.settings().ok()?.1?;
        (callback.key.is_none() && credential.uses_callback_key()).then_some(&callback.name)
    }

    /// The credential that it names, or else one for this submission, whose choice is not logged.
    pub(crate) async fn credential(&self) -> Result<Arc<Credential>> {
        match &self.target {
            Target::Handle(handle) => self.state.credential(*handle),
            Target::Held(credential) => Ok(credential.clone()),
            _ => Box::pin(self.build(|_| (), &mut Resumption::default())).await,
        }
    }

    /// A credential from its settings. `inspect` sees what they were resolved to. It obeys what
    /// `resumption` holds, and fills in the rest.
    pub(crate) async fn build(
        &self,
        inspect: fn(&Resolved),
        resumption: &mut Resumption,
    ) -> Result<Arc<Credential>> {
        let (link, (settings, callback)) = (&self.state.link, self.settings()?);
        let mut handler = CallbackHandler::default();
        if let Some(CallbackName { name, is_prompt, key }) = callback {
            if name.is_empty() {
                let hint = "give each credential's its own name";
                return Err(Error::config("callback is empty", hint));
            }
            let (callback, key) = self.state.callback(name, key.as_deref());
            *(if *is_prompt { &mut handler.prompt } else { &mut handler.assertion }) =
                Some(callback);
            handler.key = Some(key);
        }
        let attempt = |answers: &_| resolve(settings, link.system(), answers);
        let resolved = answer_questions_from(link, &mut resumption.answers, attempt).await?;
        inspect(&resolved);
        let credential = Credential::resume(link, resolved.identity, handler, resumption.cache_id)?;
        resumption.cache_id = Some(CacheId(*credential.cache_id()));
        if let Some(name) = self.own_callback(&credential) {
            self.state.add_user(name, &credential);
        }
        Ok(credential)
    }
}

/// Ends at the second poll. An operation is first polled when it is submitted, and after that only
/// when its result is collected, so what it makes after this cannot go stale in a queue.
pub(crate) async fn until_collected() {
    let mut was_polled = false;
    let second_poll = poll_fn(|context| {
        if std::mem::replace(&mut was_polled, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    });
    second_poll.await;
}
