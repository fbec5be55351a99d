//! Named operations in JSON, as `docs/stdio.md` describes them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use log::{Level, LevelFilter};

use super::callbacks::{Callbacks, Request};
use super::json::{self, Object};
use super::{Event, Queue, Refusal, operations, records};
use crate::sys::PerProcess;

/// How many log records wait for a reader. Later ones are counted and dropped.
const MAX_UNREAD_RECORDS: usize = 1024;

/// Operations in flight on the process's default client, and the messages that they yield.
///
/// In the child after a `fork` it is empty and open, and its log level is off.
pub struct Session(PerProcess<Open>);

/// What [`Session::receive`] found.
pub enum Received {
    /// One JSON object. It may hold a token.
    Message(Object),
    /// Nothing came in time.
    Empty,
    /// The session is closed, and everything has been collected.
    Closed,
}

struct Open(Arc<Outbox>);

pub(super) struct Outbox {
    queue: Queue<Object, Notice>,
    unread_records: AtomicUsize,
    dropped_records: AtomicUsize,
    pub(super) callbacks: Callbacks,
}

/// A message that is no result.
enum Notice {
    Log(LogEntry),
    Callback(Request),
}

enum LogEntry {
    Record(Level, String),
    /// Stands where records were dropped.
    Gap,
}

impl Session {
    /// An open session. It starts no thread.
    #[expect(clippy::new_without_default, reason = "it is made in constants")]
    pub const fn new() -> Self {
        Self(PerProcess::new())
    }

    /// Runs one operation, blocks until it ends, and returns its `result` message, with id 0.
    pub fn call(submission: &str) -> String {
        let session = Self::new();
        let work = operations::start(submission, session.outbox());
        result_message(0, crate::future::block_on(work)).into_string()
    }

    /// Starts an operation without blocking. Unless it is refused, it yields exactly one `result`,
    /// even if `submission` is not JSON.
    pub fn submit(&self, id: u64, submission: &str) -> Result<(), Refusal> {
        let outbox = self.outbox();
        // Some operations act at once, and one that is refused must not.
        outbox.queue.admits(id)?;
        outbox.queue.submit(id, operations::start(submission, outbox))
    }

    /// Makes the operation's result a `cancelled` error. It returns `false` if there is no such
    /// operation, as when its result has been collected.
    pub fn cancel(&self, id: u64) -> bool {
        self.outbox().queue.cancel(id)
    }

    /// The next message, waiting at most `timeout` for it. Without a timeout, `None` means closed.
    pub fn next(&self, timeout: Option<Duration>) -> Option<String> {
        match self.receive(timeout) {
            Received::Message(message) => Some(message.into_string()),
            Received::Empty | Received::Closed => None,
        }
    }

    /// [`next`](Self::next) for a caller that wipes messages, or must tell empty from closed.
    pub fn receive(&self, timeout: Option<Duration>) -> Received {
        let outbox = self.outbox();
        match outbox.queue.next(timeout) {
            Event::Finished(id, result) => Received::Message(result_message(id, result)),
            Event::Pushed(notice) => Received::Message(outbox.collect(notice)),
            Event::Empty => Received::Empty,
            Event::Closed => Received::Closed,
        }
    }

    /// As the operation `log` does.
    pub fn set_log_level(&self, level: &str) -> crate::Result<()> {
        records::level(level).map(|level| records::subscribe(self.outbox(), level))
    }

    /// For a session that is used for nothing but the log: it blocks until the next record, and gives
    /// its level and its message. `None` means closed.
    pub fn next_record(&self) -> Option<(&'static str, String)> {
        let outbox = self.outbox();
        let Event::Pushed(Notice::Log(entry)) = outbox.queue.next(None) else { return None };
        Some(outbox.read(entry))
    }

    /// Cancels every operation and takes no more. Their results can still be collected.
    pub fn close(&self) {
        records::subscribe(self.outbox(), LevelFilter::Off);
        self.outbox().queue.close();
        self.outbox().callbacks.close();
    }

    pub(super) fn outbox(&self) -> &Arc<Outbox> {
        let open = || {
            let (unread_records, dropped_records, callbacks) = Default::default();
            let queue = Queue::new(|_| ());
            Open(Arc::new(Outbox { queue, unread_records, dropped_records, callbacks }))
        };
        &self.0.get_or_init(open).0
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        records::subscribe(&self.0, LevelFilter::Off);
        self.0.queue.close();
        self.0.callbacks.close();
    }
}

impl Outbox {
    pub(super) fn record(&self, level: Level, message: &str) {
        let count = |unread| (unread < MAX_UNREAD_RECORDS).then_some(unread + 1);
        if self.unread_records.fetch_update(Relaxed, Relaxed, count).is_ok() {
            self.queue.push(Notice::Log(LogEntry::Record(level, message.into())));
        } else if self.dropped_records.fetch_add(1, Relaxed) == 0 {
            self.queue.push(Notice::Log(LogEntry::Gap));
        }
    }

    pub(super) fn ask(&self, request: Request) {
        self.queue.push(Notice::Callback(request));
    }

    fn collect(&self, notice: Notice) -> Object {
        match notice {
            Notice::Log(entry) => {
                let (level, message) = self.read(entry);
                Object::new().with("type", "log").with("level", level).with("message", message)
            }
            Notice::Callback(request) => request.message(),
        }
    }

    fn read(&self, entry: LogEntry) -> (&'static str, String) {
        let (level, message) = match entry {
            LogEntry::Record(level, message) => {
                self.unread_records.fetch_sub(1, Relaxed);
                (level, message)
            }
            LogEntry::Gap => {
                let dropped = self.dropped_records.swap(0, Relaxed);
                (Level::Warn, format!("{dropped} unread log records were dropped"))
            }
        };
        (records::level_name(level), message)
    }
}

fn result_message(id: u64, result: crate::Result<Object>) -> Object {
    let message = Object::new().with("type", "result").with("id", id);
    match result {
        Ok(value) => message.with("value", value),
        Err(error) => message.with("error", json::error(&error)),
    }
}
