//! Polls the operations, and the fetches and the work that they lead to.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use async_task::{Builder, Runnable, Task};
use aztoken_session::messages;
use aztoken_settings::Result;
use aztoken_settings::secret::Secret;

use crate::go::{self, Emitted, Handle};

/// The context of the call that led to a task, so that a request carries its values.
type Caller = Option<Arc<Handle>>;

thread_local! {
    static READY: RefCell<VecDeque<Runnable<Caller>>> = RefCell::default();
    static OPERATIONS: RefCell<BTreeMap<u64, Task<(), Caller>>> = RefCell::default();
    static CALLER: RefCell<Caller> = RefCell::default();
}

pub(crate) fn submit(id: u64, operation: impl Future<Output = Result<Secret>> + Send + 'static) {
    let task = start(Some(Arc::new(Handle(id))), async move {
        go::emit(Emitted::Message, id, messages::result(id, &operation.await).as_bytes());
        OPERATIONS.with_borrow_mut(|it| it.remove(&id)).into_iter().for_each(Task::detach);
    });
    OPERATIONS.with_borrow_mut(|it| it.insert(id, task));
}

pub(crate) fn cancel(id: u64) {
    drop(OPERATIONS.with_borrow_mut(|it| it.remove(&id)));
}

/// Starts a task for the caller of the one that is being polled.
pub(crate) fn spawn(future: impl Future<Output = ()> + Send + 'static) {
    start(CALLER.with_borrow(Clone::clone), future).detach();
}

/// The tasks that `code` starts have no caller.
pub(crate) fn for_nobody(code: impl FnOnce()) {
    let caller = CALLER.take();
    code();
    CALLER.set(caller);
}

/// The id of the caller of the task that is being polled, or 0.
pub(crate) fn caller() -> u64 {
    CALLER.with_borrow(|caller| caller.as_ref().map_or(0, |handle| handle.0))
}

/// Returns whether any task was ready.
pub(crate) fn poll_ready() -> bool {
    let ready = std::iter::from_fn(|| READY.with_borrow_mut(VecDeque::pop_front));
    let polled = ready.map(|runnable| {
        CALLER.set(runnable.metadata().clone());
        runnable.run();
        CALLER.take();
    });
    polled.count() > 0
}

fn start(caller: Caller, future: impl Future<Output = ()> + Send + 'static) -> Task<(), Caller> {
    let schedule = |runnable| READY.with_borrow_mut(|ready| ready.push_back(runnable));
    let (runnable, task) = Builder::new().metadata(caller).spawn(|_| future, schedule);
    runnable.schedule();
    task
}
