//! Reads a time on the local calendar, as an older `az` prints it.

/// When clocks go back, an hour occurs twice. The earlier reading never makes a token outlive its
/// expiry. `offset_at` gives the zone's seconds east of UTC at a real time.
pub(crate) fn earliest_reading(local: i64, offset_at: impl Fn(i64) -> Option<i64>) -> Option<i64> {
    const DAY: i64 = 86_400;
    let (before, after) = (offset_at(local - DAY)?, offset_at(local + DAY)?);
    let readings = [before, after].into_iter().filter(|&it| offset_at(local - it) == Some(it));
    // No reading fits an hour that the clocks skipped.
    Some(local - readings.max().unwrap_or(before.max(after)))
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
