//! A hardware counter that wraps, widened to uptime that does not.

use core::num::NonZeroU32;

use crate::Uptime;

/// Turns readings of a 32-bit counter into [`Uptime`]. Read it at least once in every wrap.
#[derive(Clone, Copy, Debug)]
pub struct Ticks {
    per_second: NonZeroU32,
    reading: u32,
    elapsed: u64,
}

impl Ticks {
    /// Uptime is zero at `reading`.
    pub const fn new(per_second: NonZeroU32, reading: u32) -> Self {
        Self { per_second, reading, elapsed: 0 }
    }

    /// The uptime at `reading`. A smaller reading than the last is a wrap, so readings out of
    /// order age tokens and never prolong them.
    pub fn uptime(&mut self, reading: u32) -> Uptime {
        self.elapsed = self.elapsed.saturating_add(reading.wrapping_sub(self.reading).into());
        self.reading = reading;
        let per_second = core::num::NonZeroU64::from(self.per_second);
        let part = (self.elapsed % per_second).saturating_mul(1000) / per_second;
        Uptime::from_millis((self.elapsed / per_second).saturating_mul(1000).saturating_add(part))
    }

    /// How many ticks to sleep from `reading` to reach `deadline`. It is at most half of a wrap,
    /// so that the next reading comes in time.
    pub fn until(&mut self, reading: u32, deadline: Uptime) -> u32 {
        let millis = u64::from(self.uptime(reading).millis_until(deadline));
        let ticks = millis.saturating_mul(self.per_second.get().into()).div_ceil(1000);
        u32::try_from(ticks).unwrap_or(u32::MAX).min(u32::MAX / 2)
    }
}
