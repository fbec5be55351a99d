//! Work that may wait, which Python collects in short waits or from an event loop.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use aztoken::binding::{Event, PerProcess, Queue};
use aztoken::{Error, ErrorKind};

use crate::credential::Credential;
use crate::failure::Result;

#[derive(uniffi::Record)]
pub(crate) struct Token {
    pub(crate) value: String,
    pub(crate) expires_on: u64,
    pub(crate) refresh_on: u64,
    /// For how long serving it is all there is to do, unless a token is withdrawn.
    pub(crate) lease_seconds: f64,
}

/// What a call ends with. Each function that returns a call fills one of these.
#[derive(Default, uniffi::Record)]
pub(crate) struct CallResult {
    pub(crate) credential: Option<Arc<Credential>>,
    pub(crate) token: Option<Token>,
    pub(crate) text: Option<String>,
}

#[derive(uniffi::Object)]
pub(crate) struct PendingCall {
    /// It holds this one call. A forked child must not touch the parent's lock.
    queue: PerProcess<Queue<CallResult, ()>>,
    watcher: Arc<OnceLock<(Arc<Wakeups>, u64)>>,
}

impl PendingCall {
    pub(crate) fn new(
        work: impl Future<Output = aztoken::Result<CallResult>> + Send + 'static,
    ) -> Self {
        let call = Self { queue: PerProcess::new(), watcher: Arc::default() };
        let watcher = call.watcher.clone();
        let queue = Queue::new(move |is_ready| {
            if let Some((wakeups, number)) = watcher.get().filter(|_| is_ready) {
                wakeups.queue().push(*number);
            }
        });
        // A new queue refuses nothing.
        let _ = call.queue.get_or_init(|| queue).submit(0, work);
        call
    }

    fn queue(&self) -> &Queue<CallResult, ()> {
        self.queue.get_or_init(|| {
            let closed = Queue::new(|_| ());
            closed.close();
            closed
        })
    }
}

#[uniffi::export]
impl PendingCall {
    /// The outcome, or none if it takes longer than this.
    fn wait(&self, millis: u32) -> Result<Option<CallResult>> {
        match self.queue().next(Some(Duration::from_millis(millis.into()))) {
            Event::Finished(_, outcome) => Ok(Some(outcome?)),
            Event::Empty | Event::Pushed(()) => Ok(None),
            Event::Closed => {
                Err(Error::new(ErrorKind::Cancelled, "the call began before a fork", "ask again")
                    .into())
            }
        }
    }

    /// From now on, `wakeups` yields `number` whenever a `wait` may get further.
    fn watch(&self, wakeups: Arc<Wakeups>, number: u64) {
        let _ = self.watcher.set((wakeups, number));
    }

    /// Ends the wait. A fetch goes on for other callers, but an operation sends nothing more.
    fn cancel(&self) {
        self.queue().cancel(0);
    }
}

/// Lets one thread wait for any number of calls.
#[derive(uniffi::Object)]
pub(crate) struct Wakeups(PerProcess<Queue<(), u64>>);

impl Wakeups {
    fn queue(&self) -> &Queue<(), u64> {
        self.0.get_or_init(|| Queue::new(|_| ()))
    }
}

#[uniffi::export]
impl Wakeups {
    #[uniffi::constructor]
    fn new() -> Self {
        Self(PerProcess::new())
    }

    /// Blocks until a watched call can get further, and returns its number.
    fn next(&self) -> Option<u64> {
        if let Event::Pushed(number) = self.queue().next(None) { Some(number) } else { None }
    }
}
