//! The calendar, and the ways in which replies write a date.

#![expect(clippy::arithmetic_side_effects, reason = "no number read here has over four digits")]

use crate::cursor::{Cursor, parse_unsigned};

const WEEKDAYS: &[u8] = b"MonTueWedThuFriSatSun";
const MONTHS: &[u8] = b"JanFebMarAprMayJunJulAugSepOctNovDec";

/// Reads RFC 3339, or .NET's month-first form with a 12- or 24-hour clock, such as
/// `1/16/2020 5:24:12 AM +00:00`. No zone means UTC. A fraction of a second is dropped.
pub(crate) fn parse_timestamp(text: &[u8]) -> Option<i64> {
    let mut text = Cursor(text.trim_ascii());
    let has_slash = text.clone().take_through(b'/').is_some();
    let days = if has_slash { text.month_first_date()? } else { text.iso_date()? };
    (text.eat(b"T") || text.eat(b" ")).then_some(())?;
    let (hour, past_hour) = text.clock()?;
    if text.eat(b".") {
        text.digits()?;
    }
    let hour = text.apply_meridiem(hour)?;
    let offset = text.zone_offset()?;
    text.0.is_empty().then(|| unix_time(days, hour * 3600 + past_hour - offset))
}

/// Reads an IMF-fixdate, such as `Sun, 06 Nov 1994 08:49:37 GMT`.
pub(crate) fn parse_http_date(text: &[u8]) -> Option<i64> {
    let mut text = Cursor(text.trim_ascii());
    text.one_of(WEEKDAYS)?;
    text.require(b", ")?;
    let day = text.number(2, 2, b" ")?;
    let month = text.one_of(MONTHS)?;
    text.require(b" ")?;
    let days = days_since_epoch(text.number(4, 4, b" ")?, month, day)?;
    let (hour, past_hour) = text.clock()?;
    text.require(b" GMT")?;
    text.0.is_empty().then(|| unix_time(days, hour * 3600 + past_hour))
}

fn unix_time(days: i32, seconds: i32) -> i64 {
    i64::from(days) * 86_400 + i64::from(seconds)
}

