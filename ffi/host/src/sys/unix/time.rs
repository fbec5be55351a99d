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

pub(crate) fn offset_from_utc(seconds: i64) -> Option<i64> {
    let (seconds, mut calendar) = (seconds as _, MaybeUninit::<libc::tm>::zeroed());
    // SAFETY: the call writes only to `calendar`, for which zeroes are valid.
    let calendar = unsafe { libc::localtime_r(&seconds, calendar.as_mut_ptr()).as_ref()? };
    Some(calendar.tm_gmtoff as _)
}

/// Differs after a reboot, where the system tells.
pub(crate) fn boot_id() -> Option<String> {
    Some(std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().to_owned())
}
