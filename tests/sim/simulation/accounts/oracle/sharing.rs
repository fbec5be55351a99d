//! Processes that share `cache_dir` send an app's requests as if they were one.

use std::collections::BTreeMap;

use super::Oracle;
use crate::accounts::cast::{Key, USUAL_TIMEOUT};
use crate::clock::{Millis, SECOND};

/// The first back-off, with all of its jitter.
const SHORTEST_BACKOFF: Millis = SECOND / 2;
/// A fetch whose lock was removed may take this long to remove what it wrote.
const AFTERMATH: Millis = SECOND;

#[derive(Default)]
pub(super) struct Sharing {
    latest: BTreeMap<Key, Request>,
    /// A fetch that began earlier may have lost its lock, or may not find or leave a file.
    disturbed_until: Millis,
    is_disk_full: bool,
}

#[derive(Clone, Copy, Debug)]
struct Request {
    process: usize,
    /// A fetch is known by the deadline that all its requests share.
    fetch_began: Millis,
    /// `None` until the reply has come.
    spares_requests_until: Option<Millis>,
}

impl Oracle {
    pub(crate) fn disturb_sharing(&mut self) {
        self.sharing.disturbed_until = self.journal.now() + AFTERMATH;
    }

    pub(crate) fn disk_changed(&mut self, is_full: bool) {
        self.journal.record("disk is full", is_full);
        self.sharing.is_disk_full = is_full;
        self.disturb_sharing();
    }

    /// `time_left` is until the deadline of its fetch.
    pub(crate) fn app_request(&mut self, process: usize, key: Key, time_left: Millis) {
        let now = self.journal.now();
        let fetch_began = now + time_left - USUAL_TIMEOUT;
        let request = Request { process, fetch_began, spares_requests_until: None };
        let Some(last) = self.sharing.latest.insert(key, request) else { return };
        let is_retry = (last.process, last.fetch_began) == (process, fetch_began);
        let is_disturbed = self.sharing.is_disk_full
            || !self.removals.is_empty()
            || last.fetch_began.min(fetch_began) <= self.sharing.disturbed_until;
        if is_retry || is_disturbed {
            return;
        }
        self.journal.record("app request that nothing disturbed", key);
        let (until, details) = (last.spares_requests_until, (key, request, last));
        self.journal.require(until.is_some(), "one process fetches at a time", details);
        self.journal.require(until <= Some(now), "processes share tokens and back-off", details);
    }

    /// `status` is `None` if the process got nothing that it could use.
    pub(crate) fn app_reply(
        &mut self,
        process: usize,
        key: Key,
        status: Option<u16>,
        delay: Millis,
    ) {
        let spared = match status {
            Some(200) => self.life / 3 - delay,
            Some(401) => SHORTEST_BACKOFF,
            _ => 0,
        };
        if let Some(last) = self.sharing.latest.get_mut(&key).filter(|it| it.process == process) {
            last.spares_requests_until = Some(self.journal.now() + spared);
        }
    }
}
