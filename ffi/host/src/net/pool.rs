//! Kept-alive connections.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use aztoken_core::http::Request;
use aztoken_engine::HttpResponse;
use aztoken_settings::egress::Route;

use super::connection::Connection;
use super::roots::RootCache;
use crate::blocking::lock;
use crate::sys;

const MOST_IDLE: usize = 64;
/// Under the minute after which load balancers begin to drop connections without a word.
const LONGEST_IDLE_MILLIS: u64 = 50_000;

#[derive(Default)]
pub(crate) struct Pool {
    /// Oldest first.
    idle: Mutex<Vec<Idle>>,
    roots: Arc<RootCache>,
}

struct Idle {
    route: Route,
    connection: Connection,
    since_millis: u64,
}

impl Pool {
    pub(crate) fn send(
        &self,
        request: &Request<'_>,
        route: Route,
        timeout: Duration,
    ) -> io::Result<HttpResponse> {
        let deadline = Instant::now() + timeout;
        let mut connection =
            match std::iter::from_fn(|| self.take(&route)).find(Connection::is_open) {
                Some(connection) => connection,
                None => Connection::open(&route, &self.roots, deadline)?,
            };
        let (response, keep_alive) = connection.exchange(request, deadline)?;
        if keep_alive {
            let mut idle = lock(&self.idle);
            if idle.len() == MOST_IDLE {
                idle.remove(0);
            }
            idle.push(Idle { route, connection, since_millis: sys::uptime_millis() });
        }
        Ok(response)
    }

    fn take(&self, route: &Route) -> Option<Connection> {
        let now = sys::uptime_millis();
        let mut idle = lock(&self.idle);
        idle.retain(|idle| now.saturating_sub(idle.since_millis) < LONGEST_IDLE_MILLIS);
        let newest = idle.iter().rposition(|idle| idle.route == *route)?;
        Some(idle.remove(newest).connection)
    }
}
