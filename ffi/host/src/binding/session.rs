//! A session for threads: any number may submit to it, and wait for its messages.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use aztoken_engine::{BoxFuture, FetchReport};
use aztoken_session::messages::LogRecord;
use aztoken_session::remote::CallbackQuestion;
use aztoken_session::{Outbox, messages};
use aztoken_settings::Result;
use aztoken_settings::secret::Secret;
use log::LevelFilter;

use super::queue::{Event, Queue, Refusal};
use super::records::{self, Subscriber};
use crate::client::Client;
use crate::credential::Credential;
use crate::driver::FetchListener;
use crate::sys::PerProcess;

/// How many log records wait for a reader. Later ones are counted and dropped.
const MAX_UNREAD_RECORDS: usize = 1024;

/// Operations in flight on one client, and the messages that they yield.
///
/// In the child after a `fork` it is empty and open, and its log level is off.
pub struct Session {
    /// `None` for the process's default one.
    client: Option<Client>,
    open: PerProcess<Open>,
}

/// What [`Session::receive`] found.
pub enum Received {
    /// One JSON object. It may hold a token.
    Message(Secret),
    /// Nothing came in time.
    Empty,
    /// The session is closed, and everything has been collected.
    Closed,
}

struct Open {
    operations: aztoken_session::Session,
    messages: Arc<Messages>,
}

struct Messages {
    client: Client,
    queue: Queue<Secret, Notice>,
    unread_records: AtomicUsize,
    dropped_records: AtomicUsize,
}

/// A message that is no result.
enum Notice {
    /// `None` stands where records were dropped.
    Record(Option<LogRecord>),
    Json(Secret),
    Question(u64, String, CallbackQuestion),
}

impl Session {
    /// An open session. It starts no thread.
    #[expect(clippy::new_without_default, reason = "it is made in constants")]
    pub const fn new() -> Self {
        Self { client: None, open: PerProcess::new() }
    }

    /// The same, on `client` in place of the default one.
    pub fn on(client: Client) -> Self {
        Self { client: Some(client), open: PerProcess::new() }
    }

    /// Starts an operation without blocking. Unless it is refused, it yields exactly one `result`,
    /// even if `submission` is not JSON.
    pub fn submit(&self, id: u64, submission: &str) -> Result<(), Refusal> {
        let Open { operations, messages } = self.open();
        // Some operations act at once, and one that is refused must not.
        messages.queue.admits(id)?;
        messages.queue.submit(id, operations.start(submission))
    }

    /// Makes the operation's result a `cancelled` error. It returns `false` if there is no such
    /// operation, as when its result has been collected.
    pub fn cancel(&self, id: u64) -> bool {
        self.open().messages.queue.cancel(id)
    }

    /// The next message, waiting at most `timeout` for it. Operations take their next step in this.
    pub fn receive(&self, timeout: Option<Duration>) -> Received {
        let unread = &self.open().messages;
        Received::Message(match unread.queue.next(timeout) {
            Event::Finished(id, result) => messages::result(id, &result),
            Event::Pushed(Notice::Record(record)) => messages::log(&unread.read(record)),
            Event::Pushed(Notice::Json(message)) => message,
            Event::Pushed(Notice::Question(request, callback, question)) => {
                let now = unread.client.0.link().now().uptime();
                messages::question(request, &callback, &question, now)
            }
            Event::Empty => return Received::Empty,
            Event::Closed => return Received::Closed,
        })
    }

    /// As the operation `log` does.
    pub fn set_log_level(&self, level: &str) -> Result<()> {
        messages::level_filter(level).map(|level| self.open().subscribe(level))
    }

    /// For a session that is used for nothing but the log: it blocks until the next record, and gives
    /// its level and its message. `None` means closed.
    pub fn next_record(&self) -> Option<(&'static str, String)> {
        let unread = &self.open().messages;
        let Event::Pushed(Notice::Record(record)) = unread.queue.next(None) else { return None };
        let LogRecord { level, message, .. } = unread.read(record);
        Some((level, message))
    }

    /// Cancels every operation and takes no more. Their results can still be collected.
    pub fn close(&self) {
        self.open().close();
    }

    fn open(&self) -> &Open {
        self.open.get_or_init(|| {
            let client = self.client.clone().unwrap_or_else(Client::shared);
            let (queue, (unread_records, dropped_records)) =
                (Queue::new(|_| ()), Default::default());
            let messages = Arc::new(Messages { client, queue, unread_records, dropped_records });
            let outbox = Box::new(WeakOutbox(Arc::downgrade(&messages)));
            Open {
                operations: aztoken_session::Session::new(messages.client.0.link(), outbox),
                messages,
            }
        })
    }
}

/// Starts an operation as a credential that the caller holds. `args` is a JSON object.
pub fn run_operation(credential: &Credential, name: &str, args: &str) -> BoxFuture<Result<Secret>> {
    let (credential, nowhere) = (&credential.0.in_engine, Box::new(WeakOutbox(Weak::new())));
    let session = aztoken_session::Session::new(credential.link().clone(), nowhere);
    session.start_on(credential.clone(), name, args)
}

impl Open {
    fn subscribe(&self, level: LevelFilter) {
        records::subscribe(self.messages.clone(), level);
    }

    fn close(&self) {
        self.subscribe(LevelFilter::Off);
        self.messages.queue.close();
        self.operations.close();
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.close();
    }
}

/// Weak, since the queue's operations hold it.
struct WeakOutbox(Weak<Messages>);

impl Outbox for WeakOutbox {
    fn ask(&self, request: u64, callback: &str, question: CallbackQuestion) {
        let notice = Notice::Question(request, callback.into(), question);
        self.0.upgrade().map(|messages| messages.queue.push(notice));
    }

    fn set_log_level(&self, level: LevelFilter) {
        self.0.upgrade().into_iter().for_each(|messages| records::subscribe(messages, level));
    }

    fn watch_fetches(&self) {
        if let Some(messages) = self.0.upgrade() {
            messages.client.0.watch_fetches(self.0.clone());
        }
    }

    fn send(&self, message: Secret) {
        self.0.upgrade().map(|messages| messages.queue.push(Notice::Json(message)));
    }
}

impl FetchListener for Messages {
    fn fetch_ended(&self, report: &FetchReport<'_>) {
        self.queue.push(Notice::Json(messages::fetched(report)));
    }
}

impl Subscriber for Messages {
    fn record(&self, record: &LogRecord) {
        let count = |unread| (unread < MAX_UNREAD_RECORDS).then_some(unread + 1);
        if self.unread_records.fetch_update(Relaxed, Relaxed, count).is_ok() {
            self.queue.push(Notice::Record(Some(record.clone())));
        } else if self.dropped_records.fetch_add(1, Relaxed) == 0 {
            self.queue.push(Notice::Record(None));
        }
    }
}

impl Messages {
    fn read(&self, record: Option<LogRecord>) -> LogRecord {
        record.inspect(|_| _ = self.unread_records.fetch_sub(1, Relaxed)).unwrap_or_else(|| {
            let dropped = self.dropped_records.swap(0, Relaxed);
            LogRecord::warning(format!("{dropped} unread log records were dropped"))
        })
    }
}
