//! One engine and its session, as a WebAssembly module. `make go-generate` translates it to Go, and
//! `bindings/go/internal/driver` does what it asks.
//!
//! The driver writes a function's bytes where `input` says, and then calls it. One call runs at a
//! time, and does all that needs no wait. It returns the milliseconds until `wake` is due, or -1.
#![cfg(target_arch = "wasm32")]
#![allow(unsafe_code, reason = "this is the boundary with Go")]

mod go;
mod instance;
mod keys;
mod outcome;
mod route;
mod system;
mod tasks;
mod work;

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use aztoken_engine::Options;
use aztoken_session::Session;
use aztoken_settings::secret::{Secret, SecretBytes};
use aztoken_settings::text;

use instance::Instance;

static STARTED: OnceLock<(Arc<Instance>, Session)> = OnceLock::new();

thread_local!(static INPUT: RefCell<SecretBytes> = RefCell::default());

/// Makes room for the bytes of the next call.
#[unsafe(no_mangle)]
pub extern "C" fn input(len: usize) -> *mut u8 {
    INPUT.set(vec![0; len].into());
    INPUT.with_borrow_mut(|input| input.as_mut_ptr())
}

/// Makes the engine, with the default bound if `max_entries` is 0. Its input is 32 random bytes.
#[unsafe(no_mangle)]
pub extern "C" fn start(max_entries: usize, is_windows: bool) -> i64 {
    let mut options = Options::DEFAULT;
    if max_entries > 0 {
        options.max_entries = max_entries;
    }
    let seed = INPUT.take()[..].try_into().expect("the seed has 32 bytes");
    STARTED.get_or_init(|| Instance::start(options, seed, is_windows)).0.run()
}

/// Its input is a record of an earlier instance's backup.
#[unsafe(no_mangle)]
pub extern "C" fn restore() -> i64 {
    run(|instance, _| instance.restore(&INPUT.take()))
}

/// Starts an operation. Its input is a `submit` message. The driver holds its caller's context under
/// `id`, until that is released.
#[unsafe(no_mangle)]
pub extern "C" fn submit(id: u64) -> i64 {
    let message =
        Secret::from(String::from_utf8(std::mem::take(&mut INPUT.take())).unwrap_or_default());
    run(|_, session| tasks::submit(id, async move { session.start(&message).await }))
}

/// Ends an operation without a result.
#[unsafe(no_mangle)]
pub extern "C" fn cancel(id: u64) -> i64 {
    run(|_, _| tasks::cancel(id))
}

/// Its input is the outcome of the work with this `id`.
#[unsafe(no_mangle)]
pub extern "C" fn finish(id: u64) -> i64 {
    run(|_, _| go::finish_work(id, INPUT.take()))
}

/// Fires the timers that are due.
#[unsafe(no_mangle)]
pub extern "C" fn wake() -> i64 {
    run(|_, _| ())
}

/// Does the work `load_key`, which is its input, and emits the outcome. That can take seconds, so the
/// driver calls it on an instance of its own, which need not have been started.
#[unsafe(no_mangle)]
pub extern "C" fn load_key() -> i64 {
    go::emit(go::Emitted::Outcome, 0, keys::load(&INPUT.take()).as_bytes());
    -1
}

/// Emits the text of the file that is its input, or nothing if that is damaged. It needs no `start` either.
#[unsafe(no_mangle)]
pub extern "C" fn decode_text() -> i64 {
    go::emit(go::Emitted::Outcome, 0, &text::decode(INPUT.take()).unwrap_or_default());
    -1
}

fn run(first: impl FnOnce(&Arc<Instance>, &'static Session)) -> i64 {
    let (instance, session) = STARTED.get().expect("the driver calls start first");
    first(instance, session);
    instance.run()
}
