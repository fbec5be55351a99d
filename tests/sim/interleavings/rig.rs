//! A client whose clock and server use shuttle's primitives, so threads may switch there too.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use aztoken::{Client, Clock, Credential, HttpRequest, HttpResponse, Settings, Transport};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::sync::atomic::AtomicU64;
use shuttle::sync::{Condvar, Mutex};
use shuttle::thread::{self, JoinHandle};
use shuttle::{Config, Runner};

pub(crate) const SCOPE: &str = "api://a/.default";
pub(crate) const OTHER_SCOPE: &str = "api://b/.default";
/// Uptimes, in seconds. A token lives for an hour.
pub(crate) const START: u64 = 100_000;
pub(crate) const REFRESH_DUE: u64 = START + 1800;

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

pub(crate) struct World {
    uptime: AtomicU64,
    server: Mutex<Server>,
    changed: Condvar,
}

#[derive(Default)]
struct Server {
    /// The scope of each request so far.
    asked: Vec<&'static str>,
    held: Option<&'static str>,
    rejects: bool,
}

impl Clock for World {
    fn uptime(&self) -> Duration {
        Duration::from_secs(self.uptime.load(SeqCst))
    }

    fn wall(&self) -> SystemTime {
        UNIX_EPOCH
    }
}

impl Transport for World {
    /// The nth token for the scope `api://a` is `an`.
    fn send(&self, request: &HttpRequest<'_>) -> io::Result<HttpResponse> {
        let is_other = String::from_utf8_lossy(request.body()).contains("%2Fb%2F");
        let (scope, letter) = if is_other { (OTHER_SCOPE, 'b') } else { (SCOPE, 'a') };
        let mut server = self.server.lock().unwrap();
        server.asked.push(scope);
        let number = server.asked.iter().filter(|asked| **asked == scope).count();
        self.changed.notify_all();
        if self.changed.wait_while(server, |it| it.held == Some(scope)).unwrap().rejects {
            return Ok(HttpResponse::new(401, r#"{"error":"invalid_client"}"#));
        }
        let body = format!(r#"{{"access_token":"{letter}{number}","expires_in":3600}}"#);
        Ok(HttpResponse::new(200, body))
    }
}

impl World {
    pub(crate) fn set_uptime(&self, seconds: u64) {
        self.uptime.store(seconds, SeqCst);
    }

    /// Requests for `scope` get no reply until another is held, or none.
    pub(crate) fn hold(&self, scope: Option<&'static str>) {
        self.server.lock().unwrap().held = scope;
        self.changed.notify_all();
    }

    pub(crate) fn reject(&self) {
        self.server.lock().unwrap().rejects = true;
    }

    pub(crate) fn requests(&self) -> usize {
        self.server.lock().unwrap().asked.len()
    }

    pub(crate) fn wait_for_requests(&self, count: usize) {
        drop(self.changed.wait_while(self.server.lock().unwrap(), |it| it.asked.len() < count));
    }
}

#[derive(Clone)]
pub(crate) struct Rig {
    pub world: Arc<World>,
    pub client: Client,
    pub credential: Credential,
}

impl Rig {
    /// So small a table has one bucket: entries collide, and no hash seed changes a schedule.
    pub(crate) fn new(max_entries: usize) -> Self {
        let (server, changed) = Default::default();
        let world = Arc::new(World { uptime: AtomicU64::new(START), server, changed });
        let client = Client::builder().max_entries(max_entries).clock(world.clone());
        let client = client.transport(world.clone()).build();
        Self { credential: client.credential(settings()).unwrap(), world, client }
    }

    /// It holds the token `a1`, whose refresh is due.
    pub(crate) fn due() -> Self {
        let rig = Self::new(2);
        assert_eq!(rig.token(SCOPE), "a1");
        rig.world.set_uptime(REFRESH_DUE);
        rig
    }

    pub(crate) fn warming(&self) -> Credential {
        self.client.credential(settings().keep_warm([SCOPE])).unwrap()
    }

    pub(crate) fn ask(&self, scope: &str) -> aztoken::Result<String> {
        shuttle::future::block_on(self.credential.token_async(scope)).map(|it| it.value().into())
    }

    pub(crate) fn token(&self, scope: &str) -> String {
        self.ask(scope).unwrap()
    }

    pub(crate) fn spawn<T: Send + 'static>(&self, work: fn(Self) -> T) -> JoinHandle<T> {
        let rig = self.clone();
        thread::spawn(move || work(rig))
    }
}

fn settings() -> Settings {
    let machine = Settings::new().environment([("", ""); 0]).allowed_hosts(["localhost"]);
    machine.authority_host("https://localhost:1").tenant_id("t").client_id("c").client_secret("s")
}
