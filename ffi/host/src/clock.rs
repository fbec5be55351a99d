//! The source of time.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use aztoken_core::{Now, UnixTime, Uptime};

use crate::sys;

/// Stands in for the system's clocks. Every deadline follows it, a caller's timeout included.
///
/// Both methods must return at once, and must not use this library. After moving such a clock,
/// call [`Client::settle`](crate::Client::settle).
pub trait Clock: Send + Sync {
    /// The time since any fixed moment, suspend included. If it goes back, the next call drops
    /// every cached token.
    fn uptime(&self) -> Duration;

    /// The wall clock, which may be wrong or may jump.
    fn wall(&self) -> SystemTime;
}

/// The system's clocks, or the ones that stand in for them.
#[derive(Clone)]
pub(crate) struct Clocks(pub(crate) Option<Arc<dyn Clock>>);

impl Clocks {
    #[inline]
    pub(crate) fn uptime(&self) -> Uptime {
        Uptime::from_millis(match &self.0 {
            None => sys::uptime_millis(),
            Some(clock) => clock.uptime().as_millis().try_into().unwrap_or(u64::MAX),
        })
    }

    pub(crate) fn now(&self) -> Now {
        let uptime = self.uptime();
        let wall = self.0.as_ref().map_or_else(SystemTime::now, |clock| clock.wall());
        let millis = wall.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        Now::new(uptime, millis.try_into().ok().map(UnixTime::from_millis))
    }
}
