//! The bounded map of entries. Readers take no lock; a writer replaces one short bucket.

use std::sync::atomic::{self, Ordering};
use std::sync::{Arc, OnceLock};

use aztoken_core::{ClaimsId, Decision, Fingerprint, Schedule, Uptime};

use super::recent::Lookup;
use super::runtime::{ArcSwap, AtomicU64, Mutex, MutexGuard, lock, random};
use super::{Ask, Fetch, Key, KeyRef};
use crate::files::Seen;
use crate::owner::Owner;
use crate::token::SharedToken;
use crate::{Error, Token};

const ENTRIES_PER_BUCKET: usize = 4;
const MOST_BUCKETS: usize = 1 << 20;
/// A full table looks for dead entries at most this often, since that reads every entry.
const SWEEP_SPACING_MILLIS: u32 = 1000;
const EVICTION_PROBES: usize = 64;

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) key: Arc<Key>,
    /// Keeps the owner alive, for an equal credential that is built later.
    owner: Option<Arc<Owner>>,
    pub(super) schedule: Schedule,
    pub(super) token: Option<SharedToken>,
    pub(super) fetch: Option<Arc<Fetch>>,
    pub(super) failure: Option<Arc<Failed>>,
}

pub(super) struct Failed {
    pub(super) error: Error,
    pub(super) files: Vec<Seen>,
}

impl Entry {
    pub(super) fn new(ask: &Ask) -> Self {
        let (key, owner) = (ask.key.clone(), ask.plan.owner.clone());
        Self { key, owner, schedule: Schedule::EMPTY, token: None, fetch: None, failure: None }
    }

    pub(super) fn token(&self) -> Option<Token> {
        self.token.as_ref().map(|token| token.get().clone())
    }

    /// The entry as a forked child has it, where no fetch is running.
    fn inherited(&self) -> Option<Self> {
        // The fork may have come between a sign-out and the removal of its tokens.
        if self.token.is_some() && self.owner.as_ref().is_some_and(|it| it.is_signed_out()) {
            return None;
        }
        let mut entry = Self { fetch: None, ..self.clone() };
        entry.schedule.abandon();
        Some(entry)
    }
}

/// The hash stands beside each entry, so that a look-up passes the others without a cache miss.
type Bucket = Vec<(u64, Entry)>;

pub(super) struct Table {
    buckets: Box<[OnceLock<ArcSwap<Bucket>>]>,
    hasher: foldhash::fast::RandomState,
    max_entries: usize,
    /// It changes after each change of a bucket.
    version: AtomicU64,
    index: Mutex<Index>,
}

/// A version that no table has had.
fn new_version() -> u64 {
    static VERSIONS: atomic::AtomicU64 = atomic::AtomicU64::new(0);
    VERSIONS.fetch_add(1, Ordering::Relaxed)
}

#[derive(Default)]
struct Index {
    keys: Vec<Arc<Key>>,
    sweep_at: Uptime,
    /// How many entries the last sweep left.
    survivors: usize,
}

impl Table {
    pub(super) fn new(max_entries: usize) -> Self {
        let count = (max_entries / ENTRIES_PER_BUCKET).min(MOST_BUCKETS).next_power_of_two();
        let buckets = (0..count).map(|_| OnceLock::new()).collect();
        let version = AtomicU64::new(new_version());
        Self { buckets, hasher: Default::default(), max_entries, version, index: Mutex::default() }
    }

    /// The entry's token, if serving it is all there is to do.
    #[inline(always)]
    pub(super) fn serve(&self, key: KeyRef<'_, impl AsRef<[u8]>>, now: Uptime) -> Option<Token> {
        // The version is read first, so that what is remembered is never older than it.
        let version = self.version.load(Ordering::Acquire);
        let lookup = Lookup { version, digest: key.quick_digest() };
        match lookup.recall(now) {
            Some(token) if key.matches(token.key()) => Some(token),
            _ => self.serve_from_bucket(key, lookup, now),
        }
    }

    #[inline(never)]
    fn serve_from_bucket(
        &self,
        key: KeyRef<'_, impl AsRef<[u8]>>,
        lookup: Lookup,
        now: Uptime,
    ) -> Option<Token> {
        self.read(key, |entry| {
            let serves = entry.schedule.decide(now, ClaimsId::NONE) == Decision::Serve;
            let token = entry.token.as_ref().filter(|_| serves)?.for_this_thread();
            lookup.remember(entry.schedule, &token);
            Some(token)
        })?
    }

