//! A hardware counter that wraps, widened to uptime that does not.

use core::num::{NonZeroU32, NonZeroU64};

use crate::Uptime;

/// Turns readings of a 32-bit counter into [`Uptime`]. Read it at least once in every wrap.
#[derive(Clone, Copy, Debug)]
pub struct Ticks {
    per_second: NonZeroU32,
    reading: u32,
    millis: u64,
    /// The remainder below one millisecond, in thousandths of a tick.
    rest: u32,
}

impl Ticks {
    /// Uptime is zero at `reading`.
    pub const fn new(per_second: NonZeroU32, reading: u32) -> Self {
        Self { per_second, reading, millis: 0, rest: 0 }
    }

    /// The uptime at `reading`. A smaller reading than the last is a wrap, so readings out of
    /// order age tokens and never prolong them.
    pub fn uptime(&mut self, reading: u32) -> Uptime {
        let ticks = u64::from(reading.wrapping_sub(self.reading));
        let thousandths = ticks.saturating_mul(1000).saturating_add(self.rest.into());
        let per_second = NonZeroU64::from(self.per_second);
        self.reading = reading;
        self.millis = self.millis.saturating_add(thousandths / per_second);
        self.rest = (thousandths % per_second) as u32;
        Uptime::from_millis(self.millis)
    }

    /// How many ticks to sleep from `reading` to reach `deadline`. It is at most half of a wrap,
    /// so that the next reading comes in time.
    pub fn until(&mut self, reading: u32, deadline: Uptime) -> u32 {
        let millis = self.uptime(reading).millis_until(deadline);
        let ticks = u64::from(millis).saturating_mul(self.per_second.get().into()).div_ceil(1000);
        ticks.min((u32::MAX / 2).into()) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_fraction_of_a_millisecond_is_lost_at_any_rate() {
        let mut rng = fastrand::Rng::with_seed(1);
        for per_second in [1, 3, 1000, 32_768, 168_000_000, u32::MAX] {
            let mut ticks = Ticks::new(NonZeroU32::new(per_second).unwrap(), 0);
            let mut elapsed = 0_u64;
            for _ in 0..1000 {
                elapsed += u64::from(rng.u32(..) >> rng.u32(..32));
                let uptime = ticks.uptime(elapsed as u32);
                assert_eq!(uptime.as_millis(), elapsed * 1000 / u64::from(per_second));
                let wait = rng.u32(..) >> rng.u32(..32);
                let sleep = (u64::from(wait) * u64::from(per_second)).div_ceil(1000);
                let until = ticks.until(elapsed as u32, uptime.plus_millis(wait));
                assert_eq!(u64::from(until), sleep.min((1 << 31) - 1));
            }
        }
    }
}
