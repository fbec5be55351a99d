//! A clock of the caller's own.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use aztoken::Clock;

use crate::boundary::{Userdata, aztoken_release_callback, guard, required};
use crate::client::aztoken_client_options;
use crate::error::{aztoken_error, aztoken_result};

/// Reads a clock, in milliseconds. It must not call the library.
pub type aztoken_clock_callback = Option<unsafe extern "C" fn(userdata: *mut c_void) -> u64>;

struct Callbacks {
    uptime: unsafe extern "C" fn(*mut c_void) -> u64,
    wall: unsafe extern "C" fn(*mut c_void) -> u64,
    userdata: Userdata,
}

impl Clock for Callbacks {
    fn uptime(&self) -> Duration {
        // SAFETY: the caller gave this function for this pointer, which is not yet released.
        Duration::from_millis(unsafe { (self.uptime)(self.userdata.pointer) })
    }

    fn wall(&self) -> SystemTime {
        // SAFETY: as for `uptime`.
        let since = Duration::from_millis(unsafe { (self.wall)(self.userdata.pointer) });
        UNIX_EPOCH.checked_add(since).unwrap_or(UNIX_EPOCH)
    }
}

/// Stands in for the system's clocks. `uptime` counts from any fixed moment, suspend included,
/// and `wall` from 1970. After moving them, call aztoken_client_settle. `release` may be NULL,
/// and is not called if this fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_client_options_set_clock(
    options: Option<&mut aztoken_client_options>,
    uptime: aztoken_clock_callback,
    wall: aztoken_clock_callback,
    userdata: *mut c_void,
    release: aztoken_release_callback,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let options = required(options, "options")?;
        let (uptime, wall) = (required(uptime, "uptime")?, required(wall, "wall")?);
        let clock = Callbacks { uptime, wall, userdata: Userdata { pointer: userdata, release } };
        options.change(|client| client.clock(Arc::new(clock)));
        Ok(())
    })
}
