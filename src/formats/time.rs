//! Reads the usual spellings of a date.

use crate::{model::RunTime, text};
use jiff::{Timestamp, civil::DateTime, fmt::rfc2822, tz::TimeZone};
use regex::regex;

/// A number above this is seconds since 1970, and one above the next is milliseconds.
const EARLIEST_SECONDS: f64 = 1e8;
const EARLIEST_MILLISECONDS: f64 = 1e11;

/// What `date` prints in common locales, without the zone.
const DATE_LAYOUTS: [&str; 4] = [
    "%a %b %d %H:%M:%S %Y",
    "%a %b %d %I:%M:%S %p %Y",
    "%a %d %b %Y %I:%M:%S %p",
    "%a %d %b %Y %H:%M:%S",
];

/// What comes before the time of day in `2026-10-26T09:11:00Z`.
const DATE_LENGTH: usize = 11;

/// That of `09:11:00`.
const CLOCK_LENGTH: usize = 8;

/// Reads the times of many runs. Most differ from the last one only in their time of day, which is
/// then all that is read.
#[derive(Default)]
pub struct TimeReader {
    last_text: String,
    /// In seconds since 1970. None if `last_text` could not be read.
    last_seconds: Option<i64>,
    /// None unless `last_text` has its time of day in the usual place.
    last_day: Option<Day>,
}

/// A day in one time zone.
struct Day {
    /// Such as `2026-10-26T`.
    date: [u8; DATE_LENGTH],
    zone: Vec<u8>,
    /// In seconds since 1970.
    midnight: i64,
}

impl TimeReader {
    /// A time with no zone is taken to be in UTC.
    pub fn read(&mut self, text: &str) -> Option<RunTime> {
        if let Some(day) = &self.last_day
            && let Some(seconds) = day.seconds_of(text.as_bytes())
        {
            return RunTime::new(seconds);
        }

        if text != self.last_text {
            text.clone_into(&mut self.last_text);
            self.last_seconds = seconds_of(text);
            self.last_day = Day::of(text.as_bytes(), self.last_seconds?);
        }
        RunTime::new(self.last_seconds?)
    }
}

impl Day {
    fn of(time: &[u8], seconds: i64) -> Option<Self> {
        // What `date` prints has its clock in the same place, but that may count twelve hours.
        if !time.first()?.is_ascii_digit() {
            return None;
        }

        let (date, rest) = time.split_first_chunk()?;
        let (clock, rest) = rest.split_first_chunk()?;

        Some(Self {
            date: *date,
            zone: zone_of(rest).into(),
            midnight: seconds - clock_seconds(clock)?,
        })
    }

    /// None if the time is of another day, or is spelled in another way.
    fn seconds_of(&self, time: &[u8]) -> Option<i64> {
        let (date, rest) = time.split_first_chunk()?;
        let (clock, rest) = rest.split_first_chunk()?;

        if *date != self.date || !zone_of(rest).iter().eq(&self.zone) {
            return None;
        }
        Some(self.midnight + clock_seconds(clock)?)
    }
}

/// What follows the time of day, without any fraction of its second.
fn zone_of(after_clock: &[u8]) -> &[u8] {
    let fraction = after_clock
        .iter()
        .take_while(|byte| byte.is_ascii_digit() || **byte == b'.');
    &after_clock[fraction.count()..]
}

/// The seconds since midnight of `09:11:00`.
#[inline]
fn clock_seconds(clock: &[u8; CLOCK_LENGTH]) -> Option<i64> {
    let &[h1, h2, b':', m1, m2, b':', s1, s2] = clock else {
        return None;
    };
    let number = |tens: u8, ones: u8| {
        (tens.is_ascii_digit() && ones.is_ascii_digit())
            .then(|| i64::from((tens - b'0') * 10 + (ones - b'0')))
    };
    Some(number(h1, h2)? * 3600 + number(m1, m2)? * 60 + number(s1, s2)?)
}

fn seconds_of(text: &str) -> Option<i64> {
    let time = normalise_time(text)?;
    if let Ok(instant) = time.parse::<Timestamp>() {
        return Some(instant.as_second());
    }

    let local: DateTime = time.get(..DATE_LENGTH + CLOCK_LENGTH)?.parse().ok()?;
    Some(TimeZone::UTC.to_timestamp(local).ok()?.as_second())
}

/// RFC 3339 in UTC, or without a zone if the text names none.
///
/// None if the spelling is unknown, or is ambiguous like `01/02/2026`.
pub fn normalise_time(time: &str) -> Option<String> {
    let time = time.trim();
    if let Ok(number) = time.parse::<f64>()
        && number > EARLIEST_SECONDS
    {
        return from_epoch(number);
    }

    let iso = time
        .replace('/', "-")
        .replace(" UTC", "Z")
        .replace(" +", "+")
        .replace(" -", "-");
    if let Ok(instant) = iso.parse::<Timestamp>() {
        Some(format!("{instant:.0}"))
    } else if let Ok(zoned) = rfc2822::parse(time) {
        Some(format!("{:.0}", zoned.timestamp()))
    } else if let Ok(local) = iso.parse::<DateTime>() {
        Some(format!("{local:.0}"))
    } else {
        from_date_command(time)
    }
}

fn from_epoch(number: f64) -> Option<String> {
    let seconds = if number > EARLIEST_MILLISECONDS {
        number / 1000.0
    } else {
        number
    };
    Some(Timestamp::from_second(seconds as i64).ok()?.to_string())
}

fn from_date_command(time: &str) -> Option<String> {
    let zone = regex!(r" (?:UTC|GMT|[A-Z]{1,3}T)\b")
        .find(time)
        .map_or("", |zone| zone.as_str());
    let rest = text::one_line(&time.replacen(zone, "", 1));
    let local = DATE_LAYOUTS
        .iter()
        .find_map(|layout| DateTime::strptime(layout, &rest).ok())?;

    // Other zones' abbreviations are ambiguous, so they stay as they are.
    match zone {
        " UTC" | " GMT" => Some(format!("{local}Z")),
        zone => Some(format!("{local}{zone}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_the_same_whichever_was_read_before_it() {
        let times = [
            "2026-10-26T09:11:00Z",
            "2026-10-26T23:59:59.250Z",
            "2026-10-26T09:11:00+02:00",
            "2026-10-27T09:11:00Z",
            "Mon Oct 26 12:30:00 AM 2026",
            "Mon Oct 26 01:00:00 AM 2026",
            "yesterday",
            "",
        ];

        for (first, second) in itertools::iproduct!(times, times) {
            let mut reader = TimeReader::default();
            reader.read(first);
            let expected = seconds_of(second).and_then(RunTime::new);
            assert_eq!(reader.read(second), expected, "{second} after {first}");
        }
    }
}
