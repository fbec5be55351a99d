//! The log callback.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{PoisonError, RwLock};

use aztoken::binding::{PerProcess, listen};
use log::{Level, LevelFilter};

use crate::boundary::{Failure, guard};
use crate::convert::{boxed, c_string};
use crate::error::aztoken_result::{AZTOKEN_OUT_OF_RANGE, AZTOKEN_WRONG_ORDER};
use crate::error::{aztoken_error, aztoken_result};
use aztoken_log_level::*;

/// How much a log record matters.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum aztoken_log_level {
    /// Something failed.
    AZTOKEN_LOG_ERROR = 1,
    /// Something may need attention.
    AZTOKEN_LOG_WARN = 2,
    /// Something of note happened.
    AZTOKEN_LOG_INFO = 3,
    /// Detail for finding a fault.
    AZTOKEN_LOG_DEBUG = 4,
    /// Everything.
    AZTOKEN_LOG_TRACE = 5,
}

const LEVELS: [(aztoken_log_level, Level); 5] = [
    (AZTOKEN_LOG_ERROR, Level::Error),
    (AZTOKEN_LOG_WARN, Level::Warn),
    (AZTOKEN_LOG_INFO, Level::Info),
    (AZTOKEN_LOG_DEBUG, Level::Debug),
    (AZTOKEN_LOG_TRACE, Level::Trace),
];

/// Takes one line, which holds no secret and ends with the call. `level` is an aztoken_log_level.
/// It should return quickly, and must not wait for a token.
pub type aztoken_log_callback =
    Option<unsafe extern "C" fn(userdata: *mut c_void, level: u32, message: *const c_char)>;

struct Sink {
    callback: unsafe extern "C" fn(*mut c_void, u32, *const c_char),
    userdata: *mut c_void,
}

/// It stands beside its lock because a child of `fork` keeps the sink and needs a new lock.
static SINK: AtomicPtr<Sink> = AtomicPtr::new(ptr::null_mut());
static SINK_LOCK: PerProcess<RwLock<()>> = PerProcess::new();
thread_local!(static IN_CALLBACK: Cell<bool> = const { Cell::new(false) });

fn forward(level: Level, message: &str) {
    let level = LEVELS.iter().find(|row| row.1 == level);
    let Some(&(level, _)) = level.filter(|_| !IN_CALLBACK.get()) else { return };
    let message = c_string(message);
    let lock = SINK_LOCK.get_or_init(RwLock::default);
    let _reading = lock.read().unwrap_or_else(PoisonError::into_inner);
    IN_CALLBACK.set(true);
    // SAFETY: a sink is freed only under the write lock, and the caller vouched for its parts.
    unsafe {
        if let Some(sink) = SINK.load(Ordering::Acquire).as_ref() {
            (sink.callback)(sink.userdata, level as u32, message.as_ptr());
        }
    }
    IN_CALLBACK.set(false);
}

/// Sends the process's records, from errors down to the aztoken_log_level `max_level`, to
/// `callback`. NULL turns logging off, as it is at first. When this returns, the earlier callback
/// has finished and is not called again. From inside the callback it gives AZTOKEN_WRONG_ORDER.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_set_log_callback(
    max_level: u32,
    callback: aztoken_log_callback,
    userdata: *mut c_void,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (_, level) = LEVELS.iter().find(|row| row.0 as u32 == max_level).ok_or_else(|| {
            let message = format!("there is no log level {max_level}");
            Failure::new(AZTOKEN_OUT_OF_RANGE, message, "pass an aztoken_log_level")
        })?;
        if IN_CALLBACK.get() {
            let message = "the log callback cannot replace itself";
            return Err(Failure::new(AZTOKEN_WRONG_ORDER, message, "do it after it returns"));
        }
        let sink = callback.map_or(ptr::null_mut(), |callback| boxed(Sink { callback, userdata }));
        let lock = SINK_LOCK.get_or_init(RwLock::default);
        let _writing = lock.write().unwrap_or_else(PoisonError::into_inner);
        listen(forward, callback.map_or(LevelFilter::Off, |_| level.to_level_filter()));
        let earlier = SINK.swap(sink, Ordering::AcqRel);
        if !earlier.is_null() {
            drop(Box::from_raw(earlier));
        }
        Ok(())
    })
}
