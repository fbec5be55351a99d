//! The bounded cache and its running fetches. `Schedule` makes each decision about an entry, and
//! this carries it out.

use std::sync::Arc;

use aztoken_core::{Decision, Fingerprint, Schedule, Uptime};
use aztoken_settings::error::Details;
use aztoken_settings::{Error, Result};
use foldhash::HashMap;
use indexmap::IndexMap;

use crate::action::{Action, Fetch, FileStamp};
use crate::call::Call;
use crate::context::Context;
use crate::key::Key;
use crate::owner::Owner;
use crate::token::IssuedToken;
use crate::waits::{Signal, WaitId};
use crate::warm::Warm;

/// A full cache looks for dead entries at most this often, since that reads every entry.
const SWEEP_SPACING_MILLIS: u32 = 1000;
const EVICTION_PROBES: usize = 64;

pub(crate) struct Cache {
    entries: IndexMap<Arc<Key>, Entry, foldhash::fast::RandomState>,
    max_entries: usize,
    sweep_at: Uptime,
    /// How many entries the last sweep left.
    survivors: usize,
    last_fetch: u64,
    /// The callers who wait for each running fetch.
    waiters: HashMap<u64, Vec<WaitId>>,
    pub(crate) warm: Warm,
}

#[derive(Default)]
struct Entry {
    /// Keeps the owner alive, for an equal credential that is built later.
    _owner: Option<Arc<Owner>>,
    schedule: Schedule,
    token: Option<Arc<IssuedToken>>,
    fetch: Option<u64>,
    failure: Option<Box<(Error, Vec<FileStamp>)>>,
}

/// How a call goes on.
pub(crate) enum Lookup {
    Answer(Result<Arc<IssuedToken>>),
    /// Wait for this fetch, and take its result.
    Join(u64),
    /// Wait for this fetch, which has other claims, and then ask again.
    Queue(u64),
}

