//! A clock that a test moves.

use std::sync::Mutex;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use aztoken::Clock;

/// The wall clock at the start of a test, in Unix seconds.
pub(crate) const T: u64 = 1_800_000_000;

pub(crate) fn at(unix_seconds: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(unix_seconds)
}

pub(crate) struct ManualClock(Mutex<(Duration, SystemTime)>);

impl ManualClock {
    pub(crate) fn new() -> Self {
        Self(Mutex::new((Duration::from_secs(100_000), at(T))))
    }

    pub(crate) fn advance(&self, by: Duration) {
        let mut now = self.0.lock().unwrap();
        *now = (now.0 + by, now.1 + by);
    }

    pub(crate) fn set_uptime(&self, uptime: Duration) {
        self.0.lock().unwrap().0 = uptime;
    }

    pub(crate) fn set_wall(&self, wall: SystemTime) {
        self.0.lock().unwrap().1 = wall;
    }
}

impl Clock for ManualClock {
    fn uptime(&self) -> Duration {
        self.0.lock().unwrap().0
    }

    fn wall(&self) -> SystemTime {
        self.0.lock().unwrap().1
    }
}
