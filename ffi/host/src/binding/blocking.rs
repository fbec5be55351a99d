//! A thread for the rare work that blocks, so that it holds up no other operation.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use crate::{Error, ErrorKind, Result, lock, sys};

pub(super) fn run<T, F>(work: F) -> Result<impl Future<Output = T> + Send>
where
    T: Send + 'static,
    F: FnOnce() -> T + Send + 'static,
{
    let slot = Arc::new(Mutex::new((None, Waker::noop().clone())));
    let filled = slot.clone();
    let fill = move || {
        let value = work();
        let mut slot = lock(&filled);
        slot.0 = Some(value);
        let waker = slot.1.clone();
        drop(slot);
        waker.wake();
    };
    sys::spawn("aztoken", fill).map_err(|error| {
        let message = format!("no thread could be started: {error}");
        Error::new(ErrorKind::Unavailable, message, "raise the limit on processes")
    })?;
    Ok(poll_fn(move |context| {
        let mut slot = lock(&slot);
        slot.1.clone_from(context.waker());
        slot.0.take().map_or(Poll::Pending, Poll::Ready)
    }))
}
