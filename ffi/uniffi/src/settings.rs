//! What a credential is built from, one keyword at a time.

use std::collections::HashMap;
use std::iter;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aztoken::binding::{self, Role};
use aztoken::{Config, Settings};
use aztoken_settings::Given;

use crate::call::{CallResult, PendingCall};
use crate::callbacks;
use crate::client::Client;
use crate::credential::Credential;
use crate::failure::Result;

/// A copy of `os.environ`, which any number of builders share.
#[derive(uniffi::Object)]
pub(crate) struct Variables(Settings);

#[uniffi::export]
impl Variables {
    /// Names and values in turn, with a NUL between. To pass a map would take far longer.
    #[uniffi::constructor]
    fn new(block: &[u8]) -> Self {
        let mut texts = block.split(|&byte| byte == 0).map(String::from_utf8_lossy);
        let variables = iter::from_fn(|| Some((texts.next()?.into(), texts.next()?.into())));
        let mut settings = Settings::new();
        binding::plain_mut(&mut settings).set_process_variables(variables);
        Self(settings)
    }
}

#[derive(uniffi::Object)]
pub(crate) struct Builder(Mutex<Draft>);

#[derive(Default)]
struct Draft {
    settings: Settings,
    config: Option<Config>,
}

#[uniffi::export]
impl Builder {
    #[uniffi::constructor]
    fn new(variables: &Variables) -> Self {
        Self(Draft { settings: variables.0.clone(), config: None }.into())
    }

    fn set_text(&self, name: &str, text: String) -> Result<()> {
        self.set(name, Given::Text(text))
    }

    fn set_flag(&self, name: &str, is_on: bool) -> Result<()> {
        self.set(name, Given::Flag(is_on))
    }

    fn set_number(&self, name: &str, number: f64) -> Result<()> {
        self.set(name, Given::Number(number))
    }

    fn set_list(&self, name: &str, items: Vec<String>) -> Result<()> {
        self.set(name, Given::List(items))
    }

    /// Only checks the name.
    fn set_nothing(&self, name: &str) -> Result<()> {
        self.set(name, Given::Nothing)
    }

    /// For a value of a type that no setting has. The error says which type it needs.
    fn set_other(&self, name: &str) -> Result<()> {
        self.set(name, Given::Other)
    }

    fn set_directory(&self, directory: String) {
        self.change(|settings| settings.directory(directory));
    }

    fn set_assertion_callback(&self, number: u64) {
        self.change(|settings| callbacks::add_to(settings, Role::Assertion, number));
    }

    fn set_prompt(&self, number: u64) {
        self.change(|settings| callbacks::add_to(settings, Role::Prompt, number));
    }

    fn set_callback_key(&self, key: String) {
        self.change(|settings| settings.callback_key(key));
    }

    fn read_file(&self, path: String, identity: Option<String>) {
        self.read(Config::file(path), identity);
    }

    fn read_data(&self, data: Vec<u8>, identity: Option<String>, allow: Vec<String>) {
        self.read(Config::data(data).allow(allow), identity);
    }

    fn read_keys(
        &self,
        keys: HashMap<String, Vec<u8>>,
        identity: Option<String>,
        allow: Vec<String>,
    ) {
        self.read(Config::keys(keys).allow(allow), identity);
    }

    /// Ends with a credential, and leaves the builder empty.
    fn open(&self, client: Option<Arc<Client>>) -> PendingCall {
        let Draft { settings, config } = std::mem::take(&mut *self.draft());
        let client = client.map_or_else(aztoken::Client::shared, |client| client.0.clone());
        let opening = binding::open(client, config, settings);
        PendingCall::new(async move {
            Ok(CallResult {
                credential: Some(Credential::new(opening.await?)),
                ..CallResult::default()
            })
        })
    }
}

impl Builder {
    fn draft(&self) -> MutexGuard<'_, Draft> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, name: &str, value: Given) -> Result<()> {
        Ok(binding::plain_mut(&mut self.draft().settings).set_given(name, value)?)
    }

    fn change(&self, change: impl FnOnce(Settings) -> Settings) {
        let settings = &mut self.draft().settings;
        *settings = change(std::mem::take(settings));
    }

    fn read(&self, config: Config, identity: Option<String>) {
        self.draft().config = Some(match identity {
            Some(identity) => config.identity(identity),
            None => config,
        });
    }
}
