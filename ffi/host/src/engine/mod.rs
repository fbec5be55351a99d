//! One process's cache, threads and timers. `Schedule` makes every decision; this carries it out.

mod ask;
mod clouds;
mod fetch;
mod fork;
mod job;
mod key;
mod lanes;
mod owners;
mod recent;
#[cfg(not(aztoken_model))]
mod runtime;
mod sharing;
mod sign_in;
mod steps;
mod table;
mod timers;
mod vetting;
mod warm;
mod weak_list;

pub(crate) use ask::Ask;
pub(crate) use fetch::Seat;
pub(crate) use key::{Key, KeyRef};
pub(crate) use timers::{Epoch, TimerId};
pub(crate) use warm::KeepWarm;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use aztoken_core::{ClaimsId, Decision, Fingerprint, Uptime};
#[cfg(aztoken_model)]
use aztoken_runtime as runtime;

use crate::clock::Clocks;
use crate::files::Seen;
use crate::net::Network;
use crate::plan::Plan;
use crate::token::SharedToken;
use crate::{ClientBuilder, Error, Result, Stats, Token, withdrawals};
use clouds::Clouds;
use fetch::Fetch;
use job::Job;
use lanes::Lanes;
use owners::Owners;
use runtime::AtomicU64;
use sign_in::SignIns;
use table::{Entry, Failed, Table};
use timers::Timers;
use warm::Warm;

type Task = Box<dyn FnOnce() + Send>;

/// A panic in a user's transport or waker must not take a shared thread with it.
fn run(task: Task) {
    let _ = catch_unwind(AssertUnwindSafe(task));
}

pub(crate) struct Engine {
    clocks: Clocks,
    /// The latest reading of the uptime, to notice if it goes back.
    latest: AtomicU64,
    table: Table,
    lanes: Arc<Lanes>,
    pub(crate) timers: Arc<Timers>,
    warm: Warm,
    sign_ins: SignIns,
    pub(crate) owners: Owners,
    clouds: Clouds,
    pub(crate) network: Network,
    fetches: AtomicU64,
    failures: AtomicU64,
}

/// How a call goes on after [`Engine::begin`].
pub(crate) enum Begun {
    Token(Token),
    Failed(Error),
    Wait { seat: Seat, joined: bool },
}

impl Engine {
    fn new(options: &ClientBuilder) -> Arc<Self> {
        Arc::new(Self {
            clocks: options.clocks.clone(),
            latest: AtomicU64::new(0),
            table: Table::new(options.max_entries),
            lanes: Arc::default(),
            timers: Timers::new(options.clocks.clone()),
            warm: Warm::default(),
            sign_ins: SignIns::default(),
            owners: Owners::default(),
            clouds: Clouds::default(),
            network: Network::new(options.transport.clone()).watched_by(options.watcher.clone()),
            fetches: AtomicU64::new(0),
            failures: AtomicU64::new(0),
        })
    }

    /// The cached token, if serving it is all there is to do.
    #[inline]
    pub(crate) fn hit(&self, key: KeyRef<'_, impl AsRef<[u8]>>) -> Option<Token> {
        self.table.serve(key, self.uptime())
    }

    /// Decides one call, and starts a fetch if one is due. It never waits for one.
    pub(crate) fn begin(self: &Arc<Self>, ask: &Arc<Ask>) -> Begun {
        let outdated = self.failure_outdated_by_file(&ask.key);
        let (epoch, now) = (self.epoch(), self.uptime());
        let mut table = self.table.write();
        if self.timers.epoch() != epoch {
            drop(table);
            return self.begin(ask);
        }
        let mut entry = table.get(&ask.key).unwrap_or_else(|| Entry::new(ask));
        if entry.failure.as_ref().zip(outdated).is_some_and(|(last, old)| Arc::ptr_eq(last, &old)) {
            entry.schedule.credential_changed();
        }
        let decision = entry.schedule.decide(now, ask.claims_id);
        let cached = entry.token();
        let starts = matches!(decision, Decision::Fetch | Decision::ServeAndRefresh);
        let fetch = entry.fetch.get_or_insert_default().clone();
        let begun = match (decision, &cached, &entry.failure) {
            (Decision::Serve | Decision::ServeAndRefresh, Some(token), _) => {
                Begun::Token(token.clone())
            }
            (Decision::FailUntil(until), _, Some(failed)) => {
                Begun::Failed(failed.error.clone().retrying_after(Some(now.millis_until(until))))
            }
            _ => {
                Begun::Wait { seat: Seat::new(fetch.clone()), joined: decision != Decision::Queue }
            }
        };
        if starts {
            entry.schedule.start(ask.claims_id);
            table.put(entry, now);
            drop(table);
            self.fetches.fetch_add(1, Ordering::Relaxed);
            Job::start(self.clone(), ask.clone(), fetch, cached, epoch, now);
        }
        begun
    }

