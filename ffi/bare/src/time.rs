//! The caller's clocks.

use core::num::NonZeroU32;

use aztoken_core::{Now, Ticks, UnixTime, Uptime};

use crate::handle::{self, Handle, checked};
use crate::result::{AZTOKEN_BARE_INVALID_ARGUMENT, aztoken_bare_result, run};

/// The uptime that never comes.
pub const AZTOKEN_BARE_NEVER: u64 = 0xFFFF_FFFF_FFFF_FFFF;

/// Both clocks at one moment.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct aztoken_bare_now {
    /// Milliseconds since any fixed moment. It must count sleep, and never wrap.
    pub uptime_ms: u64,
    /// Milliseconds since 1970, or 0 without a wall clock.
    pub unix_ms: i64,
}

impl From<aztoken_bare_now> for Now {
    fn from(now: aztoken_bare_now) -> Self {
        let wall = (now.unix_ms != 0).then_some(UnixTime::from_millis(now.unix_ms));
        Self::new(Uptime::from_millis(now.uptime_ms), wall)
    }
}

/// Widens a 32-bit counter that wraps to uptime. Read it at least once in every wrap.
#[repr(C)]
pub struct aztoken_bare_ticks {
    opaque: [u64; 6],
}

impl Handle for aztoken_bare_ticks {
    type State = Ticks;
    const KIND: usize = 0x7A61_C511;
}

/// Makes `reading` the uptime 0 of a counter that ticks `per_second` times in a second.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_ticks_init(
    ticks: *mut aztoken_bare_ticks,
    per_second: u32,
    reading: u32,
) -> aztoken_bare_result {
    run(|| {
        let per_second = NonZeroU32::new(per_second).ok_or(AZTOKEN_BARE_INVALID_ARGUMENT)?;
        handle::init(ticks, Ticks::new(per_second, reading)).map(drop)
    })
}

/// The uptime at `reading`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_ticks_uptime(
    ticks: *mut aztoken_bare_ticks,
    reading: u32,
    uptime_ms: *mut u64,
) -> aztoken_bare_result {
    run(|| {
        checked(uptime_ms)?.write((*handle::state(ticks)?).uptime(reading).as_millis());
        Ok(())
    })
}

/// How many ticks to sleep from `reading` until `deadline_ms`: at most half of a wrap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_ticks_until(
    ticks: *mut aztoken_bare_ticks,
    reading: u32,
    deadline_ms: u64,
    count: *mut u32,
) -> aztoken_bare_result {
    run(|| {
        let deadline = Uptime::from_millis(deadline_ms);
        checked(count)?.write((*handle::state(ticks)?).until(reading, deadline));
        Ok(())
    })
}