    pub(super) fn read<T>(
        &self,
        key: KeyRef<'_, impl AsRef<[u8]>>,
        read: impl FnOnce(&Entry) -> T,
    ) -> Option<T> {
        let hash = key.hash(&self.hasher);
        let bucket = self.bucket(hash).get()?.load();
        let (_, entry) =
            bucket.iter().find(|(other, entry)| *other == hash && key.matches(&entry.key))?;
        Some(read(entry))
    }

    /// The writer's lock. It is held for moments, and never across I/O.
    pub(super) fn write(&self) -> Writer<'_> {
        Writer { table: self, index: lock(&self.index) }
    }

    /// Empties a forked child's copy of its parent's table, without the lock.
    pub(super) fn release_inherited(&self) {
        let empty = Arc::<Bucket>::default();
        self.used_buckets().for_each(|bucket| bucket.store(empty.clone()));
    }

    fn used_buckets(&self) -> impl Iterator<Item = &ArcSwap<Bucket>> {
        self.buckets.iter().filter_map(OnceLock::get)
    }

    #[inline]
    fn bucket(&self, hash: u64) -> &OnceLock<ArcSwap<Bucket>> {
        &self.buckets[hash as usize & (self.buckets.len() - 1)]
    }

    fn replace(&self, key: &Key, entry: Option<Entry>) {
        let hash = key.borrowed().hash(&self.hasher);
        let bucket = self.bucket(hash).get_or_init(ArcSwap::default);
        let old = bucket.load_full();
        let mut new = Vec::with_capacity(old.len() + 1);
        new.extend(old.iter().filter(|(_, other)| *other.key != *key).cloned());
        new.extend(entry.map(|entry| (hash, entry)));
        new.shrink_to_fit();
        bucket.store(Arc::new(new));
        self.version.store(new_version(), Ordering::Release);
    }

    fn has(&self, key: &Key, property: impl FnOnce(&Schedule) -> bool) -> bool {
        self.read(key.borrowed(), |entry| property(&entry.schedule)) == Some(true)
    }
}

pub(super) struct Writer<'a> {
    table: &'a Table,
    index: MutexGuard<'a, Index>,
}

impl Writer<'_> {
    pub(super) fn len(&self) -> usize {
        self.index.keys.len()
    }

    pub(super) fn get(&self, key: &Key) -> Option<Entry> {
        self.table.read(key.borrowed(), Entry::clone)
    }

    pub(super) fn entries_of(&self, identity: &Fingerprint) -> Vec<Entry> {
        let keys = self.index.keys.iter().filter(|key| key.identity == *identity);
        keys.filter_map(|key| self.get(key)).collect()
    }

    pub(super) fn put(&mut self, entry: Entry, now: Uptime) {
        let key = entry.key.clone();
        if !self.table.has(&key, |_| true) {
            self.make_room(now);
            self.index.keys.push(key.clone());
        }
        self.table.replace(&key, Some(entry));
    }

    /// Fills an empty table from the buckets of the parent process's, whose index is not read.
    pub(super) fn inherit(&mut self, parent: &Table) {
        for bucket in parent.used_buckets() {
            for entry in bucket.load_full().iter().filter_map(|(_, entry)| entry.inherited()) {
                let key = entry.key.clone();
                self.table.replace(&key, Some(entry));
                self.index.keys.push(key);
            }
        }
    }

    pub(super) fn remove_where(&mut self, unwanted: impl Fn(&Key, &Table) -> bool) {
        let table = self.table;
        for key in self.index.keys.extract_if(.., |key| unwanted(key, table)) {
            table.replace(&key, None);
        }
        self.index.sweep_at = Uptime::ZERO;
    }

    /// Dead entries go first, then random ones: least-recently-used would miss every time in a
    /// controller's loop that is one entry too long. A running fetch stays, even over the bound.
    fn make_room(&mut self, now: Uptime) {
        // Sweeping at each doubling too keeps memory in proportion to the living.
        let crowded = self.len() >= self.table.max_entries.min(self.index.survivors * 2 + 64);
        if crowded && now.has_reached(self.index.sweep_at) {
            self.remove_where(|key, table| table.has(key, |schedule| schedule.is_dead(now)));
            self.index.sweep_at = now.plus_millis(SWEEP_SPACING_MILLIS);
            self.index.survivors = self.len();
        }
        while self.len() >= self.table.max_entries {
            let Some(victim) = self.random_idle() else { break };
            self.table.replace(&self.index.keys.swap_remove(victim), None);
        }
    }

    fn random_idle(&self) -> Option<usize> {
        let start = usize::from_ne_bytes(random()) % self.len();
        let mut probes = (start..self.len()).chain(0..start).take(EVICTION_PROBES);
        probes.find(|&at| !self.table.has(&self.index.keys[at], Schedule::is_fetching))
    }
}