fn days_in(year: i32, month: i32) -> i32 {
    match month {
        2 => 28 + i32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

fn days_since_epoch(year: i32, month: i32, day: i32) -> Option<i32> {
    /// From 1 March of the year 0 to 1 January 1970.
    const EPOCH: i32 = 719_468;
    if year < 1 || !(1..=12).contains(&month) || !(1..=days_in(year, month)).contains(&day) {
        return None;
    }
    // In a year that starts in March the leap day comes last, and five months make 153 days.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let day_of_year = (153 * month + 2) / 5 + day - 1;
    Some(year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - EPOCH)
}

impl Cursor<'_> {
    /// The place, from 1, of the three-letter name that comes next.
    fn one_of(&mut self, names: &[u8]) -> Option<i32> {
        let index = names.as_chunks::<3>().0.iter().position(|name| self.eat(name))?;
        Some(index as i32 + 1)
    }

    fn number(&mut self, min_digits: usize, max_digits: usize, terminator: &[u8]) -> Option<i32> {
        let digits = self.digits().filter(|it| (min_digits..=max_digits).contains(&it.len()))?;
        self.require(terminator)?;
        parse_unsigned(digits).map(|number| number as i32)
    }

    fn iso_date(&mut self) -> Option<i32> {
        days_since_epoch(
            self.number(4, 4, b"-")?,
            self.number(2, 2, b"-")?,
            self.number(2, 2, b"")?,
        )
    }

    fn month_first_date(&mut self) -> Option<i32> {
        let (month, day) = (self.number(1, 2, b"/")?, self.number(1, 2, b"/")?);
        days_since_epoch(self.number(4, 4, b"")?, month, day)
    }

    /// The hour, and the seconds past it. A leap second counts as the one before.
    fn clock(&mut self) -> Option<(i32, i32)> {
        let (hour, minute, second) =
            (self.number(1, 2, b":")?, self.number(2, 2, b":")?, self.number(2, 2, b"")?);
        (hour < 24 && minute < 60 && second <= 60).then_some((hour, minute * 60 + second.min(59)))
    }

    /// App Service's old format also allows `PM` after hours 0 and 13 to 23.
    fn apply_meridiem(&mut self, hour: i32) -> Option<i32> {
        if self.eat(b" AM") {
            (hour <= 12).then_some(hour % 12)
        } else if self.eat(b" PM") {
            Some(hour % 12 + 12)
        } else {
            Some(hour)
        }
    }

    /// Seconds east of UTC.
    fn zone_offset(&mut self) -> Option<i32> {
        self.eat(b" ");
        if self.0.is_empty() || self.eat(b"Z") {
            return Some(0);
        }
        let sign = if self.eat(b"-") { -1 } else { self.eat(b"+").then_some(1)? };
        let (hours, minutes) = (self.number(2, 2, b":")?, self.number(2, 2, b"")?);
        (hours < 24 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMESTAMPS: &[(&str, i64)] = &[
        ("01/15/2027 09:00:00 +00:00", 1_800_003_600),
        ("1/15/2027 9:00:00 AM +00:00", 1_800_003_600),
        ("1/16/2027 12:05:00 AM +00:00", 1_800_057_900),
        ("1/15/2027 12:00:00 PM +00:00", 1_800_014_400),
        ("01/15/2027 00:00:00 PM +00:00", 1_800_014_400),
        ("1/15/2027 1:00:00 PM +00:00", 1_800_018_000),
        ("1/15/2027 13:00:00 PM +00:00", 1_800_018_000),
        ("01/15/2027 09:00:00", 1_800_003_600),
        ("2027-01-15 09:00:00", 1_800_003_600),
        ("2027-01-15 09:00:00Z", 1_800_003_600),
        ("2027-01-15t09:00:00z", 1_800_003_600),
        ("2027-01-15T09:00:00.9999999+00:00", 1_800_003_600),
        ("2027-01-15T14:30:00+05:30", 1_800_003_600),
        ("2027-01-14T23:30:00-09:30", 1_800_003_600),
        ("2016-12-31T23:59:60Z", 1_483_228_799),
        ("0001-01-01T00:00:00Z", -62_135_596_800),
        ("9999-12-31T23:59:59Z", 253_402_300_799),
    ];
    const HTTP_DATE: &str = "Fri, 15 Jan 2027 08:00:00 GMT";

    #[test]
    fn every_spelling_gives_its_instant() {
        for &(text, expected) in TIMESTAMPS {
            assert_eq!(parse_timestamp(text.as_bytes()), Some(expected), "{text}");
        }
        assert_eq!(parse_http_date(HTTP_DATE.as_bytes()), Some(1_800_000_000));
        assert_eq!(parse_http_date(b"Sun, 06 Nov 1994 08:49:37 GMT"), Some(784_111_777));
    }

    #[test]
    fn impossible_and_malformed_dates_are_refused() {
        for text in [
            "",
            "1800003600",
            "2027-01-15",
            "15/01/2027 09:00:00",
            "1/15/27 09:00:00",
            "1/15/2027 13:00:00 AM",
            "0000-01-01T00:00:00Z",
            "2027-01-00T09:00:00Z",
            "2027-01-15T24:00:00Z",
            "2027-01-15T09:60:00Z",
            "2027-01-15T09:00:61Z",
            "2027-01-15T09:00:00.Z",
            "2027-01-15T09:00:00+24:00",
            "2027-01-15T09:00:00+09",
            "2027-01-15T09:00:00 PST",
            "2027-01-15T09:00:00Z0",
        ] {
            assert_eq!(parse_timestamp(text.as_bytes()), None, "{text}");
        }
        for text in [
            "",
            "120",
            "Mon, 29 Feb 2027 08:00:00 GMT",
            "Fri, 15 Jan 2027 08:00:00 PST",
            "Fri, 15 Jan 2027 08:00:00 GMT+1",
        ] {
            assert_eq!(parse_http_date(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn four_centuries_of_days_follow_one_another() {
        let mut next = 0;
        for year in 1970..2370 {
            for days in (0..=13).flat_map(|month| {
                (0..=32).filter_map(move |day| days_since_epoch(year, month, day))
            }) {
                assert_eq!(days, next, "in {year}");
                next += 1;
            }
        }
        assert_eq!(next, 146_097);
        for days in (0..next).step_by(211) {
            let since_epoch = core::time::Duration::from_secs(days as u64 * 86_400);
            let date = der::DateTime::from_unix_duration(since_epoch).unwrap();
            let (year, month, day) = (date.year().into(), date.month().into(), date.day().into());
            assert_eq!(days_since_epoch(year, month, day), Some(days));
        }
    }

    #[test]
    fn damaged_text_never_panics_or_leaves_the_calendar() {
        const BYTES: &[u8] = b"00112399/-+:. TZAPM,\0\xff";
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut text = std::vec::Vec::from(
                TIMESTAMPS.get(rng.usize(..TIMESTAMPS.len() + 4)).map_or(HTTP_DATE, |case| case.0),
            );
            for _ in 0..rng.usize(1..4) {
                let at = rng.usize(..text.len());
                let inserted = rng.choice(BYTES).copied().filter(|_| rng.bool());
                text.splice(at..at + rng.usize(..2), inserted);
            }
            for time in [parse_timestamp(&text), parse_http_date(&text)].into_iter().flatten() {
                assert!((-62_135_683_200..253_402_387_200).contains(&time), "{text:?}");
            }
        }
    }
}