    /// Records a fetch's end, and then tells those who wait for it.
    fn finish(
        self: &Arc<Self>,
        ask: &Ask,
        fetch: &Arc<Fetch>,
        mut outcome: Result<SharedToken>,
        files: Vec<Seen>,
    ) {
        let (key, now) = (&ask.key, self.uptime());
        self.failures.fetch_add(outcome.is_err().into(), Ordering::Relaxed);
        let mut table = self.table.write();
        // The entry may have been forgotten meanwhile, and then it stays so.
        let ours = |entry: &Entry| entry.fetch.as_ref().is_some_and(|it| Arc::ptr_eq(it, fetch));
        if let Some(mut entry) = table.get(key).filter(ours) {
            entry.fetch = None;
            match &mut outcome {
                Ok(token) => {
                    entry.schedule.succeed(token.get().lifetime());
                    (entry.token, entry.failure) = (Some(token.clone()), None);
                }
                Err(error) => {
                    let random = u32::from_ne_bytes(runtime::random());
                    let until =
                        entry.schedule.fail(now, error.kind(), error.retry_after_millis(), random);
                    *error = error.clone().retrying_after(Some(now.millis_until(until)));
                    entry.failure = Some(Arc::new(Failed { error: error.clone(), files }));
                }
            }
            table.put(entry, now);
        }
        drop(table);
        if ask.claims_id != ClaimsId::NONE {
            withdrawals::announce();
        }
        self.rearm(key);
        fetch.complete(outcome);
    }

    /// The entry's last failure, if a file that it read has changed since.
    fn failure_outdated_by_file(&self, key: &Key) -> Option<Arc<Failed>> {
        let failed = self.table.read(key.borrowed(), |entry| entry.failure.clone())??;
        failed.files.iter().any(Seen::has_changed).then_some(failed)
    }

    pub(crate) fn invalidate(self: &Arc<Self>, plan: &Plan, rejected: &str) -> bool {
        let now = self.uptime();
        let mut table = self.table.write();
        let mut dropped = Vec::new();
        for mut entry in table.entries_of(&plan.fingerprint) {
            let named = entry.token().is_some_and(|token| token.value() == rejected);
            if named && entry.schedule.invalidate(now) {
                // With the table locked, so that no other thread reads it back in between.
                plan.entries().iter().for_each(|store| store.invalidate(&entry.key, rejected));
                entry.token = None;
                dropped.push(entry.key.clone());
                table.put(entry, now);
            }
        }
        drop(table);
        for key in &dropped {
            self.rearm(key);
        }
        !dropped.is_empty()
    }

    pub(crate) fn forget(&self, identity: &Fingerprint) {
        self.table.write().remove_where(|key, _| key.identity == *identity);
        self.sign_ins.forget(identity);
    }

    #[cfg(feature = "access")]
    pub(crate) fn now(&self) -> aztoken_core::Now {
        self.clocks.now()
    }

    /// The time. Never call it with the table locked.
    #[inline]
    pub(crate) fn uptime(&self) -> Uptime {
        // In this order, so that a thread that is held up sees no step back.
        let latest = Uptime::from_millis(self.latest.load(Ordering::Acquire));
        let now = self.clocks.uptime();
        if now != latest {
            self.clock_moved(latest, now);
        }
        now
    }

    /// Read it before the times that it is to vouch for.
    pub(crate) fn epoch(&self) -> Epoch {
        self.uptime();
        self.timers.epoch()
    }

    /// The time, unless it has gone back since `epoch`.
    pub(crate) fn uptime_in(&self, epoch: Epoch) -> Option<Uptime> {
        Some(self.uptime()).filter(|_| self.timers.epoch() == epoch)
    }

    #[cold]
    fn clock_moved(&self, latest: Uptime, now: Uptime) {
        if !now.went_back_from(latest) {
            self.latest.fetch_max(now.as_millis(), Ordering::Release);
            return;
        }
        let mut table = self.table.write();
        // Of the threads that see one step, only the first acts, or it would undo their new fetch.
        if self.latest.load(Ordering::Acquire) >= latest.as_millis() {
            table.remove_where(|_, _| true);
            self.timers.end_epoch();
            self.latest.store(now.as_millis(), Ordering::Release);
            drop(table);
            log::warn!("the uptime went back, so every cached token was dropped");
        }
    }

    pub(crate) fn settle(&self) {
        self.uptime();
        loop {
            self.timers.fire_due();
            // Timers and lanes hand work to each other, so both must be at rest at one moment.
            let before = self.timers.resting_count();
            self.lanes.wait_until_idle();
            if before.is_some() && before == self.timers.resting_count() {
                return;
            }
            runtime::yield_now();
        }
    }

    pub(crate) fn stats(&self) -> Stats {
        Stats {
            fetches: self.fetches.load(Ordering::Relaxed),
            failures: self.failures.load(Ordering::Relaxed),
            requests: self.network.requests(),
            entries: self.table.write().len(),
        }
    }
}
