//! A process has one logger. This one serves its sessions and one listener.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use aztoken_session::messages::LogRecord;
use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::blocking::lock;
use crate::sys::PerProcess;

pub(super) trait Subscriber: Send + Sync {
    fn record(&self, record: &LogRecord);
}

type Subscribers = Vec<(Arc<dyn Subscriber>, LevelFilter)>;

static SUBSCRIBERS: PerProcess<Mutex<Subscribers>> = PerProcess::new();
/// The listener takes no lock, so that the child of a `fork` keeps it.
static LISTENER: OnceLock<fn(Level, &str)> = OnceLock::new();
static LISTENER_LEVEL: AtomicUsize = AtomicUsize::new(LevelFilter::Off as usize);

/// Sends aztoken's records up to `level` to `listener`. Later calls change only the level.
pub fn listen(listener: fn(Level, &str), level: LevelFilter) {
    LISTENER.get_or_init(|| listener);
    let subscribers = lock(subscribers());
    LISTENER_LEVEL.store(level as usize, Ordering::Relaxed);
    install(&subscribers);
}

pub(super) fn subscribe(subscriber: Arc<dyn Subscriber>, level: LevelFilter) {
    let mut subscribers = lock(subscribers());
    let before = subscribers.len();
    subscribers.retain(|(other, _)| !Arc::ptr_eq(other, &subscriber));
    if level != LevelFilter::Off {
        subscribers.push((subscriber, level));
    } else if subscribers.len() == before {
        return;
    }
    install(&subscribers);
}

fn subscribers() -> &'static Mutex<Subscribers> {
    SUBSCRIBERS.get_or_init(Mutex::default)
}

/// A program that has a logger of its own keeps it, and its level.
fn install(subscribers: &Subscribers) {
    static INSTALLED: OnceLock<bool> = OnceLock::new();
    if *INSTALLED.get_or_init(|| log::set_logger(&Router).is_ok()) {
        let levels = subscribers.iter().map(|(_, level)| *level);
        log::set_max_level(levels.fold(listener_level(), Ord::max));
    }
}

fn listener_level() -> LevelFilter {
    LevelFilter::iter().nth(LISTENER_LEVEL.load(Ordering::Relaxed)).unwrap_or(LevelFilter::Off)
}

struct Router;

impl Log for Router {
    /// Other crates make no promise to keep secrets out of their records.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().split("::").next() == Some("aztoken")
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let (level, record) = (record.level(), LogRecord::of(record));
        for (subscriber, _) in lock(subscribers()).iter().filter(|(_, wanted)| level <= *wanted) {
            subscriber.record(&record);
        }
        if let Some(listener) = LISTENER.get().filter(|_| level <= listener_level()) {
            listener(level, &record.message);
        }
    }

    fn flush(&self) {}
}
