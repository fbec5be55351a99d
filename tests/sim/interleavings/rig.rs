//! One credential on a driver, and the search over the orders of its threads.

use std::future::ready;
use std::sync::Arc;

use aztoken_core::Fault;
use aztoken_engine::{BoxFuture, CallbackHandler, Credential, IssuedToken, KeepWarm, TokenRequest};
use aztoken_settings::system::IoError;
use aztoken_settings::{Result, Settings};
use aztoken_sim::identity_of;
use shuttle::future::block_on;
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::thread::{self, JoinHandle};
use shuttle::{Config, Runner};

use crate::driver::ThreadedDriver;
use crate::server::{SCOPE, Server};

/// Uptimes, in seconds. A token lives for an hour.
pub(crate) const START: u64 = 100_000;
pub(crate) const REFRESH_DUE: u64 = START + 1800;

const APP: &str = r#"{"allowed_hosts": ["localhost"], "authority_host": "https://localhost:1",
    "tenant_id": "t", "client_id": "c", "client_secret": "s", "keep_warm": ["api://a/.default"]}"#;
const MANAGED_IDENTITY: &str = r#"{"allowed_hosts": ["localhost"], "source": "managed_identity",
    "msi_endpoint": "http://localhost:1/token", "client_id": "c"}"#;

pub(crate) type Call = BoxFuture<Result<Arc<IssuedToken>>>;

/// Runs `scenario` under `SCHEDULES` orders of its threads: half at random, and half by PCT,
/// which holds a thread back for long. Shuttle fails it unless every thread ends.
pub(crate) fn explore(scenario: fn()) {
    let schedules = std::env::var("SCHEDULES").ok().filter(|text| !text.is_empty());
    let half = schedules.map_or(200, |text| text.parse().expect("SCHEDULES is a number")) / 2;
    let mut config = Config::new();
    (config.stack_size, config.silence_warnings) = (1 << 20, true);
    Runner::new(RandomScheduler::new_from_seed(0, half), config.clone()).run(scenario);
    Runner::new(PctScheduler::new_from_seed(0, 3, half), config).run(scenario);
}

#[derive(Clone)]
pub(crate) struct Rig {
    pub driver: Arc<ThreadedDriver>,
    pub credential: Arc<Credential>,
}

impl Rig {
    pub(crate) fn new(max_entries: usize) -> Self {
        Self::with_settings(APP, max_entries)
    }

    /// Its endpoint takes five requests at a time.
    pub(crate) fn managed_identity() -> Self {
        Self::with_settings(MANAGED_IDENTITY, 100)
    }

    /// It holds the token `a1`, whose refresh is due.
    pub(crate) fn due() -> Self {
        let rig = Self::new(2);
        assert_eq!(rig.token(SCOPE), "a1");
        rig.driver.set_uptime(REFRESH_DUE);
        rig
    }

    fn with_settings(json: &str, max_entries: usize) -> Self {
        let driver = ThreadedDriver::new(max_entries);
        driver.set_uptime(START);
        let (link, settings) = (driver.link(), Settings::from_json(json).unwrap());
        let missing = IoError { fault: Fault::NotFound, cause: "there are no files".into() };
        let identity = identity_of(&settings, link.system(), |_| Err(missing.clone()));
        let credential = Credential::new(&link, identity, CallbackHandler::default()).unwrap();
        Self { driver, credential }
    }

    pub(crate) fn server(&self) -> &Server {
        &self.driver.server
    }

    pub(crate) fn entries(&self) -> usize {
        self.driver.link().stats().entries
    }

    /// Keeps [`SCOPE`] warm.
    pub(crate) fn warming(&self) -> Box<KeepWarm> {
        self.credential.keep_warm(false).unwrap()
    }

    /// A hit, or else a call to the engine.
    pub(crate) fn call(&self, scope: &str) -> Call {
        let request = TokenRequest::new([scope]);
        match self.driver.hit(&self.credential, &request) {
            Some(token) => Box::pin(ready(Ok(token))),
            None => Box::pin(self.credential.token(&request)),
        }
    }

    pub(crate) fn token(&self, scope: &str) -> String {
        block_on(self.call(scope)).unwrap().value().into()
    }

    pub(crate) fn invalidate(&self, token: &str) -> bool {
        block_on(self.credential.invalidate(token))
    }

    pub(crate) fn spawn<T: Send + 'static>(&self, work: fn(Self) -> T) -> JoinHandle<T> {
        let rig = self.clone();
        thread::spawn(move || work(rig))
    }
}
