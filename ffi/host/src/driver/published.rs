//! The tokens that the engine has published. Readers take no lock; the one writer, who is in the
//! engine, replaces a short bucket.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use arc_swap::ArcSwap;
use aztoken_core::Uptime;
use aztoken_engine::{IssuedToken, Key, KeyRef};

use super::recent::TableQuery;
use crate::token::Token;

const ENTRIES_PER_BUCKET: usize = 4;
const MOST_BUCKETS: usize = 1 << 20;
/// With a single reference count, two threads that ask for one token at once are slower than one.
const COUNTS: usize = 4;

#[derive(Clone)]
struct Entry {
    /// So that a look-up passes the other entries without a cache miss.
    hash: u64,
    until: Uptime,
    token: [Token; COUNTS],
}

type Bucket = ArcSwap<Box<[Entry]>>;

pub(super) struct Published {
    buckets: Box<[OnceLock<Bucket>]>,
    hasher: foldhash::fast::RandomState,
    /// It changes after each change of a bucket.
    version: AtomicU64,
}

/// A version that no table has had.
fn new_version() -> u64 {
    static VERSIONS: AtomicU64 = AtomicU64::new(0);
    VERSIONS.fetch_add(1, Ordering::Relaxed)
}

impl Published {
    pub(super) fn new(max_entries: usize) -> Self {
        let count = (max_entries / ENTRIES_PER_BUCKET).min(MOST_BUCKETS).next_power_of_two();
        let buckets = (0..count).map(|_| OnceLock::new()).collect();
        Self { buckets, hasher: Default::default(), version: new_version().into() }
    }

    #[inline(always)]
    pub(super) fn serve(&self, key: KeyRef<'_, impl AsRef<[u8]>>, now: Uptime) -> Option<Token> {
        // The version is read first, so that what is remembered is never older than it.
        let version = self.version.load(Ordering::Acquire);
        let lookup = TableQuery { version, digest: key.quick_digest() };
        match lookup.recall(now) {
            Some(token) if key.matches(token.key()) => Some(token),
            _ => self.serve_from_bucket(key, lookup, now),
        }
    }

    #[inline(never)]
    fn serve_from_bucket(
        &self,
        key: KeyRef<'_, impl AsRef<[u8]>>,
        lookup: TableQuery,
        now: Uptime,
    ) -> Option<Token> {
        let (hash, count) = (key.hash(&self.hasher), count_of_this_thread());
        let bucket = self.bucket(hash).get()?.load();
        let entry =
            bucket.iter().find(|it| it.hash == hash && key.matches(it.token[count].key()))?;
        let token = (!now.has_reached(entry.until)).then(|| entry.token[count].clone())?;
        lookup.remember(&token, entry.until);
        Some(token)
    }

    pub(super) fn insert(&self, token: &Arc<IssuedToken>, until: Uptime) {
        let hash = token.key.borrowed().hash(&self.hasher);
        let counts = std::array::from_fn(|_| Token::new(token.clone()));
        self.replace(hash, &token.key, Some(Entry { hash, until, token: counts }));
    }

    pub(super) fn remove(&self, key: &Key) {
        self.replace(key.borrowed().hash(&self.hasher), key, None);
    }

    fn replace(&self, hash: u64, key: &Key, entry: Option<Entry>) {
        let bucket = self.bucket(hash).get_or_init(ArcSwap::default);
        let old = bucket.load_full();
        let others = old.iter().filter(|other| other.token[0].key() != key).cloned();
        bucket.store(Arc::new(others.chain(entry).collect()));
        self.version.store(new_version(), Ordering::Release);
    }

    #[inline]
    fn bucket(&self, hash: u64) -> &OnceLock<ArcSwap<Box<[Entry]>>> {
        &self.buckets[hash as usize & (self.buckets.len() - 1)]
    }
}

/// The threads that make hits are dealt the reference counts in turn.
fn count_of_this_thread() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static MINE: Cell<usize> = const { Cell::new(0) });
    if MINE.get() == 0 {
        MINE.set(THREADS.fetch_add(1, Ordering::Relaxed).wrapping_add(1));
    }
    MINE.get() % COUNTS
}
