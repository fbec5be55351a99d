//! The uptime, and the local calendar.

use std::mem::MaybeUninit;

#[cfg(any(target_os = "linux", target_os = "android"))]
const UPTIME: libc::clockid_t = libc::CLOCK_BOOTTIME;
/// This is `mach_continuous_time`, which goes on during sleep.
#[cfg(target_vendor = "apple")]
const UPTIME: libc::clockid_t = libc::CLOCK_MONOTONIC_RAW;
/// POSIX leaves open whether this counts suspend.
#[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple")))]
const UPTIME: libc::clockid_t = libc::CLOCK_MONOTONIC;

/// It counts suspend, or a machine would wake up with expired tokens that look fresh.
#[inline]
pub(crate) fn uptime_millis() -> u64 {
    let mut time = MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the call writes only to `time`, for which zeroes are valid too.
    let time = unsafe {
        libc::clock_gettime(UPTIME, time.as_mut_ptr());
        time.assume_init()
    };
    time.tv_sec as u64 * 1000 + u64::from(time.tv_nsec as u32 / 1_000_000)
}

/// The real time of `seconds` since 1970 on the local calendar.
pub(crate) fn from_local_time(seconds: i64) -> Option<i64> {
    earliest_reading(seconds, offset_from_utc)
}

/// When clocks go back, an hour occurs twice. The earlier reading never makes a token outlive its
/// expiry. `offset_at` gives the zone's seconds east of UTC at a real time.
fn earliest_reading(local: i64, offset_at: impl Fn(i64) -> Option<i64>) -> Option<i64> {
    const DAY: i64 = 86_400;
    let (before, after) = (offset_at(local - DAY)?, offset_at(local + DAY)?);
    let readings = [before, after].into_iter().filter(|&it| offset_at(local - it) == Some(it));
    // No reading fits an hour that the clocks skipped.
    Some(local - readings.max().unwrap_or(before.max(after)))
}

fn offset_from_utc(seconds: i64) -> Option<i64> {
    let (seconds, mut calendar) = (seconds as _, MaybeUninit::<libc::tm>::zeroed());
    // SAFETY: the call writes only to `calendar`, for which zeroes are valid.
    let calendar = unsafe { libc::localtime_r(&seconds, calendar.as_mut_ptr()).as_ref()? };
    Some(calendar.tm_gmtoff as _)
}

/// Differs after a reboot, where the system tells.
pub(crate) fn boot_id() -> Option<String> {
    Some(std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::earliest_reading;

    #[test]
    fn a_local_time_that_occurs_twice_is_the_earlier_one_in_every_zone() {
        const CHANGE: i64 = 1_800_000_000;
        for (east, step) in [(2 * 3600, 3600), (-7 * 3600, 3600), (11 * 3600, 1800), (3600, 3600)] {
            let offset_at = |time| Some(if time < CHANGE { east } else { east - step });
            let read = |time| earliest_reading(time + offset_at(time).unwrap(), offset_at);
            for first in [CHANGE - step, CHANGE - 1] {
                assert_eq!((read(first), read(first + step)), (Some(first), Some(first)));
            }
            for once in [CHANGE - step - 1, CHANGE + step] {
                assert_eq!(read(once), Some(once));
            }
        }
    }
}
