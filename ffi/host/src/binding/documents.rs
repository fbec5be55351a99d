//! Reads a credential file once, so that a later change to it cannot change an identity.

use std::sync::Arc;

use base64ct::{Base64, Encoding};
use zeroize::Zeroizing;

use super::blocking;
use super::json::Object;
use super::operations::Work;
use super::session::Outbox;
use super::submission::{Fields, Submission};
use crate::plan::{self, Plan, Values};
use crate::secret::SecretBytes;
use crate::settings::Value;
use crate::{Client, Config, Error, Result, Settings};

pub(super) fn read_config(call: &Submission<'_>, _: &Arc<Outbox>) -> Result<Work> {
    let args = call.args(&["path", "data", "keys", "identity", "allow"])?;
    let mut overrides = call.idle_settings()?;
    // They are resolved on a thread of their own.
    overrides.must_not_wait = false;
    let mut config = input(&args, &overrides)?.allow(args.texts("allow")?.unwrap_or_default());
    if let Some(identity) = args.text("identity")? {
        config = config.identity(identity);
    }
    Ok(Box::pin(blocking::run(move || {
        let settings = config.read()?.overridden_by(overrides);
        let plan = Plan::resolve(&settings, &Client::shared())?;
        Ok(Object::new().with("settings", encode(&plan::without_document(&settings, &plan)?)))
    })?))
}

fn input(args: &Fields<'_>, overrides: &Settings) -> Result<Config> {
    match (args.text("path")?, args.text("data")?, args.pairs("keys")?) {
        (Some(path), None, None) => {
            Ok(Config::file(path).environment(overrides.environment.clone()))
        }
        (None, Some(data), None) => Ok(Config::data(decode(data)?)),
        (None, None, Some(keys)) => {
            let keys = keys.into_iter().map(|(key, value)| Ok((key, decode(value)?)));
            Ok(Config::keys(keys.collect::<Result<Vec<_>>>()?))
        }
        _ => Err(Error::config("there is not exactly one document", "give path, data or keys")),
    }
}

fn decode(base64: String) -> Result<SecretBytes> {
    let mut bytes = Zeroizing::new(base64.into_bytes());
    let wrong =
        |_| Error::config("the document is not in base64", "encode its bytes, with padding");
    let len = Base64::decode_in_place(&mut bytes).map_err(wrong)?.len();
    bytes.truncate(len);
    Ok(bytes)
}

pub(super) fn encode(values: &Values) -> Object {
    values.iter().fold(Object::new(), |object, (name, value, _)| {
        let name = name.setting().name();
        match value {
            Value::Text(text) => object.with(name, &**text),
            Value::Flag(on) => object.with(name, on),
            Value::Seconds(seconds) => object.with(name, seconds),
            Value::List(items) => object.with(name, &items[..]),
        }
    })
}