impl Cache {
    pub(crate) fn new(max_entries: usize) -> Self {
        let (entries, sweep_at, waiters, warm) = Default::default();
        Self { entries, max_entries, sweep_at, survivors: 0, last_fetch: 0, waiters, warm }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn token(&self, key: &Key) -> Option<&IssuedToken> {
        self.entries.get(key)?.token.as_deref()
    }

    /// Caches a token that an earlier engine had.
    pub(crate) fn restore(&mut self, cx: &mut Context, token: Arc<IssuedToken>) {
        let schedule = Schedule::restored(Some(token.lifetime), Default::default());
        let (key, entry) =
            (token.key.clone(), Entry { schedule, token: Some(token), ..Entry::default() });
        entry.publish(cx);
        self.entries.insert(key, entry);
    }

    /// Decides one call, and starts a fetch if one is due.
    pub(crate) fn look_up(&mut self, cx: &mut Context, call: &Arc<Call>) -> Lookup {
        let Some(entry) = self.entries.get(&call.key) else {
            self.make_room(cx);
            let entry = Entry { _owner: call.requester.owner.clone(), ..Entry::default() };
            self.entries.insert(call.key.clone(), entry);
            return Lookup::Join(self.start(cx, call, None));
        };
        let decision = entry.schedule.decide(cx.uptime(), call.claims_id);
        match (decision, entry.token.clone(), entry.fetch, entry.failure.as_deref()) {
            (Decision::Serve, Some(token), ..) => Lookup::Answer(Ok(token)),
            (Decision::ServeAndRefresh, Some(token), ..) => {
                self.start(cx, call, None);
                Lookup::Answer(Ok(token))
            }
            (Decision::Join, _, Some(fetch), _) => Lookup::Join(fetch),
            (Decision::Queue, _, Some(fetch), _) => Lookup::Queue(fetch),
            (Decision::FailUntil(until), .., Some((error, files))) if files.is_empty() => {
                Lookup::Answer(Err(replayed(error, until, cx.uptime())))
            }
            (Decision::FailUntil(_), .., Some((_, files))) => {
                let files = files.clone();
                Lookup::Join(self.start(cx, call, Some(files)))
            }
            _ => Lookup::Join(self.start(cx, call, None)),
        }
    }

    /// Opens a wait that gets the result of the running `fetch`.
    pub(crate) fn wait_for(&mut self, cx: &mut Context, fetch: u64, deadline: Uptime) -> WaitId {
        let id = cx.open_wait(Some(deadline));
        self.waiters.entry(fetch).or_default().push(id);
        id
    }

    fn start(&mut self, cx: &mut Context, call: &Arc<Call>, files: Option<Vec<FileStamp>>) -> u64 {
        self.last_fetch += 1;
        let entry = &mut self.entries[&call.key];
        entry.schedule.start(call.claims_id);
        entry.fetch = Some(self.last_fetch);
        entry.publish(cx);
        cx.stats.fetches += u64::from(files.is_none());
        let owner = call.requester.owner.as_deref();
        // An impatient caller must not cut short a fetch that others share.
        let millis = call.wait_millis.max(call.identity().timeout_millis());
        let fetch = Fetch {
            id: self.last_fetch,
            call: call.clone(),
            cached: entry.token.clone(),
            began: cx.uptime(),
            deadline: cx.uptime().plus_millis(millis),
            epoch: cx.epoch,
            generation: owner.map(|it| cx.owners.state(it).generation).unwrap_or_default(),
            only_if_changed: files,
        };
        cx.actions.push_back(Action::Fetch(fetch));
        self.last_fetch
    }

    /// Whether the cache or a caller still has a use for the result of `fetch`.
    pub(crate) fn is_wanted(&mut self, cx: &Context, fetch: &Fetch) -> bool {
        let mut waiters = self.waiters.get(&fetch.id).into_iter().flatten();
        waiters.any(|&id| cx.waits.is_open(id)) || self.entry_of(fetch).is_some()
    }

    /// For a fetch that was started during a back-off: a changed file ends that, and otherwise the
    /// fetch is over and its callers get the last failure. Returns whether it goes ahead.
    pub(crate) fn handle_files(&mut self, cx: &mut Context, fetch: &Fetch, changed: bool) -> bool {
        match self.entry_of(fetch) {
            Some(Entry { schedule, fetch: running, failure: Some(failure), .. }) if !changed => {
                schedule.abandon();
                *running = None;
                let error = replayed(&failure.0, schedule.backoff().1, cx.uptime());
                self.conclude(cx, fetch, Err(error));
                return false;
            }
            Some(entry) => entry.schedule.credential_changed(),
            None => {}
        }
        cx.stats.fetches += 1;
        true
    }

    /// Records a fetch's end. `files` are the credential's, as the fetch read them.
    pub(crate) fn finish(
        &mut self,
        cx: &mut Context,
        fetch: &Fetch,
        mut result: Result<Arc<IssuedToken>>,
        files: Vec<FileStamp>,
    ) {
        cx.stats.failures += u64::from(result.is_err());
        if let Some(entry) = self.entry_of(fetch) {
            entry.fetch = None;
            match &mut result {
                Ok(token) => {
                    entry.schedule.succeed(token.lifetime);
                    (entry.token, entry.failure) = (Some(token.clone()), None);
                }
                Err(error) => {
                    let (asked, random) = (Details::of(error).retry_after_ms, cx.random());
                    let (now, random) = (cx.uptime(), u32::from_le_bytes(random));
                    let until = entry.schedule.fail(now, error.kind(), asked, random);
                    *error = replayed(error, until, now);
                    entry.failure = Some(Box::new((error.clone(), files)));
                }
            }
        }
        if fetch.call.has_claims() {
            cx.actions.push_back(Action::Withdraw);
        }
        self.conclude(cx, fetch, result);
    }

    fn conclude(&mut self, cx: &mut Context, fetch: &Fetch, result: Result<Arc<IssuedToken>>) {
        self.entries.get(&fetch.call.key).into_iter().for_each(|entry| entry.publish(cx));
        self.set_warm_timer(&fetch.call.key);
        for id in self.waiters.remove(&fetch.id).unwrap_or_default() {
            cx.waits.signal(id, Signal::Fetched(result.clone()));
        }
    }

    /// `None` if the entry has been forgotten since the fetch began, and then it stays so.
    fn entry_of(&mut self, fetch: &Fetch) -> Option<&mut Entry> {
        self.entries.get_mut(&fetch.call.key).filter(|entry| entry.fetch == Some(fetch.id))
    }

    /// The entries of `identity` from which [`invalidate`](Self::invalidate) would drop `token` now.
    pub(crate) fn holding(
        &self,
        identity: &Fingerprint,
        token: &str,
        now: Uptime,
    ) -> Vec<Arc<Key>> {
        let ours = self.entries.iter().filter(|(key, _)| key.identity == *identity);
        let holding = ours.filter(|(_, it)| it.holds(token) && { it.schedule }.invalidate(now));
        holding.map(|(key, _)| key.clone()).collect()
    }

    pub(crate) fn invalidate(&mut self, cx: &mut Context, key: &Arc<Key>, token: &str) -> bool {
        let Some(entry) = self.entries.get_mut(key) else { return false };
        let is_dropped = entry.holds(token) && entry.schedule.invalidate(cx.uptime());
        if is_dropped {
            entry.token = None;
            cx.actions.push_back(Action::Unpublish(key.clone()));
            self.set_warm_timer(key);
        }
        is_dropped
    }

    pub(crate) fn forget(&mut self, cx: &mut Context, identity: &Fingerprint) {
        self.remove_where(cx, |key, _| key.identity == *identity);
    }

    /// For when the uptime went back, and no deadline means anything.
    pub(crate) fn clear(&mut self, cx: &mut Context) {
        self.remove_where(cx, |_, _| true);
        self.warm_up(cx, &self.warm.all());
    }

    /// The running fetches are gone. Each entry keeps its token and its back-off.
    pub(crate) fn handle_fork(&mut self, cx: &mut Context) {
        self.waiters.clear();
        for entry in self.entries.values_mut().filter(|entry| entry.fetch.is_some()) {
            entry.schedule.abandon();
            entry.fetch = None;
            entry.publish(cx);
        }
        self.warm.handle_fork();
        self.warm.all().iter().for_each(|call| self.set_warm_timer(&call.key));
    }

    /// Starts the fetches that are due for these warm scopes, and sets their timers.
    pub(crate) fn warm_up(&mut self, cx: &mut Context, calls: &[Arc<Call>]) {
        for call in calls {
            if self.wake_at(&call.key).is_some_and(|at| cx.uptime().has_reached(at)) {
                self.look_up(cx, call);
            }
            self.set_warm_timer(&call.key);
        }
    }

    fn wake_at(&self, key: &Key) -> Option<Uptime> {
        self.entries.get(key).map_or(Schedule::EMPTY, |entry| entry.schedule).wake_at()
    }

    fn set_warm_timer(&mut self, key: &Key) {
        self.warm.set_timer(key, self.wake_at(key));
    }

    fn remove_where(&mut self, cx: &mut Context, unwanted: impl Fn(&Key, &Schedule) -> bool) {
        let removed = self.entries.extract_if(.., |key, entry| unwanted(key, &entry.schedule));
        cx.actions.extend(removed.map(|(key, _)| Action::Unpublish(key)));
        self.sweep_at = Uptime::ZERO;
    }

    /// Dead entries go first, then random ones: least-recently-used would miss every time in a
    /// controller's loop that is one entry too long. A running fetch stays, even over the bound.
    fn make_room(&mut self, cx: &mut Context) {
        let now = cx.uptime();
        // Sweeping at each doubling too keeps memory in proportion to the living.
        let is_crowded = self.len() >= self.max_entries.min(self.survivors * 2 + 64);
        if is_crowded && now.has_reached(self.sweep_at) {
            self.remove_where(cx, |_, schedule| schedule.is_dead(now));
            (self.sweep_at, self.survivors) = (now.plus_millis(SWEEP_SPACING_MILLIS), self.len());
        }
        while self.len() >= self.max_entries {
            let start = u32::from_le_bytes(cx.random()) as usize % self.len();
            let mut probes = (start..self.len()).chain(0..start).take(EVICTION_PROBES);
            let victim = probes.find(|&at| self.entries[at].fetch.is_none());
            let Some((key, _)) = victim.and_then(|at| self.entries.swap_remove_index(at)) else {
                break;
            };
            cx.actions.push_back(Action::Unpublish(key));
        }
    }
}

impl Entry {
    fn holds(&self, value: &str) -> bool {
        self.token.as_ref().is_some_and(|token| token.value() == value)
    }

    fn publish(&self, cx: &mut Context) {
        let servable = self.token.clone().zip(self.schedule.only_serve_until());
        cx.actions.extend(servable.map(|(token, until)| Action::Publish(token, until)));
    }
}

/// `error`, saying for how long it is replayed without a new request.
pub(crate) fn replayed(error: &Error, until: Uptime, now: Uptime) -> Error {
    Details::change(error.clone(), |it| it.retry_after_ms = Some(now.millis_until(until)))
}
